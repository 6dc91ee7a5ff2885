package serial

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"harvest/pkg/internal/swar"
)

// rules name a place in the output, by what has to be escaped there. Each is
// one bit in the entries of special.
type rules uint8

const (
	inText rules = 1 << iota
	inAttribute
	inHTMLAttribute
	unescaped // disable-output-escaping: only what the encoding lacks
	literal   // where there are no references: scripts, and the text method
)

// special tells for each byte under which rules it needs a closer look.
var special = func() (table [256]rules) {
	const escaping = inText | inAttribute | inHTMLAttribute
	for c := range table {
		if c < ' ' || c >= 0x7F {
			table[c] = escaping
		}
		if c >= utf8.RuneSelf {
			table[c] |= unescaped
		}
	}
	table['\t'] &^= inText
	table['\n'] &^= inText
	table['&'] = escaping
	table['<'], table['>'] = inText|inAttribute, inText|inAttribute
	table['"'] = inAttribute | inHTMLAttribute
	return table
}()

func (e *emitter) textRules() rules {
	if !e.markup || e.method == HTML && e.traits&rawTextElement != 0 {
		return literal
	}
	return inText
}

func (e *emitter) escape(s string, where rules) {
	if i := skipOrdinary(s); i < len(s) {
		e.escapeFrom(s, i, where)
	} else {
		e.buf = append(e.buf, s...)
	}
}

// skipOrdinary returns the length of a start of s that no rules change.
func skipOrdinary(s string) int {
	if len(s) < 8 {
		for i := range len(s) {
			if special[s[i]] != 0 {
				return i
			}
		}
		return len(s)
	}
	for i := 0; ; i += 8 {
		i = min(i, len(s)-8) // the last word may overlap the one before
		w := swar.Load(s[i : i+8])
		// The first two tests each catch a pair: '"' and '&', '<' and '>'.
		mask := swar.Equal(w|4*swar.Ones, '&') | swar.Equal(w|2*swar.Ones, '>') |
			swar.Below(w, ' ') | (w|(w+swar.Ones))&swar.HighBits
		if mask != 0 {
			return i + swar.First(mask)
		} else if i == len(s)-8 {
			return len(s)
		}
	}
}

func (e *emitter) escapeFrom(s string, i int, where rules) {
	done := 0
	for ; i < len(s); i += skipOrdinary(s[i:]) {
		if special[s[i]]&where == 0 {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if e.needsReference(r, where, s[i+size:]) {
			e.write(s[done:i])
			e.reference(r)
			done = i + size
		}
		i += size
	}
	e.write(s[done:])
}

// needsReference decides on a special character, given the text after it.
func (e *emitter) needsReference(r rune, where rules, rest string) bool {
	switch {
	case r == '&':
		return where != inHTMLAttribute || !strings.HasPrefix(rest, "{")
	case r < 0xA0 && where != unescaped:
		return true
	case r == 0x2028 && e.method != HTML || r == 0xA0 && e.method == HTML:
		// XML 1.1 reads the first as a line end; the second is easily lost.
		if where != unescaped {
			return true
		}
	}
	return e.format.charset.lacks(r)
}

func (e *emitter) reference(r rune) {
	switch {
	case r == '&':
		e.write("&amp;")
	case r == '<':
		e.write("&lt;")
	case r == '>':
		e.write("&gt;")
	case r == '"':
		e.write("&#34;")
	case r == 0xA0 && e.method == HTML:
		e.write("&nbsp;")
	case r == '\t' || r == '\n' || r == '\r':
		e.write([...]string{'\t': "&#x9;", '\n': "&#xA;", '\r': "&#xD;"}[r])
	case e.method == HTML && !e.html5 && 0x7F <= r && r <= 0x9F:
		e.failf("SERE0014", "HTML does not allow the character %U", r)
	case r == 0 || r < ' ' && !e.xml11:
		e.failf("SERE0006", "XML 1.0 does not allow the character %U", r)
	default:
		e.write("&#x")
		e.buf = append(strconv.AppendInt(e.buf, int64(r), 16), ';')
	}
}

// rewrite applies the character map, and normalises and escapes the rest.
func (e *emitter) rewrite(s string, where rules) {
	if !e.format.rewrites {
		e.escape(s, where)
		return
	}
	done := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if replacement, ok := e.format.params.CharacterMap[r]; ok {
			e.escape(e.normalized(s[done:i]), where)
			e.write(replacement)
			done = i + size
			if where == inText {
				e.last, e.space = afterText, -1 // mapped white space is not to be replaced
			}
		}
		i += size
	}
	e.escape(e.normalized(s[done:]), where)
}

func (e *emitter) normalized(s string) string {
	if !e.format.normalize {
		return s
	}
	return e.format.form.String(s)
}

// verbatim writes the text of a comment or processing instruction.
func (e *emitter) verbatim(s string) { e.write(e.normalized(s)) }

func (e *emitter) flushText() {
	text := string(e.gathered)
	e.gathered = e.gathered[:0]
	if e.indenting {
		e.noteText(text)
	}
	if e.format.params.NormalizationForm == fullyNormalized && !norm.NFC.PropertiesString(text).BoundaryBefore() {
		e.failf("SERE0012", "fully normalized text cannot start with a combining character")
	}
	if e.cdata {
		e.cdataSections(e.normalized(text))
	} else {
		e.rewrite(text, e.textRules())
	}
}

// cdataSections writes text as CDATA, stepping outside for the characters that
// need a reference, and starting afresh inside "]]>".
func (e *emitter) cdataSections(text string) {
	section := func(s string) {
		if s != "" {
			e.write("<![CDATA[" + strings.ReplaceAll(s, "]]>", "]]]]><![CDATA[>") + "]]>")
		}
	}
	done := 0
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if special[text[i]]&inText != 0 && !strings.ContainsRune("<>&", r) && e.needsReference(r, inText, "") {
			section(text[done:i])
			e.reference(r)
			done = i + size
		}
		i += size
	}
	section(text[done:])
}
