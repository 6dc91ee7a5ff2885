package xmltree

import "iter"

// Root returns the top of the tree that holds n.
func (n Node) Root() Node { return Node{doc: n.doc} }

// Parent returns the parent of n, which for an attribute or namespace node is
// its element.
func (n Node) Parent() Node {
	if n.binding != 0 {
		return n.at(n.index)
	}
	if parent := n.record().parent; parent >= 0 {
		return n.at(parent)
	}
	return Node{}
}

// Contains reports whether m is n or has n as an ancestor.
func (n Node) Contains(m Node) bool {
	if n.binding != 0 {
		return n == m
	}
	return n.doc == m.doc && n.index <= m.index && m.index < n.doc.after(n.index)
}

// Size returns how many nodes n and its descendants are, with their attributes.
func (n Node) Size() int {
	from, to := n.inside()
	return 1 + int(to-from)
}

// inside returns the range of indexes that n's attributes and descendants take.
func (n Node) inside() (from, to int32) {
	if r := n.record(); r.isContainer() && n.binding == 0 {
		return n.index + 1, r.end()
	}
	return 0, 0
}

// laterSiblings returns the range that n's later siblings and their descendants take.
func (n Node) laterSiblings() (from, to int32) {
	r := n.record()
	if r.parent < 0 || r.kind() == AttributeNode || n.binding != 0 {
		return 0, 0
	}
	return n.doc.after(n.index), n.doc.nodes[r.parent].end()
}

// first returns the first node of a range that is no attribute.
func (d *Document) first(from, to int32) Node {
	for i := from; i < to; i++ {
		if d.nodes[i].kind() != AttributeNode {
			return Node{doc: d, index: i}
		}
	}
	return Node{}
}

// firstElement returns the first outermost element of a range with that name,
// or with any name if it is zero.
func (d *Document) firstElement(from, to int32, name Name) Node {
	nodes := d.nodes[:to]
	for i := int(from); i < len(nodes); {
		r := &nodes[i]
		switch {
		case r.kind() != ElementNode:
			i++
		case d.names[r.name()].Name == name || name.IsZero():
			return Node{doc: d, index: int32(i)}
		default:
			i = int(r.end())
		}
	}
	return Node{}
}

// firstElementWith is like firstElement, but the element must also have an
// attribute with that value.
func (d *Document) firstElementWith(from, to int32, name, attribute Name, value string) Node {
	nodes, names := d.nodes[:to], d.names
	for i := int(from); i < len(nodes); {
		r := &nodes[i]
		if r.kind() != ElementNode {
			i++
			continue
		}
		if names[r.name()].Name == name || name.IsZero() {
			for j := i + 1; j < len(nodes) && nodes[j].kind() == AttributeNode; j++ {
				if a := &nodes[j]; names[a.name()].Name == attribute {
					// Codes are short, and mostly differ in their last byte.
					if last := len(value) - 1; int(a.b) == len(value) {
						if v := d.value(a); last < 0 || v[last] == value[last] && v == value {
							return Node{doc: d, index: int32(i)}
						}
					}
					break
				}
			}
		}
		i = int(r.end())
	}
	return Node{}
}

// FirstChild returns the first child of n. Attributes are not children.
func (n Node) FirstChild() Node { return n.doc.first(n.inside()) }

// LastChild returns the last child of n.
func (n Node) LastChild() Node {
	from, to := n.inside()
	if from == to {
		return Node{}
	}
	return n.childAround(to - 1)
}

// childAround returns the child of n that is or contains the node at index.
func (n Node) childAround(index int32) Node {
	nodes := n.doc.nodes
	for nodes[index].parent != n.index {
		index = nodes[index].parent
	}
	if nodes[index].kind() == AttributeNode {
		return Node{}
	}
	return n.at(index)
}

// NextSibling returns the child of the same parent that follows n.
func (n Node) NextSibling() Node {
	if from, to := n.laterSiblings(); from < to {
		return n.at(from)
	}
	return Node{}
}

// PrevSibling returns the child of the same parent that precedes n.
func (n Node) PrevSibling() Node {
	r := n.record()
	if r.parent == n.index-1 || r.kind() == AttributeNode || n.binding != 0 {
		return Node{}
	}
	return n.at(r.parent).childAround(n.index - 1)
}

// FirstChildElement returns the first child element with that name. The zero
// Name matches any element.
func (n Node) FirstChildElement(name Name) Node {
	from, to := n.inside()
	return n.doc.firstElement(from, to, name)
}

// NextSiblingElement returns the next sibling element with that name. The zero
// Name matches any element.
func (n Node) NextSiblingElement(name Name) Node {
	from, to := n.laterSiblings()
	return n.doc.firstElement(from, to, name)
}

// FirstChildWith is like FirstChildElement, but stops only at an element whose
// attribute has that value.
func (n Node) FirstChildWith(name, attribute Name, value string) Node {
	from, to := n.inside()
	return n.doc.firstElementWith(from, to, name, attribute, value)
}

// NextSiblingWith is like NextSiblingElement, but stops only at an element
// whose attribute has that value.
func (n Node) NextSiblingWith(name, attribute Name, value string) Node {
	from, to := n.laterSiblings()
	return n.doc.firstElementWith(from, to, name, attribute, value)
}

// Next returns the node after n in document order, attributes and namespace
// nodes aside.
func (n Node) Next() Node { return n.doc.first(n.index+1, int32(len(n.doc.nodes))) }

// NextWithin is like Next, but stays among the descendants of top. Starting
// from top itself, it walks the descendant axis.
func (n Node) NextWithin(top Node) Node {
	_, to := top.inside()
	return n.doc.first(n.index+1, to)
}

// NextElementWithin is like NextWithin, but stops only at elements with that
// name. The zero Name matches any element.
func (n Node) NextElementWithin(top Node, name Name) Node {
	_, to := top.inside()
	d := n.doc
	for i := n.index + 1; i < to; i++ {
		if r := &d.nodes[i]; r.kind() == ElementNode && (d.names[r.name()].Name == name || name.IsZero()) {
			return n.at(i)
		}
	}
	return Node{}
}

// Following returns the first node of the following axis; Next gives the rest.
func (n Node) Following() Node {
	if n.binding != 0 {
		return n.Next()
	}
	return n.doc.first(n.doc.after(n.index), int32(len(n.doc.nodes)))
}

// Prev returns the node before n in document order, attributes and namespace
// nodes aside. The preceding axis is those that do not contain n.
func (n Node) Prev() Node {
	if n.binding != 0 {
		return n.at(n.index)
	}
	if n.index == 0 {
		return Node{}
	}
	if r := &n.doc.nodes[n.index-1]; r.kind() == AttributeNode {
		return n.at(r.parent)
	}
	return n.at(n.index - 1)
}

// Children yields the children of n in order.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for c := n.FirstChild(); !c.IsZero() && yield(c); {
			c = c.NextSibling()
		}
	}
}

// FirstAttribute returns the first attribute of an element.
func (n Node) FirstAttribute() Node {
	if n.Kind() != ElementNode {
		return Node{}
	}
	return n.NextAttribute()
}

// NextAttribute returns the attribute that follows the attribute n.
func (n Node) NextAttribute() Node {
	if i := n.index + 1; int(i) < len(n.doc.nodes) && n.doc.nodes[i].kind() == AttributeNode {
		return n.at(i)
	}
	return Node{}
}

// Attributes yields the attributes of an element in the order written.
func (n Node) Attributes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for a := n.FirstAttribute(); !a.IsZero() && yield(a); {
			a = a.NextAttribute()
		}
	}
}

// Attribute returns the attribute of n with that name.
func (n Node) Attribute(name Name) Node {
	d := n.doc
	for i, to := n.inside(); i < to && d.nodes[i].kind() == AttributeNode; i++ {
		if d.names[d.nodes[i].name()].Name == name {
			return n.at(i)
		}
	}
	return Node{}
}

// AttributeValue returns the value of the attribute of n with that name, and
// whether there is one.
func (n Node) AttributeValue(name Name) (string, bool) {
	d := n.doc
	for i, to := n.inside(); i < to && d.nodes[i].kind() == AttributeNode; i++ {
		if r := &d.nodes[i]; d.names[r.name()].Name == name {
			return d.value(r), true
		}
	}
	return "", false
}
