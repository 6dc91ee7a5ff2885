package xdm

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"harvest/pkg/internal/temporal"
	"harvest/pkg/xmltree"
)

// MustCast is Cast, raising its error.
func MustCast(it Item, to Type) Item { return Must(Cast(it, to)) }

// Cast converts an atomic value (Functions and Operators, 17). Text cannot
// become an xs:QName here, as that needs namespaces.
func Cast(it Item, to Type) (Item, error) {
	switch from := it.typ; {
	case from == to:
		return it, nil
	case to == String || to == UntypedAtomic:
		return NewText(to, it.String()), nil
	case to == Numeric && from.IsNumeric():
		return it, nil
	case to == Numeric:
		return Cast(it, Double)
	case to.Is(String), from.IsText() && from != AnyURI && to != QNameType:
		return parse(it.String(), to)
	case to == Boolean && from.IsNumeric():
		return NewBoolean(it.Truth()), nil
	case to.IsNumeric() && from == Boolean:
		return castNumber(NewInteger(int64(it.n)), to)
	case to.IsNumeric() && from.IsNumeric():
		return castNumber(it, to)
	case to.IsDuration() && from.IsDuration():
		return NewDuration(to, it.Duration().As(durationKind(to))), nil
	case to.IsMoment() && (from == DateTime || from == Date && to != Time):
		return NewMoment(it.Moment().As(temporal.Kind(to - DateTime))), nil
	case from == HexBinary && to == Base64Binary, from == Base64Binary && to == HexBinary:
		it.typ = to
		return it, nil
	}
	return Item{}, Errorf("XPTY0004", "%s cannot be cast to %s", it.Type(), to)
}

func castNumber(it Item, to Type) (Item, error) {
	if to == Double || to == Float {
		return newFloating(to, it.floating(to)), nil
	}
	if it.isFloating() {
		switch f := it.float(); {
		case math.IsNaN(f) || math.IsInf(f, 0):
			return Item{}, Errorf("FOCA0002", "%s cannot be cast to %s", it, to)
		case to != Decimal && math.Abs(f) < 1<<63:
			it = NewInteger(int64(f))
		default:
			it = NewDecimal(floatToDecimal(f))
		}
	}
	if to == Decimal {
		return NewDecimal(new(apd.Decimal).Set(it.Decimal())), nil
	}
	if it.typ == Decimal {
		it = decimalToInteger(it.Decimal())
	}
	if !inRange(it, to) {
		return Item{}, invalid(it.String(), to)
	}
	it.typ = to
	return it, nil
}

func inRange(it Item, t Type) bool {
	i, small := it.Int64()
	if !small {
		i = math.MaxInt64 * int64(it.BigInt().Sign())
	}
	switch t {
	case NonPositiveInteger:
		return i <= 0
	case NegativeInteger:
		return i < 0
	case NonNegativeInteger:
		return i >= 0
	case PositiveInteger:
		return i > 0
	case Long:
		return small
	case Int:
		return i == int64(int32(i))
	case Short:
		return i == int64(int16(i))
	case Byte:
		return i == int64(int8(i))
	case UnsignedLong:
		return it.BigInt().IsUint64()
	case UnsignedInt:
		return i == int64(uint32(i))
	case UnsignedShort:
		return i == int64(uint16(i))
	case UnsignedByte:
		return i == int64(uint8(i))
	}
	return true
}

func invalid(s string, t Type) error { return Errorf("FORG0001", "%s is not a valid %s", Quote(s), t) }

// parse reads the lexical form of a type.
func parse(text string, t Type) (Item, error) {
	s := TrimSpace(text)
	switch {
	case t == Double || t == Float:
		bits := 64
		if t == Float {
			bits = 32
		}
		if f, ok := parseFloat(s, bits); ok {
			return newFloating(t, f), nil
		}
	case t.IsNumeric():
		if it, ok := parseExact(s, t); ok {
			return Cast(it, t)
		}
	case t == NormalizedString:
		return NewText(t, strings.NewReplacer("\t", " ", "\n", " ", "\r", " ").Replace(text)), nil
	case t.IsText():
		if s = NormalizeSpace(s); validToken(s, t) {
			return NewText(t, s), nil
		}
	case t == Boolean:
		if truth := s == "true" || s == "1"; truth || s == "false" || s == "0" {
			return NewBoolean(truth), nil
		}
	case t.IsMoment():
		m, err := temporal.Parse(temporal.Kind(t-DateTime), s)
		return NewMoment(m), err
	case t.IsDuration():
		d, err := temporal.ParseDuration(durationKind(t), s)
		return NewDuration(t, d), err
	case t == HexBinary:
		if b, err := hex.DecodeString(s); err == nil {
			return NewText(t, Freeze(b)), nil
		}
	case t == Base64Binary:
		if b, err := base64.StdEncoding.Strict().DecodeString(strings.Join(Fields(s), "")); err == nil {
			return NewText(t, Freeze(b)), nil
		}
	}
	return Item{}, invalid(text, t)
}

func validToken(s string, t Type) bool {
	switch t {
	case AnyURI, Token:
		return true
	case Language:
		return isLanguage(s)
	case NMTOKEN:
		return s != "" && xmltree.IsNCName("_"+strings.ReplaceAll(s, ":", "_"))
	case Name:
		return xmltree.IsNCName(strings.ReplaceAll(s, ":", "_"))
	}
	return xmltree.IsNCName(s)
}

// isLanguage matches [a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*.
func isLanguage(s string) bool {
	for i, part := range strings.Split(s, "-") {
		stray := func(r rune) bool { return (r|0x20 < 'a' || r|0x20 > 'z') && (i == 0 || r < '0' || r > '9') }
		if part == "" || len(part) > 8 || strings.ContainsFunc(part, stray) {
			return false
		}
	}
	return true
}
