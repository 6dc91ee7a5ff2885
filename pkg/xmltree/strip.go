package xmltree

// A stripper decides, element by element, whether whitespace-only text is
// dropped (XSLT 2.0, section 4.4).
type stripper struct {
	test      func(Name) bool
	answers   []answer // of test, by the index of the name
	open      []spaceRule
	stripping bool // in the innermost open element
}

type answer struct{ known, strip bool }

type spaceRule struct{ preserve, strip bool }

func (s *stripper) reset(test func(Name) bool) {
	*s = stripper{test: test, answers: s.answers[:0], open: s.open[:0]}
}

// enter opens an element, given its xml:space attribute, if any, and whether
// the DTD makes its white space ignorable.
func (s *stripper) enter(name Name, index uint32, xmlSpaceValue string, ignorable bool) {
	preserve := xmlSpaceValue == "preserve" ||
		xmlSpaceValue != "default" && len(s.open) > 0 && s.open[len(s.open)-1].preserve
	s.stripping = ignorable || !preserve && s.test != nil && s.ask(name, int(index))
	s.open = append(s.open, spaceRule{preserve, s.stripping})
}

func (s *stripper) ask(name Name, index int) bool {
	if index >= len(s.answers) {
		s.answers = append(s.answers, make([]answer, index+1-len(s.answers))...)
	}
	if !s.answers[index].known {
		s.answers[index] = answer{true, s.test(name)}
	}
	return s.answers[index].strip
}

// leave closes elements until depth are open.
func (s *stripper) leave(depth int) {
	if len(s.open) > depth {
		s.open = s.open[:depth]
		s.stripping = depth > 0 && s.open[depth-1].strip
	}
}

// StripSpace copies the tree of n without the text that [Options].StripSpace
// would have dropped, and returns the node that stands for n there. That is n
// itself if there is nothing to drop, and the zero Node if n was dropped.
func StripSpace(n Node, test func(element Name) bool) Node {
	d := n.doc
	var s stripper
	s.reset(test)
	moved := make([]int32, len(d.nodes)+1) // where each node, or the next one kept, goes
	var kept []record
	var ends []int32 // of the open elements
	for i, r := range d.nodes {
		for len(ends) > 0 && ends[len(ends)-1] <= int32(i) {
			ends = ends[:len(ends)-1]
		}
		s.leave(len(ends))
		moved[i] = int32(len(kept))
		if r.kind() == ElementNode {
			value, _ := d.At(i, 0).AttributeValue(xmlSpace)
			s.enter(d.names[r.name()].Name, r.name(), value, false)
			ends = append(ends, r.end())
		}
		if r.kind() != TextNode || !s.stripping || !IsWhitespace(d.value(&r)) {
			kept = append(kept, r)
		}
	}
	if len(kept) == len(d.nodes) {
		return n
	}
	moved[len(d.nodes)] = int32(len(kept))
	for i := range kept {
		r := &kept[i]
		if r.parent >= 0 {
			r.parent = moved[r.parent]
		}
		if r.isContainer() {
			r.a = uint32(moved[r.a])
		}
	}
	out := &Document{
		nodes: kept, names: d.names, scopes: d.scopes, source: d.source, text: d.text,
		baseURI: d.baseURI, serial: lastSerial.Add(1), parsed: d.parsed.renumbered(moved),
	}
	if moved[n.index] == moved[n.index+1] {
		return Node{}
	}
	return Node{out, moved[n.index], n.binding}
}

func (p *parsedDetails) renumbered(moved []int32) *parsedDetails {
	if p == nil {
		return nil
	}
	out := &parsedDetails{uri: p.uri, unparsed: p.unparsed, entityBases: map[int32]string{}}
	for i, line := range p.lines {
		if moved[i] != moved[i+1] {
			out.lines = append(out.lines, line)
		}
	}
	for i, base := range p.entityBases {
		out.entityBases[moved[i]] = base
	}
	return out
}
