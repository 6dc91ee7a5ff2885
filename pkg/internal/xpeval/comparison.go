package xpeval

import (
	"math"
	"slices"

	"harvest/pkg/internal/collation"
	"harvest/pkg/internal/xdm"
)

func nodeComparison(op xdm.Comparison, a, b *Expr) *Expr {
	operand := Conversion{To: optionalNode, Role: "an operand of is, << or >>"}
	a, b = check(a, operand), check(b, operand)
	return binary(xdm.Boolean, a, b, func(_ *Context, x, y xdm.Item) xdm.Item {
		return xdm.NewBoolean(xdm.Holds(op, xdm.CompareNodes(x, y), 0))
	})
}

// binary applies f to two operands of at most one item, unless either is empty.
func binary(t xdm.Type, a, b *Expr, f func(c *Context, x, y xdm.Item) xdm.Item) *Expr {
	occurs := xdm.One | (a.Type.Occurs|b.Type.Occurs)&xdm.Zero
	return derive(Expr{Type: t.Times(occurs), First: func(c *Context) xdm.Item {
		if x := a.First(c); x.Exists() {
			if y := b.First(c); y.Exists() {
				return c.computed(f(c, x, y))
			}
		}
		return xdm.Item{}
	}}, a, b)
}

func (k *compiler) valueComparison(op xdm.Comparison, a, b *Expr) *Expr {
	operand := Conversion{To: optionalAtomic, Role: "an operand of a value comparison"}
	coll := k.Collation
	e := binary(xdm.Boolean, Convert(a, operand), Convert(b, operand), func(c *Context, x, y xdm.Item) xdm.Item {
		return xdm.NewBoolean(c.Comparer(coll).Value(op, x, y))
	})
	e.Uses |= zoneUse(a, b)
	e.operands = []*Expr{a, b}
	if a.Type.AtMostOne() && b.Type.AtMostOne() {
		if test := k.rewriteTypedComparison(op, a, b); test != nil {
			e.Bool = test
		}
	}
	return e
}

// zoneUse returns UsesRun if an operation on the operands may need the implicit timezone.
func zoneUse(operands ...*Expr) Uses {
	for _, e := range operands {
		if t := e.Type.Type; t.IsMoment() || t >= xdm.AnyAtomic {
			return UsesRun
		}
	}
	return 0
}

// rewriteTypedComparison compares two operands whose static types settle how,
// and that mean the same in value and general comparisons.
func (k *compiler) rewriteTypedComparison(op xdm.Comparison, a, b *Expr) func(*Context) bool {
	if a.constant {
		op, a, b = op.Flipped(), b, a
	}
	switch {
	case k.NoRewrites:
	case a.isOne() && b.isOne() && a.Type.Type.IsNumeric() && b.Type.Type.IsNumeric():
		return compareNumbers(op, a, b)
	case op <= xdm.Ne && k.Collation == nil && a.isTextual() && b.isTextual():
		return compareTexts(op == xdm.Eq, a, b)
	}
	return nil
}

func compareNumbers(op xdm.Comparison, a, b *Expr) func(*Context) bool {
	x, y := a.Num, b.Num
	// No integer changes sides with a small one on becoming a double.
	if n, ok := b.value.First().Int64(); ok && a.Type.Type.IsInteger() && n == int64(int32(n)) {
		return func(c *Context) bool { return xdm.Holds(op, x(c), float64(n)) }
	}
	if a.Type.Type == xdm.Double || b.Type.Type == xdm.Double {
		return func(c *Context) bool { return xdm.Holds(op, x(c), y(c)) }
	}
	return func(c *Context) bool { return xdm.Comparer{}.Value(op, a.First(c), b.First(c)) }
}

func compareTexts(equal bool, a, b *Expr) func(*Context) bool {
	x, y := a.Str, b.Str
	text, constant := b.ConstantString()
	// An absent operand reads as "", which is harmless if that cannot satisfy the test.
	absenceFails := constant && equal == (text != "")
	switch name := a.attributeName(); {
	case constant && !name.IsZero():
		return func(c *Context) bool {
			value, ok := c.ContextNode().AttributeValue(name)
			return ok && value == text == equal
		}
	case constant && (a.isOne() || a.Type.AtMostOne() && absenceFails):
		return func(c *Context) bool { return x(c) == text == equal }
	case a.isOne() && b.isOne():
		return func(c *Context) bool { return x(c) == y(c) == equal }
	}
	return nil
}

// A general is a general comparison of operands that may be anything.
type general struct {
	op         xdm.Comparison
	collation  *collation.Collation
	compatible bool
	// byText is set if textual items can be compared by ==.
	byText bool
}

func (k *compiler) generalComparison(op xdm.Comparison, a, b *Expr) *Expr {
	test := k.rewriteTypedComparison(op, a, b)
	if test == nil {
		test = k.rewriteCompatibleComparison(op, a, b)
	}
	if test == nil {
		test = k.rewriteRangeMembership(op, a, b)
	}
	if test == nil {
		test = k.anyComparison(op, a, b)
	}
	e := predicate(test, a, b)
	e.Uses |= zoneUse(a) & zoneUse(b)
	return e
}

func (k *compiler) anyComparison(op xdm.Comparison, a, b *Expr) func(*Context) bool {
	g := &general{op, k.Collation, k.Compatible, !k.NoRewrites && op <= xdm.Ne && k.Collation == nil}
	if test := g.rewriteOneText(a, b); test != nil {
		return test
	}
	if test := g.rewriteOneText(b, a); test != nil {
		return test
	}
	return func(c *Context) bool {
		mark := c.Mark()
		holds := g.holds(c, a.Eval(c), b.Eval(c))
		c.Release(mark)
		return holds
	}
}

// rewriteOneText evaluates = or != where b is one string or one attribute, as
// in $x = 'text' and @code = $x, by comparing strings unless a turns out to
// have other values.
func (g *general) rewriteOneText(a, b *Expr) func(*Context) bool {
	name, text := b.attributeName(), b.Str
	if !g.byText || name.IsZero() && (!b.isOne() || !b.isTextual()) {
		return nil
	}
	return func(c *Context) bool {
		value, exists := "", true
		if name.IsZero() {
			value = text(c)
		} else {
			value, exists = c.ContextNode().AttributeValue(name)
		}
		mark, holds := c.Mark(), false
		items := a.Eval(c)
		c.Work(len(items))
		for _, it := range items {
			if !it.IsTextual() {
				holds = g.holds(c, items, b.Eval(c))
				break
			}
			if holds = exists && c.gathered(it.String()) == value == (g.op == xdm.Eq); holds {
				break
			}
		}
		c.Release(mark)
		return holds
	}
}

// rewriteCompatibleComparison compares as doubles where 1.0 mode is sure to.
func (k *compiler) rewriteCompatibleComparison(op xdm.Comparison, a, b *Expr) func(*Context) bool {
	// An absent operand reads as NaN, of which only != holds.
	simple := func(e *Expr) bool {
		return (e.isTextual() || e.Type.Type.IsNumeric()) && (e.isOne() || e.Type.AtMostOne() && op != xdm.Ne)
	}
	if k.NoRewrites || !k.Compatible || !simple(a) || !simple(b) || op <= xdm.Ne && a.isTextual() == b.isTextual() {
		return nil
	}
	x, y := a.Num, b.Num
	return func(c *Context) bool { return xdm.Holds(op, x(c), y(c)) }
}

func (g *general) holds(c *Context, left, right xdm.Sequence) bool {
	if g.compatible && (isBoolean(left) || isBoolean(right)) {
		return xdm.Comparer{}.Value(g.op, xdm.NewBoolean(left.Truth()), xdm.NewBoolean(right.Truth()))
	}
	const worthHashing = 12
	if g.byText && g.op == xdm.Eq && min(len(left), len(right)) > worthHashing {
		if holds, ok := shareValue(c, left, right); ok {
			return holds
		}
	}
	for _, x := range left {
		c.Work(1 + len(right))
		x = x.Atomize()
		for _, y := range right {
			if g.pair(c, x, y) {
				return true
			}
		}
	}
	return false
}

func isBoolean(seq xdm.Sequence) bool { return len(seq) == 1 && seq[0].Type() == xdm.Boolean }

func (g *general) pair(c *Context, x, y xdm.Item) bool {
	if g.byText && x.IsTextual() && y.IsTextual() {
		return x.String() == y.String() == (g.op == xdm.Eq)
	}
	y = y.Atomize()
	if g.compatible {
		switch s, t := x.Type(), y.Type(); {
		case s.IsNumeric() && t.IsNumeric():
		case g.op > xdm.Ne || s.IsNumeric() || t.IsNumeric():
			return xdm.Holds(g.op, x.Number(), y.Number())
		case s.Is(xdm.String) || t.Is(xdm.String):
			x, y = xdm.NewString(x.String()), xdm.NewString(y.String())
		}
	}
	return c.Comparer(g.collation).General(g.op, x, y)
}

// shareValue evaluates = by hashing, if all items are textual or all integers.
func shareValue(c *Context, left, right xdm.Sequence) (holds, ok bool) {
	c.Work(len(left) + len(right))
	all := func(is func(xdm.Item) bool) bool {
		isNot := func(it xdm.Item) bool { return !is(it) }
		return !slices.ContainsFunc(left, isNot) && !slices.ContainsFunc(right, isNot)
	}
	if !all(xdm.Item.IsTextual) && !all(oneInteger.MatchesItem) {
		return false, false
	}
	if len(left) > len(right) {
		left, right = right, left
	}
	texts := make(map[string]bool, len(left))
	var held Hoard
	for _, it := range left {
		if text := c.Text(it); !texts[text] {
			texts[held.Add(c, text)] = true
		}
	}
	return slices.ContainsFunc(right, func(it xdm.Item) bool { return texts[c.Text(it)] }), true
}

// rewriteRangeMembership evaluates N = (A to B) without making the range.
func (k *compiler) rewriteRangeMembership(op xdm.Comparison, a, b *Expr) func(*Context) bool {
	if k.NoRewrites || op != xdm.Eq || !b.isRange() || !a.isOne() || !a.Type.Type.IsInteger() && a.Type.Type != xdm.Double {
		return nil
	}
	return func(c *Context) bool {
		n, from, to := a.First(c), b.operands[0].First(c), b.operands[1].First(c)
		var order xdm.Comparer
		return from.Exists() && to.Exists() && n.Number() == math.Trunc(n.Number()) &&
			order.Value(xdm.Ge, n, from) && order.Value(xdm.Le, n, to)
	}
}
