package xmltree

import (
	"strings"
	"unicode/utf8"
)

// IsChar reports whether XML 1.0 allows r in a document.
func IsChar(r rune) bool {
	if r < 0x20 {
		return r == '\t' || r == '\n' || r == '\r'
	}
	return r < 0xD800 || 0xE000 <= r && r <= 0xFFFD || 0x10000 <= r && r <= utf8.MaxRune
}

// IsNameStartChar reports whether r may begin a name. That includes the colon.
func IsNameStartChar(r rune) bool {
	switch {
	case r < 0xC0:
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || r == '_' || r == ':'
	case r < 0x2000:
		return r != 0xD7 && r != 0xF7 && r != 0x37E && (r < 0x300 || r > 0x36F)
	}
	return r == 0x200C || r == 0x200D || 0x2070 <= r && r <= 0x218F || 0x2C00 <= r && r <= 0x2FEF ||
		0x3001 <= r && r <= 0xD7FF || 0xF900 <= r && r <= 0xFDCF || 0xFDF0 <= r && r <= 0xFFFD ||
		0x10000 <= r && r <= 0xEFFFF
}

// IsNameChar reports whether r may occur in a name. That includes the colon.
func IsNameChar(r rune) bool {
	return IsNameStartChar(r) || '0' <= r && r <= '9' || r == '-' || r == '.' || r == 0xB7 ||
		0x300 <= r && r <= 0x36F || r == 0x203F || r == 0x2040
}

// IsNCName reports whether s is a name with no colon.
func IsNCName(s string) bool {
	for i, r := range s {
		if r == ':' || !IsNameChar(r) || i == 0 && !IsNameStartChar(r) {
			return false
		}
	}
	return s != "" && utf8.ValidString(s)
}

// SplitQName splits "prefix:local" or "local". It reports whether s has that
// form.
func SplitQName(s string) (prefix, local string, ok bool) {
	prefix, local, found := strings.Cut(s, ":")
	if !found {
		return "", s, IsNCName(s)
	}
	return prefix, local, IsNCName(prefix) && IsNCName(local)
}

// IsWhitespace reports whether s holds only spaces, tabs and line ends.
func IsWhitespace(s string) bool {
	for i := range len(s) {
		if !isSpace(s[i]) {
			return false
		}
	}
	return true
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// collapseSpaces normalises the value of an attribute whose type is not CDATA
// (XML 1.0, section 3.3.3). Only the space character counts.
func collapseSpaces(s string) string {
	s = strings.Trim(s, " ")
	if !strings.Contains(s, "  ") {
		return s
	}
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r == ' ' }), " ")
}
