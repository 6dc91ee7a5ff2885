package xmltree

// copyState remembers the namespaces of the last element copied, since the
// next one usually has the same.
type copyState struct {
	lastSerial uint64
	lastScope  int32
	lastList   []Namespace
	declarable []Namespace // the last list found to be so
	unescaped  []stretch   // during CopyAsWritten
}

func (c *copyState) namespacesOf(n Node) []Namespace {
	scope := n.record().scope()
	if scope == 0 {
		return nil
	}
	// The list that a temporary tree was built with is likely to be in scope
	// where the tree is copied to, which the Writer sees if it is the same slice.
	if s := &n.doc.scopes[scope]; s.outer == 0 && len(s.declared) <= searchLimit && c.isDeclarable(s.declared) {
		return s.declared
	}
	if c.lastSerial != n.doc.serial || c.lastScope != scope {
		c.lastSerial, c.lastScope, c.lastList = n.doc.serial, scope, n.Namespaces()
	}
	return c.lastList
}

// StartCopy opens an element with the name of the element n, and with its
// namespaces if asked.
func (w *Writer) StartCopy(n Node, namespaces bool) {
	w.StartElement(n.QName())
	if namespaces {
		w.Namespaces(w.namespacesOf(n))
	}
}

// Copy writes n and everything in it. Without namespaces, elements get only
// those that their names need. The error is a [*ContentError], and arises only
// if n is an attribute or namespace node.
func (w *Writer) Copy(n Node, namespaces bool) error {
	switch n.Kind() {
	case AttributeNode:
		return w.Attribute(n.QName(), n.StringValue())
	case NamespaceNode:
		return w.Namespace(n.Name().Local(), n.StringValue())
	case DocumentNode:
		w.atomic = false
		w.copyRange(n.doc, n.index+1, n.record().end(), namespaces)
	default:
		w.copyRange(n.doc, n.index, n.doc.after(n.index), namespaces)
	}
	return nil
}

// copyRange copies a run of siblings. It loops, as trees may be very deep.
func (w *Writer) copyRange(d *Document, from, to int32, namespaces bool) {
	if from == to {
		return
	}
	top := d.nodes[from].parent
	current := top
	closeUpTo := func(parent int32) {
		for ; current != parent; current = d.nodes[current].parent {
			w.EndElement()
		}
	}
	for i := from; i < to; i++ {
		r := &d.nodes[i]
		closeUpTo(r.parent)
		switch r.kind() {
		case ElementNode:
			n := Node{doc: d, index: i}
			w.StartCopy(n, namespaces && r.parent == top)
			if namespaces && r.parent != top && r.scope() != d.nodes[r.parent].scope() {
				for _, ns := range d.scopes[r.scope()].declared {
					w.requested.push(ns)
				}
			}
			current = i
		case AttributeNode:
			w.addAttribute(d.names[r.name()], d.value(r))
		case TextNode:
			if w.unescaped != nil {
				w.copyPartlyUnescaped(d, r)
			} else {
				w.Text(d.value(r))
			}
		case CommentNode:
			w.Comment(d.value(r))
		case ProcessingInstructionNode:
			w.ProcessingInstruction(d.names[r.name()].Local(), d.value(r))
		}
	}
	closeUpTo(top)
}
