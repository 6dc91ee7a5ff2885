package xslt

import (
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/xmltree"
)

// A variable is a local variable or parameter.
type variable struct {
	name  xmltree.Name
	outer *variable
	slot  int
	read  *xpeval.Expr

	// What follows is for xsl:variable only.
	value *xpeval.Expr
	at    int32
	needs demand
	// eager is set if the value is needed whatever happens, so that it is
	// computed where it is declared.
	eager, used bool
	// doubtful is set if it may be demanded and yet not be read.
	doubtful             bool
	barriers, conditions int // around the declaration
}

// reference resolves a variable's name, or returns nil.
func (c *compiler) reference(q xdm.QName) *xpeval.Expr {
	if q == currentVariable {
		return c.current()
	}
	name := xmltree.NewName(q.URI, q.Local)
	if c.static {
		return c.statics[name]
	}
	for v := c.variable; v != nil; v = v.outer {
		if v.name == name {
			c.need(v)
			return v.read
		}
	}
	if g := c.globals[name]; g != nil && &g.unit != c.unit {
		return c.globalReference(g)
	}
	return nil
}

// bind brings a variable into scope.
func (c *compiler) bind(name xmltree.Name, slot int, t xdm.SequenceType) *variable {
	c.variable = &variable{
		name: name, outer: c.variable, slot: slot, read: xpeval.Local(slot, t),
		barriers: len(c.barriers), conditions: c.conditions,
	}
	return c.variable
}

func (c *compiler) localVariable(e *element) *variable {
	name := e.name()
	var value *xpeval.Expr
	var needs demand
	c.conditionally(func() {
		needs = c.demanding(func() { value = c.bindingValue(e, "XTTE0570") })
	})
	v := c.bind(name, c.unit.newSlot(), value.Type)
	if !c.rewriteConstantVariable(v, value) {
		v.value, v.needs, v.at, v.read = value, needs, c.place(e), checkedRead(v.slot, value.Type)
		v.read.Sorted = value.Sorted
	}
	return v
}

// rewriteConstantVariable puts a constant in the place of its variable.
func (c *compiler) rewriteConstantVariable(v *variable, value *xpeval.Expr) bool {
	_, constant := value.Constant()
	if constant && c.rewrites {
		v.read = value
	}
	return constant && c.rewrites
}

var documentType = xdm.SequenceType{
	Type: xdm.Node, Test: &xdm.NodeTest{Kinds: xdm.KindsOf(xmltree.DocumentNode)}, Occurs: xdm.One,
}

// bindingValue compiles the value of a variable, parameter or argument, as in
// XSLT 2.0, section 9.3. code is that of the error for a value of the wrong type.
func (c *compiler) bindingValue(e *element, code string) *xpeval.Expr {
	conversion := e.conversion(code, "the value of $"+trim(e.value("name")))
	value := c.expression(e, "select")
	switch {
	case value != nil && len(e.children) > 0:
		e.fail("XTSE0620", "%s cannot have both a select attribute and content", e)
	case value != nil:
	case len(e.children) > 0 && conversion != nil:
		value = c.collected(e.children)
	case len(e.children) > 0:
		value = c.temporaryTree(e)
	case conversion != nil:
		value = xpeval.Constant()
	default:
		value = xpeval.Constant(xdm.NewString(""))
	}
	if conversion == nil {
		return value
	}
	return xpeval.Convert(value, *conversion)
}

// temporarily wraps instructions whose output is not a final result.
func temporarily(body instruction) instruction {
	return func(r *run) {
		was, at := r.temporary, r.at
		r.temporary = true
		body(r)
		r.temporary, r.at = was, at
	}
}

func (c *compiler) temporaryTree(e *element) *xpeval.Expr {
	body, baseURI := temporarily(c.block(e.children, false)), e.baseURI
	return xpeval.New(xpeval.Expr{Type: documentType, Uses: xpeval.Volatile, First: func(x *xpeval.Context) xdm.Item {
		return runOf(x).fragment(&baseURI, body)
	}})
}

// collected returns an expression for the sequence that instructions write.
func (c *compiler) collected(children []*element) *xpeval.Expr {
	body := temporarily(c.block(children, false))
	return xpeval.New(xpeval.Expr{Type: xdm.AnyItem.Star(), Uses: xpeval.Volatile, Eval: func(x *xpeval.Context) xdm.Sequence {
		return runOf(x).collect(body, false)
	}})
}

// selectOrContent compiles whichever of the two e has. code is that of the
// error for having both.
func (c *compiler) selectOrContent(e *element, code string) *xpeval.Expr {
	value := c.expression(e, "select")
	if value == nil {
		return c.collected(e.children)
	}
	if len(e.children) > 0 {
		e.fail(code, "%s cannot have both a select attribute and content", e)
	}
	return value
}
