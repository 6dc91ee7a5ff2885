package xslt

import (
	"math"
	"slices"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/internal/xpsyntax"
)

// An iteration is an xsl:iterate.
type iteration struct {
	source *element
	work   int // of one turn
	params []*param
	slots  []int
}

// An iterationSignal is how the body of xsl:iterate ended.
type iterationSignal uint8

const (
	sameParams iterationSignal = iota
	newParams                  // their values are in run.carried
	stopIterating
)

func (c *compiler) iterate(e *element) instruction {
	items, ofNodes := c.iterated(e)
	elements, content := e.leading("param")
	loop := &iteration{source: e, work: 1 + len(e.children), params: c.declareParams(elements)}
	outerVariable, outerLoop := c.variable, c.iteration
	for _, p := range loop.params {
		empty := !p.source.has("select") && len(p.source.children) == 0
		if p.required || empty && p.sequenceType().Occurs&xdm.Zero == 0 {
			p.source.fail("XTSE3520", "the parameter $%s of xsl:iterate needs an initial value", p.name)
		}
		p.fallback = c.bindingValue(p.source, "XTTE0570")
		loop.slots = append(loop.slots, c.bind(p.name, c.unit.newSlot(), p.sequenceType()).slot)
	}
	completion := nothing
	if c.iteration = nil; len(content) > 0 && content[0].xsl == "on-completion" {
		c.conditionally(func() {
			c.withFocus(true, func() { completion = c.resultOf(content[0], "XTSE3125") })
		})
		content = content[1:]
	}
	c.iteration = loop
	body := c.loopBody(content, ofNodes)
	c.variable, c.iteration = outerVariable, outerLoop
	return func(r *run) { loop.run(r, items, body, completion) }
}

// A series is a sequence whose items need not all exist at once.
type series func(*run) (length int, item func(int) xdm.Item)

// iterated compiles the select attribute. A range is never built, since
// "1 to 1000000000" with an xsl:break is how a while loop is written.
func (c *compiler) iterated(e *element) (items series, ofNodes bool) {
	syntax := e.parse(e.value("select"))
	if syntax.Op != xpsyntax.Range {
		value := c.translate(e, syntax)
		return func(r *run) (int, func(int) xdm.Item) {
			seq := value.Eval(&r.Context)
			return len(seq), func(i int) xdm.Item { return seq[i] }
		}, value.Type.Type == xdm.Node
	}
	toInteger := xpeval.Conversion{To: xdm.Integer.Optional(), Compatible: e.backwards(), Role: `an operand of "to"`}
	from, to := xpeval.Convert(c.translate(e, syntax.Args[0]), toInteger), xpeval.Convert(c.translate(e, syntax.Args[1]), toInteger)
	return func(r *run) (int, func(int) xdm.Item) {
		first, last := from.First(&r.Context), to.First(&r.Context)
		if !first.Exists() || !last.Exists() {
			return 0, nil
		}
		length := min(xdm.Subtract.Apply(last, first, 0).ClampedInt(), math.MaxInt-1) + 1
		return length, func(i int) xdm.Item { return xdm.Add.Apply(first, xdm.NewInteger(int64(i)), 0) }
	}, false
}

func (loop *iteration) run(r *run, items series, body, completion instruction) {
	focus, rule, mark := r.Focus, r.rule, r.Mark()
	length, item := items(r)
	values, paramMark := r.NewFrame(len(loop.params)), r.Mark()
	for i, p := range loop.params {
		r.Vars[loop.slots[i]] = p.fallback.Eval(&r.Context)
	}
	r.rule = nil
	signal := sameParams
	for i := 0; i < length && signal != stopIterating; i++ {
		r.Work(loop.work)
		r.Focus = xpeval.Focus{Item: item(i), Position: i + 1, Size: length}
		body(r)
		if signal, r.iteration = r.iteration, sameParams; signal == newParams {
			r.Release(paramMark)
			r.carried.unload(r, values)
			for i, slot := range loop.slots {
				r.Vars[slot] = values[i]
			}
		}
	}
	if signal != stopIterating {
		r.Focus = xpeval.Focus{}
		completion(r)
	}
	r.FreeFrame(values)
	r.Release(mark)
	r.Focus, r.rule = focus, rule
}

// resultOf compiles an element that writes its select attribute or its content.
func (c *compiler) resultOf(e *element, code string) instruction {
	if e.has("select") {
		return writeValue(c.selectOrContent(e, code))
	}
	return c.block(e.children, false)
}

// enclosingIteration returns the xsl:iterate of which e must be the last act.
func (c *compiler) enclosingIteration(e *element) *iteration {
	if c.iteration == nil {
		e.fail("XTSE0010", "%s must be within xsl:iterate", e)
	}
	for inner := e; inner != c.iteration.source; inner = inner.parent {
		siblings := inner.parent.children
		later := siblings[slices.Index(siblings, inner)+1:]
		follows := slices.ContainsFunc(later, func(s *element) bool { return !listed("fallback catch when otherwise", s.xsl) })
		if follows || inner.parent != c.iteration.source && !listed("if choose when otherwise try catch", inner.parent.xsl) {
			e.fail("XTSE3120", "%s must be the last instruction of xsl:iterate", e)
		}
	}
	return c.iteration
}

func (c *compiler) nextIteration(e *element) instruction {
	loop := c.enclosingIteration(e)
	e.only("with-param")
	list := c.parameterList(e)
	next := make([]*xpeval.Expr, len(loop.params))
	given := 0
	for i, p := range loop.params {
		next[i] = xpeval.Local(loop.slots[i], p.sequenceType())
		if j := slices.Index(list.names, p.name); j >= 0 {
			if next[i], given = list.values[j], given+1; p.conversion != nil {
				next[i] = xpeval.Convert(next[i], *p.conversion)
			}
		}
	}
	if given < len(e.children) {
		e.fail("XTSE3130", "xsl:next-iteration gives a parameter that xsl:iterate does not have")
	}
	return func(r *run) {
		mark := r.Mark()
		values := r.evaluateAll(next)
		r.carried.load(r, values)
		r.iteration = newParams
		r.FreeFrame(values)
		r.Release(mark)
	}
}

func (c *compiler) breakIteration(e *element) instruction {
	c.enclosingIteration(e)
	result := c.resultOf(e, "XTSE3125")
	return func(r *run) {
		result(r)
		r.iteration = stopIterating
	}
}
