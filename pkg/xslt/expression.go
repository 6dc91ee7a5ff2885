package xslt

import (
	"strings"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/internal/xpsyntax"
	"harvest/pkg/xmltree"
)

// A unit is code that runs in a frame of its own: a template, a function, a
// global variable, a key, an attribute set or a rule's pattern.
type unit struct {
	slots  int
	height int // of its nested instructions and expressions
	size   int // how many instructions it has

	// perRun is set if its value may differ between transformations for a
	// reason of its own, and uses lists the units that its value depends on.
	perRun bool
	uses   []*unit
}

func (u *unit) newSlot() int {
	u.slots++
	return u.slots - 1
}

// scope is the compiler's place within a unit.
type scope struct {
	unit     *unit
	variable *variable // the innermost local one
	demands
	// focusIsNode promises that the context item is a node or absent, and
	// focusIsInput says that it is the input of the transformation.
	focusIsNode, focusIsInput bool
	// current is the value of current() within a pattern.
	current   func() *xpeval.Expr
	iteration *iteration // that xsl:break and xsl:next-iteration would belong to
	function  *template  // under way, if any
	static    bool       // within use-when
}

// within runs compile at the top of a unit.
func (c *compiler) within(u *unit, compile func()) {
	outer := c.scope
	c.scope = scope{unit: u, focusIsNode: true}
	compile()
	c.scope = outer
}

// withFocus runs compile for code that has a focus of its own.
func (c *compiler) withFocus(isNode bool, compile func()) {
	wasNode, wasInput := c.focusIsNode, c.focusIsInput
	c.focusIsNode, c.focusIsInput = isNode, false
	c.behindBarrier(compile)
	c.focusIsNode, c.focusIsInput = wasNode, wasInput
}

// usesFocus notes that an instruction depends on the context item.
func (c *compiler) usesFocus() { c.unit.perRun = c.unit.perRun || c.focusIsInput }

func (e *element) xpathScope() *xpsyntax.Scope {
	return &xpsyntax.Scope{Namespace: e.lookup, ElementNamespace: e.xpathNamespace, Compatible: e.backwards()}
}

func (e *element) parse(text string) *xpsyntax.Expr {
	syntax, err := xpsyntax.Parse(text, e.xpathScope())
	e.reject(err, "XPST0003")
	return syntax
}

// expression compiles an attribute, or returns nil if it is absent.
func (c *compiler) expression(e *element, attribute string) *xpeval.Expr {
	text, ok := e.attribute(attribute)
	if !ok {
		return nil
	}
	return c.translate(e, e.parse(text))
}

// Names that no stylesheet can write.
var (
	currentVariable = xdm.QName{URI: xsltNamespace, Local: "current item"}
	currentFunction = currentVariable
)

// translate compiles a parsed expression, which it may change.
func (c *compiler) translate(e *element, syntax *xpsyntax.Expr) *xpeval.Expr {
	usesCurrent, outer := false, c.branching
	syntax.Walk(func(s *xpsyntax.Expr) bool {
		switch {
		case s.IsCall("current", 0) && !c.static:
			*s, usesCurrent = xpsyntax.Expr{Op: xpsyntax.Variable, Name: currentVariable}, true
		case s.Op == xpsyntax.Call:
			c.noteCall(e, s)
		case s.Op == xpsyntax.Literal && s.Value.IsTextual():
			c.notePath(e, s.Value.String())
		case s.Op == xpsyntax.If || s.Op == xpsyntax.And || s.Op == xpsyntax.Or || s.Op == xpsyntax.For:
			c.branching = true
		}
		return true
	})
	if usesCurrent && c.current == nil {
		outermost := &xpsyntax.Expr{Op: xpsyntax.Call, Name: currentFunction}
		syntax = &xpsyntax.Expr{Op: xpsyntax.Let, Name: currentVariable, Args: []*xpsyntax.Expr{outermost, syntax}}
	}
	c.unit.height = max(c.unit.height, e.depth+heightOf(syntax))
	compiled, err := xpeval.CompileSyntax(syntax, &xpeval.Static{
		Scope: *e.xpathScope(), BaseURI: e.baseURI, Collation: e.collation,
		Variable:      c.reference,
		Function:      func(name xdm.QName, arity int) *xpeval.Function { return c.resolveFunction(e, name, arity) },
		NewSlot:       c.unit.newSlot,
		ContextIsNode: c.focusIsNode,
		NoRewrites:    !c.rewrites,
	})
	e.reject(err, "XPST0003")
	if c.branching = outer; compiled.Uses&xpeval.UsesFocus != 0 {
		c.usesFocus()
	}
	return compiled
}

func heightOf(s *xpsyntax.Expr) (height int) {
	for _, arg := range s.Args {
		height = max(height, heightOf(arg))
	}
	return height + 1
}

// perRunFunctions are the standard functions whose results may differ between
// two transformations though their arguments do not, or that have an effect.
const perRunFunctions = "current-dateTime current-date current-time implicit-timezone generate-id trace"

func (c *compiler) noteCall(e *element, call *xpsyntax.Expr) {
	if call.Name.URI != xdm.FunctionNamespace {
		return
	}
	if listed(perRunFunctions, call.Name.Local) {
		c.unit.perRun = true
	}
	if listed("doc doc-available", call.Name.Local) && len(call.Args) == 1 {
		if arg := call.Args[0]; arg.Op == xpsyntax.Literal {
			c.noteLookup(e, xpeval.Constant(arg.Value))
		} else if g := c.globals[xmltree.NewName(arg.Name.URI, arg.Name.Local)]; arg.Op == xpsyntax.Variable && g != nil {
			c.noteLookup(e, c.globalReference(g))
		}
	}
}

// notePath notes a string from which an address may be made. It passes over a
// plain word, which may be the name of a secret's file by chance.
func (c *compiler) notePath(e *element, text string) {
	if strings.ContainsAny(text, "./") {
		c.sheet.library.mention(text, e.baseURI)
	}
}

// noteLookup records the file that a constant address names as a dependency.
// A forbidden file is none: callers keep copies of dependencies.
func (c *compiler) noteLookup(e *element, address *xpeval.Expr) {
	if value, ok := address.Constant(); ok && len(value) == 1 {
		text, _, _ := strings.Cut(value[0].String(), "#")
		c.sheet.library.mention(text, e.baseURI)
		if uri, err := resolveURI(text, e.baseURI); err == nil && text != "" && !c.sheet.library.forbids(uri) {
			c.sheet.library.dependOn(uri)
		}
	}
}

// sequenceType reads the as attribute, or returns nil.
func (e *element) sequenceType() *xdm.SequenceType {
	text, ok := e.attribute("as")
	if !ok {
		return nil
	}
	t, err := xpsyntax.ParseSequenceType(text, e.xpathScope())
	e.reject(err, "XPST0003")
	return &t
}

// conversion returns the rules for the as attribute, or nil.
func (e *element) conversion(code, role string) *xpeval.Conversion {
	t := e.sequenceType()
	if t == nil {
		return nil
	}
	return &xpeval.Conversion{To: *t, Code: code, Role: role}
}

// rewriteOnce computes at compile time something that needs no run. If that
// fails, the error is left for run time, when it may never be reached.
func rewriteOnce[T any](c *compiler, compute func(*run) T) func(*run) T {
	var value T
	if !c.rewrites || xdm.Attempt(func() { value = compute(nil) }) != nil {
		return compute
	}
	return func(*run) T { return value }
}
