package xpeval

import (
	"slices"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
	"harvest/pkg/xmltree"
)

func root() *Expr {
	t := xdm.SequenceType{Type: xdm.Node, Test: new(xdm.KindTest(xmltree.DocumentNode)), Occurs: xdm.One}
	return New(Expr{Type: t, Uses: UsesRoot, trivial: true, First: func(c *Context) xdm.Item {
		n := c.ContextNode().Root()
		if n.Kind() != xmltree.DocumentNode {
			xdm.Raise("XPDY0050", "a path starts with /, but the context node is not in a document")
		}
		return xdm.NewNode(n)
	}})
}

func (k *compiler) path(s *xpsyntax.Expr) *Expr {
	left, l := k.compile(s.Args[0]), k.newLoop(UsesFocus)
	focus := left.Type
	if focus.Type != xdm.Node {
		focus = xdm.Node.One()
	}
	right := k.body(s.Args[1], l, focus)
	if e := k.rewriteRoute(left, right); e != nil {
		return e
	}
	e := mapping(check(left, Conversion{To: anyNodes, Code: "XPTY0019", Role: "the left side of /"}), l, right)
	if right.Type.Type.IsAtomic() {
		return e
	}
	return inDocumentOrder(e)
}

// inDocumentOrder sorts the value of e if it is nodes.
func inDocumentOrder(e *Expr) *Expr {
	if e.Type.AtMostOne() {
		return e
	}
	sorted := Expr{Type: e.Type.Times(e.Type.Occurs | xdm.One), Sorted: true, Push: func(c *Context) {
		mark := c.Mark()
		e.Push(c)
		items := c.Since(mark)
		if e.Type.Type == xdm.Node || anyNodes.Matches(items) {
			c.sortSince(mark)
		} else if slices.ContainsFunc(items, xdm.Item.IsNode) {
			xdm.Raise("XPTY0018", "the last step of a path gives both nodes and atomic values")
		}
	}}
	if e.Type.Type == xdm.Node {
		sorted.Bool = e.Bool
	}
	return derive(sorted, e)
}

// rewriteRoute compiles left/step as a route, extending that of left if it can.
func (k *compiler) rewriteRoute(left, right *Expr) *Expr {
	s := right.loneStep()
	if k.NoRewrites || s == nil {
		return nil
	}
	r := left.route
	switch {
	case left.isContextNode():
		r = newRoute(nil, s)
	case r == nil:
		r = newRoute(left, s)
	default:
		if short := k.rewriteDoubleSlash(r, s); short != nil {
			r = short
		} else if r.accepts(s) {
			r = r.then(s)
		} else {
			r = newRoute(left, s)
		}
	}
	e := r.expr(right.Type).within(right)
	e.Uses |= left.Uses
	e.bound |= left.bound
	return e
}

// rewriteDoubleSlash turns //name into /descendant::name if no position is involved.
func (k *compiler) rewriteDoubleSlash(r *route, s *step) *route {
	last := r.steps[len(r.steps)-1]
	if last.axis != xpsyntax.DescendantOrSelf || last.test != xdm.AnyNode || !last.unconditional() ||
		s.axis != xpsyntax.Child || s.position != 0 {
		return nil
	}
	descendants := *s
	descendants.axis, descendants.walk = xpsyntax.Descendant, walkAny
	k.rewriteNameTest(&descendants)
	steps := append(slices.Clone(r.steps[:len(r.steps)-1]), &descendants)
	short := newRoute(r.origin, steps[0])
	for _, s := range steps[1:] {
		short = short.then(s)
	}
	return short
}

func setOperation(op xpsyntax.Op, a, b *Expr) *Expr {
	operand := Conversion{To: anyNodes, Role: "an operand of union, intersect or except"}
	a, b = check(a, operand), check(b, operand)
	if op == xpsyntax.Union {
		return union(a, b)
	}
	return derive(Expr{Type: partOf(a), Push: func(c *Context) {
		mark := c.Mark()
		a.Push(c)
		c.sortSince(mark)
		middle := c.Mark()
		b.Push(c)
		c.sortSince(middle)
		nodes, others := c.Since(mark)[:middle-mark], c.Since(middle)
		c.Replace(mark, slices.DeleteFunc(nodes, func(n xdm.Item) bool {
			_, found := slices.BinarySearchFunc(others, n, xdm.CompareNodes)
			return found == (op == xpsyntax.Except)
		}))
	}}, a, b)
}

func union(a, b *Expr) *Expr {
	// The operands of nested unions are sorted once, together.
	parts := []*Expr{a, b}
	if a.is(xpsyntax.Union) {
		parts = append(slices.Clip(a.operands), b)
	}
	var first func(*Context) xdm.Item
	if !slices.ContainsFunc(parts, func(part *Expr) bool { return part.route == nil }) {
		first = func(c *Context) (earliest xdm.Item) {
			for _, part := range parts {
				if it := part.First(c); it.Exists() && (!earliest.Exists() || xdm.CompareNodes(it, earliest) < 0) {
					earliest = it
				}
			}
			return earliest
		}
	}
	return derive(Expr{
		First: first, Sorted: true,
		Type: a.Type.Union(b.Type).Times(xdm.ZeroOrMore),
		Push: func(c *Context) {
			mark := c.Mark()
			for _, part := range parts {
				part.Push(c)
			}
			c.sortSince(mark)
		},
		Bool: func(c *Context) bool { return a.Bool(c) || b.Bool(c) },
	}, parts...)
}
