package xpeval

import (
	"strings"

	"harvest/pkg/internal/regex"
	"harvest/pkg/internal/xdm"
)

func (l library) addRegex() {
	l.add("matches", oneBoolean, matches, optionalString, oneString, oneString).optionally(1)
	l.add("replace", oneString, replace, optionalString, oneString, oneString, oneString).optionally(1)
	l.add("tokenize", anyStrings, tokenize, optionalString, oneString, oneString).optionally(2)
}

// regex compiles the second argument with the flags in the given one.
func (call *Call) regex(flags int) func(*Context) *regex.Regexp {
	return prepared(call, call.Args[1], call.optionalString(flags), regex.Cached)
}

func matches(call *Call) Expr {
	text, re := call.Args[0].Str, call.regex(2)
	return Expr{Bool: func(c *Context) bool {
		s := text(c)
		c.Work(len(s))
		return xdm.Must(re(c).Match(s))
	}}
}

func replace(call *Call) Expr {
	text, pattern, replacement := call.Args[0].Str, call.regex(3), call.Args[2].Str
	return Expr{Str: func(c *Context) string {
		s, re, with := text(c), pattern(c), replacement(c)
		c.Work(len(s))
		// Only a result that could be huge is measured beforehand.
		if len(s)*len(with) > 1<<20 && !re.MatchesEmpty() {
			size, references := 0, strings.Count(with, "$")
			xdm.Check(re.Analyze(s, func(part string, groups []int) bool {
				if groups != nil {
					size += len(with) + references*len(part)
				}
				c.checkString(size)
				return true
			}))
		}
		return c.made(xdm.Must(re.Replace(s, with)))
	}}
}

func tokenize(call *Call) Expr {
	text := call.Args[0].Str
	if len(call.Args) == 1 {
		return Expr{Push: func(c *Context) {
			for token := range strings.SplitSeq(xdm.NormalizeSpace(text(c)), " ") {
				if c.Work(1); token != "" {
					c.Push(xdm.NewString(token))
				}
			}
		}}
	}
	re := call.regex(2)
	return Expr{Push: func(c *Context) {
		s := text(c)
		c.Work(len(s))
		xdm.Check(re(c).Tokenize(s, func(token string) bool {
			c.Work(1)
			c.Push(xdm.NewString(token))
			return true
		}))
	}}
}
