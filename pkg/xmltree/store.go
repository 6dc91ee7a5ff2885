package xmltree

import "strings"

// A store is a tree under construction, for the parser and the Builder alike.
// Its slices only ever grow at the end, so finished trees can share their
// arrays with the trees that follow.
type store struct {
	nodes      []record
	scopes     []scope
	namespaces []Namespace // backs the lists in scopes
	text       []byte
	current    int32 // the open document or element, or -1
}

// begin starts a new tree in the room that the last one left.
func (s *store) begin() {
	s.nodes, s.text = s.nodes[len(s.nodes):], s.text[len(s.text):]
	s.scopes = s.scopes[len(s.scopes):]
	s.current = -1
}

// open adds a document or element.
func (s *store) open(kind Kind, name uint32) {
	scope := uint32(0)
	if s.current >= 0 {
		scope = s.nodes[s.current].b
	}
	s.nodes = append(s.nodes, record{info: uint32(kind) | name<<nameShift, parent: s.current, b: scope})
	s.current = int32(len(s.nodes) - 1)
}

// declare gives the element just opened a scope of its own. It keeps a list
// that is lasting, and copies any other.
func (s *store) declare(list []Namespace, lasting bool) {
	if len(s.scopes) == 0 {
		s.scopes = append(reserve(s.scopes, 4, 64), xmlScope)
	}
	copied := s.scopes[len(s.scopes)-1].copied
	if !lasting {
		s.namespaces = append(reserve(s.namespaces[len(s.namespaces):], len(list), 64), list...)
		list, copied = s.namespaces, copied+int32(len(list))
	}
	r := &s.nodes[s.current]
	outer := &s.scopes[r.scope()]
	s.scopes = append(s.scopes, scope{list, r.scope(), outer.first + int32(len(outer.declared)), copied})
	r.b = uint32(len(s.scopes) - 1)
}

func (s *store) close() {
	r := &s.nodes[s.current]
	r.a = uint32(len(s.nodes))
	s.current = r.parent
}

// addLeaf adds a node with a copy of value.
func (s *store) addLeaf(info uint32, value string) {
	s.nodes = append(s.nodes, record{info | flagText, s.current, uint32(len(s.text)), uint32(len(value))})
	s.text = append(s.text, value...)
}

// lastText returns the text node that more text would join, or nil.
func (s *store) lastText() *record {
	if n := len(s.nodes); n > 0 {
		if r := &s.nodes[n-1]; r.kind() == TextNode && r.parent == s.current {
			return r
		}
	}
	return nil
}

// extend adds to the text node whose value ends s.text.
func (s *store) extend(r *record, text string) {
	r.b += uint32(len(text))
	s.text = append(s.text, text...)
}

// finish moves the tree into d.
func (s *store) finish(d *Document, names []QName) {
	d.nodes, d.names, d.scopes, d.text = s.nodes, names, s.scopes, frozen(s.text)
	if len(d.scopes) == 0 {
		d.scopes = onlyXMLScope
	}
	d.serial = lastSerial.Add(1)
}

// grow adds an element, of which the caller must set every field. With a struct
// of more than four words that is much faster than append, which builds it on
// the stack and stalls on copying it.
func grow[T any](s *[]T) *T {
	n := len(*s)
	if n == cap(*s) {
		var zero T
		*s = append(*s, zero)
	}
	*s = (*s)[:n+1]
	return &(*s)[n]
}

// reserve returns the empty slice s if it has room for n elements, and
// otherwise a new one with room for at least block.
func reserve[T any](s []T, n, block int) []T {
	if cap(s) >= n {
		return s
	}
	return make([]T, 0, max(n, block))
}

// A nameTable numbers the names of a series of trees.
type nameTable struct {
	list     []QName
	first    map[Name]uint32  // the first entry for each name
	prefixed map[QName]uint32 // entries that differ from it in their prefix
}

// maxKeptNames bounds the names that one tree hands on to the next.
const maxKeptNames = 4096

// stale reports whether the table needs a reset before the next tree.
func (t *nameTable) stale() bool { return len(t.list) == 0 || len(t.list) > maxKeptNames }

func (t *nameTable) reset() { *t = nameTable{list: make([]QName, 1, 8), first: map[Name]uint32{}} }

func (t *nameTable) index(name QName) uint32 {
	i, known := t.first[name.Name]
	if known && t.list[i].Prefix == name.Prefix {
		return i
	}
	if i, ok := t.prefixed[name]; ok {
		return i
	}
	// The prefix may be part of an input that the table would keep alive.
	name.Prefix = strings.Clone(name.Prefix)
	i = uint32(len(t.list))
	t.list = append(t.list, name)
	if !known {
		t.first[name.Name] = i
		return i
	}
	if t.prefixed == nil {
		t.prefixed = map[QName]uint32{}
	}
	t.prefixed[name] = i
	return i
}
