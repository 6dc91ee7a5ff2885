package regex

import (
	"strings"
	"unicode/utf8"
)

// A scanner finds the expressions that stylesheets use most, a fixed string or
// a run of one class, without a general engine. It returns -1 for no match.
type scanner func(s string) (start, end int)

func asScanner(root *node) (scanner, bool) {
	if root.op != opSequence || len(root.subs) == 0 {
		return nil, false
	}
	if text, ok := fixedText(root.subs); ok {
		return func(s string) (int, int) {
			i := strings.Index(s, text)
			return i, i + len(text)
		}, true
	}
	if len(root.subs) > 1 {
		return nil, false
	}
	switch n := root.subs[0]; {
	case n.op == opClass:
		return classScanner(n.class, false), true
	case n.op == opRepeat && n.min == 1 && n.max == unbounded && !n.lazy && n.subs[0].op == opClass:
		return classScanner(n.subs[0].class, true), true
	}
	return nil, false
}

func fixedText(nodes []*node) (string, bool) {
	var text strings.Builder
	for _, n := range nodes {
		if n.op != opClass || len(n.class) != 1 || n.class[0].lo != n.class[0].hi {
			return "", false
		}
		text.WriteRune(n.class[0].lo)
	}
	return text.String(), true
}

func classScanner(class set, repeated bool) scanner {
	var ascii [utf8.RuneSelf]bool
	for r := range ascii {
		ascii[r] = class.contains(rune(r))
	}
	return func(s string) (int, int) {
		start := -1
		for i, r := range s {
			member := r < utf8.RuneSelf && ascii[r] || r >= utf8.RuneSelf && class.contains(r)
			switch {
			case start >= 0 && (!member || !repeated):
				return start, i
			case start < 0 && member:
				start = i
			}
		}
		return start, len(s)
	}
}

func (find scanner) match(s string) (bool, error) {
	start, _ := find(s)
	return start >= 0, nil
}

func (find scanner) each(s string, yield func([]int) bool) error {
	start, end := find(s)
	if start < 0 {
		return nil
	}
	groups := make([]int, 2)
	for from := 0; start >= 0; start, end = find(s[from:]) {
		groups[0], groups[1] = from+start, from+end
		from += end
		if !yield(groups) {
			break
		}
	}
	return nil
}
