package xmltree

import "slices"

// A scope is the namespace declarations of one element, shared by those of its
// descendants that have none of their own.
type scope struct {
	declared []Namespace // never changed, and with distinct prefixes
	outer    int32       // the scope around it, or -1
	first    int32       // the number of declared[0], counting from the outermost
	copied   int32       // how many declarations the tree has copied so far
}

var (
	xmlScope     = scope{declared: []Namespace{{"xml", XMLNamespace}}, outer: -1, first: 1}
	onlyXMLScope = []scope{xmlScope}
)

// declarations yields those around the element n with their numbers, innermost
// first.
func (n Node) declarations(yield func(int32, Namespace) bool) {
	for i := n.record().scope(); i >= 0; i = n.doc.scopes[i].outer {
		s := &n.doc.scopes[i]
		for j := len(s.declared) - 1; j >= 0; j-- {
			if !yield(s.first+int32(j), s.declared[j]) {
				return
			}
		}
	}
}

// visibleDeclarations is like declarations, without those that are overridden
// and those that undeclare.
func (n Node) visibleDeclarations(yield func(int32, Namespace) bool) {
	seen := map[string]bool{}
	for number, ns := range n.declarations {
		if !seen[ns.Prefix] && ns.URI != "" && !yield(number, ns) {
			return
		}
		seen[ns.Prefix] = true
	}
}

// declaration returns what the namespace node n of an element stands for.
func (n Node) declaration() Namespace {
	s := &n.doc.scopes[n.record().scope()]
	for s.first > n.binding {
		s = &n.doc.scopes[s.outer]
	}
	return s.declared[n.binding-s.first]
}

// LookupPrefix returns the URI that prefix is bound to on the element n. The
// empty prefix asks for the default namespace.
func (n Node) LookupPrefix(prefix string) (uri string, ok bool) {
	if n.Kind() != ElementNode {
		return "", false
	}
	for _, ns := range n.declarations {
		if ns.Prefix == prefix {
			return ns.URI, ns.URI != ""
		}
	}
	return "", false
}

// Namespaces returns the namespaces in scope on the element n, outermost first.
// The prefix xml, which is always in scope, is left out.
func (n Node) Namespaces() []Namespace {
	if n.Kind() != ElementNode || n.record().scope() == 0 {
		return nil
	}
	s := &n.doc.scopes[n.record().scope()]
	list := make([]Namespace, 0, int(s.first)+len(s.declared))
	for number, ns := range n.visibleDeclarations {
		if number != xmlScope.first {
			list = append(list, ns)
		}
	}
	slices.Reverse(list)
	return list
}

// NamespaceNodes returns the namespace axis of n in document order. For an
// element it starts with the prefix xml.
func (n Node) NamespaceNodes() []Node {
	if n.Kind() != ElementNode {
		return nil
	}
	var nodes []Node
	for number := range n.visibleDeclarations {
		nodes = append(nodes, Node{n.doc, n.index, number})
	}
	slices.Reverse(nodes)
	return nodes
}
