package xpath_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"harvest/pkg/xpath"
)

// checkRewrites fails if the entry points of an expression, with and without
// rewrites, disagree. XPath lets either way skip an error that the other meets.
// It reports whether there was a value to compare.
func checkRewrites(t *testing.T, text string, compatible bool, root xpath.Item) bool {
	ctx := &countingContext{Context: t.Context(), limit: 2000}
	options := xpath.Options{
		Compatible: compatible, NoRewrites: true, Variables: []string{"v", "w"},
		Limits: xpath.Limits{Depth: 100, Items: 100_000, StringBytes: 1 << 20},
	}
	input := xpath.Input{Item: root, Now: time.Unix(1e9, 0).In(time.FixedZone("", 3600)), Variables: map[string]xpath.Sequence{
		"v": {xpath.Untyped("2")},
		"w": {xpath.Node(root.Node().LastChild()), root, xpath.Node(root.Node().FirstChild()), root},
	}}
	want, plainErr := evaluate(ctx, text, options, input)
	options.NoRewrites = false
	e, err := xpath.Compile(text, options)
	if err != nil {
		if plainErr == nil {
			t.Fatalf("%s: only the rewrites cause %v", text, err)
		}
		return false
	}
	got, err := e.Evaluate(ctx, input)
	first, textErr := e.Text(ctx, input)
	truth, testErr := e.Test(ctx, input)
	if plainErr != nil {
		return false
	}
	same := func(a, b xpath.Item) bool {
		sameNode := a.Node() == b.Node() || a.IsNode() && a.Node().Document() != root.Node().Document()
		return sameNode && a.Type() == b.Type() && a.String() == b.String()
	}
	switch {
	case err != nil || textErr != nil:
		return false
	case !slices.EqualFunc(got, want, same):
		t.Fatalf("%s (compatible %v) = %q with rewrites, %q without", text, compatible, got, want)
	case first != want.First().String():
		t.Fatalf("%s (compatible %v): Text = %q, but the value is %q", text, compatible, first, want)
	case testErr == nil && truth != want.First().Truth():
		t.Fatalf("%s (compatible %v): Test = %v, but the value is %q", text, compatible, truth, want)
	}
	return true
}

func FuzzText(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 100 {
		f.Add(generate(random.IntN, "ANY", 3), i%2 == 0)
	}
	f.Add("serialize(parse-xml('<a b=\"1\"/>'), map{'indent': true()}) => replace('(.)\\1', '$1', 'i') (: c :)", false)
	f.Add("format-dateTime(current-dateTime() + xs:dayTimeDuration('P1DT2S') * 1.5e3, '[Y]'), format-number(1.5, '#,0.0%')", false)
	root := parse(f, sample)
	f.Fuzz(func(t *testing.T, text string, compatible bool) { checkRewrites(t, text, compatible, root) })
}

// FuzzGrammar gets further than FuzzText, as its expressions are well-formed.
func FuzzGrammar(f *testing.F) {
	f.Add(uint64(1))
	roots := grammarDocuments(f)
	f.Fuzz(func(t *testing.T, seed uint64) { checkGenerated(t, seed, roots) })
}

func TestRewritesKeepResults(t *testing.T) {
	const runs = 3000
	roots, compared := grammarDocuments(t), 0
	for seed := range uint64(runs) {
		if checkGenerated(t, seed, roots) {
			compared++
		}
	}
	if compared < runs/2 {
		t.Errorf("only %d of %d expressions had a value", compared, runs)
	}
}

// grammarDocuments returns a small document, and one big enough to be indexed.
func grammarDocuments(t testing.TB) []xpath.Item {
	var rows strings.Builder
	for i := range 45 {
		fmt.Fprintf(&rows, `<a n="%d" k="%c"><b n="%d">x</b><a k="x"><b k="y">%d</b></a></a>`, i%5, 'w'+i%3, i%3, i%4)
	}
	return []xpath.Item{parse(t, sample), parse(t, "<r>"+rows.String()+"</r>")}
}

func checkGenerated(t *testing.T, seed uint64, roots []xpath.Item) bool {
	random := rand.New(rand.NewPCG(seed, 0))
	text := "for $i in 1 to 4 return " + generate(random.IntN, "ANY", 2+random.IntN(4))
	return checkRewrites(t, text, random.IntN(3) == 0, roots[random.IntN(10)/9])
}

// grammar lists the forms of each symbol. Those before the empty string end the recursion.
var grammar = map[string][]string{
	"ANY": {"NODES", "NUM", "STR", "BOOL", "ATOM", "", "NODES", "NODES", "(ANY, ANY)", "(if (BOOL) then ANY else ANY)",
		"(ANY)[PRED]", "(NODES ! ANY)", "NODES/(ANY)", "(for $v in ANY return ANY)", "(let $v := ANY return ANY)",
		"(for $i in (NUM to NUM) return ANY)", "distinct-values(ANY)", "reverse(ANY)", "subsequence(ANY, NUM, NUM)", "data(ANY)",
		"head(ANY)", "tail(ANY)", "remove(ANY, 2)", "insert-before(ANY, 2, ANY)", "unordered(ANY)", "zero-or-one(ANY)",
		"(ANY cast as TYPE?)", "(ANY treat as TYPE*)", "max(ANY)", "avg(ANY)", "(ANY OP ANY)", "tokenize(STR)", "sort(ANY)"},
	"ATOM": {"()", "$v", "1.5", "xs:float(2)", "99999999999999999999", "xs:date('2001-01-01')", "xs:dayTimeDuration('PT1H')",
		"xs:anyURI('x')", "xs:QName('x')", "xs:untypedAtomic('1')", "xs:hexBinary('00')", "xs:int(1)", ""},
	"NODES": {"STEP", "STEP", ".", "$w", "(/)", "", "NODES/STEP", "NODES/STEP", "NODES/STEP", "NODES//STEP", "(//STEP)", "STEP",
		"(NODES | NODES)", "(NODES except NODES)", "(NODES intersect NODES)", "(NODES)[PRED]", "NODES/(NODES)", "reverse(NODES)",
		"(for $w in NODES return NODES)", "(let $w := NODES return NODES)", "root()"},
	"STEP": {"a", "b", "*", "@k", "@n", "..", "AXIS::TEST", "", "AXIS::TEST", "AXIS::TEST[PRED]", "AXIS::TEST[PRED][PRED]",
		"AXIS::TEST[position() CMP (ATOM)]", "AXIS::TEST[position() CMP STR]", "AXIS::TEST[@k][position() CMP $i]",
		"TEST[PRED]", "TEST[PRED][PRED]", "a[@k = STR]", "a[@n CMP 1][@n CMP 3]", "*[b = ANY][PRED]"},
	"AXIS": {"child", "attribute", "self", "descendant", "descendant-or-self", "following-sibling", "following", "namespace",
		"parent", "ancestor", "ancestor-or-self", "preceding-sibling", "preceding", ""},
	"TEST": {"a", "b", "*", "*", "node()", "node()", "text()", "k", "*:b", ""},
	"PRED": {"1", "2", "last()", "$i", "$v", "@k = 'x'", "@k", "", "BOOL", "BOOL", "NUM", "NODES", "ANY", "position() CMP NUM",
		"@k = ANY", "@n CMP 2", "1 CMP @n", "@n CMP 1 and @n CMP 3", "@k = ('w', 'y') or @k CMP STR or @n CMP 1", "@n = $w/@n", "STR = @k and BOOL"},
	"BOOL": {"true()", "false()", "@k = 'x'", "@k != ''", "", "(ANY CMP ANY)", "(NODES CMP STR)", "(STR CMP STR)", "(NUM CMP NUM)",
		"(NODES CMP NODES)", "(NODES/@n CMP NUM)", "(NUM = (NUM to 3))", "(BOOL and BOOL)", "(BOOL or BOOL)", "not(ANY)", "boolean(NODES)",
		"exists(ANY)", "contains(STR, STR)", "(some $v in ANY satisfies BOOL)", "(every $w in NODES satisfies BOOL)",
		"(count(NODES) CMP 0)", "(string-length(STR) CMP 0)", "(STR CMP '')", "boolean(normalize-space(NODES))", "not(normalize-space())",
		"(ANY instance of TYPE)", "(ANY castable as TYPE)", "deep-equal(ANY, ANY)", "((NODES)[1] << (NODES)[last()])"},
	"NUM": {"0", "1", "2", "3", "$i", "position()", "last()", "2e0", "", "count(ANY)", "(NUM OP NUM)", "(-NUM)", "number((ANY)[1])",
		"string-length(STR)", "sum(NODES/@n)", "round(NUM)", "abs(NUM)"},
	"STR": {"'x'", "'y'", "''", "'2'", "name()", "string(@k)", "", "string((ANY)[1])", "concat(STR, NUM)", "substring(STR, NUM, NUM)",
		"normalize-space((NODES)[1])", "translate(STR, STR, STR)", "string-join(ANY, STR)", "substring-after(STR, STR)"},
	"CMP":  {"=", "=", "=", "!=", "<", ">=", "<=", ">", "eq", "ne", "lt", ""},
	"OP":   {"+", "-", "*", "div", "mod", "idiv", ""},
	"TYPE": {"xs:string", "xs:integer", "xs:decimal", "xs:double", "xs:boolean", "xs:untypedAtomic", ""},
}

var symbols = regexp.MustCompile(`\b[A-Z]{2,}\b`)

func generate(choose func(int) int, symbol string, depth int) string {
	forms := grammar[symbol]
	end := slices.Index(forms, "")
	if depth > 0 && end+1 < len(forms) && choose(4) > 0 {
		forms = forms[end+1:]
	} else {
		forms = forms[:end]
	}
	return symbols.ReplaceAllStringFunc(forms[choose(len(forms))], func(inner string) string {
		return generate(choose, inner, depth-1)
	})
}
