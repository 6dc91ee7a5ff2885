package xpeval

import (
	"slices"
	"strconv"
	"strings"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

func (l library) addNodes() {
	naming := func(name string, t xdm.Type, f func(*Context, xmltree.Node) string) {
		l.add(name, t.One(), func(call *Call) Expr {
			arg := call.Args[0].First
			str := func(c *Context) string {
				if n := arg(c).Node(); !n.IsZero() {
					return f(c, n)
				}
				return ""
			}
			if call.Args[0].isContextNode() {
				str = func(c *Context) string { return f(c, c.ContextNode()) }
			}
			return Expr{Str: str, First: func(c *Context) xdm.Item { return xdm.NewText(t, str(c)) }}
		}, optionalNode).orContextItem()
	}
	naming("name", xdm.String, lexicalName)
	naming("local-name", xdm.String, func(_ *Context, n xmltree.Node) string { return n.Name().Local() })
	naming("namespace-uri", xdm.AnyURI, func(_ *Context, n xmltree.Node) string { return n.Name().Space() })

	accessor := func(name string, result xdm.SequenceType, f func(xmltree.Node) xdm.Item) {
		l.add(name, result, unary(func(it xdm.Item) xdm.Item { return f(it.Node()) }), optionalNode).orContextItem()
	}
	accessor("root", optionalNode, func(n xmltree.Node) xdm.Item { return xdm.NewNode(n.Root()) })
	accessor("base-uri", optionalURI, func(n xmltree.Node) xdm.Item { return uriIfAny(n.BaseURI()) })
	accessor("document-uri", optionalURI, documentURI)
	accessor("node-name", optionalQName, nodeName)
	accessor("nilled", xdm.Boolean.Optional(), nilled)
	accessor("path", optionalString, pathTo)

	l.add("has-children", oneBoolean, hasChildren, optionalNode).orContextItem()
	l.add("innermost", anyNodes, layer(true), anyNodes)
	l.add("outermost", anyNodes, layer(false), anyNodes)
	l.add("lang", oneBoolean, lang, optionalString, oneNode).orContextItem()
	l.add("id", oneElement.Times(xdm.ZeroOrMore), byID(pushIdentified), anyStrings, oneNode).orContextItem()
	l["element-with-id"] = l["id"] // they differ only under a schema
	l.add("idref", anyNodes, byID(pushReferring), anyStrings, oneNode).orContextItem()
}

func lexicalName(c *Context, n xmltree.Node) string {
	q := n.QName()
	if q.Prefix == "" {
		return q.Local()
	}
	return c.Join([]string{q.Prefix, q.Local()}, ":")
}

func documentURI(n xmltree.Node) xdm.Item {
	if n.Kind() != xmltree.DocumentNode {
		return xdm.Item{}
	}
	return uriIfAny(n.Document().URI())
}

func nodeName(n xmltree.Node) xdm.Item {
	q := n.QName()
	if q.Local() == "" {
		return xdm.Item{}
	}
	return xdm.NewQName(xdm.QName{Prefix: q.Prefix, URI: q.Space(), Local: q.Local()})
}

func nilled(n xmltree.Node) xdm.Item {
	if n.Kind() != xmltree.ElementNode {
		return xdm.Item{}
	}
	return xdm.NewBoolean(false)
}

func pathTo(n xmltree.Node) xdm.Item {
	var steps []string
	for ; !n.Parent().IsZero(); n = n.Parent() {
		steps = append(steps, stepTo(n))
	}
	switch {
	case n.Kind() != xmltree.DocumentNode:
		steps = append(steps, "Q{"+xdm.FunctionNamespace+"}root()")
	case len(steps) == 0:
		return xdm.NewString("/")
	default:
		steps = append(steps, "")
	}
	slices.Reverse(steps)
	return xdm.NewString(strings.Join(steps, "/"))
}

func stepTo(n xmltree.Node) string {
	name, position := n.Name(), 1
	for s := n.PrevSibling(); !s.IsZero(); s = s.PrevSibling() {
		if s.Kind() == n.Kind() && s.Name() == name {
			position++
		}
	}
	predicate := "[" + strconv.Itoa(position) + "]"
	switch n.Kind() {
	case xmltree.ElementNode:
		return "Q{" + name.Space() + "}" + name.Local() + predicate
	case xmltree.AttributeNode:
		return "@" + name.String()
	case xmltree.NamespaceNode:
		if name.Local() == "" {
			return "namespace::*[Q{" + xdm.FunctionNamespace + `}local-name()=""]`
		}
		return "namespace::" + name.Local()
	}
	return n.Kind().String() + "(" + name.Local() + ")" + predicate
}

func hasChildren(call *Call) Expr {
	return Expr{Bool: func(c *Context) bool {
		n := call.Args[0].First(c).Node()
		return !n.IsZero() && !n.FirstChild().IsZero()
	}}
}

// layer compiles fn:innermost or fn:outermost.
func layer(innermost bool) func(*Call) Expr {
	return func(call *Call) Expr {
		return Expr{Push: func(c *Context) {
			mark := c.Mark()
			call.Args[0].Push(c)
			nodes := xdm.SortNodes(c.Since(mark))
			kept := nodes[:0]
			for _, it := range nodes {
				if last := len(kept) - 1; last < 0 || !kept[last].Node().Contains(it.Node()) {
					kept = append(kept, it)
				} else if innermost {
					kept[last] = it
				}
			}
			c.Release(mark + len(kept))
		}}
	}
}

func lang(call *Call) Expr {
	attribute := xmltree.NewName(xdm.XMLNamespace, "lang")
	return Expr{Bool: func(c *Context) bool {
		wanted := call.Args[0].Str(c)
		for n := call.Args[1].First(c).Node(); !n.IsZero(); n = n.Parent() {
			if tag, ok := n.AttributeValue(attribute); ok {
				if len(tag) > len(wanted) && tag[len(wanted)] == '-' {
					tag = tag[:len(wanted)]
				}
				return strings.EqualFold(tag, wanted)
			}
		}
		return false
	}}
}

// byID compiles a function that searches a document for some identifiers.
func byID(push func(c *Context, doc *xmltree.Document, ids xdm.Sequence)) func(*Call) Expr {
	return func(call *Call) Expr {
		return Expr{Push: func(c *Context) {
			mark := c.Mark()
			ids, root := call.Args[0].Eval(c), call.Args[1].First(c).Node().Root()
			if root.Kind() != xmltree.DocumentNode {
				xdm.Raise("FODC0001", "%s() needs a node that is in a document", call.Name)
			}
			results := c.Mark()
			push(c, root.Document(), ids)
			c.Replace(mark, xdm.SortNodes(c.Since(results)))
		}}
	}
}

func pushIdentified(c *Context, doc *xmltree.Document, ids xdm.Sequence) {
	for _, list := range ids {
		for _, id := range xdm.Fields(list.String()) {
			c.Work(1)
			if n := doc.ElementByID(id); !n.IsZero() && xmltree.IsNCName(id) {
				c.Push(xdm.NewNode(n))
			}
		}
	}
}

func pushReferring(c *Context, doc *xmltree.Document, ids xdm.Sequence) {
	wanted := map[string]bool{}
	for _, it := range ids {
		id := xdm.TrimSpace(it.String())
		wanted[id] = xmltree.IsNCName(id)
	}
	c.Work(doc.Len())
	for i := range doc.Len() {
		n := doc.At(i, 0)
		if n.IsIDRef() && slices.ContainsFunc(xdm.Fields(n.StringValue()), func(id string) bool { return wanted[id] }) {
			c.Push(xdm.NewNode(n))
		}
	}
}
