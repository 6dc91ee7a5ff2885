// Package xdm is the XPath data model: items, sequences and their types, with
// casting, comparison and arithmetic. Operations that can fail panic with an
// *Error unless they return one; see Catch.
package xdm

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unsafe"

	"github.com/cockroachdb/apd/v3"

	"harvest/pkg/internal/temporal"
)

// Item is a node or an atomic value. The zero Item stands for no item. Nodes,
// strings, booleans, floating-point numbers and integers of up to 64 bits are
// held without allocation. Items are immutable.
type Item struct {
	// What ptr and n hold depends on typ:
	//
	//	node              the document, the node's index
	//	text, binary      the bytes, their length
	//	boolean           nil, 0 or 1
	//	double, float     nil, the bits of a float64
	//	integer           nil and an int64, or a *big.Int if that is too small
	//	others            a pointer to the value
	ptr unsafe.Pointer
	n   uint64
	typ Type
}

// Sequence is an ordered list of items.
type Sequence []Item

// Freeze returns b as a string without copying. Nobody may change b afterwards.
func Freeze(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// NewText makes a value of a type for which IsText holds, without validating it.
func NewText(t Type, s string) Item {
	return Item{unsafe.Pointer(unsafe.StringData(s)), uint64(len(s)), t}
}

// NewString makes an xs:string.
func NewString(s string) Item { return NewText(String, s) }

// NewUntyped makes an xs:untypedAtomic.
func NewUntyped(s string) Item { return NewText(UntypedAtomic, s) }

// NewBoolean makes an xs:boolean.
func NewBoolean(b bool) Item {
	if b {
		return Item{n: 1, typ: Boolean}
	}
	return Item{typ: Boolean}
}

// NewInteger makes an xs:integer.
func NewInteger(i int64) Item { return Item{n: uint64(i), typ: Integer} }

// NewBigInteger makes an xs:integer and takes ownership of i.
func NewBigInteger(i *big.Int) Item {
	if i.IsInt64() {
		return NewInteger(i.Int64())
	}
	checkSize(i.BitLen(), 0)
	return Item{ptr: unsafe.Pointer(i), typ: Integer}
}

// NewDecimal makes an xs:decimal and takes ownership of d.
func NewDecimal(d *apd.Decimal) Item {
	d.Reduce(d)
	if d.IsZero() {
		d.Negative = false
	}
	checkSize(d.Coeff.BitLen(), d.Exponent)
	return Item{ptr: unsafe.Pointer(d), typ: Decimal}
}

// NewDouble makes an xs:double.
func NewDouble(f float64) Item { return Item{n: math.Float64bits(f), typ: Double} }

// NewFloat makes an xs:float.
func NewFloat(f float32) Item { return Item{n: math.Float64bits(float64(f)), typ: Float} }

// NewQName makes an xs:QName.
func NewQName(q QName) Item { return Item{ptr: unsafe.Pointer(&q), typ: QNameType} }

// NewMoment makes a date or time of m's kind.
func NewMoment(m temporal.Moment) Item {
	return Item{ptr: unsafe.Pointer(&m), typ: DateTime + Type(m.Kind)}
}

// NewDuration makes a duration of type t.
func NewDuration(t Type, d temporal.Duration) Item { return Item{ptr: unsafe.Pointer(&d), typ: t} }

// Exists reports whether it is an item at all.
func (it Item) Exists() bool { return it.typ != Absent }

// Type returns the item's type, which is Node for every node.
func (it Item) Type() Type {
	if it.typ == lazyNode {
		return Node
	}
	return it.typ
}

// IsNaN reports whether it is the double or float NaN.
func (it Item) IsNaN() bool { return it.isFloating() && math.IsNaN(it.float()) }

func (it Item) isFloating() bool { return it.typ == Double || it.typ == Float }
func (it Item) float() float64   { return math.Float64frombits(it.n) }
func (it Item) text() string     { return unsafe.String((*byte)(it.ptr), it.n) }

// value returns what ptr points to, having checked that it is of that type.
func value[T any](it Item, ok bool) *T {
	if !ok {
		Raise("XPTY0004", "a value of type %s is not allowed here", it.Type())
	}
	return (*T)(it.ptr)
}

// Int64 returns the value of an integer that fits in 64 bits.
func (it Item) Int64() (int64, bool) { return int64(it.n), it.typ.IsInteger() && it.ptr == nil }

// ClampedInt returns the value of an integer, or the nearest int.
func (it Item) ClampedInt() int {
	if i, ok := it.Int64(); ok {
		return int(max(math.MinInt, min(i, math.MaxInt)))
	}
	return math.MaxInt * it.BigInt().Sign()
}

// BigInt returns the value of an integer, which the caller must not change.
func (it Item) BigInt() *big.Int {
	if i, ok := it.Int64(); ok {
		return big.NewInt(i)
	}
	return value[big.Int](it, it.typ.IsInteger())
}

// Decimal returns the value of a decimal or integer, which the caller must not change.
func (it Item) Decimal() *apd.Decimal {
	if i, ok := it.Int64(); ok {
		return apd.New(i, 0)
	}
	if it.typ.IsInteger() {
		return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(it.BigInt()), 0)
	}
	return value[apd.Decimal](it, it.typ == Decimal)
}

// Footprint returns about how many bytes a number takes outside the Item.
func (it Item) Footprint() int {
	switch {
	case it.ptr == nil || !it.typ.IsNumeric():
		return 0
	case it.typ == Decimal:
		return it.Decimal().Coeff.BitLen() / 8
	}
	return it.BigInt().BitLen() / 8
}

// QName returns the value of an xs:QName.
func (it Item) QName() QName { return *value[QName](it, it.typ == QNameType) }

// Moment returns the value of a date or time.
func (it Item) Moment() temporal.Moment { return *value[temporal.Moment](it, it.typ.IsMoment()) }

// Duration returns the value of a duration.
func (it Item) Duration() temporal.Duration {
	return *value[temporal.Duration](it, it.typ.IsDuration())
}

// String is fn:string: the string value, or "" for no item.
func (it Item) String() string {
	if it.typ.IsText() {
		return it.text()
	}
	if n, ok := it.BuiltNode(); ok {
		return n.StringValue()
	}
	if text, ok := it.LazyText(); ok {
		return text
	}
	return it.format()
}

func (it Item) format() string {
	switch t := it.typ; {
	case t.IsInteger() && it.ptr == nil:
		return strconv.FormatInt(int64(it.n), 10)
	case t == Double:
		return FormatFloat(it.float(), 64)
	case t == Boolean:
		return strconv.FormatBool(it.n != 0)
	case t == Float:
		return FormatFloat(it.float(), 32)
	case t.IsNumeric():
		return it.Decimal().Text('f')
	case t.IsMoment():
		return it.Moment().String()
	case t.IsDuration():
		return it.Duration().Format(durationKind(t))
	case t == QNameType:
		return it.QName().Lexical()
	case t == HexBinary:
		return strings.ToUpper(hex.EncodeToString([]byte(it.text())))
	case t == Base64Binary:
		return base64.StdEncoding.EncodeToString([]byte(it.text()))
	}
	return ""
}

func durationKind(t Type) temporal.DurationKind { return temporal.DurationKind(t - Duration) }

// Number is fn:number: the value as a double, or NaN if there is none.
func (it Item) Number() float64 {
	switch t := it.typ; {
	case it.isFloating():
		return it.float()
	case t.IsInteger() && it.ptr == nil, t == Boolean:
		return float64(int64(it.n))
	case t.IsNumeric():
		return decimalToFloat(it.Decimal(), 64)
	case it.IsNode(), t.IsText() && t != AnyURI:
		return NumberOf(it.String())
	}
	return math.NaN()
}

// Truth returns the effective boolean value of the item alone; false for no item.
func (it Item) Truth() bool {
	switch t := it.typ; {
	case t <= lazyNode:
		return t != Absent
	case t == Boolean || t.IsText():
		return it.n != 0
	case it.isFloating():
		return it.float() != 0 && !it.IsNaN()
	case t == Decimal:
		return !it.Decimal().IsZero()
	case t.IsInteger():
		return it.n != 0 || it.ptr != nil
	}
	Raise("FORG0006", "a value of type %s is neither true nor false", it.typ)
	return false
}

// Atomize returns the typed value of a node, or an atomic value as it is.
func (it Item) Atomize() Item {
	if !it.IsNode() {
		return it
	}
	return it.typedValue()
}

// First returns the first item, or the zero Item.
func (s Sequence) First() Item {
	if len(s) == 0 {
		return Item{}
	}
	return s[0]
}

// Truth returns the effective boolean value.
func (s Sequence) Truth() bool {
	if len(s) > 1 && !s[0].IsNode() {
		Raise("FORG0006", "a sequence of several items that starts with an %s is neither true nor false", s[0].typ)
	}
	return s.First().Truth()
}
