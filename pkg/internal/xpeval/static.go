package xpeval

import (
	"harvest/pkg/internal/collation"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
)

// Static is the static context. Compiled expressions keep a copy of it and may
// call Namespace while they run, so that function's answers must not change.
// The other functions are called only during compilation.
type Static struct {
	xpsyntax.Scope
	BaseURI string
	// Collation is the default collation; nil compares code points.
	Collation *collation.Collation
	// Variable returns the value of a host's variable, or nil if there is no
	// such variable. The value is a Local, a Constant, or made by New with UsesRun.
	Variable func(name xdm.QName) *Expr
	// Function returns a host's function, or nil. It is asked before the library.
	Function func(name xdm.QName, arity int) *Function
	// NewSlot reserves a slot in the frame in which the expression will run.
	NewSlot func() int
	// ContextIsNode promises that the context item is a node or absent.
	ContextIsNode bool
	// NoRewrites turns the optimisations off.
	NoRewrites bool
}

// Function defines a function.
type Function struct {
	// Params are the types to which arguments are converted.
	Params []xdm.SequenceType
	Result xdm.SequenceType
	// Uses is what the function depends on besides its arguments.
	Uses Uses
	// Compile returns entry points for one call, as New wants them. It may
	// set Type to narrow Result, add to Uses, and raise static errors.
	Compile func(call *Call) Expr

	optional       int                           // how many trailing parameters may be left out
	variadic       bool                          // the last parameter repeats
	defaultContext func(contextItem *Expr) *Expr // supplies a last argument that is left out
	takesMap       bool                          // the last argument may be a map literal
}

// Call is one call of a function, at compile time.
type Call struct {
	*Static
	Name xdm.QName
	Args []*Expr

	options []option
}

// Compile parses and compiles an expression. Its errors are of type *xdm.Error.
func Compile(text string, static *Static) (*Expr, error) {
	syntax, err := xpsyntax.Parse(text, &static.Scope)
	if err != nil {
		return nil, err
	}
	return CompileSyntax(syntax, static)
}

// CompileSyntax compiles a parsed expression, without changing it.
func CompileSyntax(syntax *xpsyntax.Expr, static *Static) (e *Expr, err error) {
	defer xdm.Catch(&err)
	k := compiler{Static: new(*static), focus: xdm.AnyItem.One()}
	if static.ContextIsNode {
		k.focus = xdm.Node.One()
	}
	e = k.compile(syntax)
	// These would keep the host's compiler in memory.
	k.Variable, k.Function, k.NewSlot = nil, nil, nil
	return e, nil
}

// HasFunction reports whether the library has a function, counting the
// constructors of types. An arity of -1 asks for any.
func HasFunction(name xdm.QName, arity int) bool {
	if _, ok := constructorType(name); ok {
		return arity == 1 || arity == -1
	}
	f := libraryFunction(name)
	return f != nil && (arity == -1 || f.accepts(arity))
}
