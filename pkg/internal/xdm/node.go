package xdm

import (
	"cmp"
	"slices"
	"unsafe"

	"harvest/pkg/xmltree"
)

// NewNode makes an item of a node, which must not be the zero Node.
func NewNode(n xmltree.Node) Item {
	index, namespace := n.Position()
	return Item{unsafe.Pointer(n.Document()), uint64(index)<<32 | uint64(namespace), Node}
}

// OptionalNode is NewNode, but gives no item for the zero Node.
func OptionalNode(n xmltree.Node) Item {
	if n.IsZero() {
		return Item{}
	}
	return NewNode(n)
}

// LazyDocument is a document node that holds only text. Most are only ever
// used as strings, so the tree is built when it is first asked for. That makes
// it unsafe to share between goroutines; NewNode(it.Node()) is safe.
type LazyDocument struct {
	Text, BaseURI string
	root          xmltree.Node
}

// Item returns the document node.
func (d *LazyDocument) Item() Item { return Item{ptr: unsafe.Pointer(d), typ: lazyNode} }

// LazyText returns the text of an item made from a LazyDocument.
func (it Item) LazyText() (string, bool) {
	if it.typ != lazyNode {
		return "", false
	}
	return (*LazyDocument)(it.ptr).Text, true
}

// IsNode reports whether it is a node.
func (it Item) IsNode() bool { return it.typ-Node <= lazyNode-Node }

// IsTextual reports whether it is a node or text, and so compares as a string.
func (it Item) IsTextual() bool { return it.typ-Node <= ENTITY-Node }

// BuiltNode is the part of Node that can be inlined. It reports false for a LazyDocument.
func (it Item) BuiltNode() (xmltree.Node, bool) {
	if it.typ != Node {
		return xmltree.Node{}, false
	}
	return (*xmltree.Document)(it.ptr).At(int(it.n>>32), int(uint32(it.n))), true
}

// Node returns the node that it is, or the zero Node if it is none.
func (it Item) Node() xmltree.Node {
	if n, ok := it.BuiltNode(); ok {
		return n
	}
	if it.typ != lazyNode {
		return xmltree.Node{}
	}
	d := (*LazyDocument)(it.ptr)
	if d.root.IsZero() {
		d.root = xmltree.NewTextDocument(d.Text, d.BaseURI)
	}
	return d.root
}

func (it Item) typedValue() Item {
	if it.typ == Node && it.Node().Kind() >= xmltree.CommentNode {
		return NewString(it.String())
	}
	return NewUntyped(it.String())
}

// CompareNodes compares two nodes by document order.
func CompareNodes(a, b Item) int {
	if a.ptr == b.ptr {
		return cmp.Compare(a.n, b.n)
	}
	return a.Node().Compare(b.Node())
}

// SortNodes puts nodes in document order and drops duplicates, in place. It
// takes one pass if they are in order already.
func SortNodes(nodes Sequence) Sequence {
	for i := 1; i < len(nodes); i++ {
		if CompareNodes(nodes[i-1], nodes[i]) >= 0 {
			slices.SortFunc(nodes, CompareNodes)
			return slices.CompactFunc(nodes, func(a, b Item) bool { return CompareNodes(a, b) == 0 })
		}
	}
	return nodes
}

// Kinds is a set of kinds of node.
type Kinds uint8

// KindsOf returns the set of one kind.
func KindsOf(kind xmltree.Kind) Kinds { return 1 << kind }

// Has reports whether the set includes kind.
func (k Kinds) Has(kind xmltree.Kind) bool { return k&KindsOf(kind) != 0 }

// NodeTest is a name test or a kind test.
type NodeTest struct {
	// Kinds holds one kind, or all of them.
	Kinds Kinds
	// Name is set if the test wants exactly that name.
	Name xmltree.Name
	// URI and Local are the parts of the name that must match, if HasURI is
	// set and if Local is not empty.
	URI, Local string
	HasURI     bool
	// Annotation is the local name of T in element(N, T) or attribute(N, T).
	Annotation string
	// Element is E in document-node(E).
	Element *NodeTest
}

// AnyNode is the test node().
var AnyNode = NodeTest{Kinds: ^Kinds(0)}

// KindTest matches every node of a kind.
func KindTest(kind xmltree.Kind) NodeTest { return NodeTest{Kinds: KindsOf(kind)} }

// NameTest matches nodes of a kind and name.
func NameTest(kind xmltree.Kind, uri, local string) NodeTest {
	return NodeTest{Kinds: KindsOf(kind), Name: xmltree.NewName(uri, local), URI: uri, HasURI: true, Local: local}
}

// NamespaceTest is prefix:*.
func NamespaceTest(kind xmltree.Kind, uri string) NodeTest {
	return NodeTest{Kinds: KindsOf(kind), URI: uri, HasURI: true}
}

// LocalNameTest is *:local.
func LocalNameTest(kind xmltree.Kind, local string) NodeTest {
	return NodeTest{Kinds: KindsOf(kind), Local: local}
}

// Kind returns the one kind that the test accepts, or 0 for node().
func (t *NodeTest) Kind() xmltree.Kind {
	for kind := xmltree.DocumentNode; kind <= xmltree.NamespaceNode; kind++ {
		if t.Kinds == KindsOf(kind) {
			return kind
		}
	}
	return 0
}

// IsPlain reports whether the kind and Name, if that is set, decide the test.
func (t *NodeTest) IsPlain() bool {
	return t.Annotation == "" && t.Element == nil && (!t.Name.IsZero() || !t.HasURI && t.Local == "")
}

// Matches applies the test.
func (t *NodeTest) Matches(n xmltree.Node) bool {
	switch {
	case !t.Kinds.Has(n.Kind()):
		return false
	case !t.Name.IsZero():
		if n.Name() != t.Name {
			return false
		}
	case t.HasURI && n.Name().Space() != t.URI, t.Local != "" && n.Name().Local() != t.Local:
		return false
	case t.Element != nil:
		return t.Element.matchesOnlyChild(n)
	}
	return t.Annotation == "" || t.acceptsUntyped(n.Kind())
}

// acceptsUntyped reports whether the annotation is one that nodes have without a schema.
func (t *NodeTest) acceptsUntyped(kind xmltree.Kind) bool {
	switch t.Annotation {
	case "untyped":
		return kind == xmltree.ElementNode
	case "untypedAtomic", "anyAtomicType", "anySimpleType":
		return kind == xmltree.AttributeNode
	}
	return t.Annotation == "anyType"
}

func (t *NodeTest) matchesOnlyChild(document xmltree.Node) bool {
	found := false
	for child := range document.Children() {
		if kind := child.Kind(); kind == xmltree.TextNode || kind == xmltree.ElementNode {
			if found || !t.Matches(child) {
				return false
			}
			found = true
		}
	}
	return found
}

// Includes reports whether t is known to match all that other does. A nil
// test is node().
func (t *NodeTest) Includes(other *NodeTest) bool {
	if other == nil {
		other = &AnyNode
	}
	return *t == *other || *t == NodeTest{Kinds: t.Kinds} && other.Kinds&^t.Kinds == 0
}

func (t *NodeTest) String() string {
	inside := ""
	switch {
	case t.Kind() == 0:
		return "node()"
	case t.Element != nil:
		inside = t.Element.String()
	case t.Local != "":
		inside = QName{URI: t.URI, Local: t.Local}.String()
	}
	if t.Annotation != "" {
		inside = cmp.Or(inside, "*") + ", xs:" + t.Annotation
	}
	return t.Kind().String() + "(" + inside + ")"
}
