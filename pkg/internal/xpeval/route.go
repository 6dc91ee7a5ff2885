package xpeval

import (
	"slices"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
	"harvest/pkg/xmltree"
)

// A route is a series of steps followed depth first, which needs no sequences
// between them and can stop at the first node. From one origin it never reaches
// a node twice.
type route struct {
	origin *Expr // nil for the context item
	steps  []*step

	// What is known of the nodes reached from one origin:
	single  bool // there is at most one
	ordered bool // they come in document order
	peers   bool // none contains another

	// axisOrder leaves the nodes of a lone step unsorted, for its predicates.
	axisOrder bool
}

func newRoute(origin *Expr, s *step) *route {
	return (&route{origin: origin, single: true, ordered: true, peers: true}).then(s)
}

func (r *route) oneOrigin() bool { return r.origin == nil || r.origin.Type.AtMostOne() }

func isDownward(axis xpsyntax.Axis) bool { return axis <= xpsyntax.DescendantOrSelf }

// accepts reports whether a step can be added without reaching nodes twice.
func (r *route) accepts(s *step) bool {
	switch {
	case r.single && r.oneOrigin():
		return true
	case !r.oneOrigin() && !isDownward(r.steps[0].axis):
		return false // the origins may have led to the same nodes
	}
	return s.axis <= xpsyntax.Self || isDownward(s.axis) && r.peers
}

// then returns r with one more step.
func (r *route) then(s *step) *route {
	next := &route{origin: r.origin, steps: append(slices.Clip(r.steps), s), single: r.single && s.single()}
	switch s.axis {
	case xpsyntax.Self:
		next.ordered, next.peers = r.ordered, r.peers
	case xpsyntax.Attribute:
		next.ordered, next.peers = r.ordered, true
	case xpsyntax.Child:
		next.ordered, next.peers = r.ordered && r.peers, r.peers
	default:
		next.ordered = r.ordered && (next.single || !s.axis.Reverse())
		next.peers = s.single() || s.axis == xpsyntax.FollowingSibling || s.axis == xpsyntax.PrecedingSibling
	}
	return next
}

// follow follows steps from origin. If all is set it pushes every node
// reached, and otherwise it returns the first.
func follow(c *Context, steps []*step, origin xmltree.Node, all bool) xmltree.Node {
	s := steps[0]
	for _, index := range s.indexes {
		if origin.Size() < index.smallest {
			continue
		}
		if found, ok := index.follow(c, steps, origin, all); ok {
			return found
		}
	}
	for n := s.next(c, origin, xmltree.Node{}); !n.IsZero(); n = s.next(c, origin, n) {
		if all && len(steps) == 1 {
			c.Push(xdm.NewNode(n))
		} else if found := reach(c, steps[1:], n, all); !found.IsZero() {
			return found
		}
	}
	return xmltree.Node{}
}

// reach is follow for any number of steps.
func reach(c *Context, steps []*step, n xmltree.Node, all bool) xmltree.Node {
	switch {
	case len(steps) > 0:
		return follow(c, steps, n, all)
	case all:
		c.Push(xdm.NewNode(n))
		return xmltree.Node{}
	}
	return n
}

func stepOrigin(it xdm.Item) xmltree.Node {
	n := it.Node()
	if n.IsZero() {
		xdm.Raise("XPTY0019", "the left side of / must be nodes, but has an %s", it.Type())
	}
	return n
}

func (r *route) push(c *Context) {
	mark, outer := c.Mark(), c.Item
	if r.origin == nil {
		follow(c, r.steps, c.ContextNode(), true)
		if c.Item = outer; !r.ordered && !r.axisOrder {
			c.sortSince(mark)
		}
		return
	}
	origins := r.origin.Eval(c)
	results := c.Mark()
	// Origins may lead to the same nodes, which must not pile up.
	tidyAt := results + 4096
	for _, origin := range origins {
		if follow(c, r.steps, stepOrigin(origin), true); c.Mark() > tidyAt {
			c.sortSince(results)
			tidyAt = 2*c.Mark() + 4096
		}
	}
	if c.Item = outer; !r.ordered || len(origins) > 1 {
		c.sortSince(results)
	}
	c.Replace(mark, c.Since(results))
}

func (c *Context) sortSince(mark int) { c.Release(mark + len(xdm.SortNodes(c.Since(mark)))) }

// find returns a node that the route reaches: if earliest is set, the first in
// document order, which the route must then keep.
func (r *route) find(c *Context, earliest bool) (found xmltree.Node) {
	outer := c.Item
	if r.origin == nil {
		found = follow(c, r.steps, c.ContextNode(), false)
		c.Item = outer
		return found
	}
	mark := c.Mark()
	for _, origin := range r.origin.Eval(c) {
		n := follow(c, r.steps, stepOrigin(origin), false)
		if !n.IsZero() && (found.IsZero() || n.Compare(found) < 0) {
			if found = n; !earliest {
				break
			}
		}
	}
	c.Item = outer
	c.Release(mark)
	return found
}

// expr makes an expression of the route, whose nodes have the item type of t.
func (r *route) expr(t xdm.SequenceType) *Expr {
	e := Expr{Type: t.Times(xdm.ZeroOrMore), Sorted: !r.axisOrder, route: r, Push: r.push}
	if r.single && r.oneOrigin() {
		e.Type.Occurs = xdm.ZeroOrOne
	}
	e.Bool = func(c *Context) bool { return !r.find(c, false).IsZero() }
	if r.ordered || r.axisOrder {
		e.First = func(c *Context) xdm.Item { return xdm.OptionalNode(r.find(c, true)) }
		e.Str = func(c *Context) string {
			if n := r.find(c, true); !n.IsZero() {
				return c.gathered(n.StringValue())
			}
			return ""
		}
	}
	if r.origin != nil {
		return derive(e, r.origin)
	}
	e.Uses = UsesItem
	if name := e.attributeName(); !name.IsZero() {
		e.Push = nil
		e.First = func(c *Context) xdm.Item { return xdm.OptionalNode(c.ContextNode().Attribute(name)) }
		e.Bool = func(c *Context) bool { return !c.ContextNode().Attribute(name).IsZero() }
		e.Str = func(c *Context) string {
			value, _ := c.ContextNode().AttributeValue(name)
			return value
		}
		e.Num = func(c *Context) float64 {
			value, _ := c.ContextNode().AttributeValue(name)
			return xdm.NumberOf(value)
		}
	}
	return New(e)
}

// loneStep returns the step that is all of e, or nil.
func (e *Expr) loneStep() *step {
	if r := e.route; r != nil && r.origin == nil && len(r.steps) == 1 {
		return r.steps[0]
	}
	return nil
}

// attributeName returns the name if e is just @name.
func (e *Expr) attributeName() xmltree.Name {
	if s := e.loneStep(); s != nil && s.walk == walkNamedAttribute && s.unconditional() {
		return s.test.Name
	}
	return xmltree.Name{}
}

func (s *step) unconditional() bool {
	return len(s.filters) == 0 && s.position == 0 && s.attribute == nil
}
