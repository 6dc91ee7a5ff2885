package xpeval

import (
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
	"harvest/pkg/xmltree/serial"
)

const outputNamespace = "http://www.w3.org/2010/xslt-xquery-serialization"

// serialization holds the parameters of fn:serialize.
type serialization struct {
	serial.Params
	separator *string
}

func serialize(call *Call) Expr {
	return Expr{First: reducing(call.Args[0], func(c *Context, seq xdm.Sequence) xdm.Item {
		p := serialization{Params: serial.Params{Method: serial.XML, Indent: serial.No, OmitXMLDeclaration: serial.Yes}}
		p.setOptions(call.evalOptions(c))
		if len(call.Args) > 1 {
			p.setFromElement(call.Args[1].First(c).Node())
		}
		return xdm.NewString(c.made(p.write(c, seq)))
	})}
}

func (p *serialization) write(c *Context, seq xdm.Sequence) string {
	// The result is characters, to which an encoding does not apply.
	p.Encoding, p.ByteOrderMark = "UTF-8", serial.No
	format, err := serial.Compile(p.Params)
	checkSerial(err)
	var s serial.Serializer
	s.Begin(format, nil)
	for i, it := range seq {
		if i > 0 && p.separator != nil {
			s.Text(*p.separator)
		}
		switch n := it.Node(); {
		case n.IsZero() && p.separator != nil:
			s.Text(it.String())
		case n.IsZero():
			s.Atomic(it.String())
		case n.Kind() == xmltree.AttributeNode || n.Kind() == xmltree.NamespaceNode:
			xdm.Raise("SENR0001", "an attribute or namespace node cannot be serialised on its own")
		default:
			c.Work(n.Size())
			xdm.Check(s.Copy(n, true))
		}
		c.checkString(s.Len())
	}
	out, err := s.Finish()
	checkSerial(err)
	return xdm.Freeze(out)
}

func checkSerial(err error) {
	if e, ok := errors.AsType[*serial.Error](err); ok {
		xdm.Raise(e.Code, "%s", e.Message)
	}
	xdm.Check(err)
}

// nameList returns the parameter of that name if it is a list of element names.
func (p *serialization) nameList(name string) *[]xmltree.Name {
	switch name {
	case "cdata-section-elements":
		return &p.CDATASectionElements
	case "suppress-indentation":
		return &p.SuppressIndentation
	}
	return nil
}

func addName(list *[]xmltree.Name, name xdm.Item) {
	*list = append(*list, xmltree.NewName(name.QName().URI, name.QName().Local))
}

func (p *serialization) set(name, value string) error {
	if name == "item-separator" {
		p.separator = &value
		return nil
	}
	return p.Set(name, value)
}

// setOptions sets parameters from the entries of a map.
func (p *serialization) setOptions(options map[string]xdm.Sequence) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		value := options[name]
		switch list := p.nameList(name); {
		case len(value) == 0:
		case list != nil:
			for _, it := range value {
				addName(list, it)
			}
		case !slices.Contains(switchParameters, name):
			checkSerial(p.set(name, value[0].String()))
		case switchOption(options, name):
			checkSerial(p.set(name, "yes"))
		default:
			checkSerial(p.set(name, "no"))
		}
	}
}

var switchParameters = []string{
	"byte-order-mark", "escape-uri-attributes", "include-content-type", "indent", "omit-xml-declaration",
	"standalone", "undeclare-prefixes",
}

// setFromElement sets parameters from an output:serialization-parameters element.
func (p *serialization) setFromElement(element xmltree.Node) {
	if element.IsZero() {
		return
	}
	if element.Name() != xmltree.NewName(outputNamespace, "serialization-parameters") {
		xdm.Raise("XPTY0004", "the parameters of serialize() must be an output:serialization-parameters element")
	}
	seen := map[xmltree.Name]bool{}
	for child := range element.Children() {
		if child.Kind() != xmltree.ElementNode {
			continue
		}
		name := child.Name()
		if seen[name] {
			xdm.Raise("SEPM0019", "the serialisation parameter %s is given twice", name.Local())
		}
		seen[name] = true
		if name.Space() == outputNamespace || name.Space() == "" {
			p.setFromChild(child)
		}
	}
}

func (p *serialization) setFromChild(child xmltree.Node) {
	name := child.Name().Local()
	value, ok := child.AttributeValue(xmltree.NewName("", "value"))
	switch list := p.nameList(name); {
	case name == "use-character-maps":
		p.setCharacterMap(child)
	case !ok || child.Name().Space() == "":
		xdm.Raise("SEPM0017", "the serialisation parameter %s is malformed", name)
	case list != nil:
		for _, text := range xdm.Fields(value) {
			addName(list, xdm.Must(resolveQName(text, child.LookupPrefix, "SEPM0017")))
		}
	default:
		if err := p.set(name, value); err != nil {
			xdm.Raise("SEPM0017", "%v", err)
		}
	}
}

func (p *serialization) setCharacterMap(element xmltree.Node) {
	p.CharacterMap = map[rune]string{}
	for n := element.FirstChildElement(xmltree.Name{}); !n.IsZero(); n = n.NextSiblingElement(xmltree.Name{}) {
		character, _ := n.AttributeValue(xmltree.NewName("", "character"))
		text, ok := n.AttributeValue(xmltree.NewName("", "map-string"))
		if !ok || utf8.RuneCountInString(character) != 1 || n.Name() != xmltree.NewName(outputNamespace, "character-map") {
			xdm.Raise("SEPM0017", "a character map needs one character and a map-string")
		}
		r, _ := utf8.DecodeRuneInString(character)
		if _, repeated := p.CharacterMap[r]; repeated {
			xdm.Raise("SEPM0018", "the character %q is mapped twice", r)
		}
		p.CharacterMap[r] = text
	}
}
