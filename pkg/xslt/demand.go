package xslt

import (
	"slices"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
)

// As in Saxon, a local variable is not evaluated unless its value is needed,
// and stylesheets rely on that to avoid both work and errors. Its slot stays
// nil until an instruction that refers to it is about to run: that instruction
// demands it. Where even then it might not be read, an error waits in the slot.

// A demand lists the variables that must have values before some code runs.
type demand []*variable

// demands is the compiler's record of who needs which variable.
type demands struct {
	demand *demand // of the code being compiled
	// barriers holds the demand of each enclosing instruction that changes
	// the context. An outer variable must get its value before that happens.
	barriers []*demand
	// conditions counts the enclosing pieces of code that might not run.
	conditions int
	// branching is set within an expression that may not evaluate all its parts.
	branching bool
}

// demanding runs compile and returns the variables that the code needs.
func (c *compiler) demanding(compile func()) demand {
	outer, own := c.demand, new(demand)
	c.demand = own
	compile()
	c.demand = outer
	return *own
}

func (c *compiler) conditionally(compile func()) {
	c.conditions++
	compile()
	c.conditions--
}

func (c *compiler) behindBarrier(compile func()) {
	c.barriers = append(c.barriers, c.demand)
	compile()
	c.barriers = c.barriers[:len(c.barriers)-1]
}

func (c *compiler) need(v *variable) {
	v.used = true
	if c.branching || len(c.barriers) > v.barriers && c.conditions > v.conditions {
		v.doubt()
	}
	if v.value == nil || v.eager {
		return
	}
	if c.conditions == v.conditions {
		v.eager = true
		return
	}
	d := c.demand
	if len(c.barriers) > v.barriers {
		d = c.barriers[v.barriers]
	}
	if !slices.Contains(*d, v) {
		*d = append(*d, v)
	}
}

func (v *variable) doubt() {
	if !v.doubtful {
		v.doubtful = true
		for _, other := range v.needs {
			other.doubt()
		}
	}
}

func (d demand) meet(r *run) {
	for _, v := range d {
		if !v.eager && r.Vars[v.slot] == nil {
			v.force(r)
		}
	}
}

func (v *variable) force(r *run) {
	at, mark := r.at, r.Mark()
	r.load++ // a chain of variables nests as deep as it is long
	if r.load > maxLoad {
		r.raiseTooDeep()
	}
	v.needs.meet(r)
	r.load--
	r.at = v.at
	r.Vars[v.slot] = r.keep(v.evaluate(r))
	r.Release(mark)
	r.at = at
}

// declaration returns the instruction that stands for xsl:variable, or nil if
// none is needed. All of the variable's scope must have been compiled.
func (v *variable) declaration() instruction {
	if v.value == nil || !v.used {
		return nil
	}
	slot := v.slot
	if !v.eager {
		return func(r *run) { r.Vars[slot] = nil }
	}
	// What an eager variable needs is needed whatever happens.
	for _, other := range v.needs {
		other.eager = other.eager || other.conditions == v.conditions
	}
	return v.needs.before(func(r *run) { r.Vars[slot] = v.evaluate(r) })
}

// before returns an instruction that meets the demand and then runs next.
func (d demand) before(next instruction) instruction {
	d = slices.DeleteFunc(slices.Clone(d), func(v *variable) bool { return v.eager })
	if len(d) == 0 || next == nil {
		return next
	}
	return func(r *run) {
		d.meet(r)
		next(r)
	}
}

// A failure is an error that waits for its variable to be read.
type failure struct {
	err *xdm.Error
	at  int32
}

// evaluate returns the value. In place of one that failed it returns what no
// sequence can be: the zero Item, and then an index into run.failures.
func (v *variable) evaluate(r *run) xdm.Sequence {
	if !v.doubtful {
		return v.value.Eval(&r.Context)
	}
	return r.valueOrFailure(v.value)
}

func (r *run) valueOrFailure(e *xpeval.Expr) (value xdm.Sequence) {
	if err := r.try(func() { value = e.Eval(&r.Context) }); err != nil {
		r.failures = append(r.failures, failure{err, r.at})
		r.checkEntries(len(r.failures) * 16)
		return xdm.Sequence{{}, xdm.NewInteger(int64(len(r.failures) - 1))}
	}
	return value
}

// patient returns arguments whose errors wait until their parameters are read.
// Catching takes time, so it is done only for those that are likely to fail.
func patient(args []*xpeval.Expr) []*xpeval.Expr {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg.Fallible {
			args[i] = &xpeval.Expr{Eval: func(x *xpeval.Context) xdm.Sequence {
				r := runOf(x)
				at := r.at
				value := r.valueOrFailure(arg)
				r.at = at
				return value
			}}
		}
	}
	return args
}

func isFailure(value xdm.Sequence) bool { return len(value) == 2 && !value[0].Exists() }

func readSlot(x *xpeval.Context, slot int) xdm.Sequence {
	value := x.Vars[slot]
	if isFailure(value) {
		raiseFailure(x, value)
	}
	return value
}

func raiseFailure(x *xpeval.Context, value xdm.Sequence) {
	r := runOf(x)
	f := r.failures[value[1].ClampedInt()]
	r.at = f.at
	panic(f.err)
}

// checkedRead is xpeval.Local for a slot in which an error may wait.
func checkedRead(slot int, t xdm.SequenceType) *xpeval.Expr {
	return xpeval.New(xpeval.Expr{
		Type: t, Uses: xpeval.UsesLocals,
		Eval:  func(x *xpeval.Context) xdm.Sequence { return readSlot(x, slot) },
		Push:  func(x *xpeval.Context) { x.PushAll(readSlot(x, slot)) },
		First: func(x *xpeval.Context) xdm.Item { return readSlot(x, slot).First() },
		Bool:  func(x *xpeval.Context) bool { return readSlot(x, slot).Truth() },
		Str:   func(x *xpeval.Context) string { return x.Text(readSlot(x, slot).First()) },
		Num:   func(x *xpeval.Context) float64 { return readSlot(x, slot).First().Number() },
	})
}
