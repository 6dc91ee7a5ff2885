// Package picture formats numbers and dates from the picture strings of
// format-number, format-date, format-integer and xsl:number. Words and names
// are English.
package picture

import (
	"slices"
	"unicode"

	"harvest/pkg/internal/errcode"
)

// DecimalFormat holds the properties of an xsl:decimal-format.
type DecimalFormat struct {
	DecimalSeparator, GroupingSeparator, ExponentSeparator rune
	Minus, Percent, PerMille                               rune
	ZeroDigit, Digit, PatternSeparator                     rune
	Infinity, NaN                                          string
}

// DefaultDecimalFormat returns the format that applies when none is declared.
func DefaultDecimalFormat() DecimalFormat {
	return DecimalFormat{
		DecimalSeparator: '.', GroupingSeparator: ',', ExponentSeparator: 'e',
		Minus: '-', Percent: '%', PerMille: '‰',
		ZeroDigit: '0', Digit: '#', PatternSeparator: ';',
		Infinity: "Infinity", NaN: "NaN",
	}
}

// Validate checks that each character has one meaning in a picture.
func (f DecimalFormat) Validate() error {
	if zero, ok := zeroOf(f.ZeroDigit); !ok || zero != f.ZeroDigit {
		return errcode.New("XTSE1295", "zero-digit %q is not a digit with the value zero", f.ZeroDigit)
	}
	signs := []rune{f.DecimalSeparator, f.GroupingSeparator, f.Percent, f.PerMille, f.Digit, f.PatternSeparator}
	// A 2.0 stylesheet knows of no exponents, and may give e another role.
	if f.ExponentSeparator != 'e' {
		signs = append(signs, f.ExponentSeparator)
	}
	for i, r := range signs {
		if f.isDigit(r) || slices.Contains(signs[:i], r) {
			return errcode.New("XTSE1300", "%q has two meanings in the decimal format", r)
		}
	}
	return nil
}

func (f *DecimalFormat) isDigit(r rune) bool { return f.ZeroDigit <= r && r <= f.ZeroDigit+9 }

func (f *DecimalFormat) isActive(r rune) bool {
	return f.isDigit(r) || r == f.Digit || r == f.DecimalSeparator || r == f.GroupingSeparator
}

// zeroOf returns the zero of the decimal digit family that r belongs to.
// Unicode gives each family ten consecutive code points.
func zeroOf(r rune) (rune, bool) {
	if !unicode.IsDigit(r) {
		return 0, false
	}
	first := r
	for unicode.IsDigit(first - 1) {
		first--
	}
	return r - (r-first)%10, true
}
