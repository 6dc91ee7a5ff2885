package xslt

import (
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/xmltree"
	"harvest/pkg/xslt/internal/exslt"
)

// nameArgument returns the first argument as a name, for the functions that
// ask about the processor. code is that of the error if it is none.
func nameArgument(e *element, call *xpeval.Call, unprefixed, code string) func(*xpeval.Context) xdm.QName {
	text := call.Args[0]
	return func(x *xpeval.Context) xdm.QName {
		name, fault := e.expand(text.Str(x), unprefixed)
		if fault != goodName {
			xdm.Raise(code, "%s is not a name with a declared prefix", xdm.Quote(text.Str(x)))
		}
		return xdm.QName{URI: name.Space(), Local: name.Local()}
	}
}

var systemProperties = map[string]string{
	"version": "2.0", "vendor": "Harvest", "vendor-url": "urn:harvest:xslt", "product-name": "Harvest", "product-version": "1",
	"is-schema-aware": "no", "supports-serialization": "yes", "supports-backwards-compatibility": "yes",
	"supports-namespace-axis": "yes",
}

func (*compiler) systemProperty(e *element, call *xpeval.Call) xpeval.Expr {
	name := nameArgument(e, call, "", "XTDE1390")
	return xpeval.Expr{Str: func(x *xpeval.Context) string {
		if q := name(x); q.URI == xsltNamespace {
			return systemProperties[q.Local]
		}
		return ""
	}}
}

func (*compiler) elementAvailable(e *element, call *xpeval.Call) xpeval.Expr {
	name := nameArgument(e, call, e.defaultNamespace(), "XTDE1440")
	return xpeval.Expr{Bool: func(x *xpeval.Context) bool {
		q := name(x)
		return q.URI == xsltNamespace && grammar[q.Local].role&isInstruction != 0 ||
			isExtensionInstruction(xmltree.NewName(q.URI, q.Local))
	}}
}

func (c *compiler) functionAvailable(e *element, call *xpeval.Call) xpeval.Expr {
	name, args, sheet, static := nameArgument(e, call, xdm.FunctionNamespace, "XTDE1400"), call.Args, c.sheet, c.static
	return xpeval.Expr{Bool: func(x *xpeval.Context) bool {
		q, arity := name(x), anyArity
		if len(args) == 2 {
			if arity = args[1].First(x).ClampedInt(); arity < 0 {
				return false
			}
		}
		_, ok := sheet.findBuiltIn(q, arity, static)
		return ok || xpeval.HasFunction(q, arity) || sheet.function(q, arity) != nil || exslt.Lookup(q.URI, q.Local, arity) != nil
	}}
}

func (*compiler) typeAvailable(e *element, call *xpeval.Call) xpeval.Expr {
	name := nameArgument(e, call, e.xpathNamespace, "XTDE1428")
	return xpeval.Expr{Bool: func(x *xpeval.Context) bool { return xdm.IsSchemaType(name(x)) }}
}
