package xmltree

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// An input is the document, or an entity being read in the course of it.
type input struct {
	src      string
	pos      int
	entity   *entity // nil in the document itself
	uri      string  // of the nearest external entity, or of the document
	external bool    // this or an input around it is an external entity
	depth    int     // how many elements were open when it began
}

// fail ends the scan. It panics with a *ParseError, for catch to recover.
func (s *scanner) fail(reason error) {
	in := s.input
	if in.entity != nil && !in.entity.external {
		reason = fmt.Errorf("in entity %s: %w", in.entity.reference(), reason)
	}
	for i := len(s.outer) - 1; in.entity != nil && !in.entity.external; i-- {
		in = s.outer[i]
	}
	before := normalizeLineEnds(in.src[:min(in.pos, len(in.src))])
	panic(&ParseError{
		URI:    in.uri,
		Line:   1 + strings.Count(before, "\n"),
		Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Err:    reason,
	})
}

func (s *scanner) failf(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = excerpt(text)
		}
	}
	s.fail(fmt.Errorf(format, args...))
}

// excerpt keeps a piece of the input short enough for a message.
func excerpt(text string) string {
	const most = 200
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// catch, when deferred, turns a call of fail into an error.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *ParseError:
		*err = r
	default:
		panic(r)
	}
}

func (s *scanner) failExpected(what string) {
	if s.atEnd() {
		s.failf("expected %s, but the input ends", what)
	}
	r, _ := utf8.DecodeRuneInString(s.src[s.pos:])
	s.failf("expected %s, found %q", what, r)
}

func (s *scanner) atEnd() bool { return s.pos >= len(s.src) }

// peek returns the next byte, or 0, which no checked input holds, at the end.
func (s *scanner) peek() byte { return byteAt(s.src, s.pos) }

func byteAt(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

func (s *scanner) accept(text string) bool {
	if !strings.HasPrefix(s.src[s.pos:], text) {
		return false
	}
	s.pos += len(text)
	return true
}

func (s *scanner) expect(text string) {
	if !s.accept(text) {
		s.failExpected(`"` + text + `"`)
	}
}

// skipSpace reports whether there was any.
func (s *scanner) skipSpace() bool {
	start := s.pos
	for isSpace(s.peek()) {
		s.pos++
	}
	return s.pos > start
}

func (s *scanner) equals() {
	if s.skipSpace(); s.peek() != '=' {
		s.failExpected(`"="`)
	}
	s.pos++
	s.skipSpace()
}

// until returns the text before end, and moves past end.
func (s *scanner) until(end, what string) string {
	text, _, found := strings.Cut(s.src[s.pos:], end)
	if !found {
		s.failf("%s is never closed", what)
	}
	s.pos += len(text) + len(end)
	return text
}

func (s *scanner) openQuote() byte {
	quote := s.peek()
	if quote != '"' && quote != '\'' {
		s.failExpected("a quotation mark")
	}
	s.pos++
	return quote
}

// quoted reads a literal in which references mean nothing.
func (s *scanner) quoted() string {
	s.openQuote()
	return s.until(s.src[s.pos-1:s.pos], "the quotation")
}

var asciiNameChars = func() (table [256]bool) {
	for c := range utf8.RuneSelf {
		table[c] = IsNameChar(rune(c))
	}
	return table
}()

// nameToken reads name characters, perhaps none.
func (s *scanner) nameToken() string {
	src, start := s.src, s.pos
	i := start
	for i < len(src) {
		if c := src[i]; asciiNameChars[c] {
			i++
		} else if c < utf8.RuneSelf {
			break
		} else if r, size := utf8.DecodeRuneInString(src[i:]); IsNameChar(r) {
			i += size
		} else {
			break
		}
	}
	s.pos = i
	return src[start:i]
}

func startsName(text string) bool {
	r, size := utf8.DecodeRuneInString(text)
	return size > 0 && IsNameStartChar(r)
}

func (s *scanner) name() string {
	if !startsName(s.src[s.pos:]) {
		s.failExpected("a name")
	}
	return s.nameToken()
}

// ncName reads the name of an entity or notation, or the target of a
// processing instruction.
func (s *scanner) ncName() string {
	name := s.name()
	if strings.Contains(name, ":") {
		s.failf("the name %s must not contain a colon", name)
	}
	return name
}
