package regex

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"harvest/pkg/internal/errcode"
)

// backtrackingLimit bounds one search by the only engine that can take
// exponential time.
const backtrackingLimit = 2 * time.Second

// An engine runs one expression.
type engine interface {
	match(s string) (bool, error)
	// each yields the successive matches of an expression that cannot match
	// nothing, as pairs of byte offsets for the match and each group.
	each(s string, yield func(groups []int) bool) error
}

// newEngine picks the cheapest engine that gives the expression its meaning.
func newEngine(root *node, f flags) (engine, error) {
	if e, ok := asScanner(root, f); ok {
		return e, nil
	}
	t := translator{flags: f}
	t.write(root)
	if !t.needsBacktracking {
		// It refuses only large counted repetitions, which the other engine takes.
		if re, err := regexp.Compile(t.String()); err == nil {
			return newAutomaton(re, root), nil
		}
	}
	re, err := regexp2.Compile(t.String(), regexp2.OptionMaxBacktrackingStackSize(1<<22))
	if err != nil {
		return nil, errcode.New("FORX0002", "the regular expression is too complex: %.100s", err.Error())
	}
	re.MatchTimeout = backtrackingLimit
	return backtracker{re}, nil
}

// A translator spells a parsed expression for regexp or regexp2.
type translator struct {
	strings.Builder
	flags
	needsBacktracking bool
}

func (t *translator) write(n *node) {
	switch n.op {
	case opClass:
		n.class.writeTo(&t.Builder)
	case opSequence:
		t.writeAll("", "", "", n.subs)
	case opChoice:
		t.writeAll("(?:", "|", ")", n.subs)
	case opGroup:
		t.writeAll("(", "", ")", n.subs)
	case opRepeat:
		t.writeAll("(?:", "", ")", n.subs)
		if n.max == unbounded {
			fmt.Fprintf(t, "{%d,}", n.min)
		} else {
			fmt.Fprintf(t, "{%d,%d}", n.min, n.max)
		}
		if n.lazy {
			t.WriteByte('?')
		}
	case opBackReference:
		// A group that took no part in the match counts as empty.
		t.needsBacktracking = true
		mode := ""
		if t.ignoreCase {
			mode = "i"
		}
		fmt.Fprintf(t, `(?(%d)(?%s:\k<%[1]d>)|)`, n.group, mode)
	case opLineStart:
		t.writeAnchor(`\A`, `(?:\A|(?<=\n)(?!\z))`)
	case opLineEnd:
		t.writeAnchor(`\z`, `(?:(?=\n)|(?<!\n)\z)`)
	}
}

func (t *translator) writeAll(before, between, after string, nodes []*node) {
	t.WriteString(before)
	for i, n := range nodes {
		if i > 0 {
			t.WriteString(between)
		}
		t.write(n)
	}
	t.WriteString(after)
}

// writeAnchor needs look-around in multi-line mode, because in XPath a final
// newline does not start another line.
func (t *translator) writeAnchor(ofText, ofLine string) {
	if t.multiline {
		t.needsBacktracking = true
		t.WriteString(ofLine)
	} else {
		t.WriteString(ofText)
	}
}

// An automaton runs in linear time.
type automaton struct {
	re *regexp.Regexp
	// opening, if set, finds the first character at which a match could start.
	// The automaton would be much slower at passing over those before it.
	opening scanner
}

func newAutomaton(re *regexp.Regexp, root *node) automaton {
	if class, optional := root.firstCharacters(); !optional && !root.has(opLineStart) {
		return automaton{re, classScanner(class, false)}
	}
	return automaton{re: re}
}

// skip returns how much at the start of s can be part of no match.
func (a automaton) skip(s string) int {
	if a.opening == nil {
		return 0
	}
	if start, _ := a.opening(s); start >= 0 {
		return start
	}
	return len(s)
}

func (a automaton) match(s string) (bool, error) { return a.re.MatchString(s[a.skip(s):]), nil }

func (a automaton) each(s string, yield func([]int) bool) error {
	skipped := a.skip(s)
	for _, groups := range a.re.FindAllStringSubmatchIndex(s[skipped:], -1) {
		for i, offset := range groups {
			if offset >= 0 {
				groups[i] += skipped
			}
		}
		if !yield(groups) {
			break
		}
	}
	return nil
}

// A backtracker runs what an automaton cannot.
type backtracker struct{ re *regexp2.Regexp }

func (b backtracker) match(s string) (bool, error) {
	ok, err := b.re.MatchString(s)
	return ok, limitError(err)
}

func (b backtracker) each(s string, yield func([]int) bool) error {
	offsets := make([]int, 0, utf8.RuneCountInString(s)+1)
	for i := range s {
		offsets = append(offsets, i)
	}
	offsets = append(offsets, len(s))
	var groups []int
	return limitError(b.re.FindRunesMatches([]rune(s), 0, func(m regexp2.MatchView) bool {
		groups = groups[:0]
		for g := range m.GroupCount() {
			if start, length, ok := m.GroupRange(g); ok {
				groups = append(groups, offsets[start], offsets[start+length])
			} else {
				groups = append(groups, -1, -1)
			}
		}
		return yield(groups)
	}))
}

// limitError replaces the engine's error, which quotes the whole input.
func limitError(err error) error {
	if err == nil {
		return nil
	}
	return errcode.New("XPDY0130", "a regular expression passed the limit on backtracking (%v a match)", backtrackingLimit)
}
