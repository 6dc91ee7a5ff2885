package xpsyntax

import (
	"strings"
	"unicode/utf8"

	"harvest/pkg/internal/xdm"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	symbolToken
	nameToken     // an NCName, a QName or an EQName
	wildcardToken // p:*, *:l or Q{u}*; a lone * is a symbol
	stringToken
	numberToken
)

type token struct {
	kind       tokenKind
	text       string // as written, but a string's value
	start, end int
}

// Longer symbols come before their prefixes.
var symbols = [...]string{
	"(", ")", "[", "]", ",", "@", "$", "//", "/", "::", ":=", ":", "..", ".", "=>", "=", "!=", "!",
	"<=", "<<", "<", ">=", ">>", ">", "||", "|", "+", "-", "*", "?", "{", "}", "#",
}

// scan returns the token that starts at or after the offset.
func (p *parser) scan(at int) token {
	at = p.skipSpace(at)
	rest := p.text[at:]
	emit := func(kind tokenKind, n int) token { return token{kind, rest[:n], at, at + n} }
	switch {
	case rest == "":
		return emit(endToken, 0)
	case rest[0] == '"' || rest[0] == '\'':
		return p.scanString(at)
	case isDigit(rest, 0) || rest[0] == '.' && isDigit(rest, 1):
		n := numberLength(rest)
		if xdm.NCNameLength(rest[n:]) > 0 && !p.Compatible {
			p.failAt(at+n, "a space must follow the number %s", rest[:n])
		}
		return emit(numberToken, n)
	case strings.HasPrefix(rest, "*:") && xdm.NCNameLength(rest[2:]) > 0:
		return emit(wildcardToken, 2+xdm.NCNameLength(rest[2:]))
	case strings.HasPrefix(rest, "Q{"):
		n := 2 + strings.IndexAny(rest[2:], "{}")
		if rest[n] == '}' {
			if kind, local := localPart(rest[n+1:]); local > 0 {
				return emit(kind, n+1+local)
			}
		}
		p.failAt(at, "expected a name of the form Q{namespace}local")
	}
	if n := xdm.NCNameLength(rest); n > 0 {
		if strings.HasPrefix(rest[n:], ":") {
			if kind, local := localPart(rest[n+1:]); local > 0 {
				return emit(kind, n+1+local)
			}
		}
		return emit(nameToken, n)
	}
	for _, s := range &symbols {
		if s[0] == rest[0] && strings.HasPrefix(rest, s) {
			return emit(symbolToken, len(s))
		}
	}
	r, _ := utf8.DecodeRuneInString(rest)
	p.failAt(at, "unexpected character %q", r)
	return token{}
}

// localPart measures the NCName or * at the start of s.
func localPart(s string) (tokenKind, int) {
	if strings.HasPrefix(s, "*") {
		return wildcardToken, 1
	}
	return nameToken, xdm.NCNameLength(s)
}

// skipSpace passes over white space and comments, which nest.
func (p *parser) skipSpace(at int) int {
	depth, opened := 0, 0
	for at < len(p.text) {
		switch rest := p.text[at:]; {
		case strings.HasPrefix(rest, "(:"):
			if depth == 0 {
				opened = at
			}
			depth++
			at += 2
		case depth > 0 && strings.HasPrefix(rest, ":)"):
			depth--
			at += 2
		case depth > 0 || xdm.IsSpace(rest[0]):
			at++
		default:
			return at
		}
	}
	if depth > 0 {
		p.failAt(opened, "the comment is not closed")
	}
	return at
}

func (p *parser) scanString(start int) token {
	quote := p.text[start : start+1]
	for at := start + 1; ; at++ {
		n := strings.Index(p.text[at:], quote)
		if n < 0 {
			p.failAt(start, "the string is not closed")
		}
		at += n + 1
		if !strings.HasPrefix(p.text[at:], quote) {
			return token{stringToken, strings.ReplaceAll(p.text[start+1:at-1], quote+quote, quote), start, at}
		}
	}
}

func isDigit(s string, i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }

func numberLength(s string) int {
	digits := func(i int) int {
		for isDigit(s, i) {
			i++
		}
		return i
	}
	n := digits(0)
	if strings.HasPrefix(s[n:], ".") {
		n = digits(n + 1)
	}
	if n < len(s) && s[n]|0x20 == 'e' {
		exponent := n + 1
		if exponent < len(s) && (s[exponent] == '+' || s[exponent] == '-') {
			exponent++
		}
		if isDigit(s, exponent) {
			return digits(exponent)
		}
	}
	return n
}
