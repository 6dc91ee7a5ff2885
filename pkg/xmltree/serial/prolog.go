package serial

import (
	"cmp"
	"strings"

	"harvest/pkg/xmltree"
)

const byteOrderMark = "\uFEFF"

// A preludeNode is content that came before the method could be chosen.
type preludeNode struct {
	kind         xmltree.Kind
	target, text string
	mode         xmltree.TextMode
}

func (e *emitter) postpone(n preludeNode) {
	const overhead = 48
	n.text = strings.Clone(n.text)
	e.prelude = append(e.prelude, n)
	e.preludeLen += overhead + len(n.text)
}

// methodFor picks the method by the first element (XSLT 2.0, section 20).
func (p *Params) methodFor(name xmltree.Name) Method {
	switch {
	case name.Space() == "" && strings.EqualFold(name.Local(), "html"):
		return HTML
	case name.Space() == xhtmlNamespace && name.Local() == "html" && !p.NoAutoXHTML:
		return XHTML
	}
	return XML
}

func (e *emitter) begin(method Method) {
	f, p := e.format, &e.format.params
	if p.Method == Auto {
		e.err = p.checkFor(method)
	}
	e.begun, e.method, e.markup = true, method, method != Text
	e.html = method == HTML || method == XHTML
	e.html5 = e.html && p.isHTML5(method)
	e.xml11 = method != HTML && p.Version == "1.1"
	e.indenter = indenter{indenting: e.markup && p.Indent.or(e.html), space: -1}

	if p.ByteOrderMark.or(f.charset.needsMark) && !f.charset.partial {
		e.write(byteOrderMark)
	}
	if (method == XML || method == XHTML) && p.OmitXMLDeclaration != Yes {
		e.declaration()
	}
	for _, n := range e.prelude {
		switch n.kind {
		case xmltree.TextNode:
			e.Text(n.text, n.mode)
		case xmltree.CommentNode:
			e.Comment(n.text)
		default:
			e.ProcessingInstruction(n.target, n.text)
		}
	}
	e.prelude, e.preludeLen = nil, 0
}

func (e *emitter) declaration() {
	p := &e.format.params
	e.write(`<?xml version="`)
	e.write(cmp.Or(p.Version, "1.0"))
	e.write(`" encoding="`)
	e.write(p.Encoding)
	switch p.Standalone {
	case Yes:
		e.write(`" standalone="yes`)
	case No:
		e.write(`" standalone="no`)
	}
	e.write(`"?>`)
	if e.indenting && e.method == XML {
		e.last = afterEndTag
	}
}

// mustBeDocument reports whether the parameters rule out text, and a second
// element, at the top.
func (e *emitter) mustBeDocument() bool {
	p := &e.format.params
	return (e.method == XML || e.method == XHTML) && (p.DoctypeSystem != "" || p.Standalone != Default)
}

// topText prepares for text outside any element, and reports whether it is to
// be written now.
func (e *emitter) topText(text string, mode xmltree.TextMode) bool {
	if !e.begun {
		if xmltree.IsWhitespace(text) {
			e.postpone(preludeNode{kind: xmltree.TextNode, text: text, mode: mode})
			return false
		}
		e.begin(XML)
	}
	if e.markup && e.mustBeDocument() && mode != xmltree.UnescapedText && !xmltree.IsWhitespace(text) {
		e.failf("SEPM0004", "with doctype-system or standalone, text cannot stand outside the root element")
	}
	return true
}

// topElement prepares for an element outside any other.
func (e *emitter) topElement(name xmltree.QName) {
	if e.seenRoot {
		if e.mustBeDocument() {
			e.failf("SEPM0004", "with doctype-system or standalone, there can be only one root element")
		}
		return
	}
	e.seenRoot = true
	public, system := e.format.params.DoctypePublic, e.format.params.DoctypeSystem
	if system == "" && e.method != HTML {
		public = ""
	}
	if system == "" && public == "" && (!e.html5 || !strings.EqualFold(name.Local(), "html")) {
		return
	}
	e.dropSpace()
	if len(e.buf) > e.start+len(byteOrderMark) {
		e.write("\n")
	}
	e.write("<!DOCTYPE ")
	// The case and the line break are Saxon's.
	bare := e.method == HTML && system == "" && public == ""
	switch {
	case bare:
		e.write("HTML")
	case e.method == HTML:
		e.write("html")
	default:
		e.buf = appendName(e.buf, name)
	}
	if public != "" {
		e.write("\n  PUBLIC \"" + public + `"`)
	} else if system != "" {
		e.write("\n  SYSTEM")
	}
	if strings.Contains(system, `"`) {
		e.write(" '" + system + "'")
	} else if system != "" {
		e.write(` "` + system + `"`)
	}
	e.write(">")
	if !bare || e.indenting {
		e.write("\n")
	}
	e.last = afterText
}
