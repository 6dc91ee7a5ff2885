package xslt

import (
	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

// applyTemplates processes each of nodes. It may leave the last node's rule as a tail call.
func (r *run) applyTemplates(nodes xdm.Sequence, m *mode, args arguments, tail bool) {
	focus, outerRule, outerMode := r.Focus, r.rule, r.mode
	r.mode, r.Size = m, len(nodes)
	r.Work(len(nodes))
	for i, it := range nodes {
		n := it.Node()
		if n.IsZero() {
			xdm.Raise("XTTE0520", "templates can be applied only to nodes, not to the %s %s", it.Type(), xdm.Quote(it.String()))
		}
		r.Item, r.Position = it, i+1
		if r.rule = r.findRule(m, n, nil); r.rule != nil && tail && i == len(nodes)-1 {
			r.postpone(r.rule.template, args)
		} else {
			r.applyRule(r.rule, n, args)
		}
	}
	r.Focus, r.rule, r.mode = focus, outerRule, outerMode
}

// applyToChildren processes the children of parent, which may be millions,
// without making a sequence of them.
func (r *run) applyToChildren(parent xmltree.Node, m *mode, args arguments) {
	first, size := parent.FirstChild(), 0
	for n := first; !n.IsZero(); n = n.NextSibling() {
		size++
	}
	r.Work(size)
	focus, outerRule, outerMode := r.Focus, r.rule, r.mode
	r.mode, r.Position, r.Size = m, 0, size
	for n := first; !n.IsZero(); n = n.NextSibling() {
		r.Item = xdm.NewNode(n)
		r.Position++
		r.applyRule(r.findRule(m, n, nil), n, args)
	}
	r.Focus, r.rule, r.mode = focus, outerRule, outerMode
}

// applyRule processes the context node n with a rule, or if that is nil with
// the built-in one.
func (r *run) applyRule(chosen *rule, n xmltree.Node, args arguments) {
	if r.rule = chosen; chosen != nil {
		r.invoke(chosen.template, args)
	} else {
		r.applyBuiltIn(n, args)
	}
}

// applyOverridden processes the context node with the best eligible rule.
func (r *run) applyOverridden(eligible func(*rule) bool, args arguments) {
	outer, n := r.rule, r.Item.Node()
	r.applyRule(r.findRule(r.mode, n, eligible), n, args)
	r.rule = outer
}

var builtInUnit = unit{size: 1}

func (r *run) applyBuiltIn(n xmltree.Node, args arguments) {
	kind, action := n.Kind(), r.mode.builtIn
	container := kind == xmltree.DocumentNode || kind == xmltree.ElementNode
	switch {
	case action == failOnNoMatch:
		xdm.Raise("XTDE0555", "no template matches the %s %s, and the mode has on-no-match=\"fail\"", kind, n.QName())
	case action == deepCopy || action == shallowCopy && !container:
		r.copyOf(r.Item, true, "")
	case action == shallowCopy:
		r.shallowCopy(n, copyOptions{namespaces: true, inherit: true}, func(r *run) { r.applyToContent(n, args, true) })
	case container && (action != deepSkip || kind == xmltree.DocumentNode):
		r.applyToContent(n, args, action == shallowSkip)
	case action == textOnlyCopy && (kind == xmltree.TextNode || kind == xmltree.AttributeNode):
		r.text(n.StringValue())
	}
}

func (r *run) applyToContent(n xmltree.Node, args arguments, attributes bool) {
	r.enter(&builtInUnit)
	mark := r.Mark()
	if attributes {
		for a := range n.Attributes() {
			r.Push(xdm.NewNode(a))
		}
		r.applyTemplates(r.Since(mark), r.mode, args, false)
	}
	r.applyToChildren(n, r.mode, args)
	r.Release(mark)
	r.leave(&builtInUnit)
}
