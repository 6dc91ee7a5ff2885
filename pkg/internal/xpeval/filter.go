package xpeval

import (
	"math"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
)

func (k *compiler) filter(s *xpsyntax.Expr) *Expr {
	in, l := k.compile(s.Args[0]), k.newLoop(UsesFocus)
	test := k.body(s.Args[1], l, in.Type)
	if k.loop != nil && !k.loop.invariant(new(Expr).within(test)) {
		in = k.rewriteInvariant(in)
	}
	return k.filtered(in, l, test)
}

// filtered applies a predicate to a sequence.
func (k *compiler) filtered(in *Expr, l *loop, test *Expr) *Expr {
	if e := k.rewriteSubscript(in, l, test); e != nil {
		return e
	}
	selects := test.Bool
	if test.MayBeNumeric() {
		selects = test.Selects
	}
	push := func(c *Context, wanted int) {
		mark, outer := c.Mark(), c.Focus
		items := in.Eval(c)
		results := c.Mark()
		l.enter(c)
		for i, it := range items {
			c.Work(1)
			if c.Focus = (Focus{it, i + 1, len(items)}); selects(c) {
				if c.Push(it); c.Mark()-results == wanted {
					break
				}
			}
		}
		c.Focus = outer
		c.Replace(mark, c.Since(results))
	}
	return derive(Expr{
		Type: in.Type.Times(atMost(in.Type.Occurs)),
		Push: func(c *Context) { push(c, math.MaxInt) },
		First: func(c *Context) xdm.Item {
			mark := c.Mark()
			push(c, 1)
			it := c.Since(mark).First()
			c.Release(mark)
			return it
		},
	}, in).within(test)
}

// atMost returns the lengths of any part of a sequence.
func atMost(o xdm.Occurrence) xdm.Occurrence {
	if o&xdm.Many != 0 {
		return xdm.ZeroOrMore
	}
	return o | xdm.Zero
}

// positionOf returns the position that a number selects, or 0 if it selects none.
func positionOf(number xdm.Item) int {
	f := number.Number()
	if f < 1 || f > 1<<53 || f != math.Trunc(f) || number.Type() == xdm.Decimal && number.Decimal().Exponent < 0 {
		return 0
	}
	return int(f)
}

// subscript returns N if the predicate is [N] or [position() = N], where N is
// at most one number and is the same for every item. Otherwise it returns nil.
func subscript(test *Expr) *Expr {
	n := test
	if (test.is(xpsyntax.GeneralCompare) || test.is(xpsyntax.ValueCompare)) && test.syntax.Comparison == xdm.Eq &&
		test.syntax.Args[0].IsCall("position", 0) {
		n = test.operands[1]
	}
	if !n.Type.Type.IsNumeric() || !n.Type.AtMostOne() || n.Uses&(UsesItem|UsesRoot|UsesPosition|Volatile) != 0 {
		return nil
	}
	return n
}

// rewriteSubscript picks out E[1], E[$n] or E[last()] without visiting the other items.
func (k *compiler) rewriteSubscript(in *Expr, l *loop, test *Expr) *Expr {
	n := subscript(test)
	if k.NoRewrites || n == nil {
		return nil
	}
	t := in.Type.Times(xdm.ZeroOrOne)
	if n.constant && positionOf(n.value.First()) == 1 {
		return derive(Expr{Type: t, First: in.First, Str: in.Str}, in)
	}
	return derive(Expr{Type: t, First: func(c *Context) (it xdm.Item) {
		mark, outer := c.Mark(), c.Focus
		if items := in.Eval(c); len(items) > 0 {
			c.Focus = Focus{items[0], 1, len(items)}
			l.enter(c)
			if p := positionOf(n.First(c)); 1 <= p && p <= len(items) {
				it = items[p-1]
			}
		}
		c.Focus = outer
		c.Release(mark)
		return it
	}}, in).within(n)
}
