package xmltree

import (
	"slices"
	"strconv"
)

// flushTag does namespace fix-up on the pending start tag and sends it.
func (w *Writer) flushTag() {
	e := &w.open[len(w.open)-1]
	if w.isSettled(e) {
		e.satisfied = w.open[len(w.open)-2].satisfied
		w.out.StartElement(e.name, nil, w.attributes)
		w.pending, w.shared, w.positions, w.attributes = false, nil, nil, w.attributes[:0]
		return
	}
	var satisfied []Namespace
	if len(w.open) > 1 {
		if parent := &w.open[len(w.open)-2]; parent.noInherit {
			w.undeclareInherited()
		} else {
			satisfied = parent.satisfied
		}
	}
	own := w.shared
	if own == nil {
		own = w.requested.list
	}
	filled := len(w.scope.list) == 0 && w.isDeclarable(w.shared)
	if filled {
		w.scope.fill(w.shared)
	} else if !sameList(own, satisfied) && !w.isInScope(e, own) && !slices.Equal(own, satisfied) {
		for _, ns := range own {
			if w.scope.uri(ns.Prefix) != ns.URI {
				w.declare(e, ns)
			}
		}
	}

	if space := e.name.Space(); w.scope.uri(e.name.Prefix) != space || space == "" && e.name.Prefix != "" {
		e.name.Prefix, filled = w.bindElement(e, own), false
	}
	for i := range w.attributes {
		name := &w.attributes[i].Name
		switch space := name.Space(); {
		case space == "":
			name.Prefix = ""
		case name.Prefix == "" || w.scope.uri(name.Prefix) != space:
			name.Prefix, filled = w.bindAttribute(e, *name), false
		}
	}

	declared := w.scope.list[e.scopeLen:]
	if filled {
		declared = w.shared // the same, but a Builder can keep it
	}
	if len(declared) > 0 {
		w.inScope = nil
	} else if len(w.shared) > 0 {
		w.inScope = w.shared
	}
	if len(w.shared) > 0 {
		e.satisfied = w.shared
	} else if len(declared) == 0 {
		e.satisfied = satisfied
	}
	w.out.StartElement(e.name, declared, w.attributes)
	w.clearTag()
}

func (w *Writer) isInScope(e *openElement, list []Namespace) bool {
	return sameList(list, w.inScope) && len(w.scope.list) == e.scopeLen
}

// isSettled recognises most of the tags that need no fix-up: those whose names
// use no namespace but that of the parent's name, and that bring no other.
func (w *Writer) isSettled(e *openElement) bool {
	if len(w.open) < 2 || len(w.requested.list) > 0 {
		return false
	}
	parent := &w.open[len(w.open)-2]
	if parent.noInherit || len(w.shared) > 0 && !sameList(w.shared, parent.satisfied) || !e.name.sharesNamespace(parent.name) {
		return false
	}
	for i := range w.attributes {
		if name := &w.attributes[i].Name; name.Prefix != "" || name.handle.Value().space != noSpace {
			return false
		}
	}
	return true
}

// isDeclarable reports whether list has entries, and none that is superfluous
// on an outermost element.
func (c *copyState) isDeclarable(list []Namespace) bool {
	if sameList(list, c.declarable) {
		return len(list) > 0
	}
	for i := range list {
		if list[i].URI == "" || list[i].Prefix == "xml" {
			return false
		}
	}
	c.declarable = list
	return len(list) > 0
}

func sameList(a, b []Namespace) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// declare binds a prefix on e, replacing an undeclaration of it there.
func (w *Writer) declare(e *openElement, ns Namespace) {
	if i := w.scope.find(ns.Prefix); i >= e.scopeLen {
		w.scope.list[i] = ns
	} else {
		w.scope.push(ns)
	}
}

func (w *Writer) undeclareInherited() {
	for i, ns := range w.scope.list {
		if ns.URI != "" && w.scope.find(ns.Prefix) == i {
			w.scope.push(Namespace{Prefix: ns.Prefix})
		}
	}
}

// bindElement brings the namespace of e's name into scope, and returns its
// prefix. The element's own namespace nodes have the first claim on a prefix.
func (w *Writer) bindElement(e *openElement, own []Namespace) string {
	prefix, space := e.name.Prefix, e.name.Space()
	switch space {
	case XMLNamespace:
		return "xml"
	case "":
		if w.scope.uri("") != "" {
			w.declare(e, Namespace{})
		}
		return ""
	}
	taken := prefix == "xml" || prefix == "xmlns"
	for _, ns := range own {
		taken = taken || ns.Prefix == prefix && ns.URI != ""
	}
	if taken {
		prefix = w.freePrefix(prefix, 0, space)
	}
	if w.scope.uri(prefix) != space {
		w.declare(e, Namespace{prefix, space})
	}
	return prefix
}

// bindAttribute brings the namespace of an attribute into scope, and returns
// its prefix.
func (w *Writer) bindAttribute(e *openElement, name QName) string {
	prefix, space := name.Prefix, name.Space()
	if space == XMLNamespace {
		return "xml"
	}
	if prefix == "" {
		for i, ns := range w.scope.list {
			if ns.URI == space && ns.Prefix != "" && w.scope.find(ns.Prefix) == i {
				return ns.Prefix
			}
		}
	}
	if prefix == "" || prefix == "xmlns" || w.scope.uri(prefix) != "" && w.prefixInUse(e, prefix) {
		prefix = w.freePrefix(prefix, 1, space)
	}
	if w.scope.uri(prefix) != space {
		w.declare(e, Namespace{prefix, space})
	}
	return prefix
}

// prefixInUse reports whether the pending tag relies on what prefix is bound to.
func (w *Writer) prefixInUse(e *openElement, prefix string) bool {
	if prefix == "xml" || prefix == e.name.Prefix || w.scope.find(prefix) >= e.scopeLen || w.requested.find(prefix) >= 0 {
		return true
	}
	for _, ns := range w.shared {
		if ns.Prefix == prefix {
			return true
		}
	}
	if len(w.attributes) > searchLimit {
		return true // always safe, and keeps the time linear
	}
	uri := w.scope.uri(prefix)
	for _, a := range w.attributes {
		if a.Name.Prefix == prefix && a.Name.Space() == uri {
			return true
		}
	}
	return false
}

// freePrefix invents a prefix, like the wanted one, that is unbound or already
// bound to space. It numbers from n, which callers choose as Saxon does.
func (w *Writer) freePrefix(wanted string, n int, space string) string {
	stem := wanted + "_"
	if wanted == "" || wanted == "xml" || wanted == "xmlns" {
		stem, n = "ns", 0
	}
	for ; ; n++ {
		if n == searchLimit {
			n = max(n, len(w.scope.list)) // skip what is likely to be taken
		}
		prefix := stem + strconv.Itoa(n)
		if uri := w.scope.uri(prefix); uri == "" || uri == space {
			return prefix
		}
	}
}
