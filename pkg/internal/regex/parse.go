package regex

import (
	"fmt"
	"math"
	"strings"

	"harvest/pkg/internal/errcode"
)

// Limits on a pattern, which may come from a record.
const (
	maxNesting = 200
	maxSpans   = 200_000 // over all its character classes
)

const (
	unbounded    = -1
	endOfPattern = rune(-1)
)

type op uint8

const (
	opClass op = iota
	opSequence
	opChoice
	opGroup
	opRepeat
	opBackReference
	opLineStart
	opLineEnd
)

// A node is part of a parsed expression.
type node struct {
	op       op
	class    set
	subs     []*node
	group    int // of a back-reference
	min, max int
	lazy     bool
}

type flags struct{ dotAll, multiline, ignoreCase, freeSpacing, quoted bool }

func parseFlags(s string) (flags, error) {
	var f flags
	for _, r := range s {
		switch r {
		case 's':
			f.dotAll = true
		case 'm':
			f.multiline = true
		case 'i':
			f.ignoreCase = true
		case 'x':
			f.freeSpacing = true
		case 'q':
			f.quoted = true
		default:
			return f, errcode.New("FORX0001", "unknown regular expression flag %q: the flags are s, m, i, x and q", r)
		}
	}
	return f, nil
}

// A parser reads the grammar of XML Schema part 2, appendix F, with the
// additions of XPath's functions and operators, section 5.6.1.
type parser struct {
	flags
	src     []rune
	pos     int
	depth   int
	classes int // how many brackets are open
	spans   int
	closed  []bool // by group number less one
}

// syntaxError carries a complaint from deep in the parser up to parse.
type syntaxError string

func parse(pattern string, f flags) (root *node, groups int, err error) {
	defer func() {
		switch e := recover().(type) {
		case nil:
		case syntaxError:
			err = errcode.New("FORX0002", "invalid regular expression %.200q: %s", pattern, string(e))
		default:
			panic(e)
		}
	}()
	p := &parser{flags: f, src: []rune(pattern)}
	if f.quoted {
		root = &node{op: opSequence}
		for _, r := range p.src {
			root.subs = append(root.subs, p.classNode(p.cased(single(r))))
		}
		return root, 0, nil
	}
	root = p.choice()
	if p.peek() != endOfPattern {
		p.fail("a ) closes nothing")
	}
	return root, len(p.closed), nil
}

func (p *parser) fail(format string, args ...any) {
	panic(syntaxError(fmt.Sprintf(format, args...)))
}

func (p *parser) at(i int) rune {
	if i >= len(p.src) {
		return endOfPattern
	}
	return p.src[i]
}

func (p *parser) peek() rune {
	for p.freeSpacing && p.classes == 0 && spaceChars.contains(p.at(p.pos)) {
		p.pos++
	}
	return p.at(p.pos)
}

func (p *parser) next() rune {
	r := p.peek()
	if r == endOfPattern {
		p.fail("it ends too soon")
	}
	p.pos++
	return r
}

func (p *parser) accept(r rune) bool {
	if p.peek() != r {
		return false
	}
	p.pos++
	return true
}

func (p *parser) expect(r rune) {
	if !p.accept(r) {
		p.fail("expected %c at character %d", r, p.pos+1)
	}
}

func (p *parser) descend() {
	if p.depth++; p.depth > maxNesting {
		p.fail("it nests deeper than the limit of %d", maxNesting)
	}
}

func (p *parser) spend(s set) set {
	if p.spans += len(s); p.spans > maxSpans {
		p.fail("its character classes pass the limit of %d ranges", maxSpans)
	}
	return s
}

func (p *parser) cased(s set) set {
	if p.ignoreCase {
		return s.withCaseVariants()
	}
	return s
}

func (p *parser) classNode(s set) *node { return &node{op: opClass, class: p.spend(s)} }

func (p *parser) choice() *node {
	p.descend()
	branches := []*node{p.branch()}
	for p.accept('|') {
		branches = append(branches, p.branch())
	}
	p.depth--
	if len(branches) == 1 {
		return branches[0]
	}
	return &node{op: opChoice, subs: branches}
}

func (p *parser) branch() *node {
	n := &node{op: opSequence}
	for r := p.peek(); r != endOfPattern && r != '|' && r != ')'; r = p.peek() {
		n.subs = append(n.subs, p.quantified(p.atom()))
	}
	return n
}

func (p *parser) quantified(atom *node) *node {
	var lo, hi int
	switch {
	case p.accept('?'):
		lo, hi = 0, 1
	case p.accept('*'):
		lo, hi = 0, unbounded
	case p.accept('+'):
		lo, hi = 1, unbounded
	case p.accept('{'):
		lo, hi = p.bounds()
	default:
		return atom
	}
	return &node{op: opRepeat, subs: []*node{atom}, min: lo, max: hi, lazy: p.accept('?')}
}

func (p *parser) bounds() (lo, hi int) {
	lo = p.count()
	hi = lo
	if p.accept(',') {
		if p.accept('}') {
			return lo, unbounded
		}
		if hi = p.count(); hi < lo {
			p.fail("{%d,%d} is backwards", lo, hi)
		}
	}
	p.expect('}')
	return lo, hi
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func (p *parser) count() int {
	if !isDigit(p.peek()) {
		p.fail("expected a number at character %d", p.pos+1)
	}
	var n int64
	for isDigit(p.peek()) {
		n = min(n*10+int64(p.next()-'0'), math.MaxInt32-1)
	}
	return int(n)
}

func (p *parser) atom() *node {
	switch r := p.next(); r {
	case '(':
		return p.group()
	case '[':
		return p.classNode(p.class())
	case '.':
		if p.dotAll {
			return p.classNode(set{}.complement())
		}
		return p.classNode(lineEnds.complement())
	case '^':
		return &node{op: opLineStart}
	case '$':
		return &node{op: opLineEnd}
	case '\\':
		if isDigit(p.peek()) {
			return p.backReference()
		}
		char, class := p.escape()
		if class == nil {
			class = single(char)
		}
		return p.classNode(class)
	case '?', '*', '+', '{', '}', ']':
		p.fail(`unexpected %c at character %d: write \%[1]c to match it`, r, p.pos)
		return nil
	default:
		return p.classNode(p.cased(single(r)))
	}
}

func (p *parser) group() *node {
	if p.accept('?') {
		p.expect(':')
		n := p.choice()
		p.expect(')')
		return n
	}
	index := len(p.closed)
	p.closed = append(p.closed, false)
	n := &node{op: opGroup, subs: []*node{p.choice()}}
	p.expect(')')
	p.closed[index] = true
	return n
}

// backReference takes further digits only while they still name a group.
func (p *parser) backReference() *node {
	n := int(p.next() - '0')
	for n > 0 && isDigit(p.peek()) && n*10+int(p.peek()-'0') <= len(p.closed) {
		n = n*10 + int(p.next()-'0')
	}
	if n == 0 || n > len(p.closed) || !p.closed[n-1] {
		p.fail(`\%d does not follow a group of that number`, n)
	}
	return &node{op: opBackReference, group: n}
}

// escape reads what follows a backslash: one character, or else a class.
func (p *parser) escape() (rune, set) {
	r := p.next()
	switch {
	case r == 'n':
		return '\n', nil
	case r == 'r':
		return '\r', nil
	case r == 't':
		return '\t', nil
	case strings.ContainsRune(`\|.?*+(){}-[]^$`, r):
		return r, nil
	case r == 'p':
		return 0, p.property()
	case r == 'P':
		return 0, p.property().complement()
	}
	class, ok := multiCharEscape(r)
	if !ok {
		p.fail(`\%c is not an escape in XPath`, r)
	}
	return 0, class
}

func (p *parser) property() set {
	p.expect('{')
	var name strings.Builder
	for !p.accept('}') {
		name.WriteRune(p.next())
	}
	class, ok := property(name.String())
	if !ok {
		p.fail("%.50q is not a known category or block", name.String())
	}
	return class
}

// class reads a character class whose [ has been read.
func (p *parser) class() set {
	p.descend()
	p.classes++
	negated := p.accept('^')
	members := p.classMember()
	for p.peek() != ']' && !p.atSubtraction() {
		members = append(members, p.classMember()...)
	}
	s := merge(members)
	if negated {
		s = s.complement()
	}
	if p.atSubtraction() {
		p.pos += 2
		s = s.minus(p.class())
	}
	p.expect(']')
	p.classes--
	p.depth--
	return s
}

func (p *parser) atSubtraction() bool { return p.peek() == '-' && p.at(p.pos+1) == '[' }

// atRange tells a hyphen that joins two characters from one that ends the
// members of a class.
func (p *parser) atRange() bool {
	after := p.at(p.pos + 1)
	return p.peek() == '-' && after != '[' && after != ']' && (after != '-' || p.at(p.pos+2) != '[')
}

// classMember reads a character, range or escape. The result is the caller's own.
func (p *parser) classMember() []span {
	bareHyphen := p.peek() == '-'
	lo, class := p.classChar()
	if class != nil {
		return p.spend(union(class))
	}
	hi := lo
	if p.atRange() {
		p.pos++
		bareHyphen = bareHyphen || p.peek() == '-'
		if hi, class = p.classChar(); class != nil || bareHyphen || hi < lo {
			p.fail("the range that ends at character %d is not from one character to a later one", p.pos)
		}
	}
	return p.spend(p.cased(set{{lo, hi}}))
}

func (p *parser) classChar() (rune, set) {
	r := p.next()
	switch r {
	case '\\':
		return p.escape()
	case '[', ']':
		p.fail(`unexpected %c at character %d: write \%[1]c to match it`, r, p.pos)
	}
	return r, nil
}
