package xpsyntax

import (
	"slices"
	"strings"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

func (p *parser) path() *Expr {
	var e *Expr
	switch {
	case p.accept("/"):
		e = &Expr{Op: Root}
		if !p.atStep() {
			return e
		}
		e = p.build(Expr{Op: Path}, e, p.step())
	case p.at("//"):
		e = &Expr{Op: Root}
	default:
		e = p.step()
	}
	for {
		if p.accept("//") {
			all := &Expr{Op: Step, Axis: DescendantOrSelf, Test: xdm.AnyNode, DoubleSlash: true}
			e = p.build(Expr{Op: Path}, e, all)
		} else if !p.accept("/") {
			return e
		}
		e = p.build(Expr{Op: Path}, e, p.step())
	}
}

// atStep reports whether the token can begin a step, which decides whether a
// leading slash stands alone.
func (p *parser) atStep() bool {
	if p.token.kind == symbolToken {
		return slices.Contains([]string{"*", "@", ".", "..", "(", "$"}, p.token.text)
	}
	return p.token.kind != endToken
}

func (p *parser) step() *Expr {
	switch {
	case p.accept(".."):
		return p.predicates(Parent, xdm.AnyNode)
	case p.accept("@"):
		return p.predicates(Attribute, p.nodeTest(Attribute))
	case p.at("*") || p.token.kind == wildcardToken:
		return p.predicates(Child, p.nodeTest(Child))
	case p.token.kind != nameToken:
		return p.postfix(p.primary())
	}
	switch next := p.scan(p.token.end); {
	case next.is("::"):
		axis := slices.Index(axisNames[:], p.token.text)
		if axis < 0 {
			p.expected("the name of an axis")
		}
		p.advance()
		p.advance()
		return p.predicates(Axis(axis), p.nodeTest(Axis(axis)))
	case next.is("#"):
		p.unsupported("function references")
	case next.is("{") && p.at("array"):
		p.unsupported("arrays")
	case next.is("{") && p.at("map"):
		return p.postfix(p.mapLiteral())
	case next.is("(") && !p.atKindTest():
		return p.postfix(p.call())
	}
	test := p.nodeTest(Child)
	switch test.Kinds {
	case xdm.KindsOf(xmltree.AttributeNode):
		return p.predicates(Attribute, test)
	case xdm.KindsOf(xmltree.NamespaceNode):
		return p.predicates(Namespace, test)
	}
	step := p.predicates(Child, test)
	step.NoAxis = true
	return step
}

func (p *parser) predicates(axis Axis, test xdm.NodeTest) *Expr {
	var predicates []*Expr
	for p.accept("[") {
		predicates = append(predicates, p.expr())
		p.expect("]")
	}
	return p.build(Expr{Op: Step, Axis: axis, Test: test}, predicates...)
}

func (p *parser) postfix(e *Expr) *Expr {
	for p.accept("[") {
		e = p.build(Expr{Op: Filter}, e, p.expr())
		p.expect("]")
	}
	switch {
	case p.at("("):
		p.unsupported("dynamic function calls")
	case p.at("?"):
		p.unsupported("lookups in maps and arrays")
	}
	return e
}

func (p *parser) primary() *Expr {
	t := p.token
	switch {
	case t.kind == stringToken:
		p.advance()
		return &Expr{Op: Literal, Value: xdm.NewString(t.text)}
	case t.kind == numberToken:
		p.advance()
		return &Expr{Op: Literal, Value: numberLiteral(t.text)}
	case p.accept("$"):
		return &Expr{Op: Variable, Name: p.name("")}
	case p.accept("."):
		return &Expr{Op: ContextItem}
	case p.accept("("):
		e := &Expr{Op: Sequence}
		if !p.at(")") {
			e = p.expr()
		}
		p.expect(")")
		e.Parenthesised = true
		return e
	case p.at("["):
		p.unsupported("arrays")
	case p.at("?"):
		p.unsupported("lookups and partial function applications")
	}
	p.expected("an expression")
	return nil
}

func numberLiteral(text string) xdm.Item {
	typ := xdm.Integer
	if strings.ContainsAny(text, "eE") {
		typ = xdm.Double
	} else if strings.Contains(text, ".") {
		typ = xdm.Decimal
	}
	return xdm.MustCast(xdm.NewString(text), typ)
}

// call parses a function's name and arguments, which follow any given ones.
func (p *parser) call(args ...*Expr) *Expr {
	switch p.token.text {
	case "function":
		p.unsupported("inline functions")
	case "if", "item", "empty-sequence", "typeswitch", "switch", "map", "array":
		p.expected("the name of a function")
	}
	name := p.name(xdm.FunctionNamespace)
	p.expect("(")
	if !p.at(")") {
		args = append(args, p.list()...)
	}
	p.expect(")")
	return p.build(Expr{Op: Call, Name: name}, args...)
}

func (p *parser) mapLiteral() *Expr {
	p.advance()
	p.advance()
	var args []*Expr
	for more := !p.at("}"); more; more = p.accept(",") {
		args = append(args, p.single())
		p.expect(":")
		args = append(args, p.single())
	}
	p.expect("}")
	return p.build(Expr{Op: MapLiteral}, args...)
}
