package xslt

import (
	"context"
	"slices"
	"strings"

	"harvest/pkg/xmltree"
)

const (
	// maxModules counts a module each time that it is included or imported,
	// since a few files that import each other twice multiply without end.
	maxModules = 2000
	// maxNesting bounds the compiler's recursion, and that of one template.
	maxNesting = 500
)

// A level is a module together with all that it includes.
type level struct {
	precedence int
	// lowest is the lowest precedence among the levels that this one imports,
	// directly or not. With none, it is the level's own.
	lowest int
}

// A declaration is a top-level element.
type declaration struct {
	*element
	*level
}

// link is one step in a chain of includes and imports.
type link struct {
	uri    string
	from   *link
	source *element // the xsl:include or xsl:import, nil for the principal module
}

// loadLevel appends the declarations of a module, and of all that it includes
// and imports, in rising order of import precedence. It returns the module's
// outermost element.
func (c *compiler) loadLevel(root xmltree.Node, at *link) *element {
	lv := &level{lowest: c.levels}
	top := c.readModule(root, at)
	own := c.loadModule(top, at)
	lv.precedence = c.levels
	c.levels++
	for _, e := range own {
		c.declarations = append(c.declarations, declaration{e, lv})
	}
	return top
}

func (c *compiler) readModule(root xmltree.Node, at *link) *element {
	if root.Kind() == xmltree.DocumentNode {
		root = root.FirstChildElement(xmltree.Name{})
	}
	if root.IsZero() || root.Kind() != xmltree.ElementNode {
		panic(&Error{Code: "XTSE0165", Message: "a stylesheet must be an element", File: displayName(at.uri)})
	}
	outside := &element{location: location{file: displayName(at.uri)}, inherited: inherited{version: 2}}
	return c.readElement(root, nil, outside, 0)
}

// loadModule loads what a module imports, and returns its own declarations
// with those of the modules that it includes.
func (c *compiler) loadModule(top *element, at *link) []*element {
	switch {
	case top.xsl == "":
		if _, ok := top.standard("version"); !ok {
			code := "XTSE0150"
			if at.source != nil {
				code = "XTSE0165"
			}
			top.fail(code, "%s is not a stylesheet: expected xsl:stylesheet, or the attribute xsl:version", top)
		}
		return []*element{top}
	case top.xsl == "package":
		top.misplaced()
	case top.xsl != "stylesheet" && top.xsl != "transform":
		top.fail("XTSE0010", "%s cannot be the outermost element of a stylesheet", top)
	}
	c.noteInputAnnotations(top)

	var own []*element
	for _, e := range top.children {
		switch {
		case e.isText():
			top.fail("XTSE0120", "text is not allowed between declarations: %q", trim(e.text))
		case e.xsl == "import":
			if len(own) > 0 && !e.forwards() {
				e.fail("XTSE0200", "xsl:import must come before every other declaration")
			}
			c.loadLevel(c.follow(e, at))
		case e.xsl == "include":
			root, next := c.follow(e, at)
			own = append(append(own, e), c.loadModule(c.readModule(root, next), next)...)
		default:
			own = append(own, e)
		}
	}
	return own
}

func (c *compiler) noteInputAnnotations(top *element) {
	switch value := top.choice("input-type-annotations", "unspecified", "preserve", "strip"); {
	case value == "unspecified":
	case c.inputAnnotations != "" && c.inputAnnotations != value:
		top.fail("XTSE0265", "modules disagree about input-type-annotations")
	default:
		c.inputAnnotations = value
	}
}

// follow reads the module that an xsl:include or xsl:import names.
func (c *compiler) follow(e *element, from *link) (xmltree.Node, *link) {
	uri, err := resolveURI(trim(e.value("href")), e.baseURI)
	if err != nil {
		e.fail("XTSE0165", "%s: %v", e, err)
	}
	code := "XTSE0180"
	for at := (&link{from: from, source: e}); at.from != nil; at = at.from {
		if at.source.xsl == "import" {
			code = "XTSE0210"
		}
		if at.from.uri == uri {
			e.fail(code, "%s includes or imports itself", displayName(uri))
		}
	}
	if c.modules++; c.modules > maxModules {
		e.fail("XTSE0165", "the stylesheet is over the limit of %d includes and imports", maxModules)
	}
	address, fragment, _ := strings.Cut(uri, "#")
	doc, err := c.sheet.library.module(context.Background(), address)
	if err != nil {
		panic(&Error{Code: "XTSE0165", Message: e.String() + ": " + err.Error(), File: e.file, Line: e.line, cause: err})
	}
	root := doc.Root()
	if fragment != "" {
		if root = doc.ElementByID(fragment); root.IsZero() {
			e.fail("XTSE0165", "%s has no element with the id %s", displayName(address), fragment)
		}
	}
	return root, &link{uri, from, e}
}

// readElement returns nil if use-when excludes the element.
func (c *compiler) readElement(n xmltree.Node, parent, outer *element, depth int) *element {
	e := &element{node: n, parent: parent, depth: depth, location: location{outer.file, n.Line()}, inherited: outer.inherited}
	if depth > maxNesting {
		e.fail("XTSE0010", "the stylesheet is over the limit of %d nested elements", maxNesting)
	}
	if n.Name().Space() == xsltNamespace {
		e.xsl = n.Name().Local()
	}
	e.inheritEarly()
	if test, ok := e.standard("use-when"); ok && !c.useWhen(e, test) {
		if depth > 0 {
			return nil
		}
		// The outermost element stays, but empty (XSLT 2.0, section 3.12).
		e.inherit()
		e.checkSyntax()
		return e
	}
	if depth == 1 && parent.xsl != "" && e.isData() {
		return e
	}
	e.inherit()

	var text strings.Builder
	for child := range n.Children() {
		switch child.Kind() {
		case xmltree.TextNode:
			text.WriteString(child.StringValue())
		case xmltree.ElementNode:
			if kept := c.readElement(child, e, e, depth+1); kept != nil {
				e.addText(text.String(), kept.xsl)
				text.Reset()
				e.children = append(e.children, kept)
			}
		}
	}
	e.addText(text.String(), "")
	e.checkSyntax()
	if e.xsl == "variable" && e.flag("static", false) {
		c.declareStatic(e)
	}
	return e
}

// isData reports whether a top-level element means nothing to the processor.
func (e *element) isData() bool {
	if e.xsl == "" {
		return !e.is(exslFunctions, "function")
	}
	_, versioned := e.attribute("version")
	return e.forwards() && !versioned && grammar[e.xsl].role&isDeclaration == 0
}

// addText adds a text child unless XSLT 2.0, section 4.2, strips it.
func (e *element) addText(text, nextXSL string) {
	if text == "" {
		return
	}
	if xmltree.IsWhitespace(text) && e.xsl != "text" {
		if !e.preserveSpace || grammar[e.xsl].content == onlyElements ||
			slices.Contains([]string{"param", "sort", "on-completion", "catch"}, nextXSL) {
			return
		}
	}
	e.children = append(e.children, &element{text: text, parent: e, location: e.location, inherited: e.inherited})
}
