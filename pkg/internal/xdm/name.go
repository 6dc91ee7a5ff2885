package xdm

import (
	"strings"
	"unicode/utf8"

	"harvest/pkg/xmltree"
)

// Namespaces that XPath knows.
const (
	XMLNamespace      = xmltree.XMLNamespace
	SchemaNamespace   = "http://www.w3.org/2001/XMLSchema"
	FunctionNamespace = "http://www.w3.org/2005/xpath-functions"
	MathNamespace     = "http://www.w3.org/2005/xpath-functions/math"
	ErrorNamespace    = "http://www.w3.org/2005/xqt-errors"
)

// QName is an expanded name with the prefix that it was written with.
type QName struct{ Prefix, URI, Local string }

// Is reports whether q has the given namespace and local name.
func (q QName) Is(uri, local string) bool { return q.Local == local && q.URI == uri }

// Expanded returns q without its prefix, fit for == and for a map's key.
func (q QName) Expanded() QName { return QName{URI: q.URI, Local: q.Local} }

// Lexical returns prefix:local, or the local name alone.
func (q QName) Lexical() string {
	if q.Prefix == "" {
		return q.Local
	}
	return q.Prefix + ":" + q.Local
}

// String returns the name for a message: as written, or as Q{uri}local.
func (q QName) String() string {
	if q.Prefix == "" && q.URI != "" && q.URI != FunctionNamespace {
		return "Q{" + q.URI + "}" + q.Local
	}
	return q.Lexical()
}

// NCNameLength returns the length in bytes of the NCName at the start of s.
func NCNameLength(s string) int {
	for i, r := range s {
		if 'a' <= r && r <= 'z' {
			continue
		}
		if r == ':' || !xmltree.IsNameChar(r) || i == 0 && !xmltree.IsNameStartChar(r) {
			return i
		}
	}
	return len(s)
}

// IsSpace reports whether b is XML white space.
func IsSpace(b byte) bool { return b <= ' ' && (b == ' ' || b == '\n' || b == '\t' || b == '\r') }

// TrimSpace removes XML white space from both ends of s.
func TrimSpace(s string) string {
	for s != "" && IsSpace(s[0]) {
		s = s[1:]
	}
	for s != "" && IsSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

// NormalizeSpace is fn:normalize-space. It allocates only if there is space
// to change inside s.
func NormalizeSpace(s string) string {
	s = TrimSpace(s)
	for i := 0; i < len(s); i++ {
		if s[i] <= ' ' && IsSpace(s[i]) && (s[i] != ' ' || IsSpace(s[i+1])) {
			return collapseSpace(s, i)
		}
	}
	return s
}

// collapseSpace normalises a trimmed string from the given offset on.
func collapseSpace(s string, from int) string {
	out := append(make([]byte, 0, len(s)), s[:from]...)
	for i := from; i < len(s); i++ {
		if !IsSpace(s[i]) {
			out = append(out, s[i])
		} else if !IsSpace(s[i+1]) {
			out = append(out, ' ')
		}
	}
	return Freeze(out)
}

// Fields splits s at XML white space.
func Fields(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r < utf8.RuneSelf && IsSpace(byte(r)) })
}
