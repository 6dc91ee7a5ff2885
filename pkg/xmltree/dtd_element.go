package xmltree

import "strings"

// An elementDecl is what the DTD says of one type of element.
type elementDecl struct {
	declared     bool
	onlyElements bool // its content model has no #PCDATA
	types        map[string]attributeType
	defaults     []attributeDefault
}

type attributeType struct {
	tokenized bool   // anything but CDATA
	flags     uint32 // flagID or flagIDRef
}

type attributeDefault struct{ name, value string }

func (d *dtd) element(name string) *elementDecl {
	e := d.elements[name]
	if e == nil {
		e = &elementDecl{types: map[string]attributeType{}}
		d.elements[name] = e
	}
	return e
}

func (s *scanner) elementDeclaration() {
	s.requireSpace()
	e := s.dtd.element(s.name())
	s.requireSpace()
	onlyElements := false
	if !s.accept("EMPTY") && !s.accept("ANY") {
		s.expect("(")
		s.declarationSpace()
		if onlyElements = !s.accept("#PCDATA"); onlyElements {
			s.childrenModel()
		} else {
			s.mixedModel()
		}
	}
	if !e.declared {
		e.declared, e.onlyElements = true, onlyElements
	}
}

// mixedModel reads what follows "(#PCDATA".
func (s *scanner) mixedModel() {
	names := false
	for s.declarationSpace(); s.accept("|"); s.declarationSpace() {
		s.declarationSpace()
		s.name()
		names = true
	}
	if !s.accept(")*") {
		if names {
			s.failExpected(`")*"`)
		}
		s.expect(")")
	}
}

// childrenModel reads what follows the first "(" of a model of elements.
func (s *scanner) childrenModel() {
	separators := []byte{0} // of each open group, once known
	for {
		if s.declarationSpace(); s.accept("(") {
			separators = append(separators, 0)
			continue
		}
		s.name()
		s.occurrence()
		for s.declarationSpace(); s.accept(")"); s.declarationSpace() {
			s.occurrence()
			if separators = separators[:len(separators)-1]; len(separators) == 0 {
				return
			}
		}
		c, known := s.peek(), &separators[len(separators)-1]
		if c != '|' && c != ',' {
			s.failExpected(`"|", "," or ")"`)
		} else if *known != 0 && *known != c {
			s.failf(`a group cannot mix "|" and ","`)
		}
		*known = c
		s.pos++
	}
}

func (s *scanner) occurrence() {
	if c := s.peek(); c == '?' || c == '*' || c == '+' {
		s.pos++
	}
}

func (s *scanner) attributeListDeclaration() {
	s.requireSpace()
	e := s.dtd.element(s.name())
	for s.declarationSpace() && s.peek() != '>' {
		name := s.name()
		s.requireSpace()
		declared := s.attributeType()
		s.requireSpace()
		value, hasDefault := s.attributeDefault()
		if _, repeated := e.types[name]; repeated || s.ignoringDeclarations() {
			continue
		}
		e.types[name] = declared
		if hasDefault {
			e.defaults = append(e.defaults, attributeDefault{name, value})
		}
	}
}

func (s *scanner) attributeType() attributeType {
	t := attributeType{tokenized: true}
	if s.peek() == '(' {
		s.enumeration(s.nameToken)
		return t
	}
	switch keyword := s.name(); keyword {
	case "CDATA":
		t.tokenized = false
	case "ID":
		t.flags = flagID
	case "IDREF", "IDREFS":
		t.flags = flagIDRef
	case "ENTITY", "ENTITIES", "NMTOKEN", "NMTOKENS":
	case "NOTATION":
		s.requireSpace()
		s.enumeration(s.name)
	default:
		s.failf("%s is not a type of attribute", keyword)
	}
	return t
}

func (s *scanner) enumeration(item func() string) {
	s.expect("(")
	for more := true; more; more = s.accept("|") {
		if s.declarationSpace(); item() == "" {
			s.failExpected("a name token")
		}
		s.declarationSpace()
	}
	s.expect(")")
}

func (s *scanner) attributeDefault() (value string, ok bool) {
	if s.accept("#REQUIRED") || s.accept("#IMPLIED") {
		return "", false
	}
	if s.accept("#FIXED") {
		s.requireSpace()
	}
	return strings.Clone(s.attributeValue().text), true
}
