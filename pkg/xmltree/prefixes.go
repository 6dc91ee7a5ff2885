package xmltree

// A prefixStack tracks the namespaces in scope while elements open and close.
type prefixStack struct {
	list []Namespace
	// hints holds, by a hash of the prefix, where one was last pushed or found.
	hints [128]uint8
	// Once the list is too long to search, innermost holds the position of
	// each prefix in it, and hidden the position that each entry overrides.
	innermost map[string]int
	hidden    []int
}

// searchLimit is the length up to which searching a list beats keeping a map.
const searchLimit = 64

// find returns the position of the innermost entry for prefix, or -1.
func (s *prefixStack) find(prefix string) int {
	if s.innermost != nil {
		return s.innermost[prefix] - 1
	}
	hint := s.hint(prefix)
	if i := int(*hint); i < len(s.list) && s.list[i].Prefix == prefix {
		return i
	}
	for i := len(s.list) - 1; i >= 0; i-- {
		if s.list[i].Prefix == prefix {
			*hint = uint8(i)
			return i
		}
	}
	return -1
}

func (s *prefixStack) hint(prefix string) *uint8 {
	if prefix == "" {
		return &s.hints[0]
	}
	return &s.hints[(uint(prefix[0])*5+uint(prefix[len(prefix)-1])*3+uint(len(prefix))*17)%uint(len(s.hints))]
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
	*s.hint(ns.Prefix) = uint8(len(s.list))
	s.list = append(s.list, ns)
	s.index()
}

// fill puts namespaces with distinct prefixes on the empty stack.
func (s *prefixStack) fill(list []Namespace) {
	s.list = append(s.list, list...)
	s.index()
}

// index brings the map up to date, if the list is long enough to need one.
func (s *prefixStack) index() {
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
