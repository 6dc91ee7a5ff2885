package xmltree

// A Builder makes trees of what is written to it, one after another. Call
// BeginDocument or BeginElement, write the content, and call Finish. The trees
// stay valid for ever. Keep a Builder for reuse, because small trees then
// share their allocations.
//
// The zero Builder is ready for use. It must not be copied.
type Builder struct {
	Writer
	tree    treeReceiver
	baseURI string
	details *parsedDetails
}

// BeginDocument starts a tree whose root is a document node.
func (b *Builder) BeginDocument(baseURI string) {
	b.BeginElement(baseURI)
	b.tree.open(DocumentNode, 0)
}

// BeginElement starts a tree whose root is an element. Exactly one element
// must be written next.
func (b *Builder) BeginElement(baseURI string) {
	b.Reset(&b.tree)
	b.baseURI, b.details, b.tree.writer = baseURI, nil, &b.Writer
	if b.tree.names.stale() {
		b.tree.names.reset()
	}
	b.tree.begin()
	b.tree.unescaped = nil
	b.tree.nodes = reserve(b.tree.nodes, 16, 256)
	b.tree.text = reserve(b.tree.text, 128, 2048)
}

// CopyUnparsedEntities gives the unfinished tree the unparsed entities of d.
func (b *Builder) CopyUnparsedEntities(d *Document) {
	if d.parsed != nil && len(d.parsed.unparsed) > 0 {
		b.details = &parsedDetails{unparsed: d.parsed.unparsed}
	}
}

// Size returns about how many bytes the unfinished tree takes. Callers must
// keep it under 4 GB.
func (b *Builder) Size() int {
	return treeSize(b.tree.nodes, b.tree.scopes, len(b.tree.text))
}

// Finish returns the root of the tree. Every element must have been ended.
func (b *Builder) Finish() Node {
	if b.tree.current == 0 {
		b.tree.close()
	}
	d := &Document{baseURI: b.baseURI, parsed: b.details}
	b.tree.finish(d, b.tree.names.list)
	if b.tree.unescaped != nil {
		d.Cache().Store(stretchesKey{}, b.tree.unescaped)
	}
	return d.Root()
}

// treeReceiver is the Receiver behind a Builder.
type treeReceiver struct {
	store
	names     nameTable
	writer    *Writer
	unescaped []stretch
}

func (t *treeReceiver) StartElement(name QName, declared []Namespace, attributes []Attribute) {
	t.open(ElementNode, t.names.index(name))
	if len(declared) > 0 {
		t.declare(declared, sameList(declared, t.writer.shared))
	}
	for i := range attributes {
		a := &attributes[i]
		t.addLeaf(attributeInfo(a.Name.Name, t.names.index(a.Name)), a.Value)
	}
}

func attributeInfo(name Name, index uint32) uint32 {
	info := uint32(AttributeNode) | index<<nameShift
	if name == xmlID {
		info |= flagID
	}
	return info
}

func (t *treeReceiver) EndElement(QName) { t.close() }

func (t *treeReceiver) Text(text string, mode TextMode) {
	if mode == UnescapedText {
		t.unescaped = append(t.unescaped, stretch{uint32(len(t.text)), uint32(len(t.text) + len(text))})
	}
	if r := t.lastText(); r != nil {
		t.extend(r, text)
		return
	}
	t.addLeaf(uint32(TextNode), text)
}

func (t *treeReceiver) Comment(text string) { t.addLeaf(uint32(CommentNode), text) }

func (t *treeReceiver) ProcessingInstruction(target, data string) {
	t.addLeaf(uint32(ProcessingInstructionNode)|t.names.index(NewQName("", "", target))<<nameShift, data)
}

// A tinyTree holds a tree of one or two nodes in a single allocation.
type tinyTree struct {
	doc   Document
	nodes [2]record
	names [2]QName
}

func newTinyTree(name QName, value, baseURI string, nodes ...record) Node {
	t := &tinyTree{names: [2]QName{1: name}}
	d := &t.doc
	d.nodes, d.names, d.scopes = t.nodes[:copy(t.nodes[:], nodes)], t.names[:], onlyXMLScope
	d.source, d.baseURI, d.serial = value, baseURI, lastSerial.Add(1)
	return d.Root()
}

func newLeaf(info uint32, name QName, value, baseURI string) Node {
	return newTinyTree(name, value, baseURI, record{info: info | 1<<nameShift, parent: -1, b: uint32(len(value))})
}

// NewTextDocument returns a document node that holds only text.
func NewTextDocument(text, baseURI string) Node {
	root := record{info: uint32(DocumentNode), parent: -1, a: 1}
	if text == "" {
		return newTinyTree(QName{}, "", baseURI, root)
	}
	root.a = 2
	return newTinyTree(QName{}, text, baseURI, root, record{info: uint32(TextNode), b: uint32(len(text))})
}

// NewText returns a text node with no parent. It may be empty.
func NewText(text string) Node { return newLeaf(uint32(TextNode), QName{}, text, "") }

// NewComment returns a comment with no parent.
func NewComment(text string) Node { return newLeaf(uint32(CommentNode), QName{}, text, "") }

// NewAttribute returns an attribute with no parent. If it is in a namespace
// and has no prefix, it gets one.
func NewAttribute(name QName, value string) Node {
	switch space := name.Space(); {
	case space == "":
		name.Prefix = ""
	case space == XMLNamespace:
		name.Prefix = "xml"
	case name.Prefix == "":
		name.Prefix = "ns0"
	}
	if name.Name == xmlID {
		value = collapseSpaces(value)
	}
	return newLeaf(attributeInfo(name.Name, 0), name, value, "")
}

// NewProcessingInstruction returns a processing instruction with no parent.
func NewProcessingInstruction(target, data, baseURI string) Node {
	return newLeaf(uint32(ProcessingInstructionNode), NewQName("", "", target), data, baseURI)
}

// NewNamespace returns a namespace node with no parent.
func NewNamespace(prefix, uri string) Node {
	return newLeaf(uint32(NamespaceNode), NewQName("", "", prefix), uri, "")
}
