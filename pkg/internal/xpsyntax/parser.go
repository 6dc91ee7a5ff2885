package xpsyntax

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"harvest/pkg/internal/xdm"
)

// DefaultMaxDepth is the nesting of expressions allowed unless the host says otherwise.
const DefaultMaxDepth = 1000

// Scope is the part of the static context that the parser needs.
type Scope struct {
	// Namespace resolves a prefix other than "" and "xml". It may be nil.
	Namespace func(prefix string) (uri string, ok bool)
	// ElementNamespace is the namespace of unprefixed element and type names.
	ElementNamespace string
	// Compatible selects XPath 1.0 compatibility mode.
	Compatible bool
	// MaxDepth bounds the nesting of expressions; zero means DefaultMaxDepth.
	MaxDepth int
}

// Resolve returns the namespace of a prefix; that of "" is ElementNamespace.
func (s *Scope) Resolve(prefix string) (uri string, ok bool) {
	switch {
	case prefix == "":
		return s.ElementNamespace, true
	case prefix == "xml":
		return xdm.XMLNamespace, true
	case s.Namespace == nil:
		return "", false
	}
	return s.Namespace(prefix)
}

// Parse parses an expression. Its errors are of type *xdm.Error.
func Parse(text string, scope *Scope) (*Expr, error) {
	return parseWhole(text, scope, (*parser).expr)
}

// ParseSequenceType parses a type such as "xs:string?" or "element(a)*".
func ParseSequenceType(text string, scope *Scope) (xdm.SequenceType, error) {
	return parseWhole(text, scope, (*parser).sequenceType)
}

// ParseEnclosed parses the expression, possibly empty, that follows the opening
// brace in a value template. It returns the text after the closing brace.
func ParseEnclosed(text string, scope *Scope) (e *Expr, rest string, err error) {
	defer xdm.Catch(&err)
	p := newParser(text, scope)
	e = &Expr{Op: Sequence}
	if !p.at("}") {
		e = p.expr()
	}
	if !p.at("}") {
		p.expected(`"}"`)
	}
	p.raiseDeferred()
	return e, text[p.token.end:], nil
}

func parseWhole[T any](text string, scope *Scope, production func(*parser) T) (result T, err error) {
	defer xdm.Catch(&err)
	p := newParser(text, scope)
	parsed := production(p)
	if p.token.kind != endToken {
		p.expected("an operator or the end")
	}
	p.raiseDeferred()
	return parsed, nil
}

type parser struct {
	*Scope
	text     string
	token    token
	depth    int
	deferred *xdm.Error
}

func newParser(text string, scope *Scope) *parser {
	p := &parser{Scope: scope, text: text}
	p.advance()
	return p
}

func (p *parser) advance() { p.token = p.scan(p.token.end) }

// is reports whether the token is the given symbol or keyword.
func (t token) is(text string) bool { return t.kind != stringToken && t.text == text }

func (p *parser) at(text string) bool     { return p.token.is(text) }
func (p *parser) before(text string) bool { return p.scan(p.token.end).is(text) }

func (p *parser) accept(text string) bool {
	found := p.at(text)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(fmt.Sprintf("%q", text))
	}
}

func (p *parser) expected(what string) {
	found := "the end"
	if p.token.kind != endToken {
		found = xdm.Quote(p.text[p.token.start:p.token.end])
	}
	p.failAt(p.token.start, "expected %s but found %s", what, found)
}

func (p *parser) unsupported(what string) {
	p.failAt(p.token.start, "%s of XPath 3 are not supported", what)
}

func (p *parser) failAt(offset int, format string, args ...any) {
	xdm.Raise("XPST0003", "%s, at character %d of %s",
		fmt.Sprintf(format, args...), utf8.RuneCountInString(p.text[:offset])+1, xdm.Quote(p.text))
}

// failLater notes an error about a name, over which a syntax error takes precedence.
func (p *parser) failLater(code, format string, args ...any) {
	if p.deferred == nil {
		p.deferred = xdm.Errorf(code, format, args...)
	}
}

func (p *parser) raiseDeferred() {
	if p.deferred != nil {
		panic(p.deferred)
	}
}

func (p *parser) checkDepth(depth int) {
	if limit := cmp.Or(p.MaxDepth, DefaultMaxDepth); depth > limit {
		xdm.RaiseLimit("the expression is nested deeper than the limit of %d", limit)
	}
}

// build completes e. Chains of operators deepen the tree without deepening the
// parser's recursion, so the tree's height is checked as well.
func (p *parser) build(e Expr, args ...*Expr) *Expr {
	e.Args = args
	for _, arg := range args {
		e.height = max(e.height, arg.height+1)
	}
	p.checkDepth(e.height)
	return &e
}

func (p *parser) expr() *Expr {
	items := p.list()
	if len(items) == 1 {
		return items[0]
	}
	return p.build(Expr{Op: Sequence}, items...)
}

func (p *parser) list() []*Expr {
	items := []*Expr{p.single()}
	for p.accept(",") {
		items = append(items, p.single())
	}
	return items
}

var binders = map[string]Op{"for": For, "let": Let, "some": Some, "every": Every}

func (p *parser) single() *Expr {
	p.depth++
	defer func() { p.depth-- }()
	p.checkDepth(p.depth)
	if op, ok := binders[p.token.text]; ok && p.token.kind == nameToken && p.before("$") {
		p.advance()
		return p.bindings(op)
	}
	if p.at("if") && p.before("(") {
		p.advance()
		p.advance()
		test := p.expr()
		p.expect(")")
		p.expect("then")
		yes := p.single()
		p.expect("else")
		return p.build(Expr{Op: If}, test, yes, p.single())
	}
	return p.binary(orLevel)
}

// bindings parses the clauses of for, let, some or every as nested expressions.
func (p *parser) bindings(op Op) *Expr {
	assign, finish := "in", "return"
	switch op {
	case Let:
		assign = ":="
	case Some, Every:
		finish = "satisfies"
	}
	var names []xdm.QName
	var values []*Expr
	for more := true; more; more = p.accept(",") {
		p.expect("$")
		names = append(names, p.name(""))
		p.expect(assign)
		values = append(values, p.single())
	}
	p.expect(finish)
	body := p.single()
	for i := len(names) - 1; i >= 0; i-- {
		body = p.build(Expr{Op: op, Name: names[i]}, values[i], body)
	}
	return body
}

// The precedence of binary operators, loosest first.
const (
	orLevel = iota + 1
	andLevel
	compareLevel
	concatLevel
	rangeLevel
	addLevel
	multiplyLevel
	unionLevel
	intersectLevel
)

type binaryOperator struct {
	level      int
	op         Op
	comparison xdm.Comparison
	operator   xdm.Operator
}

var binaryOperators = map[string]binaryOperator{
	"or":        {level: orLevel, op: Or},
	"and":       {level: andLevel, op: And},
	"=":         {level: compareLevel, op: GeneralCompare, comparison: xdm.Eq},
	"!=":        {level: compareLevel, op: GeneralCompare, comparison: xdm.Ne},
	"<":         {level: compareLevel, op: GeneralCompare, comparison: xdm.Lt},
	"<=":        {level: compareLevel, op: GeneralCompare, comparison: xdm.Le},
	">":         {level: compareLevel, op: GeneralCompare, comparison: xdm.Gt},
	">=":        {level: compareLevel, op: GeneralCompare, comparison: xdm.Ge},
	"eq":        {level: compareLevel, op: ValueCompare, comparison: xdm.Eq},
	"ne":        {level: compareLevel, op: ValueCompare, comparison: xdm.Ne},
	"lt":        {level: compareLevel, op: ValueCompare, comparison: xdm.Lt},
	"le":        {level: compareLevel, op: ValueCompare, comparison: xdm.Le},
	"gt":        {level: compareLevel, op: ValueCompare, comparison: xdm.Gt},
	"ge":        {level: compareLevel, op: ValueCompare, comparison: xdm.Ge},
	"is":        {level: compareLevel, op: NodeCompare, comparison: xdm.Eq},
	"<<":        {level: compareLevel, op: NodeCompare, comparison: xdm.Lt},
	">>":        {level: compareLevel, op: NodeCompare, comparison: xdm.Gt},
	"||":        {level: concatLevel, op: Call},
	"to":        {level: rangeLevel, op: Range},
	"+":         {level: addLevel, op: Arithmetic, operator: xdm.Add},
	"-":         {level: addLevel, op: Arithmetic, operator: xdm.Subtract},
	"*":         {level: multiplyLevel, op: Arithmetic, operator: xdm.Multiply},
	"div":       {level: multiplyLevel, op: Arithmetic, operator: xdm.Divide},
	"idiv":      {level: multiplyLevel, op: Arithmetic, operator: xdm.IntegerDivide},
	"mod":       {level: multiplyLevel, op: Arithmetic, operator: xdm.Modulo},
	"|":         {level: unionLevel, op: Union},
	"union":     {level: unionLevel, op: Union},
	"intersect": {level: intersectLevel, op: Intersect},
	"except":    {level: intersectLevel, op: Except},
}

// binary parses operators of the given level and tighter ones.
func (p *parser) binary(level int) *Expr {
	left := p.typed()
	for previous := 0; ; {
		o := binaryOperators[p.token.text]
		if o.level < level || p.token.kind == stringToken {
			return left
		}
		// XPath 1.0 allowed a = b = c.
		if o.level == previous && (o.level == rangeLevel || o.level == compareLevel && !p.Compatible) {
			p.failAt(p.token.start, "%q cannot be chained without parentheses", p.token.text)
		}
		previous = o.level
		p.advance()
		e := Expr{Op: o.op, Comparison: o.comparison, Operator: o.operator}
		if o.op == Call {
			e.Name = xdm.QName{URI: xdm.FunctionNamespace, Local: "concat"}
		}
		left = p.build(e, left, p.binary(o.level+1))
	}
}

// typeOperators take a type. The tightest comes first.
var typeOperators = []struct {
	first, second string
	op            Op
}{{"cast", "as", Cast}, {"castable", "as", Castable}, {"treat", "as", Treat}, {"instance", "of", InstanceOf}}

// typed parses an operand and the operators that take a type.
func (p *parser) typed() *Expr {
	e := p.unary()
	for p.accept("=>") {
		if p.token.kind != nameToken {
			p.unsupported("dynamic function calls")
		}
		e = p.call(e)
	}
	for _, suffix := range typeOperators {
		if p.accept(suffix.first) {
			p.expect(suffix.second)
			parseType := p.sequenceType
			if suffix.op == Cast || suffix.op == Castable {
				parseType = p.singleType
			}
			e = p.build(Expr{Op: suffix.op, Type: parseType()}, e)
		}
	}
	return e
}

func (p *parser) unary() *Expr {
	signed, negative := false, false
	for p.at("-") || p.at("+") {
		signed, negative = true, negative != p.at("-")
		p.advance()
	}
	e := p.path()
	for p.accept("!") {
		e = p.build(Expr{Op: SimpleMap}, e, p.path())
	}
	switch {
	case negative:
		return p.build(Expr{Op: Negate}, e)
	case signed:
		return p.build(Expr{Op: Plus}, e)
	}
	return e
}

// name parses a name, giving it the default namespace if it has no prefix.
func (p *parser) name(defaultURI string) xdm.QName {
	if p.token.kind != nameToken {
		p.expected("a name")
	}
	name := p.expand(p.token.text, defaultURI)
	p.advance()
	return name
}

func (p *parser) expand(text, defaultURI string) xdm.QName {
	if braced, ok := strings.CutPrefix(text, "Q{"); ok {
		uri, local, _ := strings.Cut(braced, "}")
		return xdm.QName{URI: xdm.NormalizeSpace(uri), Local: local}
	}
	prefix, local, ok := strings.Cut(text, ":")
	if !ok {
		return xdm.QName{URI: defaultURI, Local: text}
	}
	uri, ok := p.Resolve(prefix)
	if !ok {
		p.failLater("XPST0081", "the prefix %q of %s is not declared", prefix, text)
	}
	return xdm.QName{Prefix: prefix, URI: uri, Local: local}
}
