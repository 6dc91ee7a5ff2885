package xpeval

import (
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
	"harvest/pkg/xmltree"
)

// rewriteEmptinessTest lets e stop at the first item or character when it is
// asked only whether there is one, as in count(E) > 0 or normalize-space() != "".
func (k *compiler) rewriteEmptinessTest(s *xpsyntax.Expr, e *Expr) {
	switch {
	case k.NoRewrites:
	case s.IsCall("count", 1) && e.operands[0].Type.Type == xdm.Node:
		e.Bool = e.operands[0].Bool
	case isCallOnString(s, "string-length") && e.operands[0].isOneString():
		e.Bool = e.operands[0].Bool
	case isCallOnString(s, "normalize-space"):
		e.Bool = k.hasWords(e.operands[0])
	case (s.Op == xpsyntax.GeneralCompare || s.Op == xpsyntax.ValueCompare) && k.isNothing(s.Args[0], e.operands[0], e.operands[1]):
		switch s.Comparison {
		case xdm.Eq:
			e.Bool = negation(e.operands[0].Bool)
		case xdm.Ne:
			e.Bool = e.operands[0].Bool
		case xdm.Gt:
			if !e.operands[0].isOneString() {
				e.Bool = e.operands[0].Bool
			}
		}
	}
}

func isCallOnString(s *xpsyntax.Expr, name string) bool {
	return s.IsCall(name, 0) || s.IsCall(name, 1)
}

func (e *Expr) isOneString() bool { return e.isOne() && e.Type.Type == xdm.String }

// isNothing reports whether b is the value that a, compiled from s, has if it
// is empty: "" for a string, and 0 for a length.
func (k *compiler) isNothing(s *xpsyntax.Expr, a, b *Expr) bool {
	if text, ok := b.ConstantString(); ok {
		return text == "" && a.isOneString() && k.Collation == nil
	}
	n, ok := b.value.First().Int64()
	return ok && n == 0 && len(b.value) == 1 && (s.IsCall("count", 1) || isCallOnString(s, "string-length"))
}

// hasWords tests a string argument for anything but white space. If it is
// converted from a node, the node's text is not gathered.
func (k *compiler) hasWords(arg *Expr) func(*Context) bool {
	source := arg.beforeConversion()
	if source.Type.Type != xdm.Node || !k.Compatible && !source.Type.AtMostOne() {
		return func(c *Context) bool {
			return !xmltree.IsWhitespace(arg.Str(c))
		}
	}
	return func(c *Context) bool {
		it := source.First(c)
		top, ok := it.BuiltNode()
		if !ok || top.Kind() > xmltree.ElementNode {
			return !xmltree.IsWhitespace(c.Text(it))
		}
		for n := top.NextWithin(top); !n.IsZero(); n = n.NextWithin(top) {
			if c.Work(1); n.Kind() == xmltree.TextNode && !xmltree.IsWhitespace(c.gathered(n.StringValue())) {
				return true
			}
		}
		return false
	}
}

// beforeConversion returns the argument as it was written. Only a conversion
// has an operand but no syntax of its own.
func (e *Expr) beforeConversion() *Expr {
	if !e.form.known && !e.trivial && len(e.operands) == 1 {
		return e.operands[0]
	}
	return e
}
