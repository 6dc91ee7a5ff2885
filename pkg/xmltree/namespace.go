package xmltree

import "slices"

// LookupPrefix returns the URI that prefix is bound to on the element n. The
// empty prefix asks for the default namespace.
func (n Node) LookupPrefix(prefix string) (uri string, ok bool) {
	if n.Kind() != ElementNode {
		return "", false
	}
	for i := n.record().scope(); i >= 0; i = n.doc.bindings[i].outer {
		if b := &n.doc.bindings[i]; b.Prefix == prefix {
			return b.URI, b.URI != ""
		}
	}
	return "", false
}

// Namespaces returns the namespaces in scope on the element n, outermost first.
// The prefix xml, which is always in scope, is left out.
func (n Node) Namespaces() []Namespace {
	var list []Namespace
	for _, i := range n.appendVisibleBindings(nil) {
		list = append(list, n.doc.bindings[i].Namespace)
	}
	return list
}

// NamespaceNodes returns the namespace axis of n in document order. For an
// element it starts with the prefix xml.
func (n Node) NamespaceNodes() []Node {
	if n.Kind() != ElementNode {
		return nil
	}
	var nodes []Node
	for _, i := range n.appendVisibleBindings([]int32{0}) {
		nodes = append(nodes, Node{n.doc, n.index, i + 1})
	}
	return nodes
}

// appendVisibleBindings appends, outermost first, the bindings around n that
// no inner one overrides or undeclares.
func (n Node) appendVisibleBindings(dst []int32) []int32 {
	if n.Kind() != ElementNode {
		return dst
	}
	start := len(dst)
	seen := map[string]bool{}
	for i := n.record().scope(); i > 0; i = n.doc.bindings[i].outer {
		b := &n.doc.bindings[i]
		if !seen[b.Prefix] && b.URI != "" {
			dst = append(dst, i)
		}
		seen[b.Prefix] = true
	}
	slices.Reverse(dst[start:])
	return dst
}

// ownBindings returns the range of bindings that the element n itself declares.
func (n Node) ownBindings() []binding {
	d, r := n.doc, n.record()
	outer := int32(0)
	if r.parent >= 0 {
		outer = d.nodes[r.parent].scope()
	}
	first := r.scope() + 1
	for i := r.scope(); i != outer; i = d.bindings[i].outer {
		first = i
	}
	return d.bindings[first : r.scope()+1]
}

// A prefixStack tracks the namespaces in scope while elements open and close.
type prefixStack struct {
	list []Namespace
	// Once the list is too long to search, innermost holds the position of
	// each prefix in it, and hidden the position that each entry overrides.
	innermost map[string]int
	hidden    []int
}

// searchLimit is the length up to which searching a list beats keeping a map.
const searchLimit = 24

// find returns the position of the innermost entry for prefix, or -1.
func (s *prefixStack) find(prefix string) int {
	if s.innermost != nil {
		return s.innermost[prefix] - 1
	}
	for i := len(s.list) - 1; i >= 0; i-- {
		if s.list[i].Prefix == prefix {
			return i
		}
	}
	return -1
}

// uri returns what prefix is bound to, or "".
func (s *prefixStack) uri(prefix string) string {
	if i := s.find(prefix); i >= 0 {
		return s.list[i].URI
	}
	if prefix == "xml" {
		return XMLNamespace
	}
	return ""
}

func (s *prefixStack) push(ns Namespace) {
	s.list = append(s.list, ns)
	if s.innermost == nil {
		if len(s.list) <= searchLimit {
			return
		}
		s.innermost = map[string]int{}
	}
	for i := len(s.hidden); i < len(s.list); i++ {
		s.hidden = append(s.hidden, s.innermost[s.list[i].Prefix])
		s.innermost[s.list[i].Prefix] = i + 1
	}
}

func (s *prefixStack) truncate(n int) {
	if s.innermost != nil {
		s.unindex(n)
	}
	s.list = s.list[:n]
}

func (s *prefixStack) unindex(n int) {
	if n == 0 {
		s.innermost, s.hidden = nil, s.hidden[:0]
		return
	}
	for i := len(s.list) - 1; i >= n; i-- {
		s.innermost[s.list[i].Prefix] = s.hidden[i]
	}
	s.hidden = s.hidden[:n]
}
