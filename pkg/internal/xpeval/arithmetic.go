package xpeval

import (
	"math"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
)

func (k *compiler) arithmetic(op xdm.Operator, a, b *Expr) *Expr {
	if k.Compatible {
		return compatibleArithmetic(op, a, b)
	}
	operand := Conversion{To: optionalAtomic, Role: "an operand of " + op.String()}
	a, b = Convert(a, operand), Convert(b, operand)
	e := binary(arithmeticType(op, a.Type.Type, b.Type.Type), a, b, func(c *Context, x, y xdm.Item) xdm.Item {
		return op.Apply(x, y, c.Zone())
	})
	e.Uses |= zoneUse(a) & zoneUse(b)
	return e
}

func arithmeticType(op xdm.Operator, a, b xdm.Type) xdm.Type {
	asNumber := func(t xdm.Type) xdm.Type {
		if t == xdm.UntypedAtomic {
			return xdm.Double
		}
		return t
	}
	switch a, b = asNumber(a), asNumber(b); {
	case op == xdm.IntegerDivide:
		return xdm.Integer
	case !a.IsNumeric() || !b.IsNumeric():
		return xdm.AnyAtomic
	case a == xdm.Numeric || b == xdm.Numeric:
		return xdm.Numeric
	case op == xdm.Divide:
		return min(xdm.Promoted(a, b), xdm.Decimal)
	}
	return xdm.Promoted(a, b)
}

// compatibleArithmetic works on doubles made of first items, as XPath 1.0 did,
// but lets dates and durations through.
func compatibleArithmetic(op xdm.Operator, a, b *Expr) *Expr {
	numberLike := func(e *Expr) bool { return e.isTextual() || e.Type.Type.IsNumeric() || e.Type.Type == xdm.Boolean }
	if op != xdm.IntegerDivide && numberLike(a) && numberLike(b) {
		x, y := a.Num, b.Num
		return derive(Expr{Type: oneDouble, Num: func(c *Context) float64 { return op.Doubles(x(c), y(c)) }}, a, b)
	}
	isTemporal := func(it xdm.Item) bool { return it.Type().IsMoment() || it.Type().IsDuration() }
	operand := func(it xdm.Item) xdm.Item {
		if isTemporal(it) {
			return it
		}
		return xdm.NewDouble(it.Number())
	}
	return derive(Expr{Type: xdm.AnyAtomic.One(), Uses: UsesRun, First: func(c *Context) xdm.Item {
		x, y := a.First(c), b.First(c)
		switch {
		case !x.Exists() || !y.Exists():
			return xdm.NewDouble(math.NaN())
		case op == xdm.IntegerDivide || isTemporal(x) || isTemporal(y):
			return op.Apply(operand(x), operand(y), c.Zone())
		}
		return xdm.NewDouble(op.Doubles(x.Number(), y.Number()))
	}}, a, b)
}

func (k *compiler) sign(negate bool, e *Expr) *Expr {
	e = Convert(e, Conversion{To: optionalNumber, Compatible: k.Compatible, Role: "the operand of a sign"})
	return derive(Expr{Type: primitiveNumber(e.Type), First: func(c *Context) xdm.Item {
		it := e.First(c)
		if negate && it.Exists() {
			return c.computed(xdm.Negate(it))
		}
		return it
	}}, e)
}

// primitiveNumber returns the type of a number computed from one of type t.
func primitiveNumber(t xdm.SequenceType) xdm.SequenceType {
	if t.Type.IsInteger() {
		t.Type = xdm.Integer
	}
	return t
}

func (k *compiler) integerRange(a, b *Expr) *Expr {
	operand := Conversion{To: xdm.Integer.Optional(), Compatible: k.Compatible, Role: `an operand of "to"`}
	a, b = Convert(a, operand), Convert(b, operand)
	one := xdm.NewInteger(1)
	return derive(Expr{Type: xdm.Integer.Star(), Push: func(c *Context) {
		it, length := rangeOf(c, a, b)
		n := length.ClampedInt()
		c.reserve(n)
		for range n {
			c.Push(it)
			it = c.computed(xdm.Add.Apply(it, one, 0))
		}
	}}, a, b)
}

// rangeOf returns the first integer of "a to b" and how many there are.
func rangeOf(c *Context, a, b *Expr) (from, length xdm.Item) {
	from, to := a.First(c), b.First(c)
	if !from.Exists() || !to.Exists() || (xdm.Comparer{}).Value(xdm.Gt, from, to) {
		return from, xdm.NewInteger(0)
	}
	return xdm.MustCast(from, xdm.Integer), xdm.Add.Apply(xdm.Subtract.Apply(to, from, 0), xdm.NewInteger(1), 0)
}

func (e *Expr) isRange() bool { return e.is(xpsyntax.Range) }
