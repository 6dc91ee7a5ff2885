package xmltree

// A Receiver takes well-formed content from a [Writer]. The slices that it is
// given are valid only during the call. Text is never empty, but may come in
// several pieces. A Receiver that fails keeps its error until it is finished.
type Receiver interface {
	// StartElement gives a whole start tag. declared lists how the namespaces
	// in scope differ from the parent's, and covers every prefix in the tag.
	StartElement(name QName, declared []Namespace, attributes []Attribute)
	EndElement(name QName)
	Text(text string, mode TextMode)
	Comment(text string)
	ProcessingInstruction(target, data string)
}

// TextMode tells a serialiser how to treat a piece of text.
type TextMode uint8

const (
	// AnyText is escaped as necessary.
	AnyText TextMode = iota
	// PlainText is known to be printable ASCII, tabs and line feeds, without
	// any of <, > and &.
	PlainText
	// UnescapedText is to be written as it is (disable-output-escaping).
	UnescapedText
)

// A Literal is text that is examined once to be written many times.
type Literal struct {
	text string
	mode TextMode
}

// NewLiteral prepares text for [Writer.Literal].
func NewLiteral(text string) Literal {
	for i := range len(text) {
		if c := text[i]; c > '~' || c < ' ' && c != '\n' && c != '\t' || c == '<' || c == '>' || c == '&' {
			return Literal{text, AnyText}
		}
	}
	return Literal{text, PlainText}
}

// A ContentError reports content that no tree can hold.
type ContentError struct {
	Code    string // as in XSLT, such as XTDE0410
	Message string
}

func (e *ContentError) Error() string { return e.Code + ": " + e.Message }

// A Writer turns a sequence of nodes and values into well-formed content by
// the rules of XSLT 2.0, sections 5.7.1 and 5.7.3: it drops empty text, lets
// the last attribute of a name win, and declares or renames prefixes so that
// every name has its namespace. It does not check the characters of names,
// comments or processing instructions.
//
// The zero Writer is ready for Reset.
type Writer struct {
	out   Receiver
	open  []openElement
	scope prefixStack
	// inScope is a list given to Namespaces that was found to be in scope, which
	// has not changed since. The siblings of its element mostly have the same.
	inScope []Namespace
	atomic  bool // the last thing written was an atomic value

	// The start tag that is still taking namespaces and attributes.
	pending    bool
	attributes []Attribute
	positions  map[Name]int // of attributes, once there are many
	requested  prefixStack  // namespaces given one by one
	shared     []Namespace  // namespaces given as a list

	documents []int // the depths at which nested documents are open
	copyState
}

type openElement struct {
	name      QName
	scopeLen  int  // of Writer.scope, outside this element
	noInherit bool // its children do not get its namespaces
	// satisfied is a list given to Namespaces, all of which is in scope here.
	satisfied []Namespace
}

// Reset discards any unfinished content and directs w to out.
func (w *Writer) Reset(out Receiver) {
	w.out = out
	w.open, w.documents = w.open[:0], w.documents[:0]
	w.scope.truncate(0)
	w.inScope = nil
	w.atomic = false
	w.lastSerial, w.lastList = 0, nil
	w.clearTag()
}

func (w *Writer) clearTag() {
	w.pending, w.shared, w.positions = false, nil, nil
	w.attributes = w.attributes[:0]
	w.requested.truncate(0)
}

// Depth returns the number of open elements.
func (w *Writer) Depth() int { return len(w.open) }

// content prepares for a child node.
func (w *Writer) content() {
	w.atomic = false
	if w.pending {
		w.flushTag()
	}
}

// StartElement opens an element. Its namespaces and attributes may follow.
func (w *Writer) StartElement(name QName) {
	w.content()
	e := grow(&w.open)
	e.name, e.scopeLen, e.noInherit, e.satisfied = name, len(w.scope.list), false, nil
	w.pending = true
}

// EndElement closes the innermost open element.
func (w *Writer) EndElement() {
	w.content()
	e := &w.open[len(w.open)-1]
	w.open = w.open[:len(w.open)-1]
	if e.scopeLen < len(w.scope.list) {
		w.scope.truncate(e.scopeLen)
		w.inScope = nil
	}
	w.out.EndElement(e.name)
}

// DisinheritNamespaces keeps the namespaces of the element just started from
// its children (inherit-namespaces="no").
func (w *Writer) DisinheritNamespaces() { w.open[len(w.open)-1].noInherit = true }

// StartDocument opens a document node within the content. Only its children
// are kept.
func (w *Writer) StartDocument() {
	w.atomic = false
	w.documents = append(w.documents, len(w.open))
}

// EndDocument closes what StartDocument opened.
func (w *Writer) EndDocument() {
	w.atomic = false
	w.documents = w.documents[:len(w.documents)-1]
}

// checkTagOpen returns an error unless a start tag can take the named node.
func (w *Writer) checkTagOpen(kind Kind, name QName) error {
	w.atomic = false
	inDocument := len(w.open) == 0 || len(w.documents) > 0 && w.documents[len(w.documents)-1] == len(w.open)
	switch {
	case inDocument:
		return &ContentError{"XTDE0420", kind.String() + " " + name.String() + " has no element to belong to"}
	case !w.pending:
		return &ContentError{"XTDE0410", kind.String() + " " + name.String() +
			" comes after the children of element " + w.open[len(w.open)-1].name.String()}
	}
	return nil
}

// Attribute adds an attribute to the element just started, replacing any of
// the same name. The error is a [*ContentError].
func (w *Writer) Attribute(name QName, value string) error {
	if !w.pending || len(w.documents) > 0 {
		if err := w.checkTagOpen(AttributeNode, name); err != nil {
			return err
		}
	}
	w.atomic = false
	if name.Name == xmlID {
		value = collapseSpaces(value)
	}
	if i := w.findAttribute(name.Name); i >= 0 {
		w.attributes[i] = Attribute{name, value}
	} else {
		w.addAttribute(name, value)
	}
	return nil
}

func (w *Writer) addAttribute(name QName, value string) {
	a := grow(&w.attributes)
	a.Name, a.Value = name, value
}

func (w *Writer) findAttribute(name Name) int {
	if len(w.attributes) <= searchLimit {
		for i := range w.attributes {
			if w.attributes[i].Name.Name == name {
				return i
			}
		}
		return -1
	}
	if w.positions == nil {
		w.positions = map[Name]int{}
	}
	for i := len(w.positions); i < len(w.attributes); i++ {
		w.positions[w.attributes[i].Name.Name] = i + 1
	}
	return w.positions[name] - 1
}

// Namespaces gives an element namespace nodes with distinct prefixes. Call it
// straight after StartElement, and at most once. The list must never change
// afterwards: trees may keep it, and w sees at no cost that it is already in
// scope, so elements with equal lists should share one.
func (w *Writer) Namespaces(list []Namespace) { w.shared = list }

// Namespace adds a namespace node to the element just started. If a name in
// the tag uses the prefix for another URI, that name gets a new prefix. The
// error is a [*ContentError].
func (w *Writer) Namespace(prefix, uri string) error {
	if !w.pending || len(w.documents) > 0 {
		if err := w.checkTagOpen(NamespaceNode, NewQName("", "", prefix)); err != nil {
			return err
		}
	}
	w.atomic = false
	if name := w.open[len(w.open)-1].name; prefix == "" && uri != "" && name.Space() == "" {
		return &ContentError{"XTDE0440", "element " + name.String() +
			" is in no namespace, so it cannot have the default namespace " + uri}
	}
	for _, ns := range w.shared {
		w.requested.push(ns)
	}
	w.shared = nil
	if bound := w.requested.uri(prefix); bound == "" {
		w.requested.push(Namespace{prefix, uri})
	} else if bound != uri {
		return &ContentError{"XTDE0430", `prefix "` + prefix + `" is bound to both ` + bound + " and " + uri}
	}
	return nil
}

// Text writes text.
func (w *Writer) Text(text string) { w.Literal(Literal{text, AnyText}) }

// UnescapedText writes text that a serialiser is not to escape.
func (w *Writer) UnescapedText(text string) { w.Literal(Literal{text, UnescapedText}) }

// Literal writes prepared text.
func (w *Writer) Literal(l Literal) {
	w.atomic = false
	if l.text == "" {
		return
	}
	if w.pending {
		w.flushTag()
	}
	w.out.Text(l.text, l.mode)
}

// Atomic writes the string form of an atomic value, after a space if it
// follows another.
func (w *Writer) Atomic(text string) {
	if w.atomic {
		w.Literal(Literal{" ", PlainText})
	}
	w.Text(text)
	w.atomic = true
}

// Comment writes a comment.
func (w *Writer) Comment(text string) {
	w.content()
	w.out.Comment(text)
}

// ProcessingInstruction writes a processing instruction.
func (w *Writer) ProcessingInstruction(target, data string) {
	w.content()
	w.out.ProcessingInstruction(target, data)
}
