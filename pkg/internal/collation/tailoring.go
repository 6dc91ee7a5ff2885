package collation

import (
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// strength is the finest difference that a collation sees.
type strength uint8

const (
	tertiary  strength = iota // case
	primary                   // base letters
	secondary                 // accents
	identical                 // code points
)

// A tailoring is a variant of the Unicode Collation Algorithm.
type tailoring struct {
	lang           string
	strength       strength
	upperFirst     bool
	caseLevel      bool
	numeric        bool
	backwards      bool
	ignoreSymbols  bool // spaces and punctuation
	letterByLetter bool // spaces and dashes count as little as accents, as in Saxon
	noFallback     bool
}

// setAll applies each name=value of a query, and returns one that set refused.
func (t *tailoring) setAll(query string, set func(name, value string) bool) (refused string) {
	for _, param := range strings.FieldsFunc(query, func(r rune) bool { return r == ';' || r == '&' }) {
		name, value, _ := strings.Cut(param, "=")
		if !set(name, value) {
			refused = param
		}
	}
	return refused
}

// choose sets a switch from one of its two spellings.
func choose(option *bool, value, on, off string) bool {
	*option = value == on
	return value == on || value == off
}

func (t *tailoring) setStrength(value string) bool {
	switch value {
	case "primary", "1":
		t.strength = primary
	case "secondary", "2":
		t.strength = secondary
	case "tertiary", "3":
		t.strength = tertiary
	case "quaternary", "4", "identical", "5":
		t.strength = identical
	default:
		return false
	}
	return true
}

// setUCA follows XPath's functions and operators 3.1, section 5.3.3.
func (t *tailoring) setUCA(name, value string) bool {
	switch name {
	case "fallback":
		return choose(&t.noFallback, value, "no", "yes")
	case "lang":
		t.lang = value
		_, err := language.Parse(value)
		return err == nil
	case "strength":
		return t.setStrength(value)
	case "caseFirst":
		return choose(&t.upperFirst, value, "upper", "lower")
	case "caseLevel":
		return choose(&t.caseLevel, value, "yes", "no")
	case "numeric":
		return choose(&t.numeric, value, "yes", "no")
	case "backwards":
		return choose(&t.backwards, value, "yes", "no")
	case "alternate":
		t.ignoreSymbols = value == "shifted" || value == "blanked"
		return t.ignoreSymbols || value == "non-ignorable"
	case "normalization":
		return value == "yes" || value == "no"
	case "maxVariable":
		return value == "punct"
	}
	return false
}

func (t *tailoring) setSaxon(name, value string) bool {
	lower := func(to strength) bool {
		if value == "yes" && t.strength != primary {
			t.strength = to
		}
		return value == "yes" || value == "no"
	}
	switch name {
	case "lang", "strength":
		return t.setUCA(name, value)
	case "ignore-modifiers":
		return lower(primary)
	case "ignore-case":
		return lower(secondary)
	case "ignore-symbols":
		return choose(&t.ignoreSymbols, value, "yes", "no")
	case "alphanumeric":
		return choose(&t.numeric, value, "yes", "no")
	case "case-order":
		return choose(&t.upperFirst, value, "upper-first", "lower-first") || value == "#default"
	case "decomposition", "ignore-width":
		return true
	}
	return false
}

func (t tailoring) options() []collate.Option {
	keys := "und-u-ks-" + [...]string{tertiary: "level3", primary: "level1", secondary: "level2", identical: "level3"}[t.strength]
	if t.backwards {
		keys += "-kb-true"
	}
	if t.numeric {
		keys += "-kn-true"
	}
	return []collate.Option{collate.OptionsFromTag(language.Make(keys))}
}

// build returns the function that makes sort keys.
func (t tailoring) build() func(string) string {
	type keyMaker struct {
		*collate.Collator // not safe for concurrent use
		buf               collate.Buffer
	}
	pool := sync.Pool{New: func() any { return &keyMaker{Collator: collate.New(language.Make(t.lang), t.options()...)} }}
	return func(s string) string {
		text := s
		if t.ignoreSymbols {
			text = strings.Map(dropSymbol, text)
		}
		if t.letterByLetter {
			text = strings.Map(gapAsAccent, text)
		}
		if t.upperFirst {
			text = strings.Map(swapCase, text) // x/text only puts lower case first
		}
		m := pool.Get().(*keyMaker)
		defer pool.Put(m)
		m.buf.Reset()
		key := m.KeyFromString(&m.buf, text)
		switch {
		case t.strength == identical:
			key = append(append(key, 0, 0), s...)
		case t.caseLevel && t.strength != tertiary:
			key = append(append(key, 0, 0), strings.Map(caseOnly, text)...)
		}
		return string(key)
	}
}

func dropSymbol(r rune) rune {
	if unicode.IsSpace(r) || unicode.IsPunct(r) {
		return -1
	}
	return r
}

// gapAsAccent picks two combining marks that no language gives a meaning to.
func gapAsAccent(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return '\u20D6'
	case unicode.Is(unicode.Pd, r):
		return '\u20D7'
	}
	return r
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

func caseOnly(r rune) rune {
	switch {
	case unicode.IsLower(r):
		return '1'
	case unicode.IsUpper(r):
		return '2'
	}
	return -1
}
