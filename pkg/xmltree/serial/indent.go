package serial

import "harvest/pkg/xmltree"

// An indenter puts line breaks where Saxon does, since they are part of the
// result when documents are compared: three spaces a level, between tags that
// have nothing but white space between them. That white space is replaced.
type indenter struct {
	indenting bool
	last      lastWritten
	inline    bool // the last tag was that of an inline HTML element
	space     int  // where white space that a break may replace starts, or -1
}

type lastWritten uint8

const (
	afterText lastWritten = iota // or nothing at all
	afterStartTag
	afterEndTag
)

var xmlSpace = xmltree.NewName(xmltree.XMLNamespace, "space")

func preservesSpace(attributes []xmltree.Attribute) bool {
	for i := range attributes {
		if attributes[i].Name.Name == xmlSpace {
			return attributes[i].Value == "preserve"
		}
	}
	return false
}

func (e *emitter) dropSpace() {
	if e.space >= 0 {
		e.buf, e.space = e.buf[:e.space], -1
	}
}

// breakLine starts a line for something with depth elements around it.
func (e *emitter) breakLine(depth int) {
	if e.unindented {
		return
	}
	e.dropSpace()
	const line = "\n                                                "
	n := 1 + 3*depth
	e.write(line[:min(n, len(line))])
	for n -= len(line); n > 0; n -= len(line) - 1 {
		e.write(line[1:min(1+n, len(line))])
	}
}

func (e *emitter) indentStartTag(traits htmlTraits) {
	inline := traits&inlineElement != 0
	if e.last != afterText && !inline && !e.inline {
		e.breakLine(len(e.outer))
	}
	e.last, e.inline, e.space = afterStartTag, false, -1
	if inline {
		e.last = afterText
	}
}

func (e *emitter) indentEndTag() {
	inline := e.traits&inlineElement != 0
	if e.last == afterEndTag && !inline && !e.inline {
		e.breakLine(len(e.outer) - 1)
	}
	e.last, e.inline, e.space = afterEndTag, inline, -1
}

func (e *emitter) indentMisc() {
	if e.last == afterEndTag && !e.inline {
		e.breakLine(len(e.outer))
	}
	e.space = -1
}

// noteText is called before text is written.
func (e *emitter) noteText(text string) {
	switch {
	case e.html || e.cdata || !xmltree.IsWhitespace(text):
		e.last, e.space = afterText, -1
	case e.space < 0:
		e.space = len(e.buf)
	case isLayout(text) && isLayout(string(e.buf[e.space:min(e.space+2, len(e.buf))])) && !e.unindented:
		// Of whitespace-only pieces in a row Saxon keeps just the last. That
		// would corrupt a field padded with spaces, so it is followed only
		// for the indentation of a source document.
		e.buf = e.buf[:e.space]
	}
}

// isLayout reports whether white space starts an indented line.
func isLayout(space string) bool { return len(space) > 1 && space[0] == '\n' && space[1] != '\n' }

func (e *emitter) indentEnd() {
	if e.last == afterEndTag && e.method == XML {
		e.breakLine(0)
	}
}
