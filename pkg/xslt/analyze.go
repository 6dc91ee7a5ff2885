package xslt

import (
	"slices"

	"harvest/pkg/internal/regex"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
)

// captures are the groups of the current match of xsl:analyze-string.
type captures struct {
	input   string
	offsets []int // in pairs; -1 for a group that took no part
}

func (c *captures) group(n int) string {
	if c == nil || n < 0 || n >= len(c.offsets)/2 || c.offsets[2*n] < 0 {
		return ""
	}
	return c.input[c.offsets[2*n]:c.offsets[2*n+1]]
}

func (c *compiler) analyzeString(e *element) instruction {
	matching, other := nothing, nothing
	rest := e.children
	if len(rest) > 0 && rest[0].xsl == "matching-substring" {
		matching, rest = c.loopBody(rest[0].children, false), rest[1:]
	}
	if len(rest) > 0 && rest[0].xsl == "non-matching-substring" {
		other, rest = c.loopBody(rest[0].children, false), rest[1:]
	}
	for _, child := range rest {
		if child.xsl != "fallback" {
			child.misplaced()
		}
	}
	if len(rest) == len(e.children) {
		e.fail("XTSE1130", "xsl:analyze-string needs xsl:matching-substring or xsl:non-matching-substring")
	}
	input := xpeval.Convert(c.expression(e, "select"),
		xpeval.Conversion{To: xdm.String.Optional(), Compatible: e.backwards(), Role: "the input of xsl:analyze-string"})
	expression := c.regularExpression(e)

	return func(r *run) {
		// The substrings are found first, as last() tells how many there are.
		var offsets [][]int
		text, mark := input.Str(&r.Context), r.Mark()
		xdm.Check(expression(r).Analyze(text, func(part string, groups []int) bool {
			r.Work(1 + len(part)>>5)
			r.checkEntries(len(offsets) * (2 + len(groups)/2))
			r.Push(xdm.NewString(part))
			offsets = append(offsets, slices.Clone(groups))
			return true
		}))
		focus, outer, current := r.Focus, r.dynamic, &captures{input: text}
		r.rule, r.captures, r.Size = nil, current, len(offsets)
		for i, substring := range r.Since(mark) {
			r.Work(1)
			r.Item, r.Position, current.offsets = substring, i+1, offsets[i]
			if offsets[i] != nil {
				matching(r)
			} else {
				other(r)
			}
		}
		r.Focus, r.dynamic = focus, outer
		r.Release(mark)
	}
}

func (c *compiler) regularExpression(e *element) func(*run) *regex.Regexp {
	source, flags := c.attributeTemplate(e, "regex"), c.attributeTemplate(e, "flags")
	compile := func(r *run) *regex.Regexp {
		compiled, err := regex.Cached(source.eval(r), flags.or(r, ""))
		checkInXSLT(err)
		if compiled.MatchesEmpty() {
			xdm.Raise("XTDE1150", "the regular expression of xsl:analyze-string matches the empty string")
		}
		return compiled
	}
	if source.constant && (flags.eval == nil || flags.constant) {
		return rewriteOnce(c, compile)
	}
	return compile
}
