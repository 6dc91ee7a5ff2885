package xslt

import (
	"slices"

	"harvest/pkg/internal/collation"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/xmltree"
)

// A key is all the xsl:key declarations of one name.
type key struct {
	unit
	name        xmltree.Name
	definitions []*keyDefinition
	collation   *collation.Collation
	// asStrings is set by 1.0 compatibility, in which all values are strings.
	asStrings bool
	sharing
}

type keyDefinition struct {
	source *element
	at     int32
	match  *pattern
	use    *xpeval.Expr
}

// A keyIndex lists the nodes of one tree by key value, in document order.
type keyIndex struct {
	byText  map[string]xdm.Sequence
	byValue map[xdm.Key]xdm.Sequence
	types   []xdm.Type // of the values in byValue
}

type keyedTree struct {
	key  *key
	tree *xmltree.Document
}

func (c *compiler) declareKeys() (all []*key) {
	for _, d := range c.declared("key") {
		name, rules := d.name(), d.collation
		if uri, ok := d.attribute("collation"); ok {
			if rules, ok = d.findCollation(uri); !ok {
				d.fail("XTSE1210", "the collation %q is not known", uri)
			}
		}
		k := c.sheet.keys[name]
		if k == nil {
			k = &key{name: name, collation: rules}
			c.sheet.keys[name], all = k, append(all, k)
		}
		if k.collation.URI() != rules.URI() {
			d.fail("XTSE1220", "the declarations of the key %s have different collations", name)
		}
		if d.has("use") == (len(d.children) > 0) {
			d.fail("XTSE1205", "xsl:key needs either a use attribute or content")
		}
		k.asStrings = k.asStrings || d.backwards()
		k.definitions = append(k.definitions, &keyDefinition{source: d.element, at: c.place(d.element)})
	}
	return all
}

func (c *compiler) compileKey(k *key) {
	c.within(&k.unit, func() {
		for _, d := range k.definitions {
			d.match = c.patternAttribute(d.source, "match")
			if d.use = c.expression(d.source, "use"); d.use == nil {
				d.use = c.collected(d.source.children)
			}
		}
	})
}

// index returns the index of a tree, building it if need be.
func (r *run) index(k *key, tree *xmltree.Document) *keyIndex {
	id := keyedTree{k, tree}
	index, known := r.indexes[id]
	switch {
	case known && index == nil:
		r.raiseFatal(xdm.Errorf("XTDE0640", "the key %s depends on itself", k.name))
	case known:
		return index
	}
	shared := tree != r.source.Document() && r.canShare(&k.sharing)
	if shared {
		if found, ok := tree.Cache().Load(k); ok {
			return found.(*keyIndex)
		}
	}
	memorise(&r.indexes, id, nil)
	at := r.at
	if err := r.try(func() { r.isolated(&k.unit, xpeval.Focus{}, func() { index = k.build(r, tree) }) }); err != nil {
		delete(r.indexes, id)
		r.raiseFatal(err)
	}
	r.at = at
	if shared && !r.tainted {
		tree.Cache().Store(k, index)
		delete(r.indexes, id)
	} else {
		r.indexes[id] = index
	}
	return index
}

func (k *key) build(r *run, tree *xmltree.Document) *keyIndex {
	index := &keyIndex{byText: map[string]xdm.Sequence{}, byValue: map[xdm.Key]xdm.Sequence{}}
	comparer, entries := r.Comparer(k.collation), 0
	for i := range tree.Len() {
		n := tree.At(i, 0)
		r.Work(1)
		for _, d := range k.definitions {
			if !d.match.matches(r, n) {
				continue
			}
			mark, node := r.Mark(), xdm.NewNode(n)
			r.at, r.Focus = d.at, xpeval.Focus{Item: node, Position: 1, Size: 1}
			values := d.use.Eval(&r.Context)
			for _, value := range values {
				if k.asStrings || value.IsTextual() {
					text := k.collation.Key(value.String())
					index.byText[text] = appendOnce(index.byText[text], node)
					entries += len(text) / int(bytesPerItem)
					r.checkEntries(entries)
				} else if !value.IsNaN() {
					hash := comparer.Key(value)
					index.byValue[hash] = appendOnce(index.byValue[hash], node)
					if !slices.Contains(index.types, value.Type()) {
						index.types = append(index.types, value.Type())
					}
				}
			}
			r.Release(mark)
			entries += len(values)
			r.checkEntries(entries)
		}
	}
	return index
}

func appendOnce(nodes xdm.Sequence, node xdm.Item) xdm.Sequence {
	if len(nodes) > 0 && nodes[len(nodes)-1] == node {
		return nodes
	}
	return append(nodes, node)
}

func (k *key) find(r *run, index *keyIndex, value xdm.Item) xdm.Sequence {
	if k.asStrings || value.IsTextual() {
		nodes := index.byText[k.collation.Key(value.String())]
		if index.types != nil && value.Atomize().Type() == xdm.UntypedAtomic {
			return k.findAsEachType(r, index, value.Atomize(), nodes)
		}
		return nodes
	}
	return index.byValue[r.Comparer(k.collation).Key(value)]
}

// findAsEachType adds the nodes that an untyped value finds when it is cast to
// the types of the key's values, as in Saxon.
func (k *key) findAsEachType(r *run, index *keyIndex, untyped xdm.Item, nodes xdm.Sequence) xdm.Sequence {
	for _, t := range index.types {
		if t.IsNumeric() {
			t = xdm.Double
		}
		value, err := xdm.Cast(untyped, t)
		if err != nil {
			continue
		}
		if found := k.find(r, index, value); len(nodes) == 0 {
			nodes = found
		} else {
			nodes = xdm.SortNodes(slices.Concat(nodes, found))
		}
	}
	return nodes
}

// lookUp returns the nodes at or under top that have one of the values.
func (k *key) lookUp(r *run, top xmltree.Node, values xdm.Sequence) (nodes xdm.Sequence) {
	index := r.index(k, top.Document())
	if len(values) == 1 {
		nodes = k.find(r, index, values[0])
	} else {
		mark := r.Mark()
		for _, value := range values {
			r.Work(1)
			r.PushAll(k.find(r, index, value))
		}
		nodes = xdm.SortNodes(r.Since(mark))
	}
	if top == top.Root() {
		return nodes
	}
	from, _ := slices.BinarySearchFunc(nodes, xdm.NewNode(top), xdm.CompareNodes)
	to := from
	for to < len(nodes) && top.Contains(nodes[to].Node()) {
		to++
	}
	return nodes[from:to]
}

// keyFunction is fn:key.
func (c *compiler) keyFunction(e *element, call *xpeval.Call) xpeval.Expr {
	named := func(text string) *key {
		if name, fault := e.expand(text, ""); fault == goodName {
			return c.sheet.keys[name.Name]
		}
		return nil
	}
	var known *key
	if text, ok := call.Args[0].ConstantString(); ok {
		known = named(text)
	}
	if known != nil {
		c.unit.uses = append(c.unit.uses, &known.unit)
	} else {
		c.unit.perRun = true
	}
	args, uses := call.Args, xpeval.UsesRoot
	if len(args) == 3 {
		uses = 0
	}
	return xpeval.Expr{Uses: uses, Eval: func(x *xpeval.Context) xdm.Sequence {
		k := known
		if k == nil {
			if k = named(args[0].Str(x)); k == nil {
				xdm.Raise("XTDE1260", "there is no key named %s", xdm.Quote(args[0].Str(x)))
			}
		}
		top := x.Item.Node()
		if len(args) == 3 {
			top = args[2].First(x).Node()
		} else if !top.IsZero() {
			top = top.Root()
		}
		if top.IsZero() || top.Root().Kind() != xmltree.DocumentNode {
			xdm.Raise("XTDE1270", "key() needs a node in a tree whose root is a document node")
		}
		return k.lookUp(runOf(x), top, args[1].Eval(x))
	}}
}
