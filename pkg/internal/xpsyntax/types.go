package xpsyntax

import (
	"strings"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

func (p *parser) nodeTest(axis Axis) xdm.NodeTest {
	if p.atKindTest() {
		return p.kindTest()
	}
	switch axis {
	case Attribute:
		return p.nameTest(xmltree.AttributeNode)
	case Namespace:
		return p.nameTest(xmltree.NamespaceNode)
	}
	return p.nameTest(xmltree.ElementNode)
}

func (p *parser) nameTest(kind xmltree.Kind) xdm.NodeTest {
	if p.accept("*") {
		return xdm.KindTest(kind)
	}
	if p.token.kind != nameToken && p.token.kind != wildcardToken {
		p.expected("a name or a node test")
	}
	text := p.token.text
	p.advance()
	if local, ok := strings.CutPrefix(text, "*:"); ok {
		return xdm.LocalNameTest(kind, local)
	}
	defaultURI := ""
	if kind == xmltree.ElementNode {
		defaultURI = p.ElementNamespace
	}
	name := p.expand(text, defaultURI)
	if name.Local == "*" {
		return xdm.NamespaceTest(kind, name.URI)
	}
	return xdm.NameTest(kind, name.URI, name.Local)
}

func (p *parser) atKindTest() bool {
	switch p.token.text {
	case "node", "text", "comment", "processing-instruction", "element", "attribute", "document-node",
		"namespace-node", "schema-element", "schema-attribute":
		return p.token.kind == nameToken && p.before("(")
	}
	return false
}

func (p *parser) kindTest() xdm.NodeTest {
	keyword := p.token.text
	p.advance()
	p.advance()
	test := xdm.AnyNode
	switch keyword {
	case "text":
		test = xdm.KindTest(xmltree.TextNode)
	case "comment":
		test = xdm.KindTest(xmltree.CommentNode)
	case "namespace-node":
		test = xdm.KindTest(xmltree.NamespaceNode)
	case "processing-instruction":
		test = p.targetTest()
	case "element":
		test = p.annotatedTest(xmltree.ElementNode)
	case "attribute":
		test = p.annotatedTest(xmltree.AttributeNode)
	case "document-node":
		test = xdm.KindTest(xmltree.DocumentNode)
		if (p.at("element") || p.at("schema-element")) && p.before("(") {
			test.Element = new(p.kindTest())
		}
	case "schema-element", "schema-attribute":
		p.failLater("XPST0008", "%s(%s) needs a schema, and schemas are not supported", keyword, p.name(""))
	}
	p.expect(")")
	return test
}

func (p *parser) targetTest() xdm.NodeTest {
	if p.at(")") {
		return xdm.KindTest(xmltree.ProcessingInstructionNode)
	}
	target := xdm.NormalizeSpace(p.token.text)
	if !xmltree.IsNCName(target) {
		if p.token.kind != stringToken {
			p.expected("the target of a processing instruction")
		}
		p.failLater("XPTY0004", "%q cannot be the target of a processing instruction", target)
	}
	p.advance()
	return xdm.NameTest(xmltree.ProcessingInstructionNode, "", target)
}

// annotatedTest parses the inside of element(name, type) or attribute(name, type).
func (p *parser) annotatedTest(kind xmltree.Kind) xdm.NodeTest {
	if p.at(")") {
		return xdm.KindTest(kind)
	}
	if p.token.kind == wildcardToken {
		p.expected("a name or *")
	}
	test := p.nameTest(kind)
	if !p.accept(",") {
		return test
	}
	name := p.name(p.ElementNamespace)
	if !xdm.IsSchemaType(name) {
		p.failLater("XPST0008", "there is no type named %s", name)
	}
	test.Annotation = name.Local
	if kind == xmltree.ElementNode {
		p.accept("?")
	}
	return test
}

func (p *parser) sequenceType() xdm.SequenceType {
	if p.at("empty-sequence") && p.before("(") {
		p.advance()
		p.advance()
		p.expect(")")
		return xdm.AnyItem.Times(xdm.Zero)
	}
	t := p.itemType()
	switch {
	case p.accept("?"):
		t.Occurs = xdm.ZeroOrOne
	case p.accept("*"):
		t.Occurs = xdm.ZeroOrMore
	case p.accept("+"):
		t.Occurs = xdm.OneOrMore
	}
	return t
}

func (p *parser) itemType() xdm.SequenceType {
	parentheses := 0
	for p.accept("(") {
		parentheses++
	}
	t := xdm.AnyItem.One()
	switch {
	case p.atKindTest():
		t = xdm.SequenceType{Type: xdm.Node, Test: new(p.kindTest()), Occurs: xdm.One}
	case p.at("item") && p.before("("):
		p.advance()
		p.advance()
		p.expect(")")
	case (p.at("map") || p.at("array") || p.at("function")) && p.before("("):
		p.unsupported(p.token.text + " types")
	default:
		t.Type = p.atomicType(p.name(p.ElementNamespace))
	}
	for range parentheses {
		p.expect(")")
	}
	return t
}

func (p *parser) atomicType(name xdm.QName) xdm.Type {
	typ, ok := xdm.AtomicType(name)
	if !ok {
		p.failLater("XPST0051", "there is no atomic type named %s", name)
	}
	return typ
}

func (p *parser) singleType() xdm.SequenceType {
	t := p.atomicType(p.name(p.ElementNamespace)).One()
	if t.Type == xdm.AnyAtomic || t.Type == xdm.Notation {
		p.failLater("XPST0080", "nothing can be cast to %s", t.Type)
	}
	if p.accept("?") {
		t.Occurs = xdm.ZeroOrOne
	}
	return t
}
