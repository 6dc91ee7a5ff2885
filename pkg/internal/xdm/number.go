package xdm

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// MaxDigits bounds the digits and the scale of integers and decimals, so that
// no single operation takes long.
const MaxDigits = 10_000

func checkSize(bits int, exponent int32) {
	if bits > MaxDigits*3322/1000 || exponent > MaxDigits || exponent < -MaxDigits {
		Raise("FOAR0002", "the number is longer than the limit of %d digits", MaxDigits)
	}
}

// FormatFloat returns the canonical form of a double (64 bits) or a float (32).
func FormatFloat(f float64, bits int) string {
	smallest := 1e-6
	if bits == 32 {
		smallest = float64(float32(smallest))
	}
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "INF"
	case math.IsInf(f, -1):
		return "-INF"
	case size < 1e6 && f != 0 && f == math.Trunc(f):
		return strconv.Itoa(int(f))
	case f == 0 || smallest <= size && size < 1e6:
		return strconv.FormatFloat(f, 'f', -1, bits)
	}
	var buffer [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'E', -1, bits), []byte("E"))
	power, _ := strconv.Atoi(string(exponent))
	if !bytes.ContainsRune(mantissa, '.') {
		return string(mantissa) + ".0E" + strconv.Itoa(power)
	}
	return string(mantissa) + "E" + strconv.Itoa(power)
}

// NumberOf is fn:number for a string.
func NumberOf(s string) float64 {
	if i, ok := smallInteger(s); ok {
		return float64(i)
	}
	if f, ok := parseFloat(s, 64); ok {
		return f
	}
	return math.NaN()
}

// parseFloat reads the lexical form of a double (64 bits) or a float (32).
func parseFloat(s string, bits int) (float64, bool) {
	s = TrimSpace(s)
	if i, ok := smallInteger(s); ok && bits == 64 {
		return float64(i), true
	}
	switch s {
	case "NaN":
		return math.NaN(), true
	case "INF":
		return math.Inf(1), true
	case "-INF":
		return math.Inf(-1), true
	}
	n := decimalLength(s)
	if n == 0 || n < len(s) && (s[n]|0x20 != 'e' || !isInteger(s[n+1:])) {
		return 0, false
	}
	f, _ := strconv.ParseFloat(s, bits) // out of range gives the infinity that XPath wants
	return f, true
}

// smallInteger reads an unsigned integer that a double holds exactly.
func smallInteger(s string) (i int64, ok bool) {
	if s == "" || len(s) > 15 {
		return 0, false
	}
	for _, b := range []byte(s) {
		if b-'0' > 9 {
			return 0, false
		}
		i = i*10 + int64(b-'0')
	}
	return i, true
}

// decimalLength measures the xs:decimal at the start of s.
func decimalLength(s string) int {
	n, digits, point := 0, false, false
	if s != "" && (s[0] == '+' || s[0] == '-') {
		n++
	}
	for ; n < len(s); n++ {
		if s[n]-'0' <= 9 {
			digits = true
		} else if point || s[n] != '.' {
			break
		}
		point = point || s[n] == '.'
	}
	if !digits {
		return 0
	}
	return n
}

func isDecimal(s string) bool { return s != "" && decimalLength(s) == len(s) }
func isInteger(s string) bool { return isDecimal(s) && !strings.Contains(s, ".") }

// parseExact reads an xs:integer or xs:decimal from trimmed text.
func parseExact(s string, t Type) (Item, bool) {
	if len(s) > MaxDigits || !isDecimal(s) {
		return Item{}, false
	}
	if t == Decimal {
		d, _, err := apd.NewFromString(s)
		if err != nil {
			return Item{}, false
		}
		return NewDecimal(d), true
	}
	if i, err := strconv.ParseInt(s, 10, 64); err == nil {
		return NewInteger(i), true
	}
	i, ok := new(big.Int).SetString(s, 10)
	if !ok {
		return Item{}, false
	}
	return NewBigInteger(i), true
}

func decimalToFloat(d *apd.Decimal, bits int) float64 {
	// Both operands are exact here, so the quotient is correctly rounded.
	if bits == 64 && d.Coeff.BitLen() <= 53 && -22 <= d.Exponent && d.Exponent <= 0 {
		f := float64(d.Coeff.Int64()) / math.Pow10(int(-d.Exponent))
		if d.Negative {
			return -f
		}
		return f
	}
	f, _ := strconv.ParseFloat(d.Text('e'), bits)
	return f
}

// floatToDecimal returns the exact value of a finite number.
func floatToDecimal(f float64) *apd.Decimal {
	r := new(big.Rat).SetFloat64(f)
	// n/2^k is n*5^k/10^k.
	k := r.Denom().BitLen() - 1
	n := new(big.Int).Exp(big.NewInt(5), big.NewInt(int64(k)), nil)
	return scaled(n.Mul(n, r.Num()), -k)
}

// scaled returns n*10^exponent.
func scaled(n *big.Int, exponent int) *apd.Decimal {
	return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(n), int32(exponent))
}

// coefficient returns d's digits with their sign, and zeros appended.
func coefficient(d *apd.Decimal, zeros int) *big.Int {
	n := d.Coeff.MathBigInt()
	if zeros > 0 {
		n.Mul(n, powerOfTen(zeros))
	}
	if d.Negative {
		n.Neg(n)
	}
	return n
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// Rounding is a way to round.
type Rounding uint8

// The ways to round.
const (
	Truncate Rounding = iota
	Floor
	Ceiling
	HalfUp // halves go towards positive infinity, as in fn:round
	HalfEven
	halfDown // halves go towards zero
)

// divideRounded returns n/d rounded to an integer.
func divideRounded(n, d *big.Int, mode Rounding) *big.Int {
	q, r := new(big.Int).QuoRem(n, d, new(big.Int))
	if r.Sign() == 0 {
		return q
	}
	sign := n.Sign() * d.Sign()
	half := r.Lsh(r, 1).CmpAbs(d)
	away := false
	switch mode {
	case Floor:
		away = sign < 0
	case Ceiling:
		away = sign > 0
	case HalfUp:
		away = half > 0 || half == 0 && sign > 0
	case HalfEven:
		away = half > 0 || half == 0 && q.Bit(0) == 1
	case halfDown:
		away = half > 0
	}
	if away {
		q.Add(q, big.NewInt(int64(sign)))
	}
	return q
}

func roundDecimal(d *apd.Decimal, places int, mode Rounding) *apd.Decimal {
	places = max(-3*MaxDigits, min(places, 3*MaxDigits))
	drop := -int(d.Exponent) - places
	if drop <= 0 {
		return new(apd.Decimal).Set(d)
	}
	return scaled(divideRounded(coefficient(d, 0), powerOfTen(drop), mode), -places)
}

func decimalToInteger(d *apd.Decimal) Item {
	d = roundDecimal(d, 0, Truncate)
	return NewBigInteger(coefficient(d, int(d.Exponent)))
}

// RoundHalfUp is fn:round for a double.
func RoundHalfUp(f float64) float64 {
	floor := math.Floor(f)
	if f-floor >= 0.5 {
		return math.Copysign(floor+1, f)
	}
	return floor
}

// Round rounds a number to the given decimal places, keeping its primitive type.
func Round(it Item, places int, mode Rounding) Item {
	switch {
	case it.typ == Decimal:
		return NewDecimal(roundDecimal(it.Decimal(), places, mode))
	case it.typ.IsInteger() && places >= 0:
		it.typ = Integer
		return it
	case it.typ.IsInteger():
		return decimalToInteger(roundDecimal(it.Decimal(), places, mode))
	}
	f := it.float()
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
	case places == 0 && mode == Floor:
		f = math.Floor(f)
	case places == 0 && mode == Ceiling:
		f = math.Ceil(f)
	case places == 0 && mode == HalfUp:
		f = RoundHalfUp(f)
	default:
		f = math.Copysign(decimalToFloat(roundDecimal(floatToDecimal(f), places, mode), 64), f)
	}
	return newFloating(it.typ, f)
}

func newFloating(t Type, f float64) Item {
	if t == Float {
		return NewFloat(float32(f))
	}
	return NewDouble(f)
}

// floating returns a number promoted to Double or Float.
func (it Item) floating(t Type) float64 {
	switch {
	case t == Double:
		return it.Number()
	case it.isFloating():
		return float64(float32(it.float()))
	}
	return decimalToFloat(it.Decimal(), 32)
}

// Promoted returns the type in which numbers of two concrete types are combined.
func Promoted(a, b Type) Type { return min(a, b, Integer) }
