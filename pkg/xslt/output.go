package xslt

import (
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/xmltree"
)

// outputKind says what becomes of the results of instructions.
type outputKind uint8

const (
	// toWriter streams them into a serialiser or a tree.
	toWriter outputKind = iota
	// toItems collects them as a sequence.
	toItems
	// toText collects their string values, to be joined with nothing between.
	toText
	// toFragment collects the text of a temporary tree. It turns into toWriter
	// when anything but text arrives, which in most variables is never.
	toFragment
)

// output is where instructions are writing.
type output struct {
	w      *xmltree.Writer // set only for toWriter
	kind   outputKind
	atomic bool // a fragment's last piece was an atomic value
	// final is set if this is, or is on its way to, a final result. Only there
	// can output escaping be disabled.
	final bool
	// finalCalls is set while the results of functions go straight to such an output.
	finalCalls bool
	mark       int     // where this output's pieces begin
	baseURI    *string // of a fragment
}

// writer returns the Writer for nodes, or nil if they are wanted as items.
func (r *run) writer() *xmltree.Writer {
	if r.out.kind == toFragment {
		b := r.takeBuilder()
		b.BeginDocument(*r.out.baseURI)
		for _, piece := range r.pieces[r.out.mark:] {
			b.Text(piece)
		}
		r.pieces = r.pieces[:r.out.mark]
		r.out = output{w: &b.Writer, final: r.out.final}
	}
	return r.out.w
}

func (r *run) takeBuilder() *xmltree.Builder {
	if r.building == len(r.builders) {
		r.builders = append(r.builders, new(xmltree.Builder))
	}
	r.building++
	return r.builders[r.building-1]
}

// finishTree finishes the tree of the builder last taken.
func (r *run) finishTree() xmltree.Node {
	r.building--
	b := r.builders[r.building]
	r.Allocated += int64(b.Size() + treeOverhead)
	root := b.Finish()
	if r.sharing > 0 {
		root.Document().SortLast()
	}
	return root
}

// text writes a text node.
func (r *run) text(s string) {
	r.Work(1 + len(s)>>5)
	switch r.out.kind {
	case toWriter:
		r.out.w.Text(s)
	case toItems:
		r.leaf(xmltree.NewText(s))
	default:
		r.out.atomic = false
		if s != "" {
			r.pieces = append(r.pieces, s)
		}
	}
}

// unescapedText writes text with output escaping disabled, which has an effect
// only in a final result.
func (r *run) unescapedText(s string) {
	if !r.out.final {
		r.text(s)
		return
	}
	r.Work(1 + len(s)>>5)
	if w := r.writer(); w != nil {
		w.UnescapedText(s)
	} else {
		r.leaf(xmltree.NewUnescapedText(s))
	}
}

// evalToWrite evaluates an expression whose value is about to be written.
func (r *run) evalToWrite(e *xpeval.Expr) xdm.Sequence {
	r.out.finalCalls = r.out.final
	value := e.Eval(&r.Context)
	r.out.finalCalls = false
	return value
}

// leaf writes a node that was just made, with no parent and no children.
func (r *run) leaf(n xmltree.Node) {
	r.Allocated += int64(n.Document().Size() + treeOverhead)
	r.item(xdm.NewNode(n))
}

// attribute writes an attribute.
func (r *run) attribute(name xmltree.QName, value string) {
	w := r.writer()
	if w == nil {
		r.leaf(xmltree.NewAttribute(name, value))
		return
	}
	const big = 4096
	if len(value) > big {
		r.meter.attributes += int64(len(value))
		r.Work(len(value) >> 5)
	}
	check(w.Attribute(name, value))
}

// item writes an item as xsl:sequence does.
func (r *run) item(it xdm.Item) {
	switch {
	case r.out.kind == toItems:
		r.items = append(r.items, it)
	case r.out.kind == toText:
		r.text(r.Text(it))
	case it.IsNode():
		r.copyNode(it, true)
	case r.out.kind == toWriter:
		s := it.String()
		r.Work(1 + len(s)>>5)
		r.out.w.Atomic(s)
	default:
		if r.out.atomic {
			r.text(" ")
		}
		r.text(it.String())
		r.out.atomic = true
	}
}

func (r *run) sequence(seq xdm.Sequence) {
	r.Work(len(seq))
	for _, it := range seq {
		r.item(it)
	}
}

// copyNode copies a node into a tree.
func (r *run) copyNode(it xdm.Item, namespaces bool) {
	if s, ok := it.LazyText(); ok {
		r.text(s)
		return
	}
	n := it.Node()
	doc := n.Document()
	switch {
	case r.out.final && doc.HasUnescapedText():
		check(r.writer().CopyAsWritten(n, namespaces))
	case n.Kind() == xmltree.TextNode:
		r.text(n.StringValue())
		return
	default:
		check(r.writer().Copy(n, namespaces))
	}
	// A few nodes may hold much text, so charge for the tree's average node.
	r.Work(n.Size() * (1 + doc.Size()/doc.Len()>>5))
}

// element runs write, which writes one element, where the output has no Writer.
func (r *run) element(baseURI string, write instruction) {
	if r.writer() != nil {
		write(r)
		return
	}
	outer := r.out
	b := r.takeBuilder()
	b.BeginElement(baseURI)
	r.out = output{w: &b.Writer, final: outer.final}
	write(r)
	r.out = outer
	r.item(xdm.NewNode(r.finishTree()))
}

// documentNode writes a document node whose content comes from body.
func (r *run) documentNode(baseURI *string, body instruction) {
	if w := r.writer(); w != nil {
		w.StartDocument()
		body(r)
		w.EndDocument()
		return
	}
	final := r.out.final
	r.item(r.fragment(baseURI, func(r *run) {
		r.out.final = final
		body(r)
	}))
}

// fragment returns a temporary tree with what body writes.
func (r *run) fragment(baseURI *string, body instruction) xdm.Item {
	outer := r.out
	r.out = output{kind: toFragment, mark: len(r.pieces), baseURI: baseURI}
	body(r)
	inner := r.out
	r.out = outer
	if inner.kind == toWriter {
		return xdm.NewNode(r.finishTree())
	}
	text := r.joinPieces(inner.mark)
	d := r.newLazyDocument(len(text))
	d.Text, d.BaseURI = text, *baseURI
	return d.Item()
}

func (r *run) newLazyDocument(size int) *xdm.LazyDocument {
	// Among others, a big text would be kept for as long as any of them.
	if size > 4096 {
		return new(xdm.LazyDocument)
	}
	if r.fragments++; r.fragments <= len(r.firstLazy) {
		return &r.firstLazy[r.fragments-1]
	}
	if len(r.lazy) == 0 {
		r.lazy = make([]xdm.LazyDocument, 16)
	}
	d := &r.lazy[0]
	r.lazy = r.lazy[1:]
	return d
}

// joinPieces pops the pieces from mark on, and returns them as one string.
func (r *run) joinPieces(mark int) string {
	pieces := r.pieces[mark:]
	r.pieces = r.pieces[:mark]
	return r.Join(pieces, "")
}

// collectText returns the string values of what body writes, joined.
func (r *run) collectText(body instruction) string {
	outer, mark := r.out, len(r.pieces)
	r.out = output{kind: toText}
	body(r)
	r.out = outer
	return r.joinPieces(mark)
}

// A collection is a sequence that instructions are writing.
type collection struct {
	outer output
	mark  int
}

func (r *run) beginCollection(final bool) collection {
	c := collection{r.out, len(r.items)}
	r.out = output{kind: toItems, final: final}
	return c
}

// endCollection moves the sequence onto the stack.
func (r *run) endCollection(c collection) xdm.Sequence {
	mark := r.Mark()
	r.PushAll(r.items[c.mark:])
	r.out, r.items = c.outer, r.items[:c.mark]
	return r.Since(mark)
}

// collect returns what body writes, on the stack.
func (r *run) collect(body instruction, final bool) xdm.Sequence {
	c := r.beginCollection(final)
	body(r)
	return r.endCollection(c)
}

// simpleContent joins a sequence as XSLT 2.0, section 5.7.2, says: adjacent
// text nodes merge, and the separator goes between everything else.
func (r *run) simpleContent(seq xdm.Sequence, separator string) string {
	if len(seq) <= 1 {
		return r.Text(seq.First())
	}
	r.Work(len(seq))
	mark, afterText, held := len(r.pieces), false, xpeval.Hoard{}
	for _, it := range seq {
		s := held.Add(&r.Context, it.String())
		isText := it.IsNode() && it.Node().Kind() == xmltree.TextNode
		if isText && s == "" {
			continue
		}
		if len(r.pieces) > mark && (!isText || !afterText) {
			r.pieces = append(r.pieces, separator)
		}
		r.pieces, afterText = append(r.pieces, s), isText
	}
	return r.joinPieces(mark)
}
