package xdm

import (
	"math"
	"math/big"

	"github.com/cockroachdb/apd/v3"

	"harvest/pkg/internal/temporal"
)

// Operator is an arithmetic operator.
type Operator uint8

// The arithmetic operators.
const (
	Add Operator = iota
	Subtract
	Multiply
	Divide
	Modulo
	IntegerDivide
)

func (op Operator) String() string { return [...]string{"+", "-", "*", "div", "mod", "idiv"}[op] }

// Doubles applies any operator but idiv to two doubles.
func (op Operator) Doubles(a, b float64) float64 {
	switch op {
	case Add:
		return a + b
	case Subtract:
		return a - b
	case Multiply:
		return a * b
	case Modulo:
		if i, j := int32(a), int32(b); i > 0 && j > 0 && float64(i) == a && float64(j) == b {
			return float64(i % j)
		}
		return math.Mod(a, b)
	}
	return a / b
}

// Apply applies the operator to two atomic values. Zone is the implicit timezone.
func (op Operator) Apply(a, b Item, zone temporal.Zone) Item {
	if x, ok := a.Int64(); ok {
		if y, ok := b.Int64(); ok {
			if result, ok := op.smallIntegers(x, y); ok {
				return NewInteger(result)
			}
		}
	}
	a, b = untypedAsDouble(a), untypedAsDouble(b)
	if !a.typ.IsNumeric() || !b.typ.IsNumeric() {
		return op.temporals(a, b, zone)
	}
	t := Promoted(a.typ, b.typ)
	if t != Double && t != Float {
		return op.exact(a.Decimal(), b.Decimal(), t)
	}
	x, y := a.floating(t), b.floating(t)
	result := newFloating(t, op.Doubles(x, y))
	if op != IntegerDivide {
		return result
	}
	if y == 0 {
		Raise("FOAR0001", "division by zero")
	}
	if result.IsNaN() || math.IsInf(result.float(), 0) {
		Raise("FOAR0002", "%s idiv %s is not an integer", a, b)
	}
	return MustCast(result, Integer)
}

func untypedAsDouble(it Item) Item {
	if it.typ == UntypedAtomic {
		return MustCast(it, Double)
	}
	return it
}

// smallIntegers reports false unless the result is an int64.
func (op Operator) smallIntegers(a, b int64) (int64, bool) {
	switch op {
	case Add:
		return a + b, (a+b > a) == (b > 0)
	case Subtract:
		return a - b, (a-b < a) == (b > 0)
	case Multiply:
		return a * b, a == 0 || a != -1 && a*b/a == b
	case Modulo:
		if b > 0 {
			return a % b, true
		}
	case IntegerDivide:
		if b > 0 {
			return a / b, true
		}
	}
	return 0, false
}

// divisionPlaces is how many decimal places a division keeps, as in Saxon.
const divisionPlaces = 18

func (op Operator) exact(a, b *apd.Decimal, t Type) Item {
	if op >= Divide && b.IsZero() {
		Raise("FOAR0001", "division by zero")
	}
	ea, eb := int(a.Exponent), int(b.Exponent)
	if op == Divide {
		places := max(divisionPlaces, divisionPlaces+eb-ea)
		n := coefficient(a, places+ea-eb)
		return NewDecimal(scaled(divideRounded(n, coefficient(b, 0), halfDown), -places))
	}
	exponent := min(ea, eb)
	x, y := coefficient(a, ea-exponent), coefficient(b, eb-exponent)
	switch op {
	case Add:
		x.Add(x, y)
	case Subtract:
		x.Sub(x, y)
	case Multiply:
		x.Mul(x, y)
		exponent *= 2
	case Modulo:
		x.Rem(x, y)
	default:
		return NewBigInteger(x.Quo(x, y))
	}
	if t == Integer {
		return NewBigInteger(x)
	}
	return NewDecimal(scaled(x, exponent))
}

func (op Operator) temporals(a, b Item, zone temporal.Zone) Item {
	x, y := a, b
	if op == Add && y.typ.IsMoment() || op == Multiply && y.typ.IsDuration() {
		x, y = y, x
	}
	isSpan := func(t Type) bool { return t == YearMonthDuration || t == DayTimeDuration }
	isInstant := DateTime <= x.typ && x.typ <= Time
	signed := func() temporal.Duration {
		if op == Subtract {
			return y.Duration().Neg()
		}
		return y.Duration()
	}
	switch additive := op == Add || op == Subtract; {
	case isInstant && op == Subtract && x.typ == y.typ:
		return NewDuration(DayTimeDuration, Must(x.Moment().Sub(y.Moment(), zone)))
	case isInstant && additive && (y.typ == DayTimeDuration || y.typ == YearMonthDuration && x.typ != Time):
		return NewMoment(Must(x.Moment().Add(signed())))
	case !isSpan(x.typ):
	case additive && x.typ == y.typ:
		return NewDuration(x.typ, Must(x.Duration().Add(signed())))
	case op == Divide && x.typ == y.typ:
		return NewDecimal(Must(x.Duration().Ratio(y.Duration())))
	case op == Multiply && y.typ.IsNumeric():
		return NewDuration(x.typ, Must(x.Duration().Mul(y.Number())))
	case op == Divide && y.typ.IsNumeric():
		return NewDuration(x.typ, Must(x.Duration().Div(y.Number())))
	}
	panic(Errorf("XPTY0004", "the operator %s is not defined for %s and %s", op, a.typ, b.typ))
}

// Negate returns the number with the opposite sign.
func Negate(it Item) Item {
	if i, ok := it.Int64(); ok && i != math.MinInt64 {
		return NewInteger(-i)
	}
	switch {
	case it.isFloating():
		return newFloating(it.typ, -it.float())
	case it.typ.IsInteger():
		return NewBigInteger(new(big.Int).Neg(it.BigInt()))
	}
	return NewDecimal(new(apd.Decimal).Neg(it.Decimal()))
}
