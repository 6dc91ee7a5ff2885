// Package xpeval compiles XPath into closures, and holds its function library.
//
// A compiled Expr has one entry point for each way in which a value is used,
// so that a test yields a bool and a name a string with no sequence between.
// Optimisations are the functions named rewrite..., which Static.NoRewrites
// turns off. Errors are raised as panics of *xdm.Error; see xdm.Catch.
package xpeval

import (
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
)

// Uses is the set of things on which the value of an expression depends. One
// that uses nothing may be evaluated at compile time.
type Uses uint8

// The dependencies.
const (
	UsesItem     Uses = 1 << iota // the context item
	UsesRoot                      // only the tree that holds the context item
	UsesPosition                  // position()
	UsesSize                      // last()
	UsesLocals                    // the host's local variables
	// UsesRun is anything else that does not change while one expression is
	// evaluated: global variables, documents, the clock, current().
	UsesRun
	// Volatile means that each evaluation counts: it makes new nodes or has an effect.
	Volatile

	UsesFocus = UsesItem | UsesRoot | UsesPosition | UsesSize
)

// Expr is a compiled expression. It is immutable, and safe for concurrent use
// with separate Contexts. Every entry point leaves the focus as it found it.
type Expr struct {
	Type xdm.SequenceType
	Uses Uses
	// Sorted promises that any nodes are distinct and in document order.
	Sorted bool
	// Fallible is set if it holds a cast, which is where
	// the content of a document is most likely to raise an error.
	Fallible bool

	// Eval returns the value, which the caller must not change. It may leave
	// items on the stack, and the value may be among them.
	Eval func(*Context) xdm.Sequence
	// Push pushes the value and nothing else.
	Push func(*Context)

	// The rest leave the stack as they found it, and stop as early as they can.

	// First returns the first item, or the zero Item.
	First func(*Context) xdm.Item
	// Bool returns the effective boolean value.
	Bool func(*Context) bool
	// Str returns the string value of the first item, or "".
	Str func(*Context) string
	// Num returns fn:number of the first item.
	Num func(*Context) float64

	// What follows is known only of some expressions, for the use of rewrites.

	bound    uint64 // a bit for each enclosing for, let, some or every whose variable is used
	constant bool
	value    xdm.Sequence // if constant
	trivial  bool         // as cheap as reading a variable
	form     form
	operands []*Expr
	route    *route

	attributeTest *attributeTest
}

// A form is what rewrites need to know of the syntax, which is not kept. The
// zero form says nothing.
type form struct {
	known      bool
	op         xpsyntax.Op
	comparison xdm.Comparison
	isPosition bool // it is position()
}

func formOf(s *xpsyntax.Expr) form { return form{true, s.Op, s.Comparison, s.IsCall("position", 0)} }

// New completes an expression that has its Type and at least one entry point.
// If it has none of Eval, Push and First, it must be exactly one boolean, string
// or double. If it has only First, it must be at most one item.
func New(e Expr) *Expr {
	e.deriveFirst()
	first := e.First
	e.deriveSequence()
	eval := e.Eval
	switch {
	case e.Bool != nil:
	case e.Type.Type == xdm.Node:
		e.Bool = func(c *Context) bool { return first(c).Exists() }
	case e.Type.AtMostOne():
		e.Bool = func(c *Context) bool { return first(c).Truth() }
	default:
		e.Bool = func(c *Context) bool {
			mark := c.Mark()
			truth := eval(c).Truth()
			c.Release(mark)
			return truth
		}
	}
	if e.Str == nil {
		e.Str = func(c *Context) string { return c.Text(first(c)) }
	}
	if e.Num == nil {
		e.Num = func(c *Context) float64 { return first(c).Number() }
	}
	return &e
}

func (e *Expr) deriveFirst() {
	eval, push, truth, str, num := e.Eval, e.Push, e.Bool, e.Str, e.Num
	switch {
	case e.First != nil:
	case eval != nil:
		e.First = func(c *Context) xdm.Item {
			mark := c.Mark()
			it := eval(c).First()
			c.Release(mark)
			return it
		}
	case push != nil:
		e.First = func(c *Context) xdm.Item {
			mark := c.Mark()
			push(c)
			it := c.Since(mark).First()
			c.Release(mark)
			return it
		}
	case str != nil:
		e.First = func(c *Context) xdm.Item { return xdm.NewString(str(c)) }
		if truth == nil {
			e.Bool = func(c *Context) bool { return str(c) != "" }
		}
	case num != nil:
		e.First = func(c *Context) xdm.Item { return xdm.NewDouble(num(c)) }
	default:
		e.First = func(c *Context) xdm.Item { return xdm.NewBoolean(truth(c)) }
	}
}

func (e *Expr) deriveSequence() {
	eval, push, first := e.Eval, e.Push, e.First
	switch {
	case eval == nil && push == nil:
		e.Eval = func(c *Context) xdm.Sequence { return c.Single(first(c)) }
		e.Push = func(c *Context) {
			if it := first(c); it.Exists() {
				c.Push(it)
			}
		}
	case eval == nil:
		e.Eval = func(c *Context) xdm.Sequence {
			mark := c.Mark()
			push(c)
			return c.Since(mark)
		}
	case push == nil:
		e.Push = func(c *Context) {
			mark := c.Mark()
			seq := eval(c)
			c.Release(mark)
			c.PushAll(seq)
		}
	}
}

// Constant returns an expression with a fixed value.
func Constant(value ...xdm.Item) *Expr {
	seq := xdm.Sequence(value)
	first := seq.First()
	text, number := first.String(), first.Number()
	t := xdm.AnyItem.Times(xdm.OccurrenceOf(len(seq)))
	if len(seq) > 0 {
		t.Type = first.Type()
	}
	for _, it := range seq {
		t.Type = t.Type.Common(it.Type())
	}
	return &Expr{
		Type: t, constant: true, value: seq, trivial: true,
		Eval:  func(*Context) xdm.Sequence { return seq },
		Push:  func(c *Context) { c.PushAll(seq) },
		First: func(*Context) xdm.Item { return first },
		Bool:  func(*Context) bool { return seq.Truth() },
		Str:   func(*Context) string { return text },
		Num:   func(*Context) float64 { return number },
	}
}

// Local returns an expression that reads a slot of the current frame.
func Local(slot int, t xdm.SequenceType) *Expr {
	return &Expr{
		Type: t, Uses: UsesLocals, trivial: true,
		Eval:  func(c *Context) xdm.Sequence { return c.Vars[slot] },
		Push:  func(c *Context) { c.PushAll(c.Vars[slot]) },
		First: func(c *Context) xdm.Item { return c.Vars[slot].First() },
		Bool:  func(c *Context) bool { return c.Vars[slot].Truth() },
		Str:   func(c *Context) string { return c.Text(c.Vars[slot].First()) },
		Num:   func(c *Context) float64 { return c.Vars[slot].First().Number() },
	}
}

// Constant returns the value of e if that is known at compile time.
func (e *Expr) Constant() (xdm.Sequence, bool) { return e.value, e.constant }

// ConstantString returns the value of e if that is one string known at compile time.
func (e *Expr) ConstantString() (string, bool) {
	if len(e.value) != 1 || !e.value[0].Type().IsText() {
		return "", false
	}
	return e.value[0].String(), true
}

// MayBeNumeric reports whether the value can be one number, and so select by
// position if e is a predicate.
func (e *Expr) MayBeNumeric() bool {
	t := e.Type.Type
	return e.Type.Occurs&xdm.One != 0 && (t.IsNumeric() || t == xdm.AnyAtomic || t == xdm.AnyItem)
}

// IsPositional reports whether e, as a predicate, needs the position or size.
func (e *Expr) IsPositional() bool { return e.MayBeNumeric() || e.Uses&(UsesPosition|UsesSize) != 0 }

// Selects applies e as a predicate to the current focus.
func (e *Expr) Selects(c *Context) bool {
	if !e.MayBeNumeric() {
		return e.Bool(c)
	}
	mark := c.Mark()
	seq := e.Eval(c)
	c.Release(mark)
	if len(seq) == 1 && seq[0].Type().IsNumeric() {
		return positionOf(seq[0]) == c.Position
	}
	return seq.Truth()
}

// derive completes e as an expression that depends on its operands.
func derive(e Expr, operands ...*Expr) *Expr {
	for _, operand := range operands {
		e.Uses |= operand.Uses
		e.bound |= operand.bound
		e.Fallible = e.Fallible || operand.Fallible
	}
	e.operands = operands
	return New(e)
}

// within makes e depend on inner, which is evaluated with a focus of its own.
func (e *Expr) within(inner *Expr) *Expr {
	e.Uses |= inner.Uses &^ UsesFocus
	e.bound |= inner.bound
	e.Fallible = e.Fallible || inner.Fallible
	return e
}

// is reports whether e was compiled from that kind of syntax.
func (e *Expr) is(op xpsyntax.Op) bool { return e.form.known && e.form.op == op }

func (e *Expr) isComparison() bool {
	return e.is(xpsyntax.GeneralCompare) || e.is(xpsyntax.ValueCompare)
}

// isEquality reports whether e was compiled from = or eq.
func (e *Expr) isEquality() bool { return e.isComparison() && e.form.comparison == xdm.Eq }

// isTextual reports whether every item is a node or text.
func (e *Expr) isTextual() bool { return e.Type.Type == xdm.Node || e.Type.Type.IsText() }

func (e *Expr) isOne() bool { return e.Type.Occurs == xdm.One }

func (e *Expr) isContextNode() bool { return e.is(xpsyntax.ContextItem) && e.Type.Type == xdm.Node }
