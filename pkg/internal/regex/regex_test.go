package regex

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dlclark/regexp2/v2"
	"pgregory.net/rapid"

	"harvest/pkg/internal/errcode"
)

func compile(t *testing.T, pattern, flags string) *Regexp {
	t.Helper()
	re, err := Cached(pattern, flags)
	if err != nil {
		t.Fatal(err)
	}
	return re
}

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, flags, yes, no string }{
		{`^[a-z-[aeiou]]+$`, "", "xyz", "xaz"},
		{`^[^a-z-[0-9]]$`, "", "A", "5"},
		{`^[+-]\d$`, "", "-٣", "-x"},
		{`^\w+$`, "", "é+", "a_b"},
		{`^\i\c*$`, "", "a-1", "1a"},
		{`\s`, "", "\r", "\f\u00a0"},
		{`\p{IsGreek}\P{Lu}`, "", "λa", "λA"},
		{`^\p{Cn}$`, "", "\u0378", "a"},
		{`a.b`, "", "a b", "a\rb"},
		{`a.b`, "s", "a\nb", "ab"},
		{`a$`, "", "a", "a\n"},
		{`^$`, "m", "a\n\nb", "a\nb\n"},
		{`k`, "i", "\u212A", "x"},
		{`[^q]`, "i", "x", "Q"},
		{`\p{Lu}`, "i", "A", "a"},
		{`a b [ ]`, "x", "ab ", "a b "},
		{`a.[`, "qi", "A.[", "ab["},
		{`^(['"]).*\1$`, "", `'a'`, `'a"`},
		{`^(a)\10$`, "i", "aA0", "aa"},
		{`^(a)?b\1$`, "", "b", "ab"},
		{`^(a)\1[a-[a]]?$`, "", "aa", "aaa"},
		{`^(?:a{1500})$`, "", strings.Repeat("a", 1500), "a"},
	} {
		re := compile(t, c.pattern, c.flags)
		for text, want := range map[string]bool{c.yes: true, c.no: false} {
			if got, err := re.Match(text); got != want || err != nil {
				t.Errorf("%s with %q on %.20q: got %v, %v", c.pattern, c.flags, text, got, err)
			}
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	patterns := strings.Fields(`( ) [ ] [] [^] a** * a{ a{,2} a{2,1} } \ \b \0 \1 (a\1) (?=a) [b-a] [a-\d] [[a]] [\1] \p{Foo} \p{IsFoo} \pL`)
	for _, pattern := range append(patterns, strings.Repeat("(", 1e5), strings.Repeat(`\w`, 1e4)) {
		if _, err := Compile(pattern, ""); errcode.Of(err) != "FORX0002" {
			t.Errorf("%.20s: got %v", pattern, err)
		}
	}
	if _, err := Compile("a", "g"); errcode.Of(err) != "FORX0001" {
		t.Errorf("flag g: got %v", err)
	}
}

func TestReplace(t *testing.T) {
	for _, c := range [][5]string{
		{"a  b\tc", `\s+`, "", "_", "a_b_c"},
		{"abab", `a.*?b`, "", "[$0]", "[ab][ab]"},
		{"ab", `(a)|(b)`, "", "<$1,$2,$3>", "<a,,><,b,>"},
		{"a", `(a)`, "", `$12\$\\`, `a2$\`},
		{"éxxé", `(x)\1`, "", "$1", "éxé"},
		{"a.b", `.`, "q", `$\`, `a$\b`},
		{"a", `x`, "", "y", "a"},
		{"a", `x`, "", "$", "FORX0004"},
		{"a", `a`, "", `\n`, "FORX0004"},
		{"a", `x*`, "", "", "FORX0003"},
	} {
		got, err := compile(t, c[1], c[2]).Replace(c[0], c[3])
		if err != nil {
			got = errcode.Of(err)
		}
		if got != c[4] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestTokenize(t *testing.T) {
	for text, want := range map[string][]string{"": nil, "a": {"a"}, ";a,,é;": {"", "a", "", "é", ""}} {
		var got []string
		err := compile(t, `[,;]`, "").Tokenize(text, func(s string) bool { got = append(got, s); return true })
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestAnalyze(t *testing.T) {
	got := ""
	err := compile(t, `(\d)(x)?`, "").Analyze("a12b", func(s string, groups []int) bool { got += fmt.Sprint(s, groups); return true })
	if want := "a[]1[1 2 1 2 -1 -1]2[2 3 2 3 -1 -1]b[]"; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestBacktrackingIsBounded(t *testing.T) {
	_, err := compile(t, `^(a|aa)+\1$`, "").Match(strings.Repeat("a", 200) + "b")
	if errcode.Of(err) != "XPDY0130" {
		t.Errorf("got %v", err)
	}
}

func TestEnginesAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`\^?((a|é|\.|\[\^a\]|\\s|\(é\|b\?a\)|\(\^b\|é\))(\+|\+\?|\?|\{2\})?){1,3}\$?`).Draw(t, "pattern")
		text := rapid.StringMatching(`[abé \n]{0,12}`).Draw(t, "text")
		re, err := Compile(pattern, "")
		if err != nil {
			t.Fatal(err)
		}
		want, _ := re.Replace(text, "<$0|$1>")
		root, _, _ := parse(pattern, flags{})
		var source translator
		source.write(root)
		for _, re.engine = range []engine{automaton{re: regexp.MustCompile(source.String())}, backtracker{regexp2.MustCompile(source.String())}} {
			if got, _ := re.Replace(text, "<$0|$1>"); got != want {
				t.Fatalf("%T gives %q, not %q", re.engine, got, want)
			}
		}
	})
}

func FuzzCompile(f *testing.F) {
	f.Add(`^([a-z-[b]]+?)\1{2,}|\p{L}$`, "mi", "aaa")
	f.Fuzz(func(t *testing.T, pattern, flags, text string) {
		re, err := Compile(pattern, flags)
		if err == nil {
			var same string
			if same, err = re.Replace(text, "$0"); err == nil && same != text && !re.quoted {
				t.Errorf("replacing each match by itself gave %q", same)
			}
		}
		if err != nil && errcode.Of(err) == "" {
			t.Errorf("an error without a code: %v", err)
		}
	})
}
