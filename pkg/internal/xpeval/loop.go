package xpeval

import (
	"slices"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
)

// A loop is an expression that evaluates a body many times.
type loop struct {
	varies   Uses  // the parts of the focus that change
	bindings int   // how many variables are bound outside it
	hoisted  []int // the slots that remember invariant values
}

// enter forgets the values remembered when the loop last ran.
func (l *loop) enter(c *Context) {
	for _, slot := range l.hoisted {
		c.Vars[slot] = nil
	}
}

func boundBit(depth int) uint64 { return 1 << min(depth, 63) }

func (l *loop) invariant(e *Expr) bool {
	return e.Uses&(l.varies|Volatile) == 0 && e.bound < boundBit(l.bindings)
}

func (k *compiler) newLoop(varies Uses) *loop {
	return &loop{varies: varies, bindings: len(k.bindings)}
}

// body compiles the body of a loop, given the type of its context item.
func (k *compiler) body(s *xpsyntax.Expr, l *loop, focus xdm.SequenceType) *Expr {
	outerLoop, outerFocus := k.loop, k.focus
	k.loop, k.focus = l, focus.Times(xdm.One)
	e := k.compile(s)
	if l != outerLoop {
		e = k.rewriteInvariant(e)
	}
	k.loop, k.focus = outerLoop, outerFocus
	return e
}

// rewriteInvariants hoists the invariant operands of an operation that varies.
// One that does not vary is left to be hoisted whole.
func (k *compiler) rewriteInvariants(operands []*Expr) {
	if k.loop != nil && slices.ContainsFunc(operands, func(e *Expr) bool { return !k.loop.invariant(e) }) {
		for i, e := range operands {
			operands[i] = k.rewriteInvariant(e)
		}
	}
}

// rewriteInvariant hoists e out of the innermost loop if it does not change in
// it. It is evaluated when first needed, so a loop of no turns raises no error.
func (k *compiler) rewriteInvariant(e *Expr) *Expr {
	if k.NoRewrites || k.loop == nil || !k.loop.invariant(e) || e.trivial || e.isRange() {
		return e
	}
	slot := k.NewSlot()
	k.loop.hoisted = append(k.loop.hoisted, slot)
	eval := func(c *Context) xdm.Sequence {
		if c.Vars[slot] == nil {
			mark := c.Mark()
			c.Vars[slot] = c.Keep(e.Eval(c))
			c.Release(mark)
		}
		return c.Vars[slot]
	}
	return derive(Expr{
		Type: e.Type, Uses: UsesLocals, Sorted: e.Sorted, trivial: true, Eval: eval,
		First: func(c *Context) xdm.Item { return eval(c).First() },
	}, e)
}

// bind compiles the body of an expression that binds a variable to the
// value of in, or within a loop to each of its items.
func (k *compiler) bind(s *xpsyntax.Expr, in *Expr, l *loop) (slot int, body *Expr) {
	slot = k.NewSlot()
	return slot, k.bindTo(s, Local(slot, in.Type), in, l)
}

// bindTo is bind, given the expression that reads the variable.
func (k *compiler) bindTo(s *xpsyntax.Expr, variable, in *Expr, l *loop) *Expr {
	depth := len(k.bindings)
	variable.Uses, variable.bound = 0, boundBit(depth)
	if l == nil {
		l, variable.Sorted = k.loop, in.Sorted
	} else {
		variable.Type = in.Type.Times(xdm.One)
	}
	k.bindings = append(k.bindings, binding{s.Name, variable})
	closed := *k.body(s.Args[1], l, k.focus)
	k.bindings = k.bindings[:depth]
	if depth < 63 { // deeper variables share the last bit
		closed.bound &^= boundBit(depth)
	}
	closed.Uses |= UsesRun // it needs a frame, which there is not at compile time
	return &closed
}

func (k *compiler) let(s *xpsyntax.Expr) *Expr {
	value := k.compile(s.Args[0])
	if value.Fallible && value.Uses&(UsesPosition|UsesSize) == 0 {
		return k.lazyLet(s, value)
	}
	slot, body := k.bind(s, value, nil)
	return derive(Expr{Type: body.Type, Eval: func(c *Context) xdm.Sequence {
		c.Vars[slot] = value.Eval(c)
		return body.Eval(c)
	}}, value, body)
}

// lazyLet evaluates the value when it is first read, so that, as in Saxon, its
// error counts only then.
func (k *compiler) lazyLet(s *xpsyntax.Expr, value *Expr) *Expr {
	slot, itemSlot := k.NewSlot(), k.NewSlot()
	read := func(c *Context) xdm.Sequence {
		if c.Vars[slot] == nil {
			item, mark := c.Item, c.Mark()
			c.Item = c.Vars[itemSlot].First()
			c.Vars[slot] = c.Keep(value.Eval(c))
			c.Item = item
			c.Release(mark)
		}
		return c.Vars[slot]
	}
	body := k.bindTo(s, New(Expr{Type: value.Type, trivial: true, Eval: read}), value, nil)
	return derive(Expr{Type: body.Type, Eval: func(c *Context) xdm.Sequence {
		c.Vars[slot], c.Vars[itemSlot] = nil, c.Single(c.Item)
		return body.Eval(c)
	}}, value, body)
}

func (k *compiler) forEach(s *xpsyntax.Expr) *Expr {
	in, l := k.compile(s.Args[0]), k.newLoop(0)
	slot, body := k.bind(s, in, l)
	t := body.Type.Times(product(in.Type.Occurs, body.Type.Occurs))
	return derive(Expr{Type: t, Push: func(c *Context) {
		mark := c.Mark()
		items := in.Eval(c)
		results := c.Mark()
		l.enter(c)
		for i := range items {
			c.Work(1)
			c.Vars[slot] = items[i : i+1 : i+1]
			body.Push(c)
		}
		c.Replace(mark, c.Since(results))
	}}, in, body)
}

func (k *compiler) quantified(s *xpsyntax.Expr) *Expr {
	in, l := k.compile(s.Args[0]), k.newLoop(0)
	slot, body := k.bind(s, in, l)
	decisive := s.Op == xpsyntax.Some
	return predicate(func(c *Context) bool {
		mark := c.Mark()
		items := in.Eval(c)
		l.enter(c)
		i := 0
		for ; i < len(items); i++ {
			c.Work(1)
			c.Vars[slot] = items[i : i+1 : i+1]
			if body.Bool(c) == decisive {
				break
			}
		}
		c.Release(mark)
		return i < len(items) == decisive
	}, in, body)
}

func (k *compiler) simpleMap(s *xpsyntax.Expr) *Expr {
	in, l := k.compile(s.Args[0]), k.newLoop(UsesFocus)
	return mapping(in, l, k.body(s.Args[1], l, in.Type))
}

// mapping evaluates body with each item of in as the focus.
func mapping(in *Expr, l *loop, body *Expr) *Expr {
	t := body.Type.Times(product(in.Type.Occurs, body.Type.Occurs))
	return derive(Expr{Type: t, Push: func(c *Context) {
		mark, outer := c.Mark(), c.Focus
		items := in.Eval(c)
		results := c.Mark()
		l.enter(c)
		for i, it := range items {
			c.Work(1)
			c.Focus = Focus{it, i + 1, len(items)}
			body.Push(c)
		}
		c.Focus = outer
		c.Replace(mark, c.Since(results))
	}}, in).within(body)
}
