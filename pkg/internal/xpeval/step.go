package xpeval

import (
	"slices"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
	"harvest/pkg/xmltree"
)

// A step is an axis step whose nodes can be found one by one, with no state
// but the node found last.
type step struct {
	axis xpsyntax.Axis
	test xdm.NodeTest
	walk walk
	// Unless attribute is zero, nodes must have that attribute with this value.
	attribute xmltree.Name
	value     string
	// Then they must pass the filters, none of which is positional.
	filters []*Expr
	loop    *loop
	// Unless position is 0, only the node at that position is selected.
	position int
	index    *indexPlan
}

// A walk is a way to move along an axis.
type walk uint8

const (
	walkAny walk = iota // visit every node, and apply the test
	walkChildElements
	walkChildElementsWith // those with the step's attribute value
	walkNamedAttribute
	walkDescendantElements
	walkSiblingElements
)

// rewriteNameTest fuses the test with the axis where the tree has a loop for both.
func (k *compiler) rewriteNameTest(s *step) {
	if k.NoRewrites || !s.test.IsPlain() {
		return
	}
	switch kind := s.test.Kind(); {
	case kind == xmltree.AttributeNode && s.axis == xpsyntax.Attribute && !s.test.Name.IsZero():
		s.walk = walkNamedAttribute
	case kind != xmltree.ElementNode:
	case s.axis == xpsyntax.Child && !s.attribute.IsZero():
		s.walk = walkChildElementsWith
	case s.axis == xpsyntax.Child:
		s.walk = walkChildElements
	case s.axis == xpsyntax.Descendant:
		s.walk = walkDescendantElements
	case s.axis == xpsyntax.FollowingSibling:
		s.walk = walkSiblingElements
	}
}

// next returns the node that the step selects from origin after n, in the order
// of the axis. The zero Node asks for the first. It changes the context item.
func (s *step) next(c *Context, origin, n xmltree.Node) xmltree.Node {
	if s.position == 0 {
		return s.nextMatch(c, origin, n)
	}
	if !n.IsZero() {
		return xmltree.Node{}
	}
	for range s.position {
		if n = s.nextMatch(c, origin, n); n.IsZero() {
			break
		}
	}
	return n
}

// nextMatch is next without regard to position.
func (s *step) nextMatch(c *Context, origin, n xmltree.Node) xmltree.Node {
	if n.IsZero() {
		s.loop.enter(c)
	}
	for {
		c.Work(1)
		switch name := s.test.Name; {
		case s.walk == walkChildElementsWith && n.IsZero():
			n = origin.FirstChildWith(name, s.attribute, s.value)
		case s.walk == walkChildElementsWith:
			n = n.NextSiblingWith(name, s.attribute, s.value)
		case s.walk == walkChildElements && n.IsZero():
			n = origin.FirstChildElement(name)
		case s.walk == walkChildElements || s.walk == walkSiblingElements:
			n = orElse(n, origin).NextSiblingElement(name)
		case s.walk == walkNamedAttribute && n.IsZero():
			n = origin.Attribute(name)
		case s.walk == walkNamedAttribute:
			return xmltree.Node{}
		case s.walk == walkDescendantElements:
			if n.IsZero() {
				c.scan(origin.Size())
			}
			n = orElse(n, origin).NextElementWithin(origin, name)
		default:
			if n = advance(s.axis, origin, n); !n.IsZero() && !s.test.Matches(n) {
				continue
			}
		}
		if n.IsZero() || (s.walk == walkChildElementsWith || s.hasAttribute(n)) && s.passes(c, n) {
			return n
		}
	}
}

func orElse(n, fallback xmltree.Node) xmltree.Node {
	if n.IsZero() {
		return fallback
	}
	return n
}

func (s *step) hasAttribute(n xmltree.Node) bool {
	return s.attribute.IsZero() || hasAttributeValue(n, s.attribute, s.value)
}

func hasAttributeValue(n xmltree.Node, name xmltree.Name, want string) bool {
	value, ok := n.AttributeValue(name)
	return ok && value == want
}

func (s *step) passes(c *Context, n xmltree.Node) bool {
	for _, filter := range s.filters {
		if c.Item = xdm.NewNode(n); !filter.Bool(c) {
			return false
		}
	}
	return true
}

// advance returns the node after n on an axis, or the first if n is zero.
func advance(axis xpsyntax.Axis, origin, n xmltree.Node) xmltree.Node {
	first := n.IsZero()
	if first {
		n = origin
	}
	switch axis {
	case xpsyntax.Child:
		if first {
			return n.FirstChild()
		}
		return n.NextSibling()
	case xpsyntax.Attribute:
		if first {
			return n.FirstAttribute()
		}
		return n.NextAttribute()
	case xpsyntax.Self, xpsyntax.DescendantOrSelf, xpsyntax.AncestorOrSelf:
		switch {
		case first:
			return n
		case axis == xpsyntax.DescendantOrSelf:
			return n.NextWithin(origin)
		case axis == xpsyntax.AncestorOrSelf:
			return n.Parent()
		}
	case xpsyntax.Descendant:
		return n.NextWithin(origin)
	case xpsyntax.Parent, xpsyntax.Ancestor:
		if first || axis == xpsyntax.Ancestor {
			return n.Parent()
		}
	case xpsyntax.FollowingSibling:
		return n.NextSibling()
	case xpsyntax.PrecedingSibling:
		return n.PrevSibling()
	case xpsyntax.Following:
		if first {
			return n.Following()
		}
		return n.Next()
	case xpsyntax.Preceding:
		for n = n.Prev(); !n.IsZero() && n.Contains(origin); {
			n = n.Prev()
		}
		return n
	case xpsyntax.Namespace:
		all := origin.NamespaceNodes()
		if i := slices.Index(all, n) + 1; i < len(all) && origin.Kind() == xmltree.ElementNode {
			return all[i]
		}
	}
	return xmltree.Node{}
}

// single reports whether the step selects at most one node from each origin.
func (s *step) single() bool {
	return s.position != 0 || s.axis == xpsyntax.Self || s.axis == xpsyntax.Parent ||
		s.axis == xpsyntax.Attribute && !s.test.Name.IsZero()
}

// step compiles an axis step. The predicates that the step cannot take over
// filter its result.
func (k *compiler) step(syntax *xpsyntax.Expr) *Expr {
	s := &step{axis: syntax.Axis, test: syntax.Test, loop: k.newLoop(UsesFocus &^ UsesRoot)}
	t := xdm.SequenceType{Type: xdm.Node, Test: &s.test}
	if s.axis == xpsyntax.Attribute && s.test.Kind() == 0 {
		t.Test = new(xdm.KindTest(xmltree.AttributeNode))
	}
	predicates := make([]*Expr, len(syntax.Args))
	for i, p := range syntax.Args {
		predicates[i] = k.body(p, s.loop, t)
	}
	rest := k.rewritePredicates(s, predicates)
	k.rewriteNameTest(s)

	r := newRoute(nil, s)
	r.axisOrder = len(rest) > 0
	e := r.expr(t)
	for _, p := range predicates {
		e.within(p)
	}
	for _, p := range rest {
		e = k.filtered(e, s.loop, p)
	}
	if len(rest) > 0 && s.axis.Reverse() {
		return inDocumentOrder(e)
	}
	return e
}

// rewritePredicates moves into the step the leading predicates that need no
// position, and a constant position after them. It returns the others.
func (k *compiler) rewritePredicates(s *step, predicates []*Expr) []*Expr {
	if k.NoRewrites {
		return predicates
	}
	for len(predicates) > 0 && !predicates[0].IsPositional() {
		s.filters = appendConjuncts(s.filters, predicates[0])
		predicates = predicates[1:]
	}
	if len(predicates) > 0 {
		if n := subscript(predicates[0]); n != nil && n.constant && positionOf(n.value.First()) > 0 {
			s.position, predicates = positionOf(n.value.First()), predicates[1:]
		}
	}
	k.rewriteIndexedStep(s)
	k.rewriteAttributeEquality(s)
	return predicates
}

func appendConjuncts(list []*Expr, e *Expr) []*Expr {
	if e.is(xpsyntax.And) {
		return appendConjuncts(appendConjuncts(list, e.operands[0]), e.operands[1])
	}
	return append(list, e)
}

// rewriteAttributeEquality takes over a first filter of the form [@name = 'text'].
func (k *compiler) rewriteAttributeEquality(s *step) {
	if len(s.filters) == 0 {
		return
	}
	if a, b, ok := k.equality(s.filters[0]); ok {
		if value, ok := b.ConstantString(); ok && !a.attributeName().IsZero() {
			s.attribute, s.value, s.filters = a.attributeName(), value, s.filters[1:]
		}
	}
}

// equality returns the operands of = or eq under the code point collation,
// first the one that depends on the context item.
func (k *compiler) equality(e *Expr) (a, b *Expr, ok bool) {
	if !e.is(xpsyntax.GeneralCompare) && !e.is(xpsyntax.ValueCompare) || e.syntax.Comparison != xdm.Eq || k.Collation != nil {
		return nil, nil, false
	}
	a, b = e.operands[0], e.operands[1]
	if a.Uses&UsesItem == 0 {
		a, b = b, a
	}
	return a, b, e.is(xpsyntax.GeneralCompare) || a.Type.AtMostOne() && b.Type.AtMostOne()
}
