// Package collation implements the ways in which XPath and XSLT compare strings.
package collation

import (
	"strings"
	"unicode/utf8"
)

// Collation is a rule for comparing strings. It is safe for concurrent use.
// A nil *Collation compares code points.
type Collation struct {
	uri string
	key func(string) string
}

// URI returns the name by which the collation was found.
func (c *Collation) URI() string {
	if c == nil {
		return CodepointURI
	}
	return c.uri
}

// Key returns a string whose bytes compare as s does under the collation.
func (c *Collation) Key(s string) string {
	if c == nil {
		return s
	}
	return c.key(s)
}

// Compare returns -1, 0 or 1 as a sorts before, with or after b.
func (c *Collation) Compare(a, b string) int { return strings.Compare(c.Key(a), c.Key(b)) }

// Equal reports whether the collation sees no difference between a and b.
func (c *Collation) Equal(a, b string) bool { return a == b || c != nil && c.key(a) == c.key(b) }

// Index returns the byte offsets of the first and shortest part of s that equals
// sub, or -1 for both.
func (c *Collation) Index(s, sub string) (start, end int) {
	if c == nil {
		if i := strings.Index(s, sub); i >= 0 {
			return i, i + len(sub)
		}
		return -1, -1
	}
	want, nothing := c.key(sub), c.key("")
	if want == nothing {
		return 0, 0
	}
	for i, r := range s {
		if c.key(string(r)) == nothing {
			continue // a shorter match starts after it
		}
		if n := c.prefixLength(s[i:], want); n >= 0 {
			return i, i + n
		}
	}
	return -1, -1
}

// prefixLength finds the shortest prefix of s whose key is want. Keys grow with
// their strings, which ends the search early.
func (c *Collation) prefixLength(s, want string) int {
	for n := 0; ; {
		key := c.key(s[:n])
		if key == want {
			return n
		}
		if n == len(s) || len(key) > len(want) {
			return -1
		}
		_, size := utf8.DecodeRuneInString(s[n:])
		n += size
	}
}

// HasPrefix reports whether s starts with something that equals prefix.
func (c *Collation) HasPrefix(s, prefix string) bool {
	if c == nil {
		return strings.HasPrefix(s, prefix)
	}
	return c.prefixLength(s, c.key(prefix)) >= 0
}

// HasSuffix reports whether s ends with something that equals suffix.
func (c *Collation) HasSuffix(s, suffix string) bool {
	if c == nil {
		return strings.HasSuffix(s, suffix)
	}
	want := c.key(suffix)
	for n := len(s); ; {
		key := c.key(s[n:])
		if key == want {
			return true
		}
		if n == 0 || len(key) > len(want) {
			return false
		}
		_, size := utf8.DecodeLastRuneInString(s[:n])
		n -= size
	}
}
