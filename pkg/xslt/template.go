package xslt

import (
	"fmt"
	"slices"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/xmltree"
)

// A template is an xsl:template, xsl:function or func:function.
type template struct {
	unit
	declaration
	kind    templateKind
	at      int32
	params  []*param // each in the slot of its index
	names   []xmltree.Name
	result  *xpeval.Conversion // nil without an as attribute
	content []*element
	body    instruction
}

type templateKind uint8

const (
	ordinaryTemplate templateKind = iota
	stylesheetFunction
	exsltFunction
)

// A param is a parameter of a template, function or xsl:iterate.
type param struct {
	source           *element
	name             xmltree.Name
	at               int32
	tunnel, required bool
	conversion       *xpeval.Conversion // for a supplied value
	fallback         *xpeval.Expr
}

func (p *param) sequenceType() xdm.SequenceType {
	if p.conversion == nil {
		return xdm.AnyItem.Star()
	}
	return p.conversion.To
}

func (e *element) isRequired() bool {
	required := e.flag("required", false)
	if required && (e.has("select") || len(e.children) > 0) {
		e.fail("XTSE0010", "a required parameter cannot have a default value")
	}
	return required
}

func (c *compiler) declareParams(elements []*element) (params []*param) {
	seen := map[xmltree.Name]bool{}
	for _, e := range elements {
		p := &param{source: e, name: e.name(), at: c.place(e), tunnel: e.flag("tunnel", false), required: e.isRequired()}
		p.conversion = e.conversion("XTTE0590", "the parameter $"+trim(e.value("name")))
		if seen[p.name] {
			e.fail("XTSE0580", "there are two parameters named %s", p.name)
		}
		seen[p.name], params = true, append(params, p)
	}
	return params
}

// defaultValue compiles the value of a parameter that is given none.
func (c *compiler) defaultValue(e *element) *xpeval.Expr {
	if e.has("select") || len(e.children) > 0 {
		return c.bindingValue(e, "XTTE0600")
	}
	return c.bindingValue(e, "XTDE0610")
}

func (c *compiler) newTemplate(d declaration, kind templateKind, code, role string) *template {
	t := &template{declaration: d, kind: kind, at: c.place(d.element), result: d.conversion(code, role)}
	var params []*element
	params, t.content = d.leading("param")
	t.params = c.declareParams(params)
	for _, p := range t.params {
		t.names = append(t.names, p.name)
	}
	t.slots = len(params)
	return t
}

func (c *compiler) declareTemplates() (all []*template) {
	var names contest[xmltree.Name, *template]
	for _, d := range c.declarations {
		switch {
		case d.parent == nil:
			all = append(all, &template{declaration: d, at: c.place(d.element), content: []*element{d.element}})
		case d.xsl == "template":
			if !d.has("match") && (!d.has("name") || d.has("mode") || d.has("priority")) {
				d.fail("XTSE0500", "xsl:template needs a match attribute, or else a name and no mode or priority")
			}
			t := c.newTemplate(d, ordinaryTemplate, "XTTE0505", "the result of the template")
			if d.has("name") {
				names.enter(d.name(), d, t, nil)
			}
			all = append(all, t)
		}
	}
	describe := func(name xmltree.Name) string { return "the template " + name.String() }
	names.settle("XTSE0660", describe, func(name xmltree.Name, w *contender[*template]) { c.sheet.named[name] = w.value })
	return all
}

// A signature identifies a function.
type signature struct {
	name  xmltree.Name
	arity int // anyArity for a func:function, whose parameters are all optional
}

const anyArity = -1

func (c *compiler) declareFunctions() (all []*template) {
	var signatures contest[signature, *template]
	for _, d := range c.declarations {
		if d.xsl != "function" && !d.is(exslFunctions, "function") {
			continue
		}
		name := d.name()
		if name.Space() == "" {
			d.fail("XTSE0740", "the name of a function needs a prefix")
		}
		t := c.newTemplate(d, exsltFunction, "XTTE0780", "the result of "+trim(d.value("name"))+"()")
		arity := anyArity
		if d.xsl == "function" {
			t.kind, arity = stylesheetFunction, len(t.params)
			d.flag("override-extension-function", d.flag("override", true))
			for _, p := range t.params {
				p.checkInFunction()
			}
		}
		signatures.enter(signature{name, arity}, d, t, nil)
		all = append(all, t)
	}
	describe := func(s signature) string { return fmt.Sprintf("the function %s()", s.name) }
	signatures.settle("XTSE0770", describe, func(s signature, w *contender[*template]) { c.sheet.functions[s] = w.value })
	return all
}

func (p *param) checkInFunction() {
	switch e := p.source; {
	case e.has("select") || len(e.children) > 0:
		e.fail("XTSE0760", "a parameter of a function cannot have a default value")
	case p.tunnel:
		e.fail("XTSE0020", "a parameter of a function cannot be a tunnel parameter")
	case e.has("required") && !e.forwards():
		e.fail("XTSE0090", "a parameter of a function cannot have the attribute required")
	}
}

func (c *compiler) compileTemplate(t *template) {
	if t.kind == ordinaryTemplate && (t.parent == nil || t.has("match")) {
		c.addRules(t)
	}
	c.within(&t.unit, func() {
		c.focusIsNode = t.kind == stylesheetFunction || t.parent == nil || !t.has("name")
		if t.kind != ordinaryTemplate {
			c.function = t
		}
		for slot, p := range t.params {
			p.fallback = c.defaultValue(p.source)
			c.bind(p.name, slot, p.sequenceType()).read = checkedRead(slot, p.sequenceType())
		}
		t.body = c.block(t.content, t.kind != exsltFunction)
	})
}

// arguments are the values of the parameters of one call, tunnel parameters
// aside. No value is nil.
type arguments struct {
	names  []xmltree.Name
	values []xdm.Sequence
}

type tunnelParam struct {
	name  xmltree.Name
	value xdm.Sequence
}

// invoke calls a template, writing its result.
func (r *run) invoke(t *template, args arguments) {
	if t.result == nil {
		r.execute(t, args)
		return
	}
	mark := r.Mark()
	r.sequence(r.evaluate(t, args, r.out.final))
	r.Release(mark)
}

// evaluate calls a template and returns its result, which may be on the stack.
func (r *run) evaluate(t *template, args arguments, final bool) xdm.Sequence {
	c := r.beginCollection(final)
	r.execute(t, args)
	result := r.endCollection(c)
	if t.result != nil {
		at := r.at
		r.at = t.at
		result = t.result.Apply(&r.Context, result)
		r.at = at
	}
	return result
}

func (r *run) execute(t *template, args arguments) {
	r.executeOnce(t, args)
	if r.tail.target != nil {
		r.runTailCalls(t)
	}
}

// executeOnce runs the body, which may leave a tail call to be made.
func (r *run) executeOnce(t *template, args arguments) {
	r.enter(&t.unit)
	vars, at, mark := r.Vars, r.at, r.Mark()
	frame := r.NewFrame(t.slots)
	r.Vars = frame
	for slot, p := range t.params {
		frame[slot] = r.argumentFor(p, args)
	}
	t.body(r)
	r.FreeFrame(frame)
	r.Release(mark)
	r.Vars, r.at = vars, at
	r.leave(&t.unit)
}

func (r *run) argumentFor(p *param, args arguments) xdm.Sequence {
	var value xdm.Sequence
	if p.tunnel {
		for _, given := range r.tunnel {
			if given.name == p.name {
				value = given.value
			}
		}
	} else if i := slices.Index(args.names, p.name); i >= 0 {
		value = args.values[i]
	}
	r.at = p.at
	switch {
	case value == nil && p.required:
		xdm.Raise("XTDE0700", "no value was given for the required parameter $%s", p.name)
	case value == nil:
		return p.fallback.Eval(&r.Context)
	case p.conversion != nil && !isFailure(value):
		return p.conversion.Apply(&r.Context, value)
	}
	return value
}

// callFunction calls a function with compiled arguments.
func (r *run) callFunction(t *template, args []*xpeval.Expr) xdm.Sequence {
	mark := r.Mark()
	values := r.evaluateAll(args)
	outer, focus, temporary := r.dynamic, r.Focus, r.temporary
	r.dynamic, r.temporary = dynamic{mode: r.sheet.unnamedMode}, true
	if t.kind == stylesheetFunction {
		r.Focus = xpeval.Focus{}
	}
	result := r.evaluate(t, arguments{t.names[:len(args)], values}, r.out.finalCalls)
	r.dynamic, r.Focus, r.temporary = outer, focus, temporary
	r.FreeFrame(values)
	r.Replace(mark, result)
	return r.Since(mark)
}

// nonNil tells an empty value from none at all.
func nonNil(value xdm.Sequence) xdm.Sequence {
	if value == nil {
		return xdm.Sequence{}
	}
	return value
}

// evaluateAll returns a new frame that holds the values, none of them nil.
func (r *run) evaluateAll(exprs []*xpeval.Expr) []xdm.Sequence {
	values := r.NewFrame(len(exprs))
	for i, e := range exprs {
		values[i] = nonNil(e.Eval(&r.Context))
	}
	return values
}
