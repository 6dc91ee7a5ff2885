package xslt

import (
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/internal/xpsyntax"
	"harvest/pkg/xmltree"
)

// An instruction writes to the run's output. Unless it is a variable, it
// leaves the stack and the context as it found them.
type instruction func(*run)

func nothing(*run) {}

// A statement is an instruction and its place in the stylesheet.
type statement struct {
	run instruction
	at  int32
}

// block compiles a sequence constructor. tail says that it is the last thing
// that its template does.
func (c *compiler) block(children []*element, tail bool) instruction {
	outer := c.variable
	statements := make([]statement, len(children))
	variables := make([]*variable, len(children))
	last := len(children) - 1
	for last > 0 && children[last].xsl == "fallback" {
		last--
	}
	for i, e := range children {
		c.unit.size++
		c.unit.height = max(c.unit.height, e.depth)
		statements[i].at = c.place(e)
		if e.xsl == "variable" {
			variables[i] = c.localVariable(e)
			continue
		}
		var compiled instruction
		needs := c.demanding(func() { compiled = c.instruction(e, tail && i == last) })
		statements[i].run = needs.before(compiled)
	}
	c.variable = outer

	// Backwards, as a variable may turn out to need the earlier ones.
	pushes := false
	for i := len(children) - 1; i >= 0; i-- {
		if v := variables[i]; v != nil {
			statements[i].run, pushes = v.declaration(), pushes || v.eager
		}
	}
	kept := statements[:0]
	for _, s := range statements {
		if s.run != nil {
			kept = append(kept, s)
		}
	}
	return inSequence(kept, pushes)
}

func inSequence(statements []statement, pushes bool) instruction {
	switch {
	case len(statements) == 0:
		return nothing
	case len(statements) == 1 && !pushes:
		only := statements[0]
		return func(r *run) {
			r.at = only.at
			only.run(r)
		}
	}
	return func(r *run) {
		mark := r.Mark()
		for _, s := range statements {
			r.at = s.at
			s.run(r)
		}
		r.Release(mark)
	}
}

// instruction compiles anything in a sequence constructor but a variable. It
// returns nil if there is nothing to do.
func (c *compiler) instruction(e *element, tail bool) instruction {
	switch {
	case e.isText():
		return c.literalText(e, e.text, false)
	case e.xsl == "" && e.extensions[e.node.Name().Space()]:
		return c.extension(e)
	case e.xsl == "":
		return c.literalElement(e)
	}
	switch e.xsl {
	case "apply-templates":
		return c.applyTemplates(e, tail)
	case "call-template":
		return c.callTemplate(e, tail)
	case "apply-imports", "next-match":
		return c.applyOverridden(e)
	case "if":
		return c.choose([]*element{e}, tail)
	case "choose":
		return c.choose(e.branches(), tail)
	case "sequence":
		return c.sequence(e, tail)
	case "for-each":
		return c.forEach(e)
	case "for-each-group":
		return c.forEachGroup(e)
	case "perform-sort":
		return c.performSort(e)
	case "analyze-string":
		return c.analyzeString(e)
	case "iterate":
		return c.iterate(e)
	case "next-iteration":
		return c.nextIteration(e)
	case "break":
		return c.breakIteration(e)
	case "try":
		return c.tryCatch(e)
	case "where-populated":
		return c.wherePopulated(e)
	case "element":
		return c.computedElement(e)
	case "attribute":
		return c.computedAttribute(e)
	case "text":
		return c.text(e)
	case "value-of":
		return c.valueOf(e)
	case "comment":
		return c.comment(e)
	case "processing-instruction":
		return c.processingInstruction(e)
	case "namespace":
		return c.namespace(e)
	case "document":
		return c.document(e)
	case "copy":
		return c.copy(e)
	case "copy-of":
		return c.copyOf(e)
	case "number":
		return c.number(e)
	case "message":
		return c.message(e)
	case "result-document":
		return c.resultDocument(e)
	case "fallback":
		return nil
	}
	if !e.forwards() || len(e.named("fallback")) == 0 {
		e.misplaced()
	}
	return c.fallbacks(e)
}

func (c *compiler) fallbacks(e *element) instruction {
	var statements []statement
	for _, fallback := range e.named("fallback") {
		statements = append(statements, statement{c.block(fallback.children, false), c.place(fallback)})
	}
	return inSequence(statements, false)
}

func isExtensionInstruction(name xmltree.Name) bool {
	return name == xmltree.NewName(exslCommon, "document") || name == xmltree.NewName(exslFunctions, "result")
}

func (c *compiler) extension(e *element) instruction {
	switch {
	case e.is(exslCommon, "document"):
		return c.resultDocument(e)
	case e.is(exslFunctions, "result"):
		if c.function == nil || c.function.kind != exsltFunction {
			e.fail("XTSE0010", "%s must be within func:function", e)
		}
		return writeValue(c.bindingValue(e, "XTTE0780"))
	case len(e.named("fallback")) > 0:
		return c.fallbacks(e)
	}
	// Not a static error, as element-available() may keep it from running.
	return func(*run) { xdm.Raise("XTDE1450", "the extension instruction %s is not supported", e) }
}

// branches returns the children of xsl:choose.
func (e *element) branches() []*element {
	whens, rest := e.leading("when")
	for i, other := range rest {
		if i > 0 || other.xsl != "otherwise" {
			other.misplaced()
		}
	}
	if len(whens) == 0 {
		e.fail("XTSE0010", "xsl:choose needs at least one xsl:when")
	}
	return e.children
}

type branch struct {
	needs demand
	test  func(*xpeval.Context) bool
	at    int32
	body  instruction
}

// choose compiles xsl:if, or the branches of xsl:choose.
func (c *compiler) choose(elements []*element, tail bool) instruction {
	var branches []branch
	var otherwise instruction
	for i, e := range elements {
		b := branch{at: c.place(e)}
		if i == 0 {
			b.test = c.expression(e, "test").Bool
		}
		c.conditionally(func() {
			if i > 0 && e.xsl == "when" {
				b.needs = c.demanding(func() { b.test = c.expression(e, "test").Bool })
			}
			b.body = c.block(e.children, tail)
		})
		if b.test == nil {
			otherwise = b.body
		} else {
			branches = append(branches, b)
		}
	}
	if test, body := branches[0].test, branches[0].body; elements[0].xsl == "if" {
		return func(r *run) {
			if test(&r.Context) {
				body(r)
			}
		}
	}
	return func(r *run) {
		for i := range branches {
			b := &branches[i]
			if b.needs != nil {
				b.needs.meet(r)
			}
			if r.at = b.at; b.test(&r.Context) {
				b.body(r)
				return
			}
		}
		if otherwise != nil {
			otherwise(r)
		}
	}
}

func writeValue(value *xpeval.Expr) instruction {
	return func(r *run) {
		mark := r.Mark()
		r.sequence(r.evalToWrite(value))
		r.Release(mark)
	}
}

func (c *compiler) sequence(e *element, tail bool) instruction {
	text, selects := e.attribute("select")
	if !selects {
		if !e.forwards() {
			e.fail("XTSE0010", "xsl:sequence needs the attribute select")
		}
		return c.block(e.children, tail)
	}
	if len(e.named("fallback")) < len(e.children) {
		code := "XTSE0010"
		if e.forwards() {
			code = "XTSE3185"
		}
		e.fail(code, "xsl:sequence cannot have both a select attribute and content")
	}
	if tail && c.function != nil {
		return c.functionResult(e, e.parse(text))
	}
	return writeValue(c.translate(e, e.parse(text)))
}

// functionResult compiles the last expression of a function, in which a call
// of a function is a tail call, even in a branch or at the end of a sequence.
func (c *compiler) functionResult(e *element, s *xpsyntax.Expr) instruction {
	switch {
	case s.Op == xpsyntax.If:
		test := c.translate(e, s.Args[0]).Bool
		yes, no := c.functionBranch(e, s.Args[1]), c.functionBranch(e, s.Args[2])
		return func(r *run) {
			if test(&r.Context) {
				yes(r)
			} else {
				no(r)
			}
		}
	case s.Op == xpsyntax.Sequence && len(s.Args) > 1:
		last := len(s.Args) - 1
		first := writeValue(c.translate(e, &xpsyntax.Expr{Op: xpsyntax.Sequence, Args: s.Args[:last]}))
		rest := c.functionResult(e, s.Args[last])
		return func(r *run) {
			first(r)
			rest(r)
		}
	case s.Op == xpsyntax.Call:
		if t := c.sheet.function(s.Name, len(s.Args)); t != nil && t.kind == stylesheetFunction {
			return c.tailFunctionCall(e, t, s.Args)
		}
	}
	return writeValue(c.translate(e, s))
}

func (c *compiler) functionBranch(e *element, s *xpsyntax.Expr) (result instruction) {
	var needs demand
	c.conditionally(func() { needs = c.demanding(func() { result = c.functionResult(e, s) }) })
	return needs.before(result)
}

func (c *compiler) tailFunctionCall(e *element, t *template, syntax []*xpsyntax.Expr) instruction {
	c.unit.uses = append(c.unit.uses, &t.unit)
	args := make([]*xpeval.Expr, len(syntax))
	for i, s := range syntax {
		args[i] = c.translate(e, s)
	}
	args = t.convertArguments(args, e.backwards())
	return func(r *run) {
		mark := r.Mark()
		values := r.evaluateAll(args)
		r.postpone(t, arguments{t.names, values})
		r.FreeFrame(values)
		r.Release(mark)
	}
}

func (c *compiler) forEach(e *element) instruction {
	sorts, content := e.leading("sort")
	selected := c.expression(e, "select")
	items := c.sorted(selected, sorts)
	body := c.loopBody(content, selected.Type.Type == xdm.Node)
	work := len(content)
	return func(r *run) {
		mark := r.Mark()
		seq := items(&r.Context)
		focus, rule := r.Focus, r.rule
		r.rule, r.Size = nil, len(seq)
		for i, it := range seq {
			r.Work(1 + work)
			r.Item, r.Position = it, i+1
			body(r)
		}
		r.Focus, r.rule = focus, rule
		r.Release(mark)
	}
}

// loopBody compiles instructions that run with a new focus, perhaps never.
func (c *compiler) loopBody(content []*element, focusIsNode bool) (body instruction) {
	c.conditionally(func() {
		c.withFocus(focusIsNode, func() { body = c.block(content, false) })
	})
	return body
}
