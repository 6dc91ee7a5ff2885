package xpeval

import (
	"math"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"

	"harvest/pkg/internal/collation"
	"harvest/pkg/internal/swar"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

func (l library) addStrings() {
	l.add("string", oneString, func(call *Call) Expr { return Expr{Str: call.Args[0].Str} }, optionalItem).orContextItem()
	l.add("concat", oneString, concat, optionalAtomic, optionalAtomic).variadic = true
	l.add("string-join", oneString, stringJoin, anyAtomics, oneString).optionally(1)
	l.add("string-length", oneInteger, stringLength, optionalString).orContextString()
	l.add("substring", oneString, substring, optionalString, oneDouble, oneDouble).optionally(1)
	l.add("translate", oneString, translate, optionalString, oneString, oneString)
	l.add("normalize-space", oneString, mapString(xdm.NormalizeSpace), optionalString).orContextString()
	l.add("upper-case", oneString, mapString(upperCase), optionalString)
	l.add("lower-case", oneString, mapString(lowerCase), optionalString)
	l.add("normalize-unicode", oneString, normalizeUnicode, optionalString, oneString).optionally(1)
	l.add("codepoints-to-string", oneString, codepointsToString, xdm.Integer.Star())
	l.add("string-to-codepoints", xdm.Integer.Star(), stringToCodepoints, optionalString)
	l.add("codepoint-equal", xdm.Boolean.Optional(), codepointEqual, optionalString, optionalString)
	l.add("compare", xdm.Integer.Optional(), compareStrings, optionalString, optionalString, oneString).optionally(1)
	l.add("contains-token", oneBoolean, containsToken, anyStrings, oneString, oneString).optionally(1)
	l.add("default-collation", oneString, func(call *Call) Expr { return *Constant(xdm.NewString(call.Collation.URI())) })
	l.add("default-language", xdm.Language.One(), func(*Call) Expr { return *Constant(xdm.NewText(xdm.Language, "en")) })

	for name, f := range map[string]struct {
		result  xdm.SequenceType
		compile func(*Call) Expr
	}{
		"starts-with":      {oneBoolean, affix((*collation.Collation).HasPrefix)},
		"ends-with":        {oneBoolean, affix((*collation.Collation).HasSuffix)},
		"contains":         {oneBoolean, contains},
		"substring-before": {oneString, substringBefore},
		"substring-after":  {oneString, substringAfter},
	} {
		l.add(name, f.result, f.compile, optionalString, optionalString, oneString).optionally(1)
	}
}

// affix compiles fn:starts-with or fn:ends-with.
func affix(has func(coll *collation.Collation, s, part string) bool) func(*Call) Expr {
	return func(call *Call) Expr {
		text, part, collationOf := call.Args[0].Str, call.Args[1].Str, call.collation(2)
		return Expr{Bool: func(c *Context) bool {
			s, coll := text(c), collationOf(c)
			if coll != nil {
				c.Work(len(s))
			}
			return has(coll, s, part(c))
		}}
	}
}

// locate compiles a search for the second argument in the first. The result
// gives the first argument and the offsets of the match, or -1 for both.
func locate(call *Call) func(*Context) (s string, start, end int) {
	text, part := call.Args[0].Str, call.Args[1].Str
	if len(call.Args) > 2 || call.Collation != nil {
		coll := call.collation(2)
		return func(c *Context) (s string, start, end int) {
			s = text(c)
			c.Work(len(s))
			start, end = coll(c).Index(s, part(c))
			return s, start, end
		}
	}
	return func(c *Context) (string, int, int) {
		s, sub := text(c), part(c)
		start := strings.Index(s, sub)
		if start < 0 {
			c.scan(len(s))
			return s, -1, -1
		}
		c.scan(start)
		return s, start, start + len(sub)
	}
}

func contains(call *Call) Expr {
	find := locate(call)
	return Expr{Bool: func(c *Context) bool {
		_, start, _ := find(c)
		return start >= 0
	}}
}

func substringBefore(call *Call) Expr {
	find := locate(call)
	return Expr{Str: func(c *Context) string {
		s, start, _ := find(c)
		return s[:max(start, 0)]
	}}
}

func substringAfter(call *Call) Expr {
	find := locate(call)
	return Expr{Str: func(c *Context) string {
		if s, _, end := find(c); end >= 0 {
			return s[end:]
		}
		return ""
	}}
}

// mapString compiles a function from a string to a string.
func mapString(f func(string) string) func(*Call) Expr {
	return func(call *Call) Expr {
		arg := call.Args[0].Str
		return Expr{Str: func(c *Context) string { return c.made(f(arg(c))) }}
	}
}

func concat(call *Call) Expr {
	args := call.Args
	return Expr{Str: func(c *Context) string {
		var few [8]string
		parts := few[:0]
		for _, arg := range args {
			if s := arg.Str(c); s != "" {
				parts = append(parts, s)
			}
		}
		return c.Join(parts, "")
	}}
}

func stringJoin(call *Call) Expr {
	items, separator := call.Args[0], call.optionalString(1)
	return Expr{First: reducing(items, func(c *Context, seq xdm.Sequence) xdm.Item {
		var few [16]string
		parts, held := few[:0], Hoard{}
		for _, it := range seq {
			parts = append(parts, held.Add(c, it.String()))
		}
		return xdm.NewString(c.Join(parts, separator.Str(c)))
	})}
}

func stringLength(call *Call) Expr {
	arg := call.Args[0].Str
	return counting(func(c *Context) int {
		s := arg(c)
		c.scan(len(s))
		n := swar.ASCIIPrefix(s)
		return n + utf8.RuneCountInString(s[n:])
	})
}

// offsetOf returns the byte offset of the character after the first n.
func offsetOf(s string, n int) int {
	if n >= len(s) {
		return len(s)
	}
	i := swar.ASCIIPrefix(s[:n])
	for n -= i; n > 0 && i < len(s); n-- {
		for i++; i < len(s) && !utf8.RuneStart(s[i]); {
			i++
		}
	}
	return i
}

// window compiles the start and optional length that fn:substring and
// fn:subsequence take. The result gives, for a value of the given size, the
// selected range from 0.
func window(call *Call) func(c *Context, size int) (from, to int) {
	start, length := call.Args[1].Num, func(*Context) float64 { return math.Inf(1) }
	open := len(call.Args) < 3
	if !open {
		length = call.Args[2].Num
	}
	return func(c *Context, size int) (from, to int) {
		first := xdm.RoundHalfUp(start(c))
		end := first + xdm.RoundHalfUp(length(c))
		if open {
			end = math.Inf(1)
		}
		if limit := float64(size + 1); first < end && first < limit && end > 1 {
			return int(max(first, 1)) - 1, int(min(end, limit)) - 1
		}
		return 0, 0
	}
}

func substring(call *Call) Expr {
	text, selected := call.Args[0].Str, window(call)
	return Expr{Str: func(c *Context) string {
		s := text(c)
		from, to := selected(c, len(s))
		c.scan(from)
		rest := s[offsetOf(s, from):]
		if to == len(s) {
			return rest
		}
		c.scan(to - from)
		return rest[:offsetOf(rest, to-from)]
	}}
}

// A translation is the table of fn:translate. It maps to -1 what it removes.
type translation struct {
	ascii  [utf8.RuneSelf]rune
	others map[rune]rune
}

func (t *translation) fill(from, to string) *translation {
	for r := range t.ascii {
		t.ascii[r] = rune(r)
	}
	sources, targets := []rune(from), []rune(to)
	for i := len(sources) - 1; i >= 0; i-- { // the first occurrence wins
		source, target := sources[i], rune(-1)
		if i < len(targets) {
			target = targets[i]
		}
		if source < utf8.RuneSelf {
			t.ascii[source] = target
			continue
		}
		if t.others == nil {
			t.others = map[rune]rune{}
		}
		t.others[source] = target
	}
	return t
}

func (t *translation) of(r rune) rune {
	if r < utf8.RuneSelf {
		return t.ascii[r]
	}
	if target, ok := t.others[r]; ok {
		return target
	}
	return r
}

func (t *translation) apply(c *Context, s string) string {
	for i, r := range s {
		if t.of(r) == r {
			continue
		}
		out := append(c.buffer(len(s)), s[:i]...)
		for _, r := range s[i:] {
			if r = t.of(r); r >= 0 {
				out = utf8.AppendRune(out, r)
			}
		}
		return xdm.Freeze(out)
	}
	return s
}

func translate(call *Call) Expr {
	text, from, to := call.Args[0].Str, call.Args[1], call.Args[2]
	if (from.Uses|to.Uses)&UsesFocus != 0 || !from.trivial && from.Uses&UsesLocals != 0 {
		// The table is computed, as in translate(., translate(., '0123456789', ''), '').
		return Expr{Str: func(c *Context) string {
			var table translation
			return c.made(table.fill(from.Str(c), to.Str(c)).apply(c, text(c)))
		}}
	}
	table := prepared(call, from, to, func(from, to string) (*translation, error) {
		return new(translation).fill(from, to), nil
	})
	return Expr{Str: func(c *Context) string { return c.made(table(c).apply(c, text(c))) }}
}

func upperCase(s string) string {
	if swar.ASCIIPrefix(s) == len(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

func lowerCase(s string) string {
	if swar.ASCIIPrefix(s) == len(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und).String(s)
}

func normalizeUnicode(call *Call) Expr {
	return Expr{Str: func(c *Context) string {
		s, form := call.Args[0].Str(c), "NFC"
		if len(call.Args) > 1 {
			form = strings.ToUpper(xdm.TrimSpace(call.Args[1].Str(c)))
		}
		switch form {
		case "":
		case "NFC":
			s = norm.NFC.String(s)
		case "NFD":
			s = norm.NFD.String(s)
		case "NFKC":
			s = norm.NFKC.String(s)
		case "NFKD":
			s = norm.NFKD.String(s)
		default:
			xdm.Raise("FOCH0003", "the normalisation form %s is not supported", xdm.Quote(form))
		}
		return c.made(s)
	}}
}

func codepointsToString(call *Call) Expr {
	return Expr{First: reducing(call.Args[0], func(c *Context, seq xdm.Sequence) xdm.Item {
		out := make([]byte, 0, len(seq))
		for _, it := range seq {
			n := it.ClampedInt()
			if n < 0 || n > utf8.MaxRune || !xmltree.IsChar(rune(n)) {
				xdm.Raise("FOCH0001", "%s is not the code point of an XML character", it)
			}
			out = utf8.AppendRune(out, rune(n))
		}
		return xdm.NewString(c.made(xdm.Freeze(out)))
	})}
}

func stringToCodepoints(call *Call) Expr {
	return Expr{Push: func(c *Context) {
		s := call.Args[0].Str(c)
		c.reserve(utf8.RuneCountInString(s))
		for _, r := range s {
			c.Push(xdm.NewInteger(int64(r)))
		}
	}}
}

func codepointEqual(call *Call) Expr {
	return *binary(xdm.Boolean, call.Args[0], call.Args[1], func(_ *Context, x, y xdm.Item) xdm.Item {
		return xdm.NewBoolean(x.String() == y.String())
	})
}

func compareStrings(call *Call) Expr {
	coll := call.collation(2)
	return *binary(xdm.Integer, call.Args[0], call.Args[1], func(c *Context, x, y xdm.Item) xdm.Item {
		return xdm.NewInteger(int64(coll(c).Compare(x.String(), y.String())))
	})
}

func containsToken(call *Call) Expr {
	collationOf := call.collation(2)
	return Expr{First: reducing(call.Args[0], func(c *Context, seq xdm.Sequence) xdm.Item {
		coll, wanted := collationOf(c), xdm.TrimSpace(call.Args[1].Str(c))
		for _, it := range seq {
			for _, token := range xdm.Fields(it.String()) {
				if c.Work(1); coll.Equal(token, wanted) {
					return xdm.NewBoolean(true)
				}
			}
		}
		return xdm.NewBoolean(false)
	})}
}
