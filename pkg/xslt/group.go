package xslt

import (
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
)

// A group is the value of current-group() and current-grouping-key().
type group struct {
	items xdm.Sequence
	key   xdm.Item // zero when grouping by pattern
	last  int      // the position in the population of the last item added
}

// A grouper divides a population. It may change the focus and push on the stack.
type grouper func(r *run, population xdm.Sequence, comparer xdm.Comparer) []group

func (c *compiler) forEachGroup(e *element) instruction {
	population := c.expression(e, "select")
	ofNodes := population.Type.Type == xdm.Node
	divide, collation := c.grouper(e, ofNodes), c.attributeTemplate(e, "collation")
	sorts, content := e.leading("sort")
	keys, body := c.sortKeys(sorts, ofNodes), c.loopBody(content, ofNodes)
	return func(r *run) {
		focus, outer, mark := r.Focus, r.dynamic, r.Mark()
		comparer := r.Comparer(e.collation)
		if collation.eval != nil {
			comparer.Collation = collation.collation(r, e, "XTDE1110")
		}
		groups := divide(r, population.Eval(&r.Context), comparer)
		r.Focus = focus
		enter := func(i int) { r.group, r.Item = &groups[i], groups[i].items[0] }
		var order []int
		if keys != nil {
			order = r.sortOrder(keys, len(groups), enter)
		}
		r.rule, r.Size = nil, len(groups)
		for i := range groups {
			r.Work(1 + len(content))
			if r.Position = i + 1; order != nil {
				i = order[i]
			}
			enter(i)
			body(r)
		}
		r.Focus, r.dynamic = focus, outer
		r.Release(mark)
	}
}

func (c *compiler) grouper(e *element, ofNodes bool) (divide grouper) {
	var given []string
	for _, attribute := range []string{"group-by", "group-adjacent", "group-starting-with", "group-ending-with"} {
		if e.has(attribute) {
			given = append(given, attribute)
		}
	}
	if len(given) != 1 {
		e.fail("XTSE1080", "xsl:for-each-group needs exactly one of group-by, group-adjacent, group-starting-with and group-ending-with")
	}
	switch attribute := given[0]; attribute {
	case "group-by":
		c.withFocus(ofNodes, func() { divide = groupBy(c.expression(e, attribute)) })
	case "group-adjacent":
		c.withFocus(ofNodes, func() { divide = groupAdjacent(c.expression(e, attribute)) })
	default:
		if e.has("collation") {
			e.fail("XTSE1090", "a collation is of no use with %s", attribute)
		}
		divide = groupAt(c.patternAttribute(e, attribute), attribute == "group-ending-with")
	}
	return divide
}

// groupingKey atomises a key; an untyped one counts as a string.
func (r *run) groupingKey(it xdm.Item) xdm.Item {
	if it.IsNode() || it.Type() == xdm.UntypedAtomic {
		return xdm.NewString(r.Text(it))
	}
	return it
}

func groupBy(keys *xpeval.Expr) grouper {
	return func(r *run, population xdm.Sequence, comparer xdm.Comparer) (groups []group) {
		index, members, held := map[xdm.Key]int{}, 0, xpeval.Hoard{}
		for i, it := range population {
			r.Focus = xpeval.Focus{Item: it, Position: i + 1, Size: len(population)}
			mark, known := r.Mark(), len(groups)
			for _, key := range keys.Eval(&r.Context) {
				r.Work(1)
				key = r.groupingKey(key)
				hash := comparer.Key(key)
				n, ok := index[hash]
				if !ok {
					n, index[hash], groups = len(groups), len(groups), append(groups, group{key: key})
					if key.IsTextual() {
						held.Add(&r.Context, key.String())
					}
				}
				if g := &groups[n]; g.last != i+1 {
					g.items, g.last = append(g.items, it), i+1
					members++
				}
			}
			r.Release(mark)
			r.checkEntries(members)
			// On the stack, the keys count towards the memory limit.
			for _, g := range groups[known:] {
				r.Push(g.key)
			}
		}
		// So do the members.
		for i := range groups {
			mark := r.Mark()
			r.PushAll(groups[i].items)
			groups[i].items = r.Since(mark)
		}
		return groups
	}
}

func groupAdjacent(keys *xpeval.Expr) grouper {
	return func(r *run, population xdm.Sequence, comparer xdm.Comparer) (groups []group) {
		start := 0
		for i, it := range population {
			r.Work(1)
			r.Focus = xpeval.Focus{Item: it, Position: i + 1, Size: len(population)}
			mark := r.Mark()
			seq := keys.Eval(&r.Context)
			if len(seq) != 1 {
				xdm.Raise("XTTE1100", "group-adjacent must give one value for each item, but gave %d", len(seq))
			}
			key := r.groupingKey(seq[0])
			r.Release(mark)
			if i == 0 || !comparer.Same(key, groups[len(groups)-1].key) {
				start, groups = i, append(groups, group{key: key})
				r.Push(key)
			}
			groups[len(groups)-1].items = population[start : i+1]
		}
		return groups
	}
}

func groupAt(boundary *pattern, ending bool) grouper {
	return func(r *run, population xdm.Sequence, _ xdm.Comparer) (groups []group) {
		start, previousMatched := 0, false
		for i, it := range population {
			r.Work(1)
			if !it.IsNode() {
				xdm.Raise("XTTE1120", "only nodes can be grouped by a pattern, not an %s", it.Type())
			}
			matched := boundary.matches(r, it.Node())
			if i == 0 || ending && previousMatched || !ending && matched {
				start, groups = i, append(groups, group{})
			}
			groups[len(groups)-1].items, previousMatched = population[start:i+1], matched
		}
		return groups
	}
}
