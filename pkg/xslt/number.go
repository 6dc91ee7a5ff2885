package xslt

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"harvest/pkg/internal/picture"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/xmltree"
)

// A numberer is an xsl:number.
type numberer struct {
	value, selected *xpeval.Expr
	level           string
	count, from     *pattern // nil if absent
	backwards       bool
	// remember lets a run build on the numbers that it has found.
	remember bool

	format, lang, letterValue, ordinal, separator, size valueTemplate
	numbering                                           *picture.Numbering // if the format is constant
}

type numberedNode struct {
	by   *numberer
	node xmltree.Node
}

const letterValues = "alphabetic traditional"

func (c *compiler) number(e *element) instruction {
	if e.has("value") && (e.has("select") || e.has("level") || e.has("count") || e.has("from")) {
		e.fail("XTSE0975", "xsl:number cannot have select, level, count or from as well as a value")
	}
	n := &numberer{
		value: c.expression(e, "value"), selected: c.expression(e, "select"),
		level: e.choice("level", "single", "multiple", "any"), backwards: e.backwards(),
		count: c.patternAttribute(e, "count"), from: c.patternAttribute(e, "from"),
		format: c.attributeTemplate(e, "format"), lang: c.attributeTemplate(e, "lang"),
		letterValue: c.attributeTemplate(e, "letter-value"), ordinal: c.attributeTemplate(e, "ordinal"),
		separator: c.attributeTemplate(e, "grouping-separator"), size: c.attributeTemplate(e, "grouping-size"),
	}
	e.checkChoice("letter-value", n.letterValue, letterValues)
	e.checkLanguage(n.lang)
	if n.format.eval == nil || n.format.constant {
		n.numbering = picture.ParseNumbering(n.format.or(nil, "1"))
	}
	if n.value == nil && n.selected == nil {
		c.usesFocus()
	}
	c.rewriteRememberedNumbers(n)
	return func(r *run) { r.text(n.text(r)) }
}

// rewriteRememberedNumbers makes the numbering of many nodes take linear time.
func (c *compiler) rewriteRememberedNumbers(n *numberer) {
	n.remember = c.rewrites && (n.count == nil || !n.count.varies) && (n.from == nil || !n.from.varies)
}

func (n *numberer) text(r *run) string {
	numbering := n.numbering
	if numbering == nil {
		numbering = picture.ParseNumbering(n.format.eval(r))
	}
	// These are only checked, as there is one language and one sequence for each token.
	n.lang.language(r)
	n.letterValue.choice(r, "letter-value", letterValues)
	options := picture.NumberingOptions{Ordinal: n.ordinal.or(r, "")}
	if n.separator.eval != nil && n.size.eval != nil {
		size, err := strconv.Atoi(trim(n.size.eval(r)))
		if err != nil {
			xdm.Raise("XTDE0030", "grouping-size must be an integer, not %s", xdm.Quote(n.size.eval(r)))
		}
		options.GroupingSeparator, options.GroupingSize = n.separator.eval(r), size
	}
	if n.value == nil {
		return numbering.Format(n.place(r, n.node(r)), options)
	}
	numbers, ok := n.values(r)
	if !ok {
		return numbering.NaN()
	}
	return numbering.FormatBig(numbers, options)
}

// values evaluates the value attribute. It reports false for what XSLT 1.0
// writes as NaN.
func (n *numberer) values(r *run) (numbers []*big.Int, ok bool) {
	mark := r.Mark()
	defer r.Release(mark)
	seq := n.value.Eval(&r.Context)
	if n.backwards {
		if f := seq.First().Number(); math.IsNaN(f) || math.IsInf(f, 0) || f < -0.5 {
			return nil, false
		}
		seq = seq[:1]
	}
	for _, it := range seq {
		r.Work(1)
		number := it
		if !it.Type().IsNumeric() {
			number = xdm.NewDouble(it.Number())
		}
		integer, err := xdm.Cast(xdm.Round(number, 0, xdm.HalfUp), xdm.Integer)
		if err != nil || integer.BigInt().Sign() < 0 {
			xdm.Raise("XTDE0980", "xsl:number cannot write %s, which is not a number from 0 up", xdm.Quote(it.String()))
		}
		numbers = append(numbers, integer.BigInt())
	}
	return numbers, true
}

func (n *numberer) node(r *run) xmltree.Node {
	if n.selected == nil {
		if !r.Item.IsNode() {
			xdm.Raise("XTTE0990", "xsl:number needs a value or select attribute where the context item is not a node")
		}
		return r.Item.Node()
	}
	mark := r.Mark()
	seq := n.selected.Eval(&r.Context)
	if len(seq) != 1 || !seq[0].IsNode() {
		xdm.Raise("XTTE1000", "xsl:number must select exactly one node")
	}
	r.Release(mark)
	return seq[0].Node()
}

// place returns the numbers of a node, as in XSLT 2.0, section 12.2.
func (n *numberer) place(r *run, node xmltree.Node) (numbers []int64) {
	kind, name := node.Kind(), node.Name()
	counts := func(m xmltree.Node) bool {
		if n.count != nil {
			return n.count.matches(r, m)
		}
		return m.Kind() == kind && m.Name() == name
	}
	starts := func(m xmltree.Node) bool { return n.from != nil && n.from.matches(r, m) }
	if n.level == "any" {
		total := n.countBack(r, node, counts, func(m xmltree.Node) xmltree.Node {
			if starts(m) {
				return xmltree.Node{}
			}
			return m.Prev()
		})
		if total == 0 {
			return nil
		}
		return []int64{total}
	}
	for m := node; !m.IsZero(); m = m.Parent() {
		if r.Work(1); counts(m) {
			numbers = append(numbers, n.countBack(r, m, counts, xmltree.Node.PrevSibling))
			if n.level == "single" {
				break
			}
		}
		if starts(m) {
			break
		}
	}
	slices.Reverse(numbers)
	return numbers
}

// countBack counts the nodes that count, from start backwards. It stops early
// at a node whose total is known, and leaves totals behind for later calls.
func (n *numberer) countBack(r *run, start xmltree.Node, counts func(xmltree.Node) bool, back func(xmltree.Node) xmltree.Node) (total int64) {
	const stride = 16 // steps from one remembered total to the next
	type milestone struct {
		node  xmltree.Node
		after int64 // how many were counted before it was reached
	}
	var milestones []milestone
	steps, due := 0, 0
	for m := start; !m.IsZero(); m = back(m) {
		r.Work(1)
		counted := counts(m)
		// By default what counts depends on the start, so only its like will do.
		if n.remember && (counted || n.count != nil) {
			if known, ok := r.numbers[numberedNode{n, m}]; ok {
				total += known
				break
			}
			if steps >= due {
				milestones, due = append(milestones, milestone{m, total}), steps+stride
			}
		}
		if steps++; counted {
			total++
		}
	}
	if steps >= stride {
		for _, m := range milestones {
			memorise(&r.numbers, numberedNode{n, m.node}, total-m.after)
		}
	}
	return total
}
