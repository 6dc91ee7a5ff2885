package regex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A span is an inclusive range of code points.
type span struct{ lo, hi rune }

// A set is a character class as sorted spans that neither overlap nor touch.
// Classes are worked out here, so that subtraction and case rules do not depend
// on the engine that runs the expression.
type set []span

func single(r rune) set { return set{{r, r}} }

// merge makes a set of spans in any order. It reuses their memory.
func merge(spans []span) set {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	out := spans[:0]
	for _, s := range spans {
		if n := len(out); n > 0 && s.lo <= out[n-1].hi+1 {
			out[n-1].hi = max(out[n-1].hi, s.hi)
		} else {
			out = append(out, s)
		}
	}
	return out
}

func union(sets ...set) set { return merge(slices.Concat(sets...)) }

func (s set) complement() set {
	var out set
	next := rune(0)
	for _, sp := range s {
		if sp.lo > next {
			out = append(out, span{next, sp.lo - 1})
		}
		next = sp.hi + 1
	}
	if next <= unicode.MaxRune {
		out = append(out, span{next, unicode.MaxRune})
	}
	return out
}

func (s set) minus(o set) set { return union(s.complement(), o).complement() }

func (s set) contains(r rune) bool {
	i, _ := slices.BinarySearchFunc(s, r, func(sp span, r rune) int { return cmp.Compare(sp.hi, r) })
	return i < len(s) && s[i].lo <= r
}

// withCaseVariants adds the characters that differ from a member only in case.
func (s set) withCaseVariants() set {
	lastCased := rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)
	out := slices.Clone(s)
	for _, sp := range s {
		for r := sp.lo; r <= min(sp.hi, lastCased); r++ {
			for v := unicode.SimpleFold(r); v != r; v = unicode.SimpleFold(v) {
				if v < sp.lo || v > sp.hi {
					out = append(out, span{v, v})
				}
			}
		}
	}
	return merge(out)
}

// writeTo spells the set in the syntax that both engines share.
func (s set) writeTo(b *strings.Builder) {
	if len(s) == 0 {
		b.WriteString(`[^\x{0}-\x{10FFFF}]`)
		return
	}
	b.WriteByte('[')
	for _, sp := range s {
		fmt.Fprintf(b, `\x{%X}`, sp.lo)
		if sp.hi > sp.lo {
			fmt.Fprintf(b, `-\x{%X}`, sp.hi)
		}
	}
	b.WriteByte(']')
}

func fromTables(tables ...*unicode.RangeTable) set {
	var out []span
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			out = append(out, span{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			out = append(out, span{r, r})
		}
	}
	for _, t := range tables {
		for _, r := range t.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range t.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return merge(out)
}

var (
	spaceChars     = set{{'\t', '\n'}, {'\r', '\r'}, {' ', ' '}}
	lineEnds       = set{{'\n', '\n'}, {'\r', '\r'}}
	nameStartChars = set{
		{':', ':'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}, {0xC0, 0xD6}, {0xD8, 0xF6}, {0xF8, 0x2FF},
		{0x370, 0x37D}, {0x37F, 0x1FFF}, {0x200C, 0x200D}, {0x2070, 0x218F}, {0x2C00, 0x2FEF},
		{0x3001, 0xD7FF}, {0xF900, 0xFDCF}, {0xFDF0, 0xFFFD}, {0x10000, 0xEFFFF},
	}
	laterNameChars = set{{'-', '.'}, {'0', '9'}, {0xB7, 0xB7}, {0x300, 0x36F}, {0x203F, 0x2040}}
	wordChars      = sync.OnceValue(func() set { return fromTables(unicode.L, unicode.M, unicode.N, unicode.S) })
)

// multiCharEscape gives the class of \s, \i, \c, \d, \w and their capitals.
func multiCharEscape(letter rune) (s set, ok bool) {
	switch letter {
	case 's', 'S':
		s = spaceChars
	case 'i', 'I':
		s = nameStartChars
	case 'c', 'C':
		s = union(nameStartChars, laterNameChars)
	case 'd', 'D':
		s = fromTables(unicode.Nd)
	case 'w', 'W':
		s = wordChars()
	default:
		return nil, false
	}
	if unicode.IsUpper(letter) {
		s = s.complement()
	}
	return s, true
}

// property gives the class of \p{name}.
func property(name string) (set, bool) {
	if block, ok := strings.CutPrefix(name, "Is"); ok {
		return blockNamed(block)
	}
	table, ok := unicode.Categories[name]
	if !ok || name == "Cs" || name == "LC" { // XML Schema lacks these two
		return nil, false
	}
	return fromTables(table), true
}
