// Package exslt implements the functions of EXSLT's common, strings, sets, math
// and dates-and-times modules. Where EXSLT leaves room, it does as libxslt does.
// exsl:node-set and the extension elements belong to the compiler.
package exslt

import (
	"slices"
	"sync"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
)

// A module holds the functions of one namespace by local name.
type module map[string]*function

var modules = sync.OnceValue(func() map[string]module {
	return map[string]module{
		"http://exslt.org/common":          {"object-type": text("o", objectType)},
		"http://exslt.org/strings":         stringsModule(),
		"http://exslt.org/sets":            setsModule(),
		"http://exslt.org/math":            mathModule(),
		"http://exslt.org/dates-and-times": datesModule(),
	}
})

// Lookup returns a function, or nil. An arity of -1 asks for any.
func Lookup(uri, local string, arity int) *xpeval.Function {
	f := modules()[uri][local]
	if f == nil || arity != -1 && (arity < f.required || arity > len(f.Params)) {
		return nil
	}
	return &f.Function
}

type function struct {
	xpeval.Function
	required int
}

// define reads a signature with a letter for each parameter: n for a node-set,
// o for any object. Those after a ? may be left out.
func define(signature string, result xdm.SequenceType, compile func(*xpeval.Call) xpeval.Expr) *function {
	f := &function{xpeval.Function{Result: result, Compile: compile}, len(signature)}
	for i, letter := range signature {
		switch letter {
		case 'n':
			f.Params = append(f.Params, xdm.Node.Star())
		case 'o':
			f.Params = append(f.Params, xdm.AnyItem.Star())
		case '?':
			f.required = i
		}
	}
	return f
}

func (f *function) using(uses xpeval.Uses) *function {
	f.Uses = uses
	return f
}

func text(signature string, body func(call) string) *function {
	return define(signature, xdm.String.One(), func(site *xpeval.Call) xpeval.Expr {
		return xpeval.Expr{Str: func(c *xpeval.Context) string {
			defer c.Release(c.Mark())
			s := body(call{c, site.Args})
			c.Allocate(len(s))
			return s
		}}
	})
}

func number(signature string, body func(call) float64) *function {
	return item(signature, xdm.Double, func(c call) xdm.Item { return xdm.NewDouble(body(c)) })
}

func item(signature string, result xdm.Type, body func(call) xdm.Item) *function {
	return define(signature, result.One(), func(site *xpeval.Call) xpeval.Expr {
		return xpeval.Expr{First: func(c *xpeval.Context) xdm.Item {
			defer c.Release(c.Mark())
			return body(call{c, site.Args})
		}}
	})
}

func nodeSet(signature string, body func(call) xdm.Sequence) *function {
	return define(signature, xdm.Node.Star(), func(site *xpeval.Call) xpeval.Expr {
		return xpeval.Expr{Eval: func(c *xpeval.Context) xdm.Sequence { return body(call{c, site.Args}) }}
	})
}

// A call gives a function its arguments, converted as XPath 1.0 would.
type call struct {
	*xpeval.Context
	args []*xpeval.Expr
}

func (c call) str(i int) string  { return c.args[i].Str(c.Context) }
func (c call) num(i int) float64 { return c.args[i].Num(c.Context) }

func (c call) strOr(i int, fallback string) string {
	if i >= len(c.args) {
		return fallback
	}
	return c.str(i)
}

func (c call) items(i int) xdm.Sequence {
	seq := c.args[i].Eval(c.Context)
	c.Work(len(seq))
	return seq
}

// nodes returns a node-set in document order, as the caller's own slice.
func (c call) nodes(i int) xdm.Sequence { return xdm.SortNodes(slices.Clone(c.items(i))) }

// objectType never says RTF: as in XSLT 2.0, a result tree fragment is a node-set.
func objectType(c call) string {
	value := c.items(0)
	switch it := value.First(); {
	case len(value) == 0 || it.IsNode():
		return "node-set"
	case len(value) > 1:
	case it.Type() == xdm.Boolean:
		return "boolean"
	case it.Type().IsNumeric():
		return "number"
	case it.Type().IsText():
		return "string"
	}
	return "external"
}
