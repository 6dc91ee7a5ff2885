package archive

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// matcher finds text in UTF-8, ignoring case.
type matcher struct{ text, scratch []byte }

func newMatcher(text string) *matcher { return &matcher{text: appendFolded(nil, []byte(text))} }

func (m *matcher) keeps(body []byte) bool {
	if len(m.text) == 0 {
		return true
	}
	m.scratch = appendFolded(m.scratch[:0], body)
	return bytes.Contains(m.scratch, m.text)
}

func appendFolded(folded, text []byte) []byte {
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c >= utf8.RuneSelf:
			r, width := utf8.DecodeRune(text[i:])
			// By way of the upper case, so that σ and ς meet.
			folded = utf8.AppendRune(folded, unicode.ToLower(unicode.ToUpper(r)))
			i += width
		case 'A' <= c && c <= 'Z':
			folded = append(folded, c+'a'-'A')
			i++
		default:
			folded = append(folded, c)
			i++
		}
	}
	return folded
}
