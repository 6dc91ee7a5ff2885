package xslt

import (
	"slices"
	"strings"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

func (c *compiler) declareAliases() {
	var aliases contest[string, xmltree.Namespace]
	for _, d := range c.declared("namespace-alias") {
		sameURI := func(a, b xmltree.Namespace) bool { return a.URI == b.URI }
		aliases.enter(d.aliasPart("stylesheet-prefix").URI, d, d.aliasPart("result-prefix"), sameURI)
	}
	c.aliases = map[string]xmltree.Namespace{}
	describe := func(uri string) string { return "the alias for " + xdm.Quote(uri) }
	aliases.settle("XTSE0810", describe, func(uri string, w *contender[xmltree.Namespace]) { c.aliases[uri] = w.value })
}

func (e *element) aliasPart(attribute string) xmltree.Namespace {
	prefix := trim(e.value(attribute))
	if prefix == "#default" {
		return xmltree.Namespace{URI: e.defaultNamespace()}
	}
	uri, ok := e.lookup(prefix)
	if !ok || prefix == "" {
		e.fail("XTSE0812", "no namespace is declared for the prefix %q", prefix)
	}
	return xmltree.Namespace{Prefix: prefix, URI: uri}
}

func (c *compiler) aliased(name xmltree.QName) xmltree.QName {
	if alias, ok := c.aliases[name.Space()]; ok {
		return xmltree.NewQName(alias.Prefix, alias.URI, name.Local())
	}
	return name
}

// literalNamespaces returns the namespaces that a literal result element
// copies (XSLT 2.0, section 11.1.3). Equal lists are one slice, which lets the
// Writer see at once that they are already in scope.
func (c *compiler) literalNamespaces(e *element, name xmltree.QName) []xmltree.Namespace {
	var list []xmltree.Namespace
	for _, ns := range e.node.Namespaces() {
		_, replaced := c.aliases[ns.URI]
		excluded := ns.URI == xsltNamespace || e.excluded[ns.URI] || e.extensions[ns.URI]
		for _, alias := range c.aliases {
			excluded = excluded && alias.URI != ns.URI
		}
		if !excluded && !replaced && (ns.Prefix != name.Prefix || ns.URI == name.Space()) {
			list = append(list, ns)
		}
	}
	var spelling strings.Builder
	for _, ns := range list {
		spelling.WriteString(ns.Prefix + "=" + ns.URI + "\x00")
	}
	id := spelling.String()
	if _, known := c.namespaceLists[id]; !known {
		c.namespaceLists[id] = slices.Clip(list)
	}
	return c.namespaceLists[id]
}

type literalAttribute struct {
	name xmltree.QName
	valueTemplate
}

func (c *compiler) literalAttributes(e *element) (attributes []literalAttribute) {
	for a := range e.node.Attributes() {
		switch name := a.QName(); {
		case name.Space() == "":
			attributes = append(attributes, literalAttribute{name, c.valueTemplate(e, a.StringValue())})
		case name.Space() != xsltNamespace:
			attributes = append(attributes, literalAttribute{c.aliased(name), c.valueTemplate(e, a.StringValue())})
		case !listed(literalAttributes, name.Local()) && !e.forwards():
			e.fail("XTSE0805", "a literal result element cannot have the attribute %s", name)
		}
	}
	return attributes
}

func (c *compiler) literalElement(e *element) instruction {
	e.checkValidation()
	name := c.aliased(e.node.QName())
	namespaces, inherit := c.literalNamespaces(e, name), e.flag("inherit-namespaces", true)
	sets, attributes := c.useAttributeSets(e), c.literalAttributes(e)
	body, baseURI := c.block(e.children, false), e.baseURI

	var write instruction
	write = func(r *run) {
		w := r.out.w
		if w == nil {
			r.element(baseURI, write)
			return
		}
		w.StartElement(name)
		w.Namespaces(namespaces)
		if !inherit {
			w.DisinheritNamespaces()
		}
		if sets != nil {
			sets(r)
		}
		for i := range attributes {
			if a := &attributes[i]; a.constant {
				r.attribute(a.name, a.text)
			} else {
				r.attribute(a.name, a.eval(r))
			}
		}
		body(r)
		w.EndElement()
	}
	return write
}

// literalText compiles text of the stylesheet, which may be a value template.
func (c *compiler) literalText(e *element, text string, unescaped bool) instruction {
	if e.expandText {
		template := c.valueTemplate(e, text)
		if !template.constant {
			return writeText(template.eval, unescaped)
		}
		text = template.text
	}
	if unescaped || !c.rewrites {
		return writeText(fixed(text), unescaped)
	}
	return rewritePreparedText(text)
}

// rewritePreparedText works out once whether text needs escaping.
func rewritePreparedText(text string) instruction {
	literal, work := xmltree.NewLiteral(text), len(text)>>5
	return func(r *run) {
		if w := r.out.w; w != nil {
			r.Work(work)
			w.Literal(literal)
		} else {
			r.text(text)
		}
	}
}

func writeText(value stringer, unescaped bool) instruction {
	if unescaped {
		return func(r *run) { r.unescapedText(value(r)) }
	}
	return func(r *run) { r.text(value(r)) }
}

// An attributeSet is all the declarations of one name.
type attributeSet struct {
	unit
	name         xmltree.Name
	declarations []*element
	includes     []*attributeSet
	body         instruction
	checked      bool
}

func (c *compiler) declareAttributeSets() (all []*attributeSet) {
	for _, d := range c.declared("attribute-set") {
		name := d.name()
		if c.attributeSets[name] == nil {
			c.attributeSets[name] = &attributeSet{name: name}
			all = append(all, c.attributeSets[name])
		}
		set := c.attributeSets[name]
		set.declarations = append(set.declarations, d.element)
	}
	for _, set := range all {
		for _, e := range set.declarations {
			set.includes = append(set.includes, c.namedSets(e)...)
		}
	}
	for _, set := range all {
		set.checkCycles(map[*attributeSet]bool{})
	}
	return all
}

func (set *attributeSet) checkCycles(path map[*attributeSet]bool) {
	if set.checked {
		return
	}
	if path[set] {
		set.declarations[0].fail("XTSE0720", "the attribute set %s uses itself", set.name)
	}
	path[set] = true
	for _, included := range set.includes {
		included.checkCycles(path)
	}
	set.checked = true
}

func (c *compiler) compileAttributeSet(set *attributeSet) {
	c.within(&set.unit, func() {
		c.focusIsNode = false
		var statements []statement
		for _, e := range set.declarations {
			e.only("attribute")
			if included := c.useAttributeSets(e); included != nil {
				statements = append(statements, statement{included, c.place(e)})
			}
			statements = append(statements, statement{c.block(e.children, false), c.place(e)})
		}
		set.size++
		set.body = inSequence(statements, false)
	})
}

func (c *compiler) namedSets(e *element) (sets []*attributeSet) {
	list, _ := e.standard("use-attribute-sets")
	for _, token := range tokens(list) {
		name, fault := e.expand(token, "")
		if fault != goodName || c.attributeSets[name.Name] == nil {
			e.fail("XTSE0710", "there is no attribute set named %s", token)
		}
		sets = append(sets, c.attributeSets[name.Name])
	}
	return sets
}

// useAttributeSets returns nil if e uses none.
func (c *compiler) useAttributeSets(e *element) instruction {
	sets := c.namedSets(e)
	if sets == nil {
		return nil
	}
	c.usesFocus()
	for _, set := range sets {
		c.unit.uses = append(c.unit.uses, &set.unit)
	}
	return func(r *run) {
		vars, at := r.Vars, r.at
		for _, set := range sets {
			r.enter(&set.unit)
			frame := r.NewFrame(set.slots)
			r.Vars = frame
			set.body(r)
			r.FreeFrame(frame)
			r.leave(&set.unit)
		}
		r.Vars, r.at = vars, at
	}
}
