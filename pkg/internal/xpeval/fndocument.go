package xpeval

import (
	"strings"

	"harvest/pkg/internal/jsonxml"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

func (l library) addDocuments() {
	document := xdm.SequenceType{Type: xdm.Node, Test: new(xdm.KindTest(xmltree.DocumentNode)), Occurs: xdm.ZeroOrOne}
	l.add("doc", document, doc, optionalString).using(UsesRun)
	l.add("doc-available", oneBoolean, docAvailable, optionalString).using(UsesRun)
	l.add("collection", anyNodes, collection, optionalString).optionally(1).using(UsesRun)
	l.add("parse-xml", document, parsing(parseXML), optionalString).using(Volatile)
	l.add("parse-xml-fragment", document, parsing(parseFragment), optionalString).using(Volatile)
	l.add("serialize", oneString, serialize, anyItems, oneElement.Times(xdm.ZeroOrOne)).optionally(1).takesMap = true
	l.add("json-to-xml", document, jsonToXML, optionalString, optionalItem).optionally(1).using(Volatile).takesMap = true
	l.add("xml-to-json", optionalString, xmlToJSON, optionalNode, optionalItem).optionally(1).takesMap = true
}

func (call *Call) load(c *Context, ref string) xmltree.Node {
	if !validURI(ref) {
		xdm.Raise("FODC0005", "%s is not a valid URI", xdm.Quote(ref))
	}
	if c.Resources.Document == nil {
		xdm.Raise("FODC0002", "%s cannot be read: no documents are available here", xdm.Quote(ref))
	}
	n, err := c.Resources.Document(call.absolute(ref))
	if err != nil {
		panic(xdm.AsError(err, "FODC0002"))
	}
	return n
}

func doc(call *Call) Expr {
	return Expr{First: func(c *Context) xdm.Item {
		if ref := call.Args[0].First(c); ref.Exists() {
			return xdm.NewNode(call.load(c, ref.String()))
		}
		return xdm.Item{}
	}}
}

func docAvailable(call *Call) Expr {
	return Expr{Bool: func(c *Context) bool {
		ref := call.Args[0].First(c)
		return ref.Exists() && succeeds(func() { call.load(c, ref.String()) })
	}}
}

func collection(call *Call) Expr {
	ref := call.optionalString(0)
	return Expr{Eval: func(c *Context) xdm.Sequence {
		uri := ref.Str(c)
		switch {
		case !validURI(uri):
			xdm.Raise("FODC0004", "%s is not a valid URI", xdm.Quote(uri))
		case c.Resources.Collection == nil:
			xdm.Raise("FODC0002", "no collections are available here")
		case uri != "":
			uri = call.absolute(uri)
		}
		nodes, err := c.Resources.Collection(uri)
		if err != nil {
			panic(xdm.AsError(err, "FODC0002"))
		}
		return nodes
	}}
}

// parsing compiles a function that makes a document of text.
func parsing(parse func(c *Context, text, baseURI string) (xmltree.Node, error)) func(*Call) Expr {
	return func(call *Call) Expr {
		return Expr{First: func(c *Context) xdm.Item {
			text := call.Args[0].First(c)
			if !text.Exists() {
				return text
			}
			root, err := parse(c, text.String(), call.BaseURI)
			if err != nil {
				panic(xdm.AsError(err, "FODC0006"))
			}
			c.MadeTree(root.Document())
			return xdm.NewNode(root)
		}}
	}
}

func parseXML(c *Context, text, baseURI string) (xmltree.Node, error) {
	// The parser cannot be interrupted, so the size is estimated from the tags.
	const nodeBytes = 16
	c.GrowTree(len(text) + nodeBytes*strings.Count(text, "<"))
	doc, err := xmltree.ParseString(text, xmltree.Options{URI: baseURI})
	if err != nil {
		return xmltree.Node{}, err
	}
	return doc.Root(), nil
}

// parseFragment parses the text as the content of an element.
func parseFragment(c *Context, text, baseURI string) (xmltree.Node, error) {
	declaration := ""
	if head, rest, ok := strings.Cut(text, "?>"); ok && len(head) > 5 && head[:5] == "<?xml" && xdm.IsSpace(head[5]) {
		if !strings.Contains(head, "encoding") || strings.Contains(head, "standalone") {
			return xmltree.Node{}, xdm.Errorf("FODC0006", "the declaration of a fragment needs encoding, and cannot have standalone")
		}
		declaration, text = head+"?>", rest
		if !strings.Contains(head, "version") {
			declaration = `<?xml version="1.0"` + declaration[5:]
		}
	}
	wrapped, err := parseXML(c, declaration+"<fragment>"+text+"</fragment>", baseURI)
	if err != nil {
		return wrapped, err
	}
	var b xmltree.Builder
	b.BeginDocument(baseURI)
	for child := range wrapped.FirstChild().Children() {
		if err := b.Copy(child, true); err != nil {
			return xmltree.Node{}, err
		}
	}
	return b.Finish(), nil
}

// requireMapLiteral refuses a second argument that was not taken as options.
func (call *Call) requireMapLiteral() {
	if len(call.Args) > 1 {
		xdm.Raise("XPTY0004", "the options of %s() must be written out as map{...}", call.Name)
	}
}

// switchOption returns the value of a boolean option, which is false by default.
func switchOption(options map[string]xdm.Sequence, name string) bool {
	value, given := options[name]
	if !given {
		return false
	}
	conversion := Conversion{To: oneBoolean, Role: "the option " + name}
	conversion.checkLength(len(value))
	return conversion.item(value[0]).Truth()
}

func jsonToXML(call *Call) Expr {
	call.requireMapLiteral()
	parse := parsing(func(c *Context, text, baseURI string) (xmltree.Node, error) {
		return jsonxml.ToXML(text, baseURI, c.GrowTree)
	})(call).First
	return Expr{First: func(c *Context) xdm.Item {
		mark := c.Mark()
		options := call.evalOptions(c)
		switchOption(options, "liberal") // which may, but need not, accept more
		duplicates, chosen := options["duplicates"]
		_, fallback := options["fallback"]
		switch {
		case switchOption(options, "validate"):
			xdm.Raise("FOJS0004", "json-to-xml() cannot validate: schemas are not supported")
		case switchOption(options, "escape") || fallback || chosen && duplicates.First().String() != "retain":
			xdm.Raise("FOJS0005", "the options escape, duplicates and fallback of json-to-xml() are supported only with their defaults")
		}
		c.Release(mark)
		return parse(c)
	}}
}

func xmlToJSON(call *Call) Expr {
	call.requireMapLiteral()
	return Expr{First: reducing(call.Args[0], func(c *Context, node xdm.Sequence) xdm.Item {
		if len(node) == 0 {
			return xdm.Item{}
		}
		text := xdm.Must(jsonxml.ToJSON(node[0].Node()))
		if switchOption(call.evalOptions(c), "indent") {
			text = xdm.Must(jsonxml.Indent(text))
		}
		return xdm.NewString(c.made(text))
	})}
}
