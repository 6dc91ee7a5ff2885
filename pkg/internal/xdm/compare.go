package xdm

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"harvest/pkg/internal/collation"
	"harvest/pkg/internal/temporal"
)

// Comparison is a comparison operator.
type Comparison uint8

// The comparison operators.
const (
	Eq Comparison = iota
	Ne
	Lt
	Le
	Gt
	Ge
)

// Flipped returns the operator that gives the same answer for swapped operands.
func (op Comparison) Flipped() Comparison { return [...]Comparison{Eq, Ne, Gt, Ge, Lt, Le}[op] }

// Holds applies the operator to two values. Only Ne holds of NaN.
func Holds[T int | int64 | float64](op Comparison, a, b T) bool {
	switch op {
	case Eq:
		return a == b
	case Ne:
		return a != b
	case Lt:
		return a < b
	case Le:
		return a <= b
	case Gt:
		return a > b
	}
	return a >= b
}

// Comparer compares atomic values. It treats untyped values as strings. The
// zero Comparer uses code points and UTC.
type Comparer struct {
	Collation *collation.Collation
	// Zone is the implicit timezone.
	Zone temporal.Zone
}

type comparability uint8

const (
	incomparable comparability = iota
	equalityOnly
	ordered
)

// compare orders NaN before other numbers and equal to itself.
func (c Comparer) compare(a, b Item) (int, comparability) {
	switch s, t := a.typ, b.typ; {
	case s.IsText() && t.IsText():
		return c.Collation.Compare(a.text(), b.text()), ordered
	case s.IsNumeric() && t.IsNumeric():
		return compareNumbers(a, b), ordered
	case s.IsDuration() && t.IsDuration():
		if s == t && s != Duration {
			return a.Duration().Compare(b.Duration()), ordered
		}
		return equality(a.Duration() == b.Duration())
	case s != t:
	case s == Boolean:
		return cmp.Compare(a.n, b.n), ordered
	case s.IsMoment():
		order := a.Moment().Compare(b.Moment(), c.Zone)
		if s <= Time {
			return order, ordered
		}
		return order, equalityOnly
	case s == QNameType:
		return equality(a.QName().Expanded() == b.QName().Expanded())
	case s == HexBinary || s == Base64Binary:
		return strings.Compare(a.text(), b.text()), ordered
	}
	return 0, incomparable
}

func equality(equal bool) (int, comparability) {
	if equal {
		return 0, equalityOnly
	}
	return 1, equalityOnly
}

func compareNumbers(a, b Item) int {
	if t := Promoted(a.typ, b.typ); t == Double || t == Float {
		return cmp.Compare(a.floating(t), b.floating(t))
	}
	if a.ptr == nil && b.ptr == nil {
		return cmp.Compare(int64(a.n), int64(b.n))
	}
	return a.Decimal().Cmp(b.Decimal())
}

// Order returns -1, 0 or 1, with NaN first and equal to itself, as sorting
// wants. It reports false if the values have no order.
func (c Comparer) Order(a, b Item) (int, bool) {
	order, how := c.compare(a, b)
	return order, how == ordered
}

// Same reports whether the values are equal or both NaN. Values that cannot be
// compared are not the same.
func (c Comparer) Same(a, b Item) bool {
	order, how := c.compare(a, b)
	return order == 0 && how != incomparable
}

// Value is a value comparison: eq, lt and so on.
func (c Comparer) Value(op Comparison, a, b Item) bool {
	order, how := c.compare(a, b)
	if how == incomparable || how == equalityOnly && op > Ne {
		Raise("XPTY0004", "%s cannot be compared with %s in this way", a.Type(), b.Type())
	}
	if a.IsNaN() || b.IsNaN() {
		return op == Ne
	}
	return Holds(op, order, 0)
}

// General compares one pair of a general comparison, in which an untyped value
// takes the type of the other.
func (c Comparer) General(op Comparison, a, b Item) bool {
	return c.Value(op, adapt(a, b.typ), adapt(b, a.typ))
}

func adapt(it Item, other Type) Item {
	switch {
	case it.typ != UntypedAtomic || other.IsText():
		return it
	case other.IsNumeric():
		return MustCast(it, Double)
	}
	return MustCast(it, other)
}

// Key is a map key for an atomic value. Values have equal keys if they are the
// Same, except that xs:float counts as the double that it is and numbers too
// long for a double equal no double.
type Key struct {
	text  string
	n     uint64
	class Type
}

// Key returns the key of an atomic value.
func (c Comparer) Key(it Item) Key {
	switch t := it.typ; {
	case t.IsText():
		return Key{text: c.Collation.Key(it.text()), class: String}
	case t.IsNumeric():
		return numberKey(it)
	case t.IsMoment():
		seconds, nanos := it.Moment().Instant(c.Zone)
		return Key{strconv.Itoa(int(nanos)), uint64(seconds), t}
	case t.IsDuration():
		return Key{text: it.Duration().Format(temporal.AnyDuration), class: Duration}
	case t == QNameType:
		return Key{text: it.QName().Local + " " + it.QName().URI, class: t}
	}
	return Key{text: it.String(), class: it.typ}
}

func numberKey(it Item) Key {
	f := it.Number()
	i, small := it.Int64()
	switch {
	case math.IsNaN(f):
		return Key{text: "NaN", class: Numeric}
	case it.isFloating(), small && -1<<53 < i && i < 1<<53:
	case strconv.FormatFloat(f, 'f', -1, 64) != it.String():
		return Key{text: it.String(), class: Numeric}
	}
	return Key{n: math.Float64bits(f + 0), class: Numeric} // adding 0 turns -0 into 0
}
