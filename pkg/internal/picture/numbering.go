package picture

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"harvest/pkg/internal/errcode"
)

// Numbering is a parsed format attribute of xsl:number. It is safe for
// concurrent use.
type Numbering struct {
	prefix, suffix string
	levels         []level
}

type level struct {
	separator string // from the level before
	numeral   numeral
}

// NumberingOptions holds the other attributes of xsl:number.
type NumberingOptions struct {
	Ordinal, GroupingSeparator string
	GroupingSize               int
}

// ParseNumbering reads a format, as in XSLT 2.0, section 12.3. Every string is valid.
func ParseNumbering(format string) *Numbering {
	take := func(alphanumeric bool) string {
		rest := strings.TrimLeftFunc(format, func(r rune) bool { return isAlphanumeric(r) == alphanumeric })
		taken := format[:len(format)-len(rest)]
		format = rest
		return taken
	}
	n := &Numbering{prefix: take(false)}
	n.suffix = n.prefix // a format without a token is both
	for separator := "."; format != "" || n.levels == nil; separator = n.suffix {
		token := take(true)
		numeral, _ := parseNumeral(token, "") // a bad token means 1
		n.levels = append(n.levels, level{separator, numeral})
		if token != "" {
			n.suffix = take(false)
		}
	}
	return n
}

// parseNumeral reads a format token. With an error it returns plain digits.
func parseNumeral(token, code string) (numeral, error) {
	if !strings.ContainsFunc(token, unicode.IsDigit) {
		return numeral{sequenceFor(token), plainDigits}, nil
	}
	digits, err := parseDigits(token, false, code)
	if err != nil {
		digits = plainDigits
	}
	return numeral{digits: digits}, err
}

// Format writes a list of numbers, one for each level.
func (n *Numbering) Format(numbers []int64, o NumberingOptions) string {
	return n.format(len(numbers), func(i int) string { return strconv.FormatInt(numbers[i], 10) }, o)
}

// FormatBig is [Numbering.Format] for numbers of any size.
func (n *Numbering) FormatBig(numbers []*big.Int, o NumberingOptions) string {
	return n.format(len(numbers), func(i int) string { return numbers[i].String() }, o)
}

// NaN writes what XSLT 1.0 gives for a value that is negative or no number.
func (n *Numbering) NaN() string { return n.prefix + "NaN" + n.suffix }

func (n *Numbering) format(count int, number func(int) string, o NumberingOptions) string {
	var b strings.Builder
	b.WriteString(n.prefix)
	for i := range count {
		l := n.levels[min(i, len(n.levels)-1)]
		if i > 0 {
			b.WriteString(l.separator)
		}
		if o.GroupingSize > 0 {
			l.numeral.digits.every = o.GroupingSize
			l.numeral.digits.separators = []separator{{o.GroupingSize, o.GroupingSeparator}}
		}
		l.numeral.write(&b, number(i), o.Ordinal != "")
	}
	b.WriteString(n.suffix)
	return b.String()
}

// FormatInteger implements fn:format-integer. Every language gives English.
func FormatInteger(n *big.Int, picture, _ string) (string, error) {
	token, modifier := picture, ""
	if i := strings.LastIndexByte(picture, ';'); i >= 0 {
		token, modifier = picture[:i], picture[i+1:]
	}
	if token == "" || !validModifier(modifier) {
		return "", errcode.New("FODF1310", "invalid integer picture %.100q", picture)
	}
	numeral, err := parseNumeral(token, "FODF1310")
	if err != nil {
		return "", err
	}
	var b strings.Builder
	numeral.write(&b, n.String(), strings.HasPrefix(modifier, "o"))
	return b.String(), nil
}

// validModifier matches ([co](\(.+\))?)?[at]?.
func validModifier(m string) bool {
	if strings.HasSuffix(m, "a") || strings.HasSuffix(m, "t") {
		m = m[:len(m)-1]
	}
	return m == "" || (m[0] == 'c' || m[0] == 'o') && (len(m) == 1 || len(m) > 3 && m[1] == '(' && m[len(m)-1] == ')')
}
