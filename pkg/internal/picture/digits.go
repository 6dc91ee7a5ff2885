package picture

import (
	"strings"
	"unicode"

	"harvest/pkg/internal/errcode"
)

// A separator stands after or before a number of digits, counted from the point.
type separator struct {
	position int
	text     string
}

// A digitPattern says how to write a run of decimal digits.
type digitPattern struct {
	zero       rune
	mandatory  int
	optional   int
	separators []separator
	every      int // if not 0, the first separator repeats at this interval
}

func (p *digitPattern) size() int { return p.mandatory + p.optional }

// countFromRight turns positions counted from the left of an integer pattern
// into distances from its end, and notices when they are regular.
func (p *digitPattern) countFromRight() {
	regular := true
	n := len(p.separators)
	for i := n - 1; i >= 0; i-- {
		s, last := &p.separators[i], &p.separators[n-1]
		s.position = p.size() - s.position
		regular = regular && s.position == (n-i)*last.position && s.text == last.text
	}
	if n > 0 && regular && (n+1)*p.separators[n-1].position >= p.size() {
		p.every = p.separators[n-1].position
	}
}

func (p *digitPattern) separatorAt(position int) string {
	if position == 0 {
		return ""
	}
	if p.every > 0 && position%p.every == 0 {
		return p.separators[0].text
	}
	for _, s := range p.separators {
		if s.position == position {
			return s.text
		}
	}
	return ""
}

// writeInteger writes ASCII digits, padded on the left.
func (p *digitPattern) writeInteger(b *strings.Builder, digits string) {
	digits = zeros(p.mandatory-len(digits)) + digits
	for i := range len(digits) {
		b.WriteRune(p.zero + rune(digits[i]-'0'))
		b.WriteString(p.separatorAt(len(digits) - 1 - i))
	}
}

// writeFraction writes ASCII digits, padded on the right.
func (p *digitPattern) writeFraction(b *strings.Builder, digits string) {
	digits = strings.TrimRight(digits, "0")
	digits += zeros(p.mandatory - len(digits))
	for i := range len(digits) {
		b.WriteString(p.separatorAt(i))
		b.WriteRune(p.zero + rune(digits[i]-'0'))
	}
}

func zeros(n int) string { return strings.Repeat("0", max(n, 0)) }

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// parseDigits reads a pattern such as #,##0 from format-integer or format-date.
// In a fraction the optional digits come last.
func parseDigits(token string, fraction bool, code string) (digitPattern, error) {
	var p digitPattern
	valid := true
	for _, r := range token {
		zero, isDigit := zeroOf(r)
		switch {
		case isDigit:
			valid = valid && (p.zero == 0 || p.zero == zero) && (!fraction || p.optional == 0)
			p.zero = zero
			p.mandatory++
		case r == '#':
			valid = valid && (fraction || p.mandatory == 0)
			p.optional++
		default:
			valid = valid && !isAlphanumeric(r) && p.size() > 0 && !p.endsInSeparator()
			p.separators = append(p.separators, separator{p.size(), string(r)})
		}
	}
	if !valid || p.endsInSeparator() {
		return p, errcode.New(code, "%.100q is not a valid pattern of digits", token)
	}
	if !fraction {
		p.countFromRight()
	}
	return p, nil
}

func (p *digitPattern) endsInSeparator() bool {
	n := len(p.separators)
	return n > 0 && p.separators[n-1].position == p.size()
}
