package queue

import (
	"fmt"
	"strings"
	"unicode"
)

// MaxName is the longest queue name, in bytes.
const MaxName = 1000

// Match reports whether pattern takes in the queue called name.
// In a pattern * matches one segment, and > any rest, the empty one included.
func Match(pattern, name string) bool {
	for nameLeft := true; ; {
		want, patternRest, patternLeft := strings.Cut(pattern, ".")
		if want == ">" {
			return true
		}
		if !nameLeft {
			return false
		}
		var got string
		got, name, nameLeft = strings.Cut(name, ".")
		if want != "*" && want != got {
			return false
		}
		if !patternLeft {
			return !nameLeft
		}
		pattern = patternRest
	}
}

// IsWildcard reports whether pattern can match more than one name.
func IsWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*>") }

// CheckName reports why a message cannot be sent to name.
func CheckName(name string) error {
	if IsWildcard(name) {
		return fmt.Errorf("queue %q: a wildcard can be read but not written to", name)
	}
	return CheckPattern(name)
}

// CheckPattern reports why pattern is neither a queue name nor a wildcard.
func CheckPattern(pattern string) error {
	if len(pattern) > MaxName {
		return fmt.Errorf("a queue name has %d bytes; the limit is %d", len(pattern), MaxName)
	}
	for rest, more := pattern, true; more; {
		var segment string
		segment, rest, more = strings.Cut(rest, ".")
		if segment == "*" || segment == ">" && !more {
			continue
		}
		if err := CheckSegment(segment); err != nil {
			return fmt.Errorf("queue %q: %w", pattern, err)
		}
	}
	return nil
}

// CheckSegment reports why text cannot stand between two dots of a queue name.
// Brokers give most punctuation a meaning: a comma, for one, fans out.
func CheckSegment(text string) error {
	if text == "" || strings.ContainsFunc(text, isForeignToSegment) {
		return fmt.Errorf("%q must be one or more letters, digits, _ or -", text)
	}
	return nil
}

func isForeignToSegment(r rune) bool {
	// ActiveMQ corrupts characters beyond the Basic Multilingual Plane.
	return r > 0xFFFF || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
}
