package regex

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A scanner finds the expressions that stylesheets use most, a fixed string or
// a run of one class, without a general engine. It returns -1 for no match.
type scanner func(s string) (start, end int)

func asScanner(root *node, f flags) (scanner, bool) {
	if root.op != opSequence || len(root.subs) == 0 {
		return nil, false
	}
	if text, ok := fixedText(root.subs); ok {
		return func(s string) (int, int) {
			i := strings.Index(s, text)
			return i, i + len(text)
		}, true
	}
	n := root.subs[0]
	isRun := n.op == opRepeat && n.min == 1 && n.max == unbounded && !n.lazy && n.subs[0].op == opClass
	switch {
	case len(root.subs) == 1 && n.op == opClass:
		return classScanner(n.class, false), true
	case len(root.subs) == 1 && isRun:
		return classScanner(n.subs[0].class, true), true
	case len(root.subs) == 2 && isRun && root.subs[1].op == opLineEnd && !f.multiline:
		return suffixScanner(n.subs[0].class), true
	}
	return nil, false
}

// suffixScanner finds a run that ends the text, such as closing punctuation.
func suffixScanner(class set) scanner {
	return func(s string) (int, int) {
		if start := len(strings.TrimRightFunc(s, class.contains)); start < len(s) {
			return start, len(s)
		}
		return -1, -1
	}
}

// firstCharacters returns those with which a match of n can start, and whether
// it may also be empty. n has no back-reference.
func (n *node) firstCharacters() (class set, optional bool) {
	if n.op == opClass {
		return n.class, false
	}
	var spans set
	optional = n.op != opChoice
	for _, sub := range n.subs {
		first, mayBeEmpty := sub.firstCharacters()
		if spans = append(spans, first...); n.op == opChoice {
			optional = optional || mayBeEmpty
		} else if optional = mayBeEmpty; !optional {
			break
		}
	}
	return merge(spans), optional || n.op == opRepeat && n.min == 0
}

func (n *node) has(wanted op) bool {
	return n.op == wanted || slices.ContainsFunc(n.subs, func(sub *node) bool { return sub.has(wanted) })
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
