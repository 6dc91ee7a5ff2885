package xslt

import (
	"cmp"
	"slices"

	"harvest/pkg/internal/collation"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/internal/xpsyntax"
)

// A sortKey is an xsl:sort.
type sortKey struct {
	source *element
	at     int32
	value  *xpeval.Expr

	order, dataType, lang, caseOrder, collation, stable valueTemplate
}

func (c *compiler) sortKeys(elements []*element, focusIsNode bool) (keys []*sortKey) {
	for i, e := range elements {
		if i > 0 && e.has("stable") {
			e.fail("XTSE1017", "only the first xsl:sort can have the attribute stable")
		}
		k := &sortKey{
			source: e, at: c.place(e),
			order: c.attributeTemplate(e, "order"), dataType: c.attributeTemplate(e, "data-type"),
			lang: c.attributeTemplate(e, "lang"), caseOrder: c.attributeTemplate(e, "case-order"),
			collation: c.attributeTemplate(e, "collation"), stable: c.attributeTemplate(e, "stable"),
		}
		e.checkChoice("order", k.order, orders)
		e.checkChoice("case-order", k.caseOrder, caseOrders)
		e.checkChoice("stable", k.stable, yesOrNo)
		e.checkLanguage(k.lang)
		c.withFocus(focusIsNode, func() {
			if e.has("select") || len(e.children) > 0 {
				k.value = c.selectOrContent(e, "XTSE1015")
			} else {
				k.value = c.translate(e, &xpsyntax.Expr{Op: xpsyntax.ContextItem})
			}
		})
		keys = append(keys, k)
	}
	return keys
}

const (
	orders     = "ascending descending"
	caseOrders = "upper-first lower-first"
	yesOrNo    = "yes no true false 1 0"
)

// checkChoice checks a constant attribute value template against a list.
func (e *element) checkChoice(attribute string, t valueTemplate, list string) {
	if t.constant && !listed(list, trim(t.text)) {
		e.fail("XTSE0020", "%s must be one of %q, not %q", attribute, list, t.text)
	}
}

// choice evaluates an attribute that must be in a list. It is "" if absent.
func (t valueTemplate) choice(r *run, attribute, list string) string {
	if t.eval == nil {
		return ""
	}
	value := trim(t.eval(r))
	if !listed(list, value) {
		xdm.Raise("XTDE0030", "%s must be one of %q, not %s", attribute, list, xdm.Quote(value))
	}
	return value
}

func isLanguage(text string) bool {
	_, err := xdm.Cast(xdm.NewString(text), xdm.Language)
	return err == nil || text == ""
}

func (e *element) checkLanguage(t valueTemplate) {
	if t.constant && !isLanguage(t.text) {
		e.fail("XTSE0020", "%q is not a language code", t.text)
	}
}

func (t valueTemplate) language(r *run) string {
	lang := trim(t.or(r, ""))
	if lang != "" && !t.constant && !isLanguage(lang) {
		xdm.Raise("XTDE0030", "%s is not a language code", xdm.Quote(lang))
	}
	return lang
}

// An ordering is a sort key whose attributes have been evaluated.
type ordering struct {
	descending bool
	dataType   string
	collation  *collation.Collation
}

func (k *sortKey) ordering(r *run) ordering {
	r.at = k.at
	k.stable.choice(r, "stable", yesOrNo)
	o := ordering{k.order.choice(r, "order", orders) == "descending", k.dataType.choice(r, "data-type", "text number"), k.source.collation}
	lang, caseOrder := k.lang.language(r), k.caseOrder.choice(r, "case-order", caseOrders)
	if k.collation.eval != nil {
		o.collation = k.collation.collation(r, k.source, "XTDE1035")
	} else if lang != "" || caseOrder != "" {
		o.collation = collation.ForLanguage(lang, caseOrder)
	}
	return o
}

// collation evaluates a collation attribute, which must be present.
func (t valueTemplate) collation(r *run, e *element, code string) *collation.Collation {
	uri := t.eval(r)
	found, ok := e.findCollation(uri)
	if !ok {
		xdm.Raise(code, "the collation %s is not known", xdm.Quote(uri))
	}
	return found
}

// evaluate returns the key of the context item, or the zero Item. Text comes
// back as its collation key, which compares by code point.
func (k *sortKey) evaluate(r *run, o ordering) xdm.Item {
	mark := r.Mark()
	seq := k.value.Eval(&r.Context)
	if len(seq) > 1 && !k.source.backwards() {
		xdm.Raise("XTTE1020", "a sort key must be a single value, but there are %d", len(seq))
	}
	key := seq.First()
	r.Release(mark)
	switch {
	case o.dataType == "number":
		return xdm.NewDouble(key.Number())
	case o.dataType == "text", key.IsTextual():
		return xdm.NewString(o.collation.Key(r.Text(key)))
	}
	return key
}

// sortOrder returns the indexes of count things in sorted order. focus makes
// one of them the context.
func (r *run) sortOrder(keys []*sortKey, count int, focus func(int)) []int {
	at, outer, mark := r.at, r.Focus, r.Mark()
	orderings := make([]ordering, len(keys))
	for i, k := range keys {
		orderings[i] = k.ordering(r)
	}
	order, rule := make([]int, count), r.rule
	r.rule = nil
	for i := range order {
		r.Work(len(keys))
		order[i], r.Position, r.Size = i, i+1, count
		focus(i)
		for j, k := range keys {
			r.at = k.at
			r.Push(k.evaluate(r, orderings[j]))
		}
	}
	values, comparer := r.Since(mark), r.Comparer(nil)
	slices.SortFunc(order, func(a, b int) int {
		r.Work(1)
		for j := range orderings {
			if c := compareKeys(comparer, values[a*len(keys)+j], values[b*len(keys)+j]); c != 0 {
				if orderings[j].descending {
					return -c
				}
				return c
			}
		}
		return cmp.Compare(a, b)
	})
	r.Release(mark)
	r.at, r.Focus, r.rule = at, outer, rule
	return order
}

func compareKeys(comparer xdm.Comparer, a, b xdm.Item) int {
	switch {
	case !a.Exists() && !b.Exists():
		return 0
	case !a.Exists():
		return -1
	case !b.Exists():
		return 1
	}
	order, ok := comparer.Order(a, b)
	if !ok {
		xdm.Raise("XTDE1030", "sort keys of the types %s and %s cannot be compared", a.Type(), b.Type())
	}
	return order
}

// sorted returns the value of an expression in the order that any xsl:sort
// elements give. It may be on the stack.
func (c *compiler) sorted(value *xpeval.Expr, elements []*element) func(*xpeval.Context) xdm.Sequence {
	if len(elements) == 0 {
		return value.Eval
	}
	keys := c.sortKeys(elements, value.Type.Type == xdm.Node)
	return func(x *xpeval.Context) xdm.Sequence {
		r, seq := runOf(x), value.Eval(x)
		mark := r.Mark()
		for _, i := range r.sortOrder(keys, len(seq), func(i int) { r.Item = seq[i] }) {
			r.Push(seq[i])
		}
		return r.Since(mark)
	}
}

func (c *compiler) performSort(e *element) instruction {
	sorts, content := e.leading("sort")
	if len(sorts) == 0 {
		e.fail("XTSE0010", "xsl:perform-sort needs at least one xsl:sort")
	}
	value := c.expression(e, "select")
	if value == nil {
		value = c.collected(content)
	} else if len(content) > len(e.named("fallback")) {
		e.fail("XTSE1040", "xsl:perform-sort cannot have both a select attribute and content")
	}
	items := c.sorted(value, sorts)
	return func(r *run) {
		mark := r.Mark()
		r.sequence(items(&r.Context))
		r.Release(mark)
	}
}
