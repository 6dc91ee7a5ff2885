package xpeval

import (
	"slices"

	"harvest/pkg/internal/xdm"
)

func (l library) addSequences() {
	l.add("true", oneBoolean, func(*Call) Expr { return *Constant(xdm.NewBoolean(true)) })
	l.add("false", oneBoolean, func(*Call) Expr { return *Constant(xdm.NewBoolean(false)) })
	l.add("boolean", oneBoolean, func(call *Call) Expr { return Expr{Bool: call.Args[0].Bool} }, anyItems)
	l.add("not", oneBoolean, func(call *Call) Expr { return Expr{Bool: negation(call.Args[0].Bool)} }, anyItems)
	l.add("exists", oneBoolean, func(call *Call) Expr { return Expr{Bool: existence(call.Args[0])} }, anyItems)
	l.add("empty", oneBoolean, func(call *Call) Expr { return Expr{Bool: negation(existence(call.Args[0]))} }, anyItems)
	l.add("position", oneInteger, func(*Call) Expr {
		return counting(func(c *Context) int { c.ContextItem(); return c.Position })
	}).using(UsesPosition)
	l.add("last", oneInteger, func(*Call) Expr {
		return counting(func(c *Context) int { c.ContextItem(); return c.Size })
	}).using(UsesSize)

	l.add("data", anyAtomics, func(call *Call) Expr {
		return *Convert(call.Args[0], Conversion{To: anyAtomics})
	}, anyItems).orContextItem()
	l.add("unordered", anyItems, func(call *Call) Expr { return *call.Args[0] }, anyItems)
	l.add("zero-or-one", anyItems, cardinality(xdm.ZeroOrOne, "FORG0003"), anyItems)
	l.add("one-or-more", anyItems, cardinality(xdm.OneOrMore, "FORG0004"), anyItems)
	l.add("exactly-one", anyItems, cardinality(xdm.One, "FORG0005"), anyItems)

	l.add("head", anyItems, head, anyItems)
	l.add("tail", anyItems, tail, anyItems)
	l.add("subsequence", anyItems, subsequence, anyItems, oneDouble, oneDouble).optionally(1)
	l.add("reverse", anyItems, reverse, anyItems)
	l.add("remove", anyItems, remove, anyItems, oneInteger)
	l.add("insert-before", anyItems, insertBefore, anyItems, oneInteger, anyItems)
	l.add("index-of", xdm.Integer.Star(), indexOf, anyAtomics, xdm.AnyAtomic.One(), oneString).optionally(1).using(UsesRun)
	l.add("distinct-values", anyAtomics, distinctValues, anyAtomics, oneString).optionally(1).using(UsesRun)
	l.add("sort", anyItems, sortItems, anyItems, oneString).optionally(1).using(UsesRun)
	l.add("deep-equal", oneBoolean, deepEqual, anyItems, anyItems, oneString).optionally(1).using(UsesRun)

	l.add("error", optionalItem, raiseError, optionalQName, oneString, anyItems).optionally(3).using(Volatile)
	l.add("trace", anyItems, trace, anyItems, oneString).optionally(1).using(Volatile)
}

func negation(test func(*Context) bool) func(*Context) bool {
	return func(c *Context) bool { return !test(c) }
}

func existence(e *Expr) func(*Context) bool {
	if e.Type.Type == xdm.Node {
		return e.Bool
	}
	return func(c *Context) bool { return e.First(c).Exists() }
}

func cardinality(o xdm.Occurrence, code string) func(*Call) Expr {
	return func(call *Call) Expr {
		return *check(call.Args[0], Conversion{To: xdm.AnyItem.Times(o), Code: code, Role: "the argument of " + call.Name.Local + "()"})
	}
}

func head(call *Call) Expr {
	arg := call.Args[0]
	return Expr{Type: arg.Type.Times(xdm.ZeroOrOne), First: arg.First}
}

func tail(call *Call) Expr {
	arg := call.Args[0]
	return Expr{Type: partOf(arg), Eval: func(c *Context) xdm.Sequence {
		seq := arg.Eval(c)
		return seq[min(1, len(seq)):]
	}}
}

func subsequence(call *Call) Expr {
	arg, selected := call.Args[0], window(call)
	return Expr{Type: partOf(arg), Eval: func(c *Context) xdm.Sequence {
		seq := arg.Eval(c)
		from, to := selected(c, len(seq))
		return seq[from:to:to]
	}}
}

func reverse(call *Call) Expr {
	arg := call.Args[0]
	return Expr{Type: arg.Type, Push: func(c *Context) {
		mark := c.Mark()
		arg.Push(c)
		slices.Reverse(c.Since(mark))
	}}
}

func remove(call *Call) Expr {
	arg := call.Args[0]
	return Expr{Type: partOf(arg), Push: func(c *Context) {
		mark, position := c.Mark(), call.Args[1].First(c).ClampedInt()
		arg.Push(c)
		if seq := c.Since(mark); 1 <= position && position <= len(seq) {
			c.Replace(mark+position-1, seq[position:])
		}
	}}
}

func insertBefore(call *Call) Expr {
	target, inserts := call.Args[0], call.Args[2]
	return Expr{Type: target.Type.Union(inserts.Type).Times(xdm.ZeroOrMore), Push: func(c *Context) {
		mark := c.Mark()
		seq := target.Eval(c)
		at := min(max(call.Args[1].First(c).ClampedInt(), 1)-1, len(seq))
		results := c.Mark()
		c.PushAll(seq[:at])
		inserts.Push(c)
		c.PushAll(seq[at:])
		c.Replace(mark, c.Since(results))
	}}
}

func indexOf(call *Call) Expr {
	coll := call.collation(2)
	return Expr{Push: func(c *Context) {
		mark := c.Mark()
		seq, wanted, comparer := call.Args[0].Eval(c), call.Args[1].First(c), c.Comparer(coll(c))
		results := c.Mark()
		c.Work(len(seq))
		for i, it := range seq {
			if comparer.Same(it, wanted) && !it.IsNaN() {
				c.Push(xdm.NewInteger(int64(i + 1)))
			}
		}
		c.Replace(mark, c.Since(results))
	}}
}

func distinctValues(call *Call) Expr {
	arg, coll := call.Args[0], call.collation(1)
	return Expr{Type: arg.Type.Times(arg.Type.Occurs | xdm.One), Push: func(c *Context) {
		mark, comparer := c.Mark(), c.Comparer(coll(c))
		arg.Push(c)
		seq := c.Since(mark)
		distinct := seq[:0]
		// Comparing all pairs is faster for a few values, and is the only
		// exact way for floats, whose equality with decimals is not transitive.
		const few = 12
		var seen map[xdm.Key]bool
		has := func(t xdm.Type) bool { return slices.ContainsFunc(seq, t.One().MatchesItem) }
		if len(seq) > few && (!has(xdm.Float) || !has(xdm.Decimal)) {
			seen = map[xdm.Key]bool{}
		}
		for _, it := range seq {
			if seen == nil {
				c.Work(len(distinct))
				if !slices.ContainsFunc(distinct, func(other xdm.Item) bool { return comparer.Same(it, other) }) {
					distinct = append(distinct, it)
				}
			} else if key := comparer.Key(it); !seen[key] {
				c.Work(1)
				seen[key], distinct = true, append(distinct, it)
			}
		}
		c.Release(mark + len(distinct))
	}}
}

func sortItems(call *Call) Expr {
	arg, coll := call.Args[0], call.collation(1)
	return Expr{Type: arg.Type, Push: func(c *Context) {
		mark, comparer := c.Mark(), c.Comparer(coll(c))
		arg.Push(c)
		slices.SortStableFunc(c.Since(mark), func(a, b xdm.Item) int {
			c.Work(1)
			order, ok := comparer.Order(a.Atomize(), b.Atomize())
			if !ok {
				xdm.Raise("XPTY0004", "%s and %s have no order", a.Atomize().Type(), b.Atomize().Type())
			}
			return order
		})
	}}
}

func raiseError(call *Call) Expr {
	return Expr{First: func(c *Context) xdm.Item {
		err := xdm.Errorf("FOER0000", "error() was called")
		for i, arg := range call.Args {
			switch value := arg.Eval(c); {
			case i == 0 && len(value) > 0:
				err.Code = value[0].QName()
			case i == 1:
				err.Message = value[0].String()
			case i == 2:
				err.Value = slices.Clone(value)
			}
		}
		panic(err)
	}}
}

func trace(call *Call) Expr {
	arg, label := call.Args[0], call.optionalString(1)
	return Expr{Type: arg.Type, Eval: func(c *Context) xdm.Sequence {
		value := arg.Eval(c)
		if text := label.Str(c); c.Resources.Trace != nil {
			c.Resources.Trace(text, value)
		}
		return value
	}}
}
