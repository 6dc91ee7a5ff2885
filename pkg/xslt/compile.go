package xslt

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"harvest/pkg/internal/fileuri"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/xmltree"
	"harvest/pkg/xslt/internal/access"
)

// A Stylesheet is a compiled stylesheet. It is safe for concurrent use.
type Stylesheet struct {
	limits      Limits
	collections map[string][]string
	library     *library
	source      []byte // of the principal module, for document("")

	locations       []location // the first is the principal module as a whole
	globals         []*global
	named           map[xmltree.Name]*template
	modes           map[xmltree.Name]*mode
	defaultMode     *mode
	unnamedMode     *mode
	keys            map[xmltree.Name]*key
	outputs         map[xmltree.Name]*outputDefinition
	principalOutput *outputDefinition
	characterMaps   map[xmltree.Name]map[rune]string
	decimalFormats  decimalFormats
	functions       map[signature]*template
	builtIns        map[string]builtIn

	runs sync.Pool
}

// CompileFile compiles the stylesheet in a file. An error in the stylesheet is
// an [*Error].
func CompileFile(path string, options Options) (*Stylesheet, error) {
	c, err := newCompiler(path, options)
	if err != nil {
		return nil, err
	}
	source, err := c.sheet.library.policy.ReadTrusted(path)
	if err != nil {
		return nil, err
	}
	c.sheet.library.dependOn(c.sheet.library.home)
	return c.compileSource(source)
}

// Compile compiles a stylesheet as if it had been read from path, whose folder
// must exist. With an empty path it can read only what the options allow.
func Compile(source []byte, path string, options Options) (*Stylesheet, error) {
	c, err := newCompiler(path, options)
	if err != nil {
		return nil, err
	}
	return c.compileSource(slices.Clone(source))
}

// CompileNode compiles a stylesheet that is a document, or is embedded in one
// as the given element. Its folder is that of the document's URI.
func CompileNode(root xmltree.Node, options Options) (*Stylesheet, error) {
	if root.IsZero() {
		return nil, errors.New("there is no stylesheet to compile")
	}
	path, _ := fileuri.Path(root.Document().URI())
	c, err := newCompiler(path, options)
	if err != nil {
		return nil, err
	}
	return c.compile(root)
}

// A compiler holds what is needed only while a stylesheet is compiled. Static
// errors travel as panics of *Error.
type compiler struct {
	sheet    *Stylesheet
	rewrites bool

	declarations     []declaration // in rising order of import precedence
	levels, modules  int
	inputAnnotations string

	globals        map[xmltree.Name]*global
	statics        map[xmltree.Name]*xpeval.Expr
	globalNesting  int
	attributeSets  map[xmltree.Name]*attributeSet
	aliases        map[string]xmltree.Namespace
	namespaceLists map[string][]xmltree.Namespace
	rules          []*rule

	scope
}

func newCompiler(path string, options Options) (*compiler, error) {
	limits := options.Limits.withDefaults()
	l := &library{catalog: options.Catalog, limits: limits, files: map[string]bool{}, entries: map[lookupID]*lookup{}}
	var folder string
	var err error
	if path != "" {
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		l.home, folder = fileuri.Of(path), filepath.Dir(path)
	}
	if l.tables, err = parseTables(options.Tables); err != nil {
		return nil, err
	}
	if l.policy, err = access.New(folder, options.AllowPaths, options.AllowURLs, limits.Lookups); err != nil {
		return nil, err
	}
	l.policy.Mention(l.home)
	for _, members := range options.Collections {
		for _, member := range members {
			l.mention(member, l.home)
		}
	}
	return &compiler{
		sheet: &Stylesheet{
			limits: limits, collections: options.Collections, library: l, locations: []location{{file: path}},
			named: map[xmltree.Name]*template{}, modes: map[xmltree.Name]*mode{}, keys: map[xmltree.Name]*key{},
			functions: map[signature]*template{}, builtIns: listBuiltIns(),
		},
		rewrites:       !options.NoRewrites,
		globals:        map[xmltree.Name]*global{},
		statics:        map[xmltree.Name]*xpeval.Expr{},
		attributeSets:  map[xmltree.Name]*attributeSet{},
		namespaceLists: map[string][]xmltree.Namespace{},
	}, nil
}

func (c *compiler) compileSource(source []byte) (*Stylesheet, error) {
	c.sheet.source = source
	doc, err := c.sheet.library.parseModule(context.Background(), source, c.sheet.library.home)
	if err != nil {
		failure := &Error{Code: "XTSE0165", Message: err.Error(), File: c.sheet.locations[0].file, cause: err}
		if parse, ok := errors.AsType[*xmltree.ParseError](err); ok && parse.URI == c.sheet.library.home {
			failure.Line, failure.Message = parse.Line, "not well-formed XML: "+parse.Err.Error()
		}
		return nil, failure
	}
	return c.compile(doc.Root())
}

func (c *compiler) compile(root xmltree.Node) (sheet *Stylesheet, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case *Error:
			p.Unavailable = isUnavailable(p.cause)
			sheet, err = nil, p
		default:
			panic(p)
		}
	}()
	principal := c.loadLevel(root, &link{uri: root.Document().URI()})
	c.checkDeclarations()

	// Everything is named before anything is compiled, as any part may use any other.
	c.declareAliases()
	c.declareSpaceRules()
	c.declareDecimalFormats()
	c.declareCharacterMaps()
	c.declareOutputs(principal)
	c.declareModes(principal)
	globals := c.declareGlobals()
	keys := c.declareKeys()
	sets := c.declareAttributeSets()
	templates := append(c.declareFunctions(), c.declareTemplates()...)

	for _, g := range globals {
		c.compileGlobal(g)
	}
	for _, k := range keys {
		c.compileKey(k)
	}
	for _, set := range sets {
		c.compileAttributeSet(set)
	}
	for _, t := range templates {
		c.compileTemplate(t)
	}
	c.indexRules()
	c.rewriteSharedValues()

	// Code that keeps an element, for its namespaces and its place, is not to
	// keep the whole stylesheet with it.
	for _, t := range templates {
		t.content = nil
	}
	for _, d := range c.declarations {
		if d.dropChildren(); d.parent != nil {
			d.parent.children = nil
		}
	}
	return c.sheet, nil
}

func (e *element) dropChildren() {
	for _, child := range e.children {
		child.dropChildren()
	}
	e.children = nil
}

func (c *compiler) checkDeclarations() {
	for _, d := range c.declarations {
		switch {
		case d.parent == nil: // a simplified stylesheet
		case d.xsl == "import-schema":
			d.fail("XTSE1650", "xsl:import-schema needs a schema-aware processor, and schemas are not supported")
		case d.xsl == "" && d.node.Name().Space() == "":
			d.fail("XTSE0130", "the top-level element %s must be in a namespace", d.element)
		case d.xsl == "" || grammar[d.xsl].role&isDeclaration != 0:
		case !d.forwards() || listed(unsupportedElements, d.xsl):
			d.misplaced()
		}
	}
}

// declared returns the declarations of one kind, in rising order of precedence.
func (c *compiler) declared(kinds string) []declaration {
	var found []declaration
	for _, d := range c.declarations {
		if d.xsl != "" && listed(kinds, d.xsl) {
			found = append(found, d)
		}
	}
	return found
}

// A contest finds, for each key, the declaration of the highest precedence,
// and whether a rival of that precedence disagrees with it.
type contest[K comparable, V any] struct {
	winners map[K]*contender[V]
	order   []K
}

type contender[V any] struct {
	declaration
	value V
	rival *element
}

// enter must be called in rising order of precedence. A nil agree means that
// no two declarations do.
func (t *contest[K, V]) enter(key K, d declaration, value V, agree func(a, b V) bool) {
	if t.winners == nil {
		t.winners = map[K]*contender[V]{}
	}
	next := &contender[V]{declaration: d, value: value}
	switch last := t.winners[key]; {
	case last == nil:
		t.order = append(t.order, key)
	case last.precedence != d.precedence:
	case agree == nil || !agree(last.value, value):
		next.rival = last.element
	default:
		next.rival = last.rival
	}
	t.winners[key] = next
}

// settle calls won for each winner, unless one has a rival.
func (t *contest[K, V]) settle(code string, describe func(K) string, won func(K, *contender[V])) {
	for _, key := range t.order {
		w := t.winners[key]
		if w.rival != nil {
			w.fail(code, "%s conflicts with the declaration at %s:%d", describe(key), w.rival.file, w.rival.line)
		}
		won(key, w)
	}
}

func equal[V comparable](a, b V) bool { return a == b }

// place returns the number by which a run refers to the location of e.
func (c *compiler) place(e *element) int32 {
	if last := len(c.sheet.locations) - 1; c.sheet.locations[last] == e.location {
		return int32(last)
	}
	c.sheet.locations = append(c.sheet.locations, e.location)
	return int32(len(c.sheet.locations) - 1)
}

// reject ends the compilation if err, from a lower layer, is not nil.
func (e *element) reject(err error, fallback string) {
	if err != nil {
		panic(locate(xdm.AsError(err, fallback), e.location))
	}
}
