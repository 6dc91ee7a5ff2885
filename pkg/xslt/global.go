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

	sharing
	shared atomic.Pointer[xdm.Sequence]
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
		if g.spelling = g.name.String(); g.isParam {
			g.required = d.isRequired()
			g.conversion = d.conversion("XTTE0590", "the parameter $"+g.spelling)
			if d.flag("tunnel", false) {
				d.fail("XTSE0020", "a global parameter cannot be a tunnel parameter")
			}
		}
		if len(d.children) == 1 && d.children[0].isText() {
			c.notePath(d.element, d.children[0].text)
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
		if c.static = g.source.flag("static", false); g.isParam {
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
	t, sorted := xdm.AnyItem.Star(), false
	switch {
	case g.conversion != nil:
		t = g.conversion.To
	case !g.isParam && g.value != nil:
		if _, constant := g.value.Constant(); constant && c.rewrites {
			return g.value
		}
		t, sorted = g.value.Type, g.value.Sorted
	}
	return xpeval.New(xpeval.Expr{
		Type: t, Sorted: sorted, Uses: xpeval.UsesRun,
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
	if len(value) > 1 && !r.isSupplied(g) {
		r.NoteValue(g.value, value)
	}
	return value
}

func (r *run) computeGlobal(g *global) xdm.Sequence {
	if !r.canShare(&g.sharing) {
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
			value = r.keep(value)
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
	outer, state, finalCalls := r.dynamic, r.Save(), r.out.finalCalls
	r.out.finalCalls = false
	r.dynamic, r.Focus, r.Vars = dynamic{mode: r.sheet.unnamedMode}, focus, r.NewFrame(u.slots)
	f()
	r.dynamic, r.out.finalCalls = outer, finalCalls
	r.Restore(state)
	r.leave(u)
}

// supplied returns the value that the caller gave a parameter.
func (r *run) supplied(g *global) (xdm.Sequence, bool) {
	if value, ok := r.settings.Values[g.spelling]; ok || !r.isSupplied(g) {
		return value, ok && g.isParam
	}
	return r.Single(xdm.NewUntyped(r.settings.Params[g.spelling])), true
}

func (r *run) isSupplied(g *global) bool {
	_, typed := r.settings.Values[g.spelling]
	_, untyped := r.settings.Params[g.spelling]
	return g.isParam && (typed || untyped)
}

func (r *run) checkRequiredParams() {
	for _, g := range r.sheet.globals {
		if g.required && !r.isSupplied(g) {
			r.at = g.at
			xdm.Raise("XTDE0050", "no value was given for the required parameter $%s", g.name)
		}
	}
}
