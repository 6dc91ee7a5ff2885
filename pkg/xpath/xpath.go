// Package xpath evaluates XPath 2.0 over the trees of package xmltree.
//
// Compile an expression once, then evaluate it from any number of goroutines.
// The whole function library is there, without schema awareness. Of XPath 3 it
// has the operators ||, ! and =>, let, names of the form Q{uri}local, and most
// functions that need no maps, arrays or function items. The rest is refused
// at compile time, by name.
//
// An expression reads no file and opens no connection: fn:doc and fn:collection
// have only what the Input gives them.
package xpath

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"harvest/pkg/internal/collation"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/internal/xpsyntax"
	"harvest/pkg/xmltree"
)

// Options are the static context of an expression. The zero value is usable.
type Options struct {
	// Namespaces binds prefixes, and "" to the namespace of unprefixed element
	// names. The prefixes xml, xs, fn and math are bound already.
	Namespaces map[string]string
	// Variables names those that the expression may use, as "local" or "Q{uri}local".
	Variables []string
	// BaseURI is what relative addresses resolve against.
	BaseURI string
	// Collation is the URI of the default collation; "" compares code points.
	Collation string
	// Compatible selects XPath 1.0 compatibility mode.
	Compatible bool
	// NoRewrites turns the optimisations off, to test them.
	NoRewrites bool
	Limits     Limits
}

// Limits bound what an expression may cost. A zero field takes its default.
// To bound time, give the context a deadline.
type Limits struct {
	// Depth is how deep the expression may nest. The default is 1,000.
	Depth int
	// Items is how many items may be held at once. The default is 10 million.
	Items int
	// StringBytes is the total size of the strings that one evaluation may
	// make. The default is 256 MiB.
	StringBytes int
}

// Input is the dynamic context of one evaluation. The zero value is usable.
type Input struct {
	// Item is the context item, if there is one.
	Item Item
	// Variables has a value for each name in Options.Variables that is used.
	Variables map[string]Sequence
	// Now is the current time, and its zone the implicit timezone. If it is
	// zero, the clock is read in UTC.
	Now time.Time
	// Document serves fn:doc. It is asked once for each absolute address.
	Document func(uri string) (xmltree.Node, error)
	// Collection serves fn:collection, and is given "" for the default one.
	Collection func(uri string) (Sequence, error)
}

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	text     string
	compiled *xpeval.Expr
	slots    int
	limits   xpeval.Limits
}

// Compile compiles an expression. The error is an *Error.
func Compile(text string, options Options) (*Expr, error) {
	namespaces := map[string]string{"xs": xdm.SchemaNamespace, "fn": xdm.FunctionNamespace, "math": xdm.MathNamespace}
	maps.Copy(namespaces, options.Namespaces)
	e := &Expr{text: text, limits: xpeval.Limits{
		Items:       options.Limits.Items,
		StringBytes: cmp.Or(options.Limits.StringBytes, xpeval.DefaultStringBytes),
	}}
	static := xpeval.Static{
		Scope: xpsyntax.Scope{
			Namespace: func(prefix string) (string, bool) {
				uri, ok := namespaces[prefix]
				return uri, ok
			},
			ElementNamespace: namespaces[""],
			Compatible:       options.Compatible,
			MaxDepth:         options.Limits.Depth,
		},
		BaseURI:    options.BaseURI,
		NoRewrites: options.NoRewrites,
		Variable:   func(name xdm.QName) *xpeval.Expr { return variable(name, options.Variables) },
		NewSlot: func() int {
			e.slots++
			return e.slots - 1
		},
	}
	var err error
	if static.Collation, err = collation.Lookup(cmp.Or(options.Collation, collation.CodepointURI)); err != nil {
		return nil, xdm.AsError(err, "FOCH0002")
	}
	if e.compiled, err = xpeval.Compile(text, &static); err != nil {
		return nil, err
	}
	return e, nil
}

// MustCompile is Compile for expressions known to be right. It panics on an error.
func MustCompile(text string, options Options) *Expr {
	e, err := Compile(text, options)
	if err != nil {
		panic(err)
	}
	return e
}

func variable(name xdm.QName, declared []string) *xpeval.Expr {
	key := name.Local
	if name.URI != "" {
		key = "Q{" + name.URI + "}" + key
	}
	if !slices.Contains(declared, key) {
		return nil
	}
	return xpeval.New(xpeval.Expr{Type: xdm.AnyItem.Star(), Uses: xpeval.UsesRun, Eval: func(c *xpeval.Context) xdm.Sequence {
		value, ok := c.Host.(*evaluation).input.Variables[key]
		if !ok {
			xdm.Raise("XPDY0002", "the variable $%s was given no value", name)
		}
		return value
	}})
}

// String returns the text of the expression.
func (e *Expr) String() string { return e.text }

// Evaluate returns the value of the expression. The error is an *Error; if ctx
// ended the evaluation, it wraps the cause.
func (e *Expr) Evaluate(ctx context.Context, input Input) (Sequence, error) {
	return evaluate(ctx, e, input, func(c *xpeval.Context) Sequence { return slices.Clone(e.compiled.Eval(c)) })
}

// Test returns the effective boolean value, and stops as soon as that is known.
func (e *Expr) Test(ctx context.Context, input Input) (bool, error) {
	return evaluate(ctx, e, input, e.compiled.Bool)
}

// Text returns the string value of the first item, or "" if there is none.
func (e *Expr) Text(ctx context.Context, input Input) (string, error) {
	// A copy, so that a short result does not keep a whole document in memory.
	return evaluate(ctx, e, input, func(c *xpeval.Context) string { return strings.Clone(e.compiled.Str(c)) })
}

// An evaluation is the reusable state of one call.
type evaluation struct {
	xpeval.Context
	ctx       context.Context
	input     Input
	documents map[string]xmltree.Node
}

var evaluations = sync.Pool{New: func() any {
	v := &evaluation{documents: map[string]xmltree.Node{}}
	v.Host, v.Interrupt, v.Resources.Document = v, v.interrupt, v.document
	return v
}}

func evaluate[T any](ctx context.Context, e *Expr, input Input, entry func(*xpeval.Context) T) (result T, err error) {
	v := evaluations.Get().(*evaluation)
	defer v.recycle()
	defer xdm.Catch(&err)
	v.ctx, v.input = ctx, input
	v.Focus = xpeval.Focus{Item: input.Item, Position: 1, Size: 1}
	v.Limits, v.Now, v.Resources.Collection = e.limits, input.Now, input.Collection
	v.Vars = v.NewFrame(e.slots)
	return entry(&v.Context), nil
}

func (v *evaluation) recycle() {
	v.Reset()
	clear(v.documents)
	v.ctx, v.input, v.Resources.Collection = nil, Input{}, nil
	evaluations.Put(v)
}

func (v *evaluation) interrupt() {
	if cause := context.Cause(v.ctx); cause != nil {
		err := xdm.Errorf("XPDY0130", "the evaluation was stopped: %v", cause)
		err.Limit, err.Cause = true, cause
		panic(err)
	}
	if v.Allocated > int64(v.Limits.StringBytes) {
		xdm.RaiseLimit("the strings made exceed the limit of %d bytes", v.Limits.StringBytes)
	}
}

func (v *evaluation) document(uri string) (xmltree.Node, error) {
	if n, ok := v.documents[uri]; ok {
		return n, nil
	}
	if v.input.Document == nil {
		return xmltree.Node{}, xdm.Errorf("FODC0002", "%s cannot be read: no documents are available here", xdm.Quote(uri))
	}
	n, err := v.input.Document(uri)
	if err == nil {
		v.documents[uri] = n
	}
	return n, err
}
