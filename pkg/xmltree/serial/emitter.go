package serial

import "harvest/pkg/xmltree"

// An emitter is the Receiver behind a Serializer.
type emitter struct {
	format *Format
	method Method
	buf    []byte
	start  int // where the document begins in buf
	err    error

	begun      bool // the method is known and the declaration written
	prelude    []preludeNode
	preludeLen int

	markup   bool // the method is not Text
	html     bool // the method is HTML or XHTML
	html5    bool
	xml11    bool
	tagOpen  bool // the last start tag still lacks its ">"
	seenRoot bool
	gathered []byte // text that is waiting for the rest of its node
	skipping int    // the depth within an element that is left out

	context // of the innermost open element
	outer   []context
	indenter
}

// A context is how an element's content is written.
type context struct {
	gather     bool // text is collected before it is written
	cdata      bool
	unindented bool
	traits     htmlTraits
}

func (e *emitter) reset(f *Format, dst []byte) {
	*e = emitter{
		format: f, method: f.params.Method, buf: dst, start: len(dst),
		gathered: e.gathered[:0], outer: e.outer[:0], context: context{gather: f.rewrites},
	}
	if e.method != Auto {
		e.begin(e.method)
	}
}

func (e *emitter) failf(code, format string, args ...any) {
	if e.err == nil {
		e.err = errorf(code, format, args...)
	}
}

func (e *emitter) write(s string) { e.buf = append(e.buf, s...) }

func appendName(buf []byte, name xmltree.QName) []byte {
	if name.Prefix != "" {
		buf = append(append(buf, name.Prefix...), ':')
	}
	return append(buf, name.Local()...)
}

// settle completes what the last event left open.
func (e *emitter) settle() {
	e.closeTag()
	if len(e.gathered) > 0 {
		e.flushText()
	}
}

func (e *emitter) closeTag() {
	if e.tagOpen {
		e.buf, e.tagOpen = append(e.buf, '>'), false
	}
}

func (e *emitter) StartElement(name xmltree.QName, declared []xmltree.Namespace, attributes []xmltree.Attribute) {
	if !e.begun {
		e.begin(e.format.params.methodFor(name.Name))
	}
	if !e.markup {
		return
	}
	var traits htmlTraits
	if e.html {
		if traits = e.traitsOf(name.Name); e.skipping > 0 || e.isReplacedMeta(traits, attributes) {
			e.skipping++
			return
		}
	}
	e.settle()
	if len(e.outer) == 0 {
		e.topElement(name)
	}
	if e.indenting {
		e.indentStartTag(traits)
	}
	e.enter(name.Name, traits, attributes)

	e.buf = appendName(append(e.buf, '<'), name)
	for _, ns := range declared {
		e.namespace(ns)
	}
	for i := range attributes {
		a := &attributes[i]
		e.buf = appendName(append(e.buf, ' '), a.Name)
		if traits != 0 {
			e.htmlAttribute(name.Local(), a)
			continue
		}
		e.buf = append(e.buf, '=', '"')
		e.rewrite(a.Value, inAttribute)
		e.buf = append(e.buf, '"')
	}
	e.tagOpen = true
	if traits&headElement != 0 {
		e.addMeta(name)
	}
}

func (e *emitter) enter(name xmltree.Name, traits htmlTraits, attributes []xmltree.Attribute) {
	e.outer = append(e.outer, e.context)
	f := e.format
	if f.cdata != nil {
		e.cdata = f.cdata[name] && (e.method != HTML || traits == 0)
		e.gather = f.rewrites || e.cdata
	}
	if e.html {
		// Everything inside a script is unescaped, even in other elements.
		e.traits = traits | e.traits&rawTextElement
	}
	if e.indenting && (traits&preformatted != 0 || f.unindented != nil && f.unindented[name] || preservesSpace(attributes)) {
		e.unindented = true
	}
}

func (e *emitter) namespace(ns xmltree.Namespace) {
	switch {
	case ns.Prefix == "":
		e.write(` xmlns="`)
	case ns.URI == "" && (e.format.params.UndeclarePrefixes != Yes || e.method == HTML):
		return
	default:
		e.write(" xmlns:")
		e.write(ns.Prefix)
		e.write(`="`)
	}
	e.escape(ns.URI, inAttribute)
	e.write(`"`)
}

func (e *emitter) EndElement(name xmltree.QName) {
	if !e.markup {
		return
	}
	if e.skipping > 0 {
		e.skipping--
		return
	}
	empty := ""
	if e.tagOpen {
		if empty = "/>"; e.html {
			empty = e.htmlEmptyTagEnd()
		}
	}
	if empty != "" {
		e.write(empty)
		e.tagOpen = false
	} else {
		e.settle()
	}
	if e.indenting {
		e.indentEndTag()
	}
	if empty == "" && (e.traits&voidElement == 0 || e.method != HTML) {
		e.buf = append(appendName(append(e.buf, '<', '/'), name), '>')
	}
	last := len(e.outer) - 1
	e.context, e.outer = e.outer[last], e.outer[:last]
}

func (e *emitter) Text(text string, mode xmltree.TextMode) {
	if len(e.outer) == 0 && !e.topText(text, mode) || e.skipping > 0 {
		return
	}
	e.closeTag()
	if e.gather {
		if mode != xmltree.UnescapedText || !e.markup {
			e.gathered = append(e.gathered, text...)
			return
		}
		e.settle()
	}
	if e.indenting {
		e.noteText(text)
	}
	switch {
	case mode == xmltree.PlainText || !e.markup:
		e.write(text)
	case mode == xmltree.UnescapedText:
		e.escape(text, unescaped)
	default:
		e.escape(text, e.textRules())
	}
}

func (e *emitter) Comment(text string) {
	if !e.begun {
		e.postpone(preludeNode{kind: xmltree.CommentNode, text: text})
	} else if e.startMisc() {
		e.write("<!--")
		e.verbatim(text)
		e.write("-->")
	}
}

func (e *emitter) ProcessingInstruction(target, data string) {
	if !e.begun {
		e.postpone(preludeNode{kind: xmltree.ProcessingInstructionNode, target: target, text: data})
		return
	}
	if !e.startMisc() {
		return
	}
	e.write("<?")
	e.write(target)
	if data != "" {
		e.write(" ")
		e.verbatim(data)
	}
	if e.method == HTML {
		e.endHTMLInstruction(data)
	} else {
		e.write("?>")
	}
}

// startMisc prepares for a comment or processing instruction, and reports
// whether it is to be written.
func (e *emitter) startMisc() bool {
	if !e.markup || e.skipping > 0 {
		return false
	}
	e.settle()
	if e.indenting {
		e.indentMisc()
	}
	return true
}

func (e *emitter) finish() {
	if !e.begun {
		e.begin(XML)
	}
	e.settle()
	if e.indenting {
		e.indentEnd()
	}
}
