package xslt

import (
	"sync/atomic"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/xmltree"
)

// A global is a global variable or parameter. A run computes its value when
// that is first needed.
type global struct {
	unit
	source   *element
	name     xmltree.Name
	spelling string // of the name, in Run.Params
	index    int
	at       int32

	isParam, required bool
	conversion        *xpeval.Conversion // for a supplied value
	value             *xpeval.Expr
	compiling         bool

	// shareable is set if the value is the same in every run.
	shareable bool
	shared    atomic.Pointer[xdm.Sequence]
}

type globalValue struct {
	value      xdm.Sequence // nil until it is known
	evaluating bool
}

// declareGlobals returns every global, overridden ones too.
func (c *compiler) declareGlobals() (all []*global) {
	var names contest[xmltree.Name, *global]
	for _, d := range c.declared("variable param") {
		g := &global{source: d.element, name: d.name(), at: c.place(d.element), isParam: d.xsl == "param"}
		if g.spelling, g.perRun = g.name.String(), g.isParam; g.isParam {
			g.required = d.isRequired()
			g.conversion = d.conversion("XTTE0590", "the parameter $"+g.spelling)
			if d.flag("tunnel", false) {
				d.fail("XTSE0020", "a global parameter cannot be a tunnel parameter")
			}
		}
		names.enter(g.name, d, g, nil)
		all = append(all, g)
	}
	describe := func(name xmltree.Name) string { return "$" + name.String() }
	names.settle("XTSE0630", describe, func(name xmltree.Name, w *contender[*global]) {
		w.value.index = len(c.sheet.globals)
		c.globals[name], c.sheet.globals = w.value, append(c.sheet.globals, w.value)
	})
	return all
}

func (c *compiler) compileGlobal(g *global) {
	if g.value != nil || g.compiling {
		return
	}
	g.compiling = true
	c.within(&g.unit, func() {
		c.focusIsInput = true
		if g.isParam {
			g.value = c.defaultValue(g.source)
		} else {
			g.value = c.bindingValue(g.source, "XTTE0570")
		}
	})
}

func (c *compiler) globalReference(g *global) *xpeval.Expr {
	c.unit.uses = append(c.unit.uses, &g.unit)
	// Compiling it first gives its type, and any constant value.
	const maxChain = 50
	if c.globalNesting < maxChain {
		c.globalNesting++
		c.compileGlobal(g)
		c.globalNesting--
	}
	t := xdm.AnyItem.Star()
	switch {
	case g.conversion != nil:
		t = g.conversion.To
	case !g.isParam && g.value != nil:
		if _, constant := g.value.Constant(); constant && c.rewrites {
			return g.value
		}
		t = g.value.Type
	}
	return xpeval.New(xpeval.Expr{
		Type: t, Uses: xpeval.UsesRun,
		Eval:  func(x *xpeval.Context) xdm.Sequence { return runOf(x).global(g) },
		First: func(x *xpeval.Context) xdm.Item { return runOf(x).global(g).First() },
	})
}

func (r *run) global(g *global) xdm.Sequence {
	if value := r.globals[g.index].value; value != nil {
		return value
	}
	value := r.computeGlobal(g)
	r.globals[g.index] = globalValue{value: value}
	return value
}

func (r *run) computeGlobal(g *global) xdm.Sequence {
	if !g.shareable || !r.canShare() {
		return r.evaluateGlobal(g)
	}
	if g.shared.Load() == nil {
		r.sharing++
		value := r.evaluateGlobal(g)
		r.sharing--
		if r.tainted {
			return value
		}
		// A copy, since the run's own block of memory holds nodes of its input.
		lasting := append(xdm.Sequence{}, value...)
		for i, it := range lasting {
			if _, lazy := it.LazyText(); lazy {
				lasting[i] = xdm.NewNode(it.Node())
				it.Node().Document().SortLast()
			}
		}
		g.shared.CompareAndSwap(nil, &lasting)
	}
	return *g.shared.Load()
}

// canShare reports whether the run may use and publish shared values. Times
// without a zone compare differently under another implicit timezone.
func (r *run) canShare() bool { return !r.tainted && r.Zone() == 0 }

func (r *run) evaluateGlobal(g *global) (value xdm.Sequence) {
	state := &r.globals[g.index]
	at := r.at
	r.at = g.at
	if state.evaluating {
		xdm.Raise("XTDE0640", "the value of $%s depends on itself", g.name)
	}
	state.evaluating = true
	defer func() { state.evaluating = false }()
	// The place of first use has no say in the value, so it catches no error.
	err := r.try(func() {
		r.isolated(&g.unit, r.initialFocus(), func() {
			if supplied, ok := r.supplied(g); !ok {
				value = g.value.Eval(&r.Context)
			} else if value = supplied; g.conversion != nil {
				value = g.conversion.Apply(&r.Context, supplied)
			}
			value = r.Keep(value)
		})
	})
	if err != nil {
		r.raiseFatal(err)
	}
	r.at = at
	return value
}

// isolated runs f in a frame for u, with nothing of the caller's context.
func (r *run) isolated(u *unit, focus xpeval.Focus, f func()) {
	r.enter(u)
	outer, state := r.dynamic, r.Save()
	r.dynamic, r.Focus, r.Vars = dynamic{mode: r.sheet.unnamedMode}, focus, r.NewFrame(u.slots)
	f()
	r.dynamic = outer
	r.Restore(state)
	r.leave(u)
}

// supplied returns the value that the caller gave a parameter.
func (r *run) supplied(g *global) (xdm.Sequence, bool) {
	if !g.isParam {
		return nil, false
	}
	if value, ok := r.settings.Values[g.spelling]; ok {
		return value, true
	}
	if text, ok := r.settings.Params[g.spelling]; ok {
		return r.Single(xdm.NewUntyped(text)), true
	}
	return nil, false
}

func (r *run) checkRequiredParams() {
	for _, g := range r.sheet.globals {
		if !g.required {
			continue
		}
		if _, ok := r.supplied(g); !ok {
			r.at = g.at
			xdm.Raise("XTDE0050", "no value was given for the required parameter $%s", g.name)
		}
	}
}

// rewriteSharedValues finds the global variables and keys that depend on
// neither the input, the parameters nor the clock. Lookup tables are among
// them, and are then built and indexed once for all runs.
func (c *compiler) rewriteSharedValues() {
	if !c.rewrites {
		return
	}
	users := map[*unit][]*unit{}
	var spreading []*unit
	seen := map[*unit]bool{}
	var pending []*unit
	for _, g := range c.sheet.globals {
		pending = append(pending, &g.unit)
	}
	for _, k := range c.sheet.keys {
		pending = append(pending, &k.unit)
	}
	for len(pending) > 0 {
		u := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; seen[u] {
			continue
		}
		if seen[u] = true; u.perRun {
			spreading = append(spreading, u)
		}
		for _, used := range u.uses {
			users[used], pending = append(users[used], u), append(pending, used)
		}
	}
	for i := 0; i < len(spreading); i++ {
		for _, user := range users[spreading[i]] {
			if !user.perRun {
				user.perRun, spreading = true, append(spreading, user)
			}
		}
	}
	for _, g := range c.sheet.globals {
		g.shareable = !g.perRun
	}
	for _, k := range c.sheet.keys {
		k.shareable = !k.perRun
	}
}
