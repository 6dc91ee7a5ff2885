package xpeval

import (
	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

func (l library) addQNames() {
	l.add("QName", xdm.QNameType.One(), makeQName, optionalString, oneString)
	l.add("resolve-QName", optionalQName, resolveQNameAt, optionalString, oneElement)
	l.add("in-scope-prefixes", anyStrings, inScopePrefixes, oneElement)
	l.add("namespace-uri-for-prefix", optionalURI, namespaceForPrefix, optionalString, oneElement)

	part := func(name string, t xdm.Type, get func(xdm.QName) string) {
		l.add(name+"-from-QName", t.Optional(), unary(func(it xdm.Item) xdm.Item {
			if text := get(it.QName()); text != "" || t == xdm.AnyURI {
				return xdm.NewText(t, text)
			}
			return xdm.Item{}
		}), optionalQName)
	}
	part("prefix", xdm.NCName, func(q xdm.QName) string { return q.Prefix })
	part("local-name", xdm.NCName, func(q xdm.QName) string { return q.Local })
	part("namespace-uri", xdm.AnyURI, func(q xdm.QName) string { return q.URI })
}

func makeQName(call *Call) Expr {
	return Expr{First: func(c *Context) xdm.Item {
		uri, text := call.Args[0].Str(c), call.Args[1].Str(c)
		prefix, local, ok := xmltree.SplitQName(text)
		if !ok || prefix != "" && uri == "" {
			xdm.Raise("FOCA0002", "%s cannot be a name in the namespace %s", xdm.Quote(text), xdm.Quote(uri))
		}
		return xdm.NewQName(xdm.QName{Prefix: prefix, URI: uri, Local: local})
	}}
}

func resolveQNameAt(call *Call) Expr {
	return *binary(xdm.QNameType, call.Args[0], call.Args[1], func(_ *Context, text, element xdm.Item) xdm.Item {
		return xdm.Must(resolveQName(text.String(), element.Node().LookupPrefix, "FOCA0002"))
	})
}

func inScopePrefixes(call *Call) Expr {
	return Expr{Push: func(c *Context) {
		for _, n := range call.Args[0].First(c).Node().NamespaceNodes() {
			c.Push(xdm.NewString(n.Name().Local()))
		}
	}}
}

func namespaceForPrefix(call *Call) Expr {
	return Expr{First: func(c *Context) xdm.Item {
		uri, _ := call.Args[1].First(c).Node().LookupPrefix(call.Args[0].Str(c))
		return uriIfAny(uri)
	}}
}
