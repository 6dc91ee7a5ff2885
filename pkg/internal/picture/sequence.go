package picture

import (
	"slices"
	"strconv"
	"strings"
)

// A sequence spells a number that is not negative, or returns "" if it cannot.
type sequence func(n int64, ordinal bool) string

// sequenceFor returns the sequence that starts with token, or nil.
func sequenceFor(token string) sequence {
	switch token {
	case "i", "I":
		return func(n int64, _ bool) string { return inCaseOf(token, roman(n)) }
	case "w", "W", "Ww":
		return func(n int64, ordinal bool) string {
			if ordinal {
				return inCaseOf(token, ordinalWords(n))
			}
			return inCaseOf(token, cardinalWords(n))
		}
	}
	first := []rune(token)
	if len(first) != 1 {
		return nil
	}
	for _, alphabet := range alphabets {
		if strings.HasPrefix(alphabet, token) {
			letters := []rune(alphabet)
			return func(n int64, _ bool) string { return alphabetic(n, letters) }
		}
	}
	for _, s := range symbolSeries {
		if s.runs[0].first == first[0] {
			return s.symbol
		}
	}
	return nil
}

var alphabets = [...]string{
	"abcdefghijklmnopqrstuvwxyz",
	"ABCDEFGHIJKLMNOPQRSTUVWXYZ",
	"αβγδεζηθικλμνξοπρςστυφχψω",
	"ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ",
	"абвгдежзиклмнопрстуфхцчшщыэюя",
	"АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
	"אבגדהוזחטיכלמנסעפצקרשת",
}

// alphabetic counts a, b, … z, aa, ab.
func alphabetic(n int64, letters []rune) string {
	var out []rune
	for size := int64(len(letters)); n > 0; n = (n - 1) / size {
		out = append(out, letters[(n-1)%size])
	}
	slices.Reverse(out)
	return string(out)
}

var romanNumerals = [...]struct {
	value int64
	text  string
}{
	{1000, "M"}, {900, "CM"}, {500, "D"}, {400, "CD"}, {100, "C"}, {90, "XC"},
	{50, "L"}, {40, "XL"}, {10, "X"}, {9, "IX"}, {5, "V"}, {4, "IV"}, {1, "I"},
}

func roman(n int64) string {
	if n > 9999 {
		return ""
	}
	var b strings.Builder
	for _, numeral := range romanNumerals {
		for ; n >= numeral.value; n -= numeral.value {
			b.WriteString(numeral.text)
		}
	}
	return b.String()
}

// A series has one character for each small number, in runs of code points.
type series struct {
	zero string
	runs [3]run
}

type run struct{ first, length rune }

var symbolSeries = [...]series{
	{"⓪", [3]run{{'①', 20}, {'㉑', 15}, {'㊱', 15}}},
	{"", [3]run{{'⑴', 20}}},
	{"🄀", [3]run{{'⒈', 20}}},
	{"🄁", [3]run{{'🄂', 9}}},
	{"", [3]run{{'⓵', 10}}},
	{"⓿", [3]run{{'❶', 10}, {'⓫', 10}}},
	{"🄋", [3]run{{'➀', 10}}},
	{"🄌", [3]run{{'➊', 10}}},
	{"", [3]run{{'㈠', 10}}},
	{"", [3]run{{'㊀', 10}}},
	{"", [3]run{{0x10107, 10}}}, // Aegean
	{"", [3]run{{0x102E1, 10}}}, // Coptic epact
	{"", [3]run{{0x10E60, 10}}}, // Rumi
	{"", [3]run{{0x11052, 10}}}, // Brahmi
	{"", [3]run{{0x111E1, 10}}}, // archaic Sinhala
	{"", [3]run{{0x1D360, 9}}},  // counting rods
	{"", [3]run{{0x1E8C7, 9}}},  // Mende Kikakui
}

func (s series) symbol(n int64, _ bool) string {
	if n == 0 {
		return s.zero
	}
	for _, r := range s.runs {
		if n <= int64(r.length) {
			return string(r.first + rune(n) - 1)
		}
		n -= int64(r.length)
	}
	return ""
}

// A numeral writes whole numbers by one format token.
type numeral struct {
	sequence sequence     // nil for digits
	digits   digitPattern // also for numbers beyond the sequence
}

var plainDigits = digitPattern{zero: '0', mandatory: 1}

// write takes the number as ASCII digits, since it may be of any size.
func (f *numeral) write(b *strings.Builder, number string, ordinal bool) {
	number, negative := strings.CutPrefix(number, "-")
	if negative {
		b.WriteByte('-')
	}
	if f.sequence != nil {
		if n, err := strconv.ParseInt(number, 10, 64); err == nil {
			if text := f.sequence(n, ordinal); text != "" {
				b.WriteString(text)
				return
			}
		}
	}
	f.digits.writeInteger(b, number)
	if ordinal && f.sequence == nil {
		b.WriteString(ordinalSuffix(number))
	}
}
