package xpath_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"harvest/pkg/xmltree"
	"harvest/pkg/xpath"
)

const sample = `<r xmlns:p="urn:p" n="0"><a n="1" k="x">one<b n="2" k="y">2</b><!--c--><a n="3" k="y"><b n="4" k="x">4</b></a>` +
	`<b n="5">5</b></a><p:c n="6" xml:lang="en-GB"/><?pi data?><a n="7" k="x"><b n="8" k="">é 8</b></a></r>`

func parse(t testing.TB, text string) xpath.Item {
	t.Helper()
	doc, err := xmltree.ParseString(text, xmltree.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return xpath.Node(doc.Element())
}

func evaluate(ctx context.Context, text string, options xpath.Options, input xpath.Input) (xpath.Sequence, error) {
	e, err := xpath.Compile(text, options)
	if err != nil {
		return nil, err
	}
	return e.Evaluate(ctx, input)
}

// expect checks, with and without rewrites, the string values or the error code of each expression.
func expect(t *testing.T, options xpath.Options, cases [][2]string) {
	t.Helper()
	input := xpath.Input{Item: parse(t, sample)}
	for _, c := range cases {
		for _, options.NoRewrites = range []bool{false, true} {
			value, err := evaluate(t.Context(), c[0], options, input)
			if got := joined(value) + errorCode(err); got != c[1] {
				t.Errorf("%s (NoRewrites %v) = %q, %v; want %q", c[0], options.NoRewrites, got, err, c[1])
			}
		}
	}
}

func TestPaths(t *testing.T) {
	expect(t, xpath.Options{Namespaces: map[string]string{"q": "urn:p"}}, [][2]string{
		{"//a/b/@n", "2 4 5 8"},
		{"//b[1]/@n", "2 4 8"},
		{"(//b)[1]/@n", "2"},
		{"(//b)[last() - 1]/@n", "5"},
		{"//a//b/../@n", "1 3 7"},
		{"a[@k = 'x'][2]/@n", "7"},
		{"//b[@k = '']/@n", "8"},
		{"//b[@k != 'x']/@n", "2 8"},
		{"//b[@k = ../@k]/@n", ""},
		{"a[2]/preceding-sibling::*[1]/name()", "p:c"},
		{"//b[@n = 4]/ancestor::*[position() < 3]/@n", "1 3"},
		{"//b[@n = 5]/preceding::*/@n", "2 3 4"},
		{"a[1]/@k/following::*[1]/@n", "2"},
		{"(q:* | a | a[1]) ! string(@n)", "1 6 7"},
		{"(//* except //b intersect //*[@k]) / @n", "1 3 7"},
		{"*:c[lang('en')]/Q{urn:p}d, count(namespace::*), processing-instruction(pi)", "2 data"},
		{"a/(1, .)", "XPTY0018"},
		{"(1, 2)/a", "XPTY0019"},
		{"z:a", "XPST0081"},
	})
}

func TestValues(t *testing.T) {
	expect(t, xpath.Options{}, [][2]string{
		{"9223372036854775807 + 1, -9223372036854775807 - 2", "9223372036854775808 -9223372036854775809"},
		{"4294967296 * 4294967296, 7 idiv -2, -7 mod 2", "18446744073709551616 -3 -1"},
		{"1 div 3, 1000 div 0.7, 0.1 + 0.2, 1.50", "0.333333333333333333 1428.571428571428571429 0.3 1.5"},
		{"1e6, 999999e0, 1e-6, 1e-7, -0e0, 1e0 div 0, xs:float(0.1)", "1.0E6 999999 0.000001 1.0E-7 -0 INF 0.1"},
		{"round(-2.5), round(-0.2e0), round-half-to-even(250, -2), floor(-0.5)", "-2 -0 200 -1"},
		{"1 div 0", "FOAR0001"},
		{"xs:byte(128)", "FORG0001"},
		{"'1' = 1", "XPTY0004"},
		{"xs:date('2024-01-31') + xs:yearMonthDuration('P1M')", "2024-02-29"},
		{"substring('héllo', 2, 3), string-length('h𝄞'), translate('héllo', 'élh', 'E'), upper-case('ß')", "éll 2 Eo SS"},
		{"normalize-space(' a \t b\n'), tokenize('a,b', ','), replace('aba', '(a)b', '$1$1')", "a b a b aaa"},
		{"count(distinct-values((1 to 20, 1.0, 2e0, '1', 0e0, -0e0, 0e0 div 0, 0e0 div 0)))", "23"},
		{"(1 to 20) = (20 to 40), (1 to 20) ! string() = (21 to 40) ! string()", "true false"},
		{"for $a in 1 to 2, $b in 1 to $a return ($a * 10 + $b)", "11 21 22"},
		{"let $x := 'a' return $x || 1 => string() || ()", "a1"},
		{"if (a) then 1 else 1 div 0", "1"},
		{"for $x in (0, 1) return zz[@n = 1 div $x]", ""},
		{"resolve-uri('../é?q', 'http://h/a/b/c')", "http://h/a/é?q"},
		{"serialize(parse-xml-fragment('x<y/>'), map{'indent': false()})", "x<y/>"},
		{`xml-to-json(json-to-xml('{"a":[1,null]}'))`, `{"a":[1,null]}`},
		{"doc-available('file:///any.xml')", "false"},
		{"doc('file:///any.xml')", "FODC0002"},
	})
}

func TestCompatibilityMode(t *testing.T) {
	expect(t, xpath.Options{Compatible: true}, [][2]string{
		{"concat(//b, 1), string-length(12345), name(*)", "21 5 a"},
		{"//b + 1, zz + 1, '3' * '4', 1 div 0, 1000000 * 10", "3 NaN 12 INF 1.0E7"},
		{"1 = '1.0', 'a' < 'b', true() = 'a', zz = false(), //b > 4, zz != 1", "true false true true true false"},
		{"1 < 2 < 3", "false"},
		{"round('2.5'), round(zz), substring(12345, '2', 2)", "3 NaN 23"},
	})
}

func TestUnsupportedIsNamed(t *testing.T) {
	for text, name := range map[string]string{
		"map{1: 2}": "maps", "[1]": "arrays", "array{1}": "arrays", "function($a) {1}": "inline functions",
		"abs#1": "function references", "(1)(2)": "dynamic function calls", ".?a": "lookups", "abs(?)": "partial",
		"for-each(1, 2)": "for-each", "1 instance of map(*)": "map types",
	} {
		if _, err := xpath.Compile(text, xpath.Options{}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v, want an error that names %s", text, err, name)
		}
	}
}

func TestLimits(t *testing.T) {
	options := xpath.Options{Limits: xpath.Limits{Depth: 50, Items: 10_000, StringBytes: 1 << 20}}
	const big = "let $s := string-join((1 to 2000) ! 'x') return "
	for text, want := range map[string]string{
		strings.Repeat("(", 100) + "1" + strings.Repeat(")", 100):                              "nested deeper than the limit of 50",
		strings.Repeat("1 + ", 100) + "1":                                                      "nested deeper than the limit of 50",
		"1 to 1000000000000000000000":                                                          "limit of 10000 items",
		"for $a in 1 to 1000, $b in 1 to 1000 return 1":                                        "limit of 10000 items",
		"for $n in xs:integer(string-join((1 to 5000) ! 9)) return (1 to 2000) ! ($n + .)":     "limit of 1048576 bytes",
		big + "let $d := parse-xml-fragment($s || '<a/>b') return (1 to 2000) ! $d ! string()": "limit of 1048576 bytes",
		big + "replace($s, 'x', $s)":                                                           "limit of 1048576 bytes",
		big + "string-join((1 to 2000) ! $s)":                                                  "limit of 1048576 bytes",
		big + "(1 to 2000) ! concat($s, .)":                                                    "limit of 1048576 bytes",
	} {
		_, err := evaluate(t.Context(), text, options, xpath.Input{})
		if e, ok := errors.AsType[*xpath.Error](err); !ok || !e.Limit || !strings.Contains(e.Message, want) {
			t.Errorf("%.60s: got %v, want %q", text, err, want)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	input := xpath.Input{Document: func(string) (xmltree.Node, error) {
		cancel()
		return xmltree.NewTextDocument("", ""), nil
	}}
	const endless = "doc('a') and (some $a in 1 to 99999, $b in 1 to 99999, $c in 1 to 99999 satisfies $a + $b + $c = 0)"
	if _, err := evaluate(ctx, endless, xpath.Options{}, input); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

// countingContext counts how often an evaluation polls it, which it does in
// proportion to the work done. Unless limit is 0, it ends after that many polls.
type countingContext struct {
	context.Context
	polls, limit int
}

func (c *countingContext) Err() error {
	if c.polls++; c.limit > 0 && c.polls > c.limit {
		return context.DeadlineExceeded
	}
	return nil
}

func table(rows int) string {
	var b strings.Builder
	for i := range rows {
		fmt.Fprintf(&b, `<row code="c%d"><name>n%d</name></row>`, i, i)
	}
	return "<table>" + b.String() + "</table>"
}

func TestWorkGrowsLinearly(t *testing.T) {
	for _, text := range []string{
		"count(for $r in row return row[@code = $r/@code])",
		"count(for $r in row return //row[name = $r/name])",
		"count(for $i in 1 to count(row) return (//name)[$i])",
		"count(row[not(preceding-sibling::*[1] is .)])",
		"count(row[following-sibling::row or preceding::name])",
		"let $rows := row return count(for $r in row return $rows[@code = $r/@code])",
		"count(for $n in 2 to count(row[1]/name) + 1 return row[count(following-sibling::row[position() < $n]) < 2])",
		"count(row[count(../row) > 0 and normalize-space(..) != ''])",
		"count(distinct-values(row/name))",
		"let $rows := row return count(for $i in (1 to count($rows), 'x')[position() < last()] return $rows[$i])",
		"count(row[count(/table/row) > 1])",
		"let $rows := row return count(for $i in 1 to count($rows) return $rows[$i])",
		"if (row/name = row/@code) then 0 else count(row)",
	} {
		var polls [2]int
		for i, rows := range []int{2_000, 20_000} {
			ctx := &countingContext{Context: t.Context()}
			input := xpath.Input{Item: parse(t, table(rows))}
			value, err := evaluate(ctx, text, xpath.Options{}, input)
			if n, _ := value.First().Int64(); n != int64(rows) {
				t.Fatalf("%s = %v, %v; want %d", text, value, err, rows)
			}
			polls[i] = ctx.polls
		}
		if polls[1] == 0 || polls[1] > 20*(polls[0]+1) {
			t.Errorf("%s: work grew from %d to %d for ten times the rows", text, polls[0], polls[1])
		}
	}
}

// Indexes and rosters take over only after many searches of a big enough parent.
func TestRepeatedSearches(t *testing.T) {
	var rows strings.Builder
	for i := range 300 {
		fmt.Fprintf(&rows, `<a n="%02d" k="%c"><a n="%d"/><b>%d</b></a><p:a n="1" xmlns:p="urn:p"/>`, i%20, 'w'+i%4, i%7, i%5)
	}
	root := parse(t, "<r>"+rows.String()+"</r>")
	for _, text := range []string{
		"a[@n = 3]", "a[@n = '03'][2]", "a[@n > 3][@n <= 5]", "a[3 > @n or @n = 19]/b", "*[@n = 1]", "a[@k = ('w', 'z')][@n != 4]",
		"a[@n >= 3 and @n < 5]/../a[@n = 1][1]", "a[@n = string($i)]", "a[@n = $i]", "//a[@n = string($i)][2]", "//a[@k = 'x']",
		"descendant::a[@n = (string($i), '1', '1')][3]", "a[b = string($i mod 5)]", "a[$i]//a", "//a/b", "//Q{urn:p}a[b or @n]",
		"let $rows := a[@k != 'x'] return $rows[@n = string($i)]", "let $rows := .//a return $rows[@n = (string($i), '03') and b][2]",
		"let $rows := a return boolean($rows[b = string($i)])", "let $rows := reverse(a) return string($rows[@n = string($i)][1]/b)",
	} {
		for _, compatible := range []bool{false, true} {
			if !checkRewrites(t, "for $i in (1 to 20) return (.)[$i > 0]/("+text+")", compatible, root) {
				t.Errorf("%s has no value", text)
			}
		}
	}
}

func TestConcurrentLookups(t *testing.T) {
	e := xpath.MustCompile("row[@code = $code]/translate(name, 'n', $code)", xpath.Options{Variables: []string{"code"}})
	root := parse(t, table(500))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 500 {
				input := xpath.Input{Item: root, Variables: map[string]xpath.Sequence{"code": {xpath.String(fmt.Sprint("c", i))}}}
				if got, err := e.Text(t.Context(), input); got != fmt.Sprint("c", i) {
					t.Errorf("row %d: got %q, %v", i, got, err)
				}
			}
		})
	}
	group.Wait()
}
