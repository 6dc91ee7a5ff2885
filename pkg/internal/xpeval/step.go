package xpeval

import (
	"math"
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
	// Nodes must pass the attribute test, if there is one.
	attribute *attributeTest
	// Then they must pass the filters, none of which is positional.
	filters []*Expr
	loop    *loop
	// Unless position is 0, only the node at that position is selected.
	position int
	// The first of the indexes that is ready replaces the walk.
	indexes []*indexPlan
}

// A walk is a way to move along an axis.
type walk uint8

const (
	walkAny walk = iota // visit every node, and apply the test
	walkChildElements
	walkChildElementsWith // those that pass the attribute test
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
	case s.axis == xpsyntax.Child && s.attribute != nil:
		s.walk = walkChildElementsWith
	case s.axis == xpsyntax.Child:
		s.walk = walkChildElements
	case s.axis == xpsyntax.Descendant:
		s.walk = walkDescendantElements
		k.rewriteIndexedName(s)
	case s.axis == xpsyntax.FollowingSibling:
		s.walk = walkSiblingElements
	}
}

// next returns the node that the step selects from origin after n, in the order
// of the axis. The zero Node asks for the first. It changes the context item.
func (s *step) next(c *Context, origin, n xmltree.Node) xmltree.Node {
	if n.IsZero() {
		s.loop.enter(c)
	} else if s.position != 0 || s.walk == walkNamedAttribute {
		return xmltree.Node{}
	}
	for skip := s.position - 1; ; {
		c.Work(1)
		switch name := s.test.Name; s.walk {
		case walkChildElements:
			if n.IsZero() {
				n = origin.FirstChildElement(name)
			} else {
				n = n.NextSiblingElement(name)
			}
		case walkChildElementsWith:
			n = s.nextChildWith(c, origin, n)
		case walkSiblingElements:
			n = orElse(n, origin).NextSiblingElement(name)
		case walkNamedAttribute:
			if !n.IsZero() {
				return xmltree.Node{}
			}
			n = origin.Attribute(name)
		case walkDescendantElements:
			if n.IsZero() {
				c.scan(origin.Size())
			}
			n = orElse(n, origin).NextElementWithin(origin, name)
		default:
			if n = advance(s.axis, origin, n); !n.IsZero() && !s.test.Matches(n) {
				continue
			}
		}
		if n.IsZero() {
			return n
		}
		if (s.walk == walkChildElementsWith || s.passesAttribute(n)) && (len(s.filters) == 0 || s.passes(c, n)) {
			if skip--; skip < 0 {
				return n
			}
		}
	}
}

func orElse(n, fallback xmltree.Node) xmltree.Node {
	if n.IsZero() {
		return fallback
	}
	return n
}

func (s *step) passesAttribute(n xmltree.Node) bool {
	return s.attribute == nil || s.attribute.passes(n)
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
	if len(rest) > 0 {
		e = k.rewriteBoundedAxis(s, e, rest[0])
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
	s.takeAttributeTest()
	return predicates
}

// rewriteBoundedAxis walks no further along an axis than a predicate such as
// [position() < 3] or [$n] can reach. The predicate is still to be applied.
func (k *compiler) rewriteBoundedAxis(s *step, whole, test *Expr) *Expr {
	bound, compared := positionBound(test)
	if k.NoRewrites || len(s.indexes) > 0 || bound.Uses&(UsesFocus|Volatile) != 0 || !compared && !bound.MayBeNumeric() {
		return whole
	}
	furthest := func(c *Context) float64 {
		defer c.Release(c.Mark())
		if value := bound.Eval(c); len(value) == 1 && (value[0].Type().IsNumeric() || compared && value[0].IsTextual()) {
			return value[0].Number()
		}
		return math.NaN() // which no position reaches
	}
	return derive(Expr{Type: whole.Type, Push: func(c *Context) {
		origin, outer := c.ContextNode(), c.Item
		if n := s.next(c, origin, xmltree.Node{}); !n.IsZero() {
			for position, last := 1.0, furthest(c); !n.IsZero(); position++ {
				if c.Push(xdm.NewNode(n)); position >= last {
					break
				}
				n = s.next(c, origin, n)
			}
		}
		c.Item = outer
	}}, whole)
}

// positionBound returns N if test is position() < N, <= N or = N, and otherwise test.
func positionBound(test *Expr) (n *Expr, compared bool) {
	if op := test.form.comparison; test.isComparison() && test.operands[0].form.isPosition && (op == xdm.Lt || op == xdm.Le || op == xdm.Eq) {
		return test.operands[1], true
	}
	return test, false
}

func appendConjuncts(list []*Expr, e *Expr) []*Expr {
	if e.is(xpsyntax.And) && e.attributeTest == nil {
		return appendConjuncts(appendConjuncts(list, e.operands[0]), e.operands[1])
	}
	return append(list, e)
}

// takeAttributeTest takes over the leading filters that are one attribute test.
func (s *step) takeAttributeTest() {
	for len(s.filters) > 0 {
		t := s.filters[0].attributeTest
		if s.attribute != nil {
			t = s.attribute.and(t)
		}
		if t == nil {
			return
		}
		if s.attribute = t; t.strict {
			return
		}
		s.filters = s.filters[1:]
	}
}
