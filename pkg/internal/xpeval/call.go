package xpeval

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"harvest/pkg/internal/collation"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
)

// A library holds functions by local name; those of math: have that prefix.
type library map[string]*Function

var standardLibrary = sync.OnceValue(func() library {
	l := library{}
	l.addStrings()
	l.addRegex()
	l.addURIs()
	l.addNumbers()
	l.addAggregates()
	l.addSequences()
	l.addNodes()
	l.addQNames()
	l.addTemporals()
	l.addDocuments()
	return l
})

func libraryFunction(name xdm.QName) *Function {
	switch name.URI {
	case xdm.FunctionNamespace:
		return standardLibrary()[name.Local]
	case xdm.MathNamespace:
		return standardLibrary()["math:"+name.Local]
	}
	return nil
}

func (l library) add(name string, result xdm.SequenceType, compile func(*Call) Expr, params ...xdm.SequenceType) *Function {
	l[name] = &Function{Params: params, Result: result, Compile: compile}
	return l[name]
}

// optionally lets the last n arguments be left out.
func (f *Function) optionally(n int) *Function {
	f.optional = n
	return f
}

func (f *Function) using(uses Uses) *Function {
	f.Uses = uses
	return f
}

// orContextItem lets the context item stand in for the last argument.
func (f *Function) orContextItem() {
	f.optionally(1).defaultContext = func(item *Expr) *Expr { return item }
}

// orContextString lets its string value stand in.
func (f *Function) orContextString() { f.optionally(1).defaultContext = asString }

func (f *Function) accepts(arity int) bool {
	return arity >= len(f.Params)-f.optional && (arity <= len(f.Params) || f.variadic)
}

func constructorType(name xdm.QName) (xdm.Type, bool) {
	t, ok := xdm.AtomicType(name)
	return t, ok && t != xdm.AnyAtomic && t != xdm.Notation
}

func (k *compiler) call(s *xpsyntax.Expr) *Expr {
	var f *Function
	if k.Function != nil {
		f = k.Function(s.Name, len(s.Args))
	}
	if f == nil {
		if t, ok := constructorType(s.Name); ok && len(s.Args) == 1 {
			return k.cast(k.compile(s.Args[0]), t.Optional())
		}
		if f = libraryFunction(s.Name); f == nil || !f.accepts(len(s.Args)) {
			raiseUnknownFunction(s.Name, len(s.Args))
		}
	}
	call := &Call{Static: k.Static, Name: s.Name}
	args := s.Args
	if f.takesMap && len(args) == len(f.Params) && args[len(args)-1].Op == xpsyntax.MapLiteral {
		call.options, args = k.options(args[len(args)-1]), args[:len(args)-1]
	}
	call.Args = k.operands(args)
	if f.defaultContext != nil && len(args) < len(f.Params) {
		call.Args = append(call.Args, f.defaultContext(k.contextItem()))
	}
	for i := 0; i < len(call.Args) && len(f.Params) > 0; i++ {
		to := f.Params[min(i, len(f.Params)-1)]
		if arg := call.Args[i]; k.Compatible || !arg.Type.ItemsAre(to) || arg.Type.Occurs&^to.Occurs != 0 {
			role := "argument " + strconv.Itoa(i+1) + " of " + s.Name.String() + "()"
			call.Args[i] = Convert(arg, Conversion{To: to, Compatible: k.Compatible, Role: role})
		}
	}
	e := f.Compile(call)
	if e.Type.Occurs == 0 {
		e.Type = f.Result
	}
	e.Uses |= f.Uses
	// A function may hand back its argument, which is not to be taken for that expression.
	e.form, e.route, e.trivial = formOf(s), nil, false
	operands := call.Args
	for _, o := range call.options {
		operands = append(slices.Clip(operands), o.key, o.value)
	}
	return derive(e, operands...)
}

// unsupportedFunctions are those of XPath 3 that need maps, arrays or function
// items, or the machine's environment.
var unsupportedFunctions = []string{
	"apply", "available-environment-variables", "collation-key", "environment-variable", "filter", "fold-left",
	"fold-right", "for-each", "for-each-pair", "function-arity", "function-lookup", "function-name", "json-doc",
	"load-xquery-module", "parse-ietf-date", "parse-json", "random-number-generator", "transform", "uri-collection",
	"analyze-string",
}

func raiseWrongArity(name xdm.QName, arity int) {
	xdm.Raise("XPST0017", "the function %s() cannot take %d arguments", name, arity)
}

func raiseUnknownFunction(name xdm.QName, arity int) {
	switch {
	case HasFunction(name, -1):
		raiseWrongArity(name, arity)
	case name.URI == xdm.FunctionNamespace && slices.Contains(unsupportedFunctions, name.Local),
		name.URI == xdm.FunctionNamespace+"/map", name.URI == xdm.FunctionNamespace+"/array":
		xdm.Raise("XPST0017", "the function %s() of XPath 3 is not supported", name)
	}
	xdm.Raise("XPST0017", "there is no function %s() that takes %d arguments", name, arity)
}

// An option is an entry of a map literal.
type option struct{ key, value *Expr }

func (k *compiler) options(s *xpsyntax.Expr) (options []option) {
	for pair := range slices.Chunk(s.Args, 2) {
		key := Convert(k.compile(pair[0]), Conversion{To: xdm.AnyAtomic.One(), Role: "the key of an option"})
		options = append(options, option{key, k.compile(pair[1])})
	}
	return options
}

// evalOptions returns the call's options by name. Their values are on the stack.
func (call *Call) evalOptions(c *Context) map[string]xdm.Sequence {
	values := map[string]xdm.Sequence{}
	for _, o := range call.options {
		key := o.key.First(c)
		if !key.IsTextual() {
			continue // the option of another implementation
		}
		name := key.String()
		if _, repeated := values[name]; repeated {
			xdm.Raise("XQDY0137", "the option %q is given twice", name)
		}
		values[name] = o.value.Eval(c)
	}
	return values
}

// optionalString returns the text of an argument, or "" if it is left out.
func (call *Call) optionalString(i int) *Expr {
	if i < len(call.Args) {
		return call.Args[i]
	}
	return Constant(xdm.NewString(""))
}

// collation returns the collation that an argument names, or the default if
// it is left out.
func (call *Call) collation(i int) func(*Context) *collation.Collation {
	if i >= len(call.Args) {
		return func(*Context) *collation.Collation { return call.Collation }
	}
	return func(c *Context) *collation.Collation {
		return xdm.Must(collation.Lookup(call.absolute(call.Args[i].Str(c))))
	}
}

// unary compiles a function of one optional item that is empty if that is.
func unary(f func(xdm.Item) xdm.Item) func(*Call) Expr {
	return func(call *Call) Expr {
		arg := call.Args[0].First
		return Expr{First: func(c *Context) xdm.Item {
			it := arg(c)
			if it.Exists() {
				return c.computed(f(it))
			}
			return it
		}}
	}
}

// reducing returns an entry point that computes one item from the value of e.
func reducing(e *Expr, f func(*Context, xdm.Sequence) xdm.Item) func(*Context) xdm.Item {
	return func(c *Context) xdm.Item {
		mark := c.Mark()
		seq := e.Eval(c)
		c.Work(len(seq))
		it := c.computed(f(c, seq))
		c.Release(mark)
		return it
	}
}

// counting makes entry points of a function that returns an integer.
func counting(f func(*Context) int) Expr {
	return Expr{
		First: func(c *Context) xdm.Item { return xdm.NewInteger(int64(f(c))) },
		Num:   func(c *Context) float64 { return float64(f(c)) },
		Bool:  func(c *Context) bool { return f(c) != 0 },
	}
}

// prepared compiles something costly that two strings decide, such as a regular
// expression. Each call site keeps the last one, as the strings seldom change
// even if they are not constant. Errors wait until it is needed.
func prepared[T any](call *Call, a, b *Expr, prepare func(a, b string) (T, error)) func(*Context) T {
	if call.NoRewrites {
		return func(c *Context) T { return xdm.Must(prepare(a.Str(c), b.Str(c))) }
	}
	type entry struct {
		a, b  string
		value T
	}
	var last atomic.Pointer[entry]
	constant := a.constant && b.constant
	return func(c *Context) T {
		e := last.Load()
		if constant && e != nil {
			return e.value
		}
		x, y := a.Str(c), b.Str(c)
		if e == nil || e.a != x || e.b != y {
			c.Work(len(x) + len(y))
			// Copies, so as not to hold on to the record that they came from.
			x, y = strings.Clone(x), strings.Clone(y)
			e = &entry{x, y, xdm.Must(prepare(x, y))}
			last.Store(e)
		}
		return e.value
	}
}
