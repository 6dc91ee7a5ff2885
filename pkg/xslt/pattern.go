package xslt

import (
	"slices"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpeval"
	"harvest/pkg/internal/xpsyntax"
	"harvest/pkg/xmltree"
)

// A matcher tests a node. It leaves the focus as it found it.
type matcher func(*run, xmltree.Node) bool

// An alternative is a pattern without |. It matches from its last step upwards.
type alternative struct {
	kinds xdm.Kinds
	name  xmltree.Name // zero for any
	// rest tests a node of the right kind and name. It is nil if that is all.
	rest     matcher
	screen   screen
	priority float64
}

func (a *alternative) matches(r *run, n xmltree.Node) bool {
	return a.kinds.Has(n.Kind()) && (a.name.IsZero() || n.Name() == a.name) && (a.rest == nil || a.rest(r, n))
}

// and adds a test.
func (a *alternative) and(next matcher) {
	if first := a.rest; first != nil {
		a.rest = func(r *run, n xmltree.Node) bool { return first(r, n) && next(r, n) }
	} else {
		a.rest = next
	}
}

type pattern struct {
	alternatives []*alternative
	// varies is set if local variables have a say in what matches.
	varies bool
}

func (p *pattern) matches(r *run, n xmltree.Node) bool {
	for _, a := range p.alternatives {
		if a.matches(r, n) {
			return true
		}
	}
	return false
}

// rulePattern compiles the pattern of a template, which brings its own frame.
func (c *compiler) rulePattern(e *element, text string) (alternatives []*alternative) {
	u := new(unit)
	c.within(u, func() { alternatives = c.pattern(e, text).alternatives })
	for _, a := range alternatives {
		if rest := a.rest; rest != nil && u.slots > 0 {
			a.rest = func(r *run, n xmltree.Node) bool {
				vars, frame := r.Vars, r.NewFrame(u.slots)
				r.Vars = frame
				matched := rest(r, n)
				r.FreeFrame(frame)
				r.Vars = vars
				return matched
			}
		}
	}
	return alternatives
}

// patternAttribute compiles an attribute, or returns nil if it is absent.
func (c *compiler) patternAttribute(e *element, attribute string) *pattern {
	if text, ok := e.attribute(attribute); ok {
		return c.pattern(e, text)
	}
	return nil
}

// A patternCompiler compiles one alternative.
type patternCompiler struct {
	*compiler
	e           *element
	text        string
	currentSlot int // -1 unless the pattern calls current()
	mayFail     bool
	varies      bool
}

func (c *compiler) pattern(e *element, text string) *pattern {
	syntax, err := xpsyntax.Parse(text, e.xpathScope())
	if err != nil && xdm.AsError(err, "").Code.Local == "XPST0003" {
		e.fail("XTSE0340", "%s", xdm.AsError(err, "").Message)
	}
	e.reject(err, "")
	syntax.Walk(func(s *xpsyntax.Expr) bool {
		if s.IsCall("current-group", 0) {
			e.fail("XTSE1060", "a pattern cannot call current-group()")
		} else if s.IsCall("current-grouping-key", 0) {
			e.fail("XTSE1070", "a pattern cannot call current-grouping-key()")
		}
		return true
	})
	p := new(pattern)
	var add func(*xpsyntax.Expr)
	add = func(s *xpsyntax.Expr) {
		if s.Op == xpsyntax.Union {
			add(s.Args[0])
			add(s.Args[1])
			return
		}
		k := &patternCompiler{compiler: c, e: e, text: text, currentSlot: -1}
		p.alternatives = append(p.alternatives, k.alternative(s))
		p.varies = p.varies || k.varies
	}
	c.withFocus(true, func() { add(syntax) })
	return p
}

func (k *patternCompiler) alternative(s *xpsyntax.Expr) *alternative {
	k.current = func() *xpeval.Expr {
		if k.currentSlot < 0 {
			k.currentSlot = k.unit.newSlot()
		}
		return xpeval.Local(k.currentSlot, xdm.Node.One())
	}
	priority := defaultPriority(s)
	a := k.path(s, nil)
	a.priority, a.screen, k.current = priority, k.rewriteScreen(s), nil

	if rest, slot := a.rest, k.currentSlot; slot >= 0 {
		a.rest = func(r *run, n xmltree.Node) bool {
			mark := r.Mark()
			r.Vars[slot] = r.Single(xdm.NewNode(n))
			matched := rest(r, n)
			r.Release(mark)
			return matched
		}
	}
	if k.mayFail {
		a.rest = forgiving(a.rest, k.unit, k.place(k.e))
	}
	return a
}

// forgiving makes an error mean that the node does not match, as XSLT 2.0,
// section 5.5.4, allows.
func forgiving(test matcher, u *unit, at int32) matcher {
	return func(r *run, n xmltree.Node) (matched bool) {
		outerAt, captures := r.at, r.captures
		r.at, r.captures = at, nil
		r.load += u.height
		_ = r.try(func() { matched = test(r, n) })
		r.load -= u.height
		r.at, r.captures = outerAt, captures
		return matched
	}
}

// defaultPriority follows XSLT 2.0, section 6.4.
func defaultPriority(s *xpsyntax.Expr) float64 {
	if s.Op == xpsyntax.Root {
		return -0.5
	}
	if s.Op != xpsyntax.Step || len(s.Args) > 0 {
		return 0.5
	}
	test := &s.Test
	if test.Element != nil {
		test = test.Element
	}
	switch named, typed := !test.Name.IsZero(), test.Annotation != ""; {
	case named && typed:
		return 0.25
	case named || typed:
		return 0
	case test.HasURI || test.Local != "":
		return -0.25
	}
	return -0.5
}

func (k *patternCompiler) invalid() {
	k.e.fail("XTSE0340", "%s is not a supported pattern: use child and attribute steps, and unions of them, after an optional /, id() or key()",
		xdm.Quote(k.text))
}

// path compiles part of a pattern. above tests that a node stands rightly to
// what is left of that part, and is nil if there is nothing.
func (k *patternCompiler) path(s *xpsyntax.Expr, above matcher) *alternative {
	switch {
	case s.Op == xpsyntax.Root && above == nil:
		return &alternative{kinds: xdm.KindsOf(xmltree.DocumentNode)}
	case s.Op == xpsyntax.Call && above == nil:
		return k.call(s)
	case s.Op == xpsyntax.Step:
		return k.step(s, above)
	case s.Op == xpsyntax.Union:
		a, b := k.path(s.Args[0], above), k.path(s.Args[1], above)
		return &alternative{kinds: a.kinds | b.kinds, rest: func(r *run, n xmltree.Node) bool {
			r.Work(1)
			return a.matches(r, n) || b.matches(r, n)
		}}
	case s.Op == xpsyntax.Filter && s.Args[0].Op != xpsyntax.Call:
		if a, predicate := k.path(s.Args[0], above), k.predicate(s.Args[1]); !predicate.IsPositional() {
			a.and(satisfies(predicate))
			return a
		}
	case s.Op == xpsyntax.Path:
		if left := s.Args[0]; left.Op == xpsyntax.Path && left.Args[1].DoubleSlash {
			return k.path(s.Args[1], someAncestor(k.path(left.Args[0], above)))
		}
		parent := k.path(s.Args[0], above)
		return k.path(s.Args[1], func(r *run, n xmltree.Node) bool {
			n = n.Parent()
			return !n.IsZero() && parent.matches(r, n)
		})
	}
	k.invalid()
	return nil
}

func someAncestor(a *alternative) matcher {
	return func(r *run, n xmltree.Node) bool {
		for n = n.Parent(); !n.IsZero(); n = n.Parent() {
			if r.Work(1); a.matches(r, n) {
				return true
			}
		}
		return false
	}
}

// call compiles id(...) or key(...).
func (k *patternCompiler) call(s *xpsyntax.Expr) *alternative {
	if !s.IsCall("id", 1) && !s.IsCall("key", 2) {
		k.invalid()
	}
	for _, arg := range s.Args {
		if arg.Op != xpsyntax.Literal && arg.Op != xpsyntax.Variable {
			k.invalid()
		}
	}
	nodes := k.expression(s)
	k.mayFail = true
	return &alternative{kinds: xdm.AnyNode.Kinds, rest: func(r *run, n xmltree.Node) bool {
		focus, mark := r.Focus, r.Mark()
		r.Focus = xpeval.Focus{Item: xdm.NewNode(n), Position: 1, Size: 1}
		_, found := slices.BinarySearchFunc(nodes.Eval(&r.Context), r.Item, xdm.CompareNodes)
		r.Release(mark)
		r.Focus = focus
		return found
	}}
}

func (k *patternCompiler) expression(s *xpsyntax.Expr) *xpeval.Expr {
	compiled := k.translate(k.e, s)
	k.varies = k.varies || compiled.Uses&xpeval.UsesLocals != 0
	return compiled
}

// step compiles a step. above tests what is to its left, and may be nil.
func (k *patternCompiler) step(s *xpsyntax.Expr, above matcher) *alternative {
	test := s.Test
	a := &alternative{kinds: test.Kinds, name: test.Name}
	attributes := xdm.KindsOf(xmltree.AttributeNode)
	switch {
	case s.Axis == xpsyntax.Attribute:
		a.kinds &= attributes
	case s.Axis != xpsyntax.Child:
		k.invalid()
	case test.Kind() != xmltree.DocumentNode || !s.NoAxis:
		a.kinds &^= attributes | xdm.KindsOf(xmltree.DocumentNode) | xdm.KindsOf(xmltree.NamespaceNode)
	}
	if !test.IsPlain() {
		a.and(func(_ *run, n xmltree.Node) bool { return test.Matches(n) })
	}
	if above != nil {
		a.and(above)
	}
	var predicates []*xpeval.Expr
	for _, syntax := range s.Args {
		predicates = append(predicates, k.predicate(syntax))
	}
	if slices.ContainsFunc(predicates, (*xpeval.Expr).IsPositional) {
		a.and(k.positional(s, predicates))
		return a
	}
	for _, predicate := range predicates {
		a.and(satisfies(predicate))
	}
	return a
}

func (k *patternCompiler) predicate(s *xpsyntax.Expr) *xpeval.Expr {
	k.mayFail = k.mayFail || !cannotFail(s)
	return k.expression(s)
}

// satisfies applies a predicate that needs no position.
func satisfies(predicate *xpeval.Expr) matcher {
	holds := predicate.Bool
	return func(r *run, n xmltree.Node) bool {
		outer := r.Item
		r.Item = xdm.NewNode(n)
		matched := holds(&r.Context)
		r.Item = outer
		return matched
	}
}

// cannotFail recognises the commonest predicates that raise no error, such as
// @tag='245' or not(title), which then need no guard.
func cannotFail(s *xpsyntax.Expr) bool {
	isText := func(s *xpsyntax.Expr) bool {
		return s.Op == xpsyntax.Literal && s.Value.Type().IsText() || s.Op == xpsyntax.Step && cannotFail(s)
	}
	switch {
	case s.Op == xpsyntax.GeneralCompare:
		return isText(s.Args[0]) && isText(s.Args[1])
	case s.Op == xpsyntax.Step, s.Op == xpsyntax.And, s.Op == xpsyntax.Or, s.IsCall("not", 1):
		return !slices.ContainsFunc(s.Args, func(arg *xpsyntax.Expr) bool { return !cannotFail(arg) })
	}
	return s.Op == xpsyntax.Literal
}

// A stepOrigin is a step of a pattern, taken from a parent.
type stepOrigin struct {
	step   *xpeval.Expr
	parent xmltree.Node
}

// positional matches a step whose predicates need positions: it takes the step
// from the node's parent and looks for the node.
func (k *patternCompiler) positional(s *xpsyntax.Expr, predicates []*xpeval.Expr) matcher {
	step := k.expression(s)
	remember := k.rewriteRememberedStep(step)
	return func(r *run, n xmltree.Node) (found bool) {
		focus := r.Focus
		r.Focus = xpeval.Focus{Item: xdm.NewNode(n), Position: 1, Size: 1}
		switch parent := n.Parent(); {
		case parent.IsZero():
			found = !slices.ContainsFunc(predicates, func(p *xpeval.Expr) bool { return !p.Selects(&r.Context) })
		default:
			mark, wanted := r.Mark(), r.Item
			_, found = slices.BinarySearchFunc(r.takeStep(stepOrigin{step, parent}, remember), wanted, xdm.CompareNodes)
			r.Release(mark)
		}
		r.Focus = focus
		return found
	}
}

// rewriteRememberedStep reports whether a run may take the step once for each
// parent, rather than once for each of its children.
func (k *patternCompiler) rewriteRememberedStep(step *xpeval.Expr) bool {
	return k.rewrites && step.Uses&xpeval.UsesLocals == 0
}

func (r *run) takeStep(from stepOrigin, remember bool) xdm.Sequence {
	const worthRemembering = 32
	remember = remember && from.parent.Size() >= worthRemembering
	if remember {
		if nodes, ok := r.selections[from]; ok {
			return nodes
		}
	}
	r.Item = xdm.NewNode(from.parent)
	nodes := from.step.Eval(&r.Context)
	if remember {
		memorise(&r.selections, from, slices.Clone(nodes))
	}
	return nodes
}

// memorise adds to a cache that starts afresh when it is full, so that it
// cannot keep temporary trees alive without bound.
func memorise[K comparable, V any](cache *map[K]V, key K, value V) {
	const full = 1 << 20
	if *cache == nil || len(*cache) >= full {
		*cache = map[K]V{}
	}
	(*cache)[key] = value
}
