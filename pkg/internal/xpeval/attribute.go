package xpeval

import (
	"math"
	"slices"
	"sort"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
	"harvest/pkg/xmltree"
)

// An attributeTest is a condition on one attribute that can be decided without
// evaluating anything, such as @code = 'a' or @code = 'b', or @tag >= 600 and
// @tag <= 653. Crosswalks spend much of their time on these.
type attributeTest struct {
	name xmltree.Name
	// The value must be one of the texts, or a number in one of the intervals.
	texts     []string
	intervals []interval
	// strict is set if a value that is no number is an error, as it is outside
	// compatibility mode. It then passes, for the expression to raise that.
	strict bool
}

// An interval includes both its ends.
type interval struct{ low, high float64 }

// rewriteAttributeTest returns the test that an operation amounts to, or nil.
func (k *compiler) rewriteAttributeTest(s *xpsyntax.Expr, args []*Expr) *attributeTest {
	switch {
	case k.NoRewrites:
	case s.Op == xpsyntax.Or:
		return args[0].attributeTest.or(args[1].attributeTest)
	case s.Op == xpsyntax.And:
		return args[0].attributeTest.and(args[1].attributeTest)
	case s.Op != xpsyntax.GeneralCompare && s.Op != xpsyntax.ValueCompare:
	case args[0].constant:
		return k.attributeComparison(s, s.Comparison.Flipped(), args[1], args[0])
	default:
		return k.attributeComparison(s, s.Comparison, args[0], args[1])
	}
	return nil
}

func (k *compiler) attributeComparison(s *xpsyntax.Expr, op xdm.Comparison, attribute, with *Expr) *attributeTest {
	const most = 16
	t := &attributeTest{name: attribute.attributeName()}
	general := s.Op == xpsyntax.GeneralCompare
	if t.name.IsZero() || len(with.value) == 0 || len(with.value) > most || !general && len(with.value) > 1 {
		return nil
	}
	for _, it := range with.value {
		switch {
		case it.Type().IsText() && op == xdm.Eq && k.Collation == nil:
			t.texts = append(t.texts, it.String())
		case it.Type().IsNumeric() && op != xdm.Ne && general && math.Abs(it.Number()) < math.MaxFloat64:
			t.intervals, t.strict = append(t.intervals, intervalOf(op, it.Number())), !k.Compatible
		default:
			return nil
		}
	}
	return t
}

func intervalOf(op xdm.Comparison, n float64) interval {
	low, high := math.Inf(-1), math.Inf(1)
	switch op {
	case xdm.Lt:
		return interval{low, math.Nextafter(n, low)}
	case xdm.Le:
		return interval{low, n}
	case xdm.Gt:
		return interval{math.Nextafter(n, high), high}
	case xdm.Ge:
		return interval{n, high}
	}
	return interval{n, n}
}

func (t *attributeTest) or(u *attributeTest) *attributeTest {
	if t == nil || u == nil || t.name != u.name {
		return nil
	}
	return &attributeTest{t.name, slices.Concat(t.texts, u.texts), slices.Concat(t.intervals, u.intervals), t.strict || u.strict}
}

func (t *attributeTest) and(u *attributeTest) *attributeTest {
	if t == nil || u == nil || t.name != u.name || len(t.texts)+len(u.texts) > 0 || len(t.intervals)+len(u.intervals) > 2 {
		return nil
	}
	a, b := t.intervals[0], u.intervals[0]
	return &attributeTest{name: t.name, intervals: []interval{{max(a.low, b.low), min(a.high, b.high)}}, strict: t.strict}
}

func (t *attributeTest) passes(n xmltree.Node) bool {
	value, ok := n.AttributeValue(t.name)
	return ok && (t.passesText(value) || len(t.intervals) > 0 && t.passesNumber(xdm.NumberOf(value)))
}

func (t *attributeTest) passesText(value string) bool {
	for _, text := range t.texts {
		// Codes are short and mostly differ at the end, so this saves a call.
		if n := len(value); n == len(text) && (n == 0 || value[n-1] == text[n-1] && value == text) {
			return true
		}
	}
	return false
}

func (t *attributeTest) passesNumber(n float64) bool {
	for _, i := range t.intervals {
		if i.low <= n && n <= i.high {
			return true
		}
	}
	return t.strict && math.IsNaN(n)
}

// A roster lists the children of one element that have some name and attribute.
// A crosswalk asks for the fields of a record by hundreds of different tags,
// and going through the list is several times faster than walking the tree.
type roster struct {
	element, attribute xmltree.Name
	parent             xmltree.Node
	visits             int
	entries            []rosterEntry // once there have been enough visits
}

type rosterEntry struct {
	index  int
	text   string
	number float64
}

const (
	visitsBeforeRoster = 3
	// Smaller parents are as fast to walk, and bigger ones are left to an index.
	smallestRostered, largestRostered = 32, 4096
)

// nextChildWith returns the next child element after n that passes the step's
// name test and attribute test.
func (s *step) nextChildWith(c *Context, parent, n xmltree.Node) xmltree.Node {
	t, name := s.attribute, s.test.Name
	if size := parent.Size(); smallestRostered <= size && size <= largestRostered {
		if r := c.roster(name, t.name); r.covers(parent, n.IsZero()) {
			return r.next(t, n)
		}
	}
	if len(t.texts) == 1 && len(t.intervals) == 0 {
		if n.IsZero() {
			return parent.FirstChildWith(name, t.name, t.texts[0])
		}
		return n.NextSiblingWith(name, t.name, t.texts[0])
	}
	if n.IsZero() {
		n = parent.FirstChildElement(name)
	} else {
		n = n.NextSiblingElement(name)
	}
	for !n.IsZero() && !t.passes(n) {
		c.Work(1)
		n = n.NextSiblingElement(name)
	}
	return n
}

// roster returns the roster for a pair of names, evicting another if need be.
func (c *Context) roster(element, attribute xmltree.Name) *roster {
	for i := range c.rosters {
		if r := &c.rosters[i]; r.attribute == attribute && r.element == element {
			return r
		}
	}
	c.evictions++
	r := &c.rosters[c.evictions%uint(len(c.rosters))]
	r.reset(xmltree.Node{})
	r.element, r.attribute = element, attribute
	return r
}

func (r *roster) reset(parent xmltree.Node) {
	clear(r.entries)
	r.parent, r.visits, r.entries = parent, 0, r.entries[:0]
}

// covers reports whether the roster is ready for parent, and counts a new visit.
func (r *roster) covers(parent xmltree.Node, visit bool) bool {
	if visit {
		if r.parent != parent {
			r.reset(parent)
		}
		if r.visits++; r.visits == visitsBeforeRoster {
			r.fill()
		}
	}
	return r.parent == parent && r.visits >= visitsBeforeRoster
}

func (r *roster) fill() {
	for n := r.parent.FirstChildElement(r.element); !n.IsZero(); n = n.NextSiblingElement(r.element) {
		if text, ok := n.AttributeValue(r.attribute); ok {
			index, _ := n.Position()
			r.entries = append(r.entries, rosterEntry{index, text, xdm.NumberOf(text)})
		}
	}
}

func (r *roster) next(t *attributeTest, after xmltree.Node) xmltree.Node {
	entries := r.entries
	if !after.IsZero() {
		index, _ := after.Position()
		entries = entries[sort.Search(len(entries), func(i int) bool { return entries[i].index > index }):]
	}
	for i := range entries {
		if e := &entries[i]; t.passesNumber(e.number) || t.passesText(e.text) {
			return r.parent.Document().At(e.index, 0)
		}
	}
	return xmltree.Node{}
}
