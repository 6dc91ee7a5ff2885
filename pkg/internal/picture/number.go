package picture

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"harvest/pkg/internal/errcode"
)

// Number is a parsed picture of format-number. It is safe for concurrent use.
type Number struct {
	format             DecimalFormat
	positive, negative subPicture
}

// A subPicture holds the variables of XPath's functions and operators 3.1,
// section 4.7.4.
type subPicture struct {
	prefix, suffix    string
	integer, fraction digitPattern
	maxFraction       int
	shift             int // powers of ten for a percent or per-mille sign
	exponent          digitPattern
	scalingFactor     int // digits before the point of a mantissa
}

// ParseNumber reads a picture written in the format f, or the default if f is nil.
func ParseNumber(picture string, f *DecimalFormat) (*Number, error) {
	n := &Number{format: DefaultDecimalFormat()}
	if f != nil {
		n.format = *f
	}
	first, second, hasSecond := strings.Cut(picture, string(n.format.PatternSeparator))
	err := n.positive.parse([]rune(first), &n.format)
	if !hasSecond {
		n.negative = n.positive
		n.negative.prefix = string(n.format.Minus) + n.positive.prefix
	} else if err == nil {
		err = n.negative.parse([]rune(second), &n.format)
	}
	if err != nil {
		return nil, errcode.New("FODF1310", "invalid number picture %.100q: %v", picture, err)
	}
	return n, nil
}

func (p *subPicture) parse(text []rune, f *DecimalFormat) error {
	if slices.Contains(text, f.PatternSeparator) {
		return errors.New("it has more than two parts")
	}
	start, end := slices.IndexFunc(text, f.isActive), len(text)
	if start < 0 {
		return errors.New("it has no digit sign")
	}
	for !f.isActive(text[end-1]) {
		end--
	}
	p.prefix, p.suffix = string(text[:start]), string(text[end:])
	mantissa := text[start:end]
	if i := slices.Index(mantissa, f.ExponentSeparator); i >= 0 && !f.isActive(f.ExponentSeparator) {
		if slices.ContainsFunc(mantissa[i+1:], func(r rune) bool { return !f.isDigit(r) }) {
			return errors.New("its exponent is not all digits")
		}
		p.exponent = digitPattern{zero: f.ZeroDigit, mandatory: len(mantissa) - i - 1}
		mantissa = mantissa[:i]
	}
	for _, r := range text {
		if r != f.Percent && r != f.PerMille {
			continue
		}
		if p.shift != 0 || p.hasExponent() {
			return errors.New("it has more than one percent sign, per-mille sign or exponent")
		}
		if p.shift = 2; r == f.PerMille {
			p.shift = 3
		}
	}
	if err := p.parseMantissa(mantissa, f); err != nil {
		return err
	}
	p.settleSizes()
	return nil
}

func (p *subPicture) hasExponent() bool { return p.exponent.mandatory > 0 }

func (p *subPicture) parseMantissa(text []rune, f *DecimalFormat) error {
	p.integer.zero, p.fraction.zero = f.ZeroDigit, f.ZeroDigit
	part := &p.integer
	for _, r := range text {
		switch inFraction := part == &p.fraction; {
		case f.isDigit(r) && (!inFraction || part.optional == 0):
			part.mandatory++
		case r == f.Digit && (inFraction || part.mandatory == 0):
			part.optional++
		case r == f.DecimalSeparator && !inFraction:
			part = &p.fraction
		case r == f.GroupingSeparator && !part.endsInSeparator() && (!inFraction || part.size() > 0):
			part.separators = append(part.separators, separator{part.size(), string(r)})
		default:
			return errors.New(strconv.QuoteRune(r) + " is out of place")
		}
	}
	if p.integer.endsInSeparator() {
		return errors.New("a grouping separator ends its whole part")
	}
	if p.integer.size()+p.fraction.size() == 0 {
		return errors.New("it has no digit sign")
	}
	p.integer.countFromRight()
	return nil
}

// settleSizes makes sure that some digit is always written.
func (p *subPicture) settleSizes() {
	p.scalingFactor, p.maxFraction = p.integer.mandatory, p.fraction.size()
	if p.integer.mandatory == 0 && p.maxFraction == 0 {
		if p.hasExponent() {
			p.fraction.mandatory, p.maxFraction = 1, 1
		} else {
			p.integer.mandatory = 1
		}
	}
	if p.hasExponent() && p.integer.mandatory == 0 && p.integer.optional > 0 {
		p.integer.mandatory = 1
	}
	if p.integer.mandatory == 0 && p.fraction.mandatory == 0 {
		p.fraction.mandatory = 1
	}
}

func (n *Number) side(negative bool) *subPicture {
	if negative {
		return &n.negative
	}
	return &n.positive
}

// Int formats an integer.
func (n *Number) Int(v int64) string { return n.Decimal(apd.New(v, 0)) }

// Decimal formats a finite decimal, rounding a half to even.
func (n *Number) Decimal(v *apd.Decimal) string {
	p, digits := n.side(v.Sign() < 0), v.Coeff.String()
	return n.write(p, decimal{digits, len(digits) + int(v.Exponent) + p.shift})
}

// Float formats a float of 32 or 64 bits from its shortest decimal form.
func (n *Number) Float(v float64, bits int) string {
	if math.IsNaN(v) {
		return n.format.NaN
	}
	p := n.side(math.Signbit(v))
	if v = math.Abs(v) * math.Pow10(p.shift); bits == 32 {
		v = float64(float32(v))
	}
	if math.IsInf(v, 0) {
		return p.prefix + n.format.Infinity + p.suffix
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', -1, bits), "e")
	power, _ := strconv.Atoi(exponent) // FormatFloat wrote it
	return n.write(p, decimal{strings.Replace(mantissa, ".", "", 1), power + 1})
}

func (n *Number) write(p *subPicture, d decimal) string {
	exponent := 0
	if d.digits == "0" {
		d = decimal{}
	} else if p.hasExponent() {
		exponent, d.point = d.point-p.scalingFactor, p.scalingFactor
	}
	integer, fraction := d.round(p.maxFraction).split()
	var b strings.Builder
	b.WriteString(p.prefix)
	p.integer.writeInteger(&b, integer)
	if fraction != "" || p.fraction.mandatory > 0 {
		b.WriteRune(n.format.DecimalSeparator)
		p.fraction.writeFraction(&b, fraction)
	}
	if p.hasExponent() {
		b.WriteRune(n.format.ExponentSeparator)
		if exponent < 0 {
			b.WriteRune(n.format.Minus)
		}
		p.exponent.writeInteger(&b, strconv.Itoa(max(exponent, -exponent)))
	}
	b.WriteString(p.suffix)
	return b.String()
}

// A decimal is 0.digits × 10^point, with no leading zero in digits.
type decimal struct {
	digits string
	point  int
}

func (d decimal) round(places int) decimal {
	keep := d.point + places
	if keep >= len(d.digits) {
		return d
	}
	if keep < 0 {
		return decimal{}
	}
	kept, dropped := d.digits[:keep], strings.TrimRight(d.digits[keep:], "0")
	odd := keep > 0 && kept[keep-1]%2 == 1
	if dropped < "5" || dropped == "5" && !odd {
		return decimal{kept, d.point}
	}
	if kept = strings.TrimRight(kept, "9"); kept == "" {
		return decimal{"1", d.point + 1}
	}
	last := len(kept) - 1
	return decimal{kept[:last] + string(rune(kept[last]+1)), d.point}
}

// split returns the digits on each side of the point, without needless zeros.
func (d decimal) split() (integer, fraction string) {
	digits := strings.TrimRight(d.digits, "0")
	switch {
	case digits == "":
		return "", ""
	case d.point <= 0:
		return "", zeros(-d.point) + digits
	case d.point >= len(digits):
		return digits + zeros(d.point-len(digits)), ""
	}
	return digits[:d.point], digits[d.point:]
}
