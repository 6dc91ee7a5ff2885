package xpeval

import (
	"harvest/pkg/internal/xdm"
)

func (l library) addAggregates() {
	l.add("count", oneInteger, count, anyItems)
	l.add("sum", optionalAtomic, total, anyAtomics, optionalAtomic).optionally(1)
	l.add("avg", optionalAtomic, average, anyAtomics)
	l.add("min", optionalAtomic, extreme(-1), anyAtomics, oneString).optionally(1).using(UsesRun)
	l.add("max", optionalAtomic, extreme(+1), anyAtomics, oneString).optionally(1).using(UsesRun)
}

func count(call *Call) Expr {
	arg := call.Args[0]
	if arg.isRange() {
		return Expr{First: func(c *Context) xdm.Item {
			_, length := rangeOf(c, arg.operands[0], arg.operands[1])
			return length
		}}
	}
	return counting(func(c *Context) int {
		mark := c.Mark()
		n := len(arg.Eval(c))
		c.Release(mark)
		return n
	})
}

// addUp adds numbers or durations of one kind, of which there is at least one.
func addUp(seq xdm.Sequence) (result xdm.Item) {
	for i, it := range seq {
		it = xdm.Must(xdm.Promote(it, xdm.Numeric))
		t := it.Type()
		switch {
		case !t.IsNumeric() && t != xdm.YearMonthDuration && t != xdm.DayTimeDuration:
			xdm.Raise("FORG0006", "values of type %s cannot be added up", t)
		case i == 0:
			result = it
		case t == result.Type() || t.IsNumeric() && result.Type().IsNumeric():
			result = xdm.Add.Apply(result, it, 0)
		default:
			xdm.Raise("FORG0006", "%s cannot be added to %s", t, result.Type())
		}
	}
	return result
}

func total(call *Call) Expr {
	zero := Constant(xdm.NewInteger(0))
	if len(call.Args) > 1 {
		zero = call.Args[1]
	}
	t := xdm.AnyAtomic.Times(xdm.One | zero.Type.Occurs)
	if of := call.Args[0].Type.Type; (of == xdm.UntypedAtomic || of.IsNumeric()) && zero.Type.Type.IsNumeric() {
		t.Type = xdm.Numeric
	}
	return Expr{Type: t, First: reducing(call.Args[0], func(c *Context, seq xdm.Sequence) xdm.Item {
		if len(seq) == 0 {
			return zero.First(c)
		}
		return addUp(seq)
	})}
}

func average(call *Call) Expr {
	return Expr{First: reducing(call.Args[0], func(_ *Context, seq xdm.Sequence) xdm.Item {
		if len(seq) == 0 {
			return xdm.Item{}
		}
		return xdm.Divide.Apply(addUp(seq), xdm.NewInteger(int64(len(seq))), 0)
	})}
}

// extreme compiles fn:min (-1) or fn:max (+1).
func extreme(direction int) func(*Call) Expr {
	return func(call *Call) Expr {
		coll := call.collation(1)
		return Expr{First: reducing(call.Args[0], func(c *Context, seq xdm.Sequence) (best xdm.Item) {
			comparer := c.Comparer(coll(c))
			promoted := xdm.AnyAtomic
			for i, it := range seq {
				if it = xdm.Must(xdm.Promote(it, xdm.Numeric)); i == 0 {
					best = it
				}
				order, ok := comparer.Order(it, best)
				if !ok {
					xdm.Raise("FORG0006", "%s and %s have no order", it.Type(), best.Type())
				}
				if it.IsNaN() || order*direction > 0 && !best.IsNaN() {
					best = it
				}
				if t := it.Type(); t == xdm.Double || t == xdm.Float {
					promoted = min(promoted, t)
				} else if t.Is(xdm.String) {
					promoted = xdm.String
				}
			}
			return xdm.Must(xdm.Promote(best, promoted))
		})}
	}
}
