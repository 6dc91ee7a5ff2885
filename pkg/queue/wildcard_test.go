package queue_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"harvest/pkg/queue"
)

var matchCases = []struct {
	pattern, name string
	want          bool
}{
	{"a.b", "a.b", true},
	{"a.b", "a.bc", false},
	{"a.b", "a.b.c", false},
	{"a.b", "a", false},
	{"a.*", "a.b", true},
	{"a.*", "a", false},
	{"a.*", "a.b.c", false},
	{"*.b", "a.b", true},
	{"a.>", "a", true},
	{"a.>", "a.b.c", true},
	{"a.>", "ab", false},
	{"a.*.>", "a", false},
	{queue.All, "a.b", true},
	{"rmap.harvest.xml.>", "rmap.harvest.flow.xml.f.s", false},
	{"rmap.harvest.disco.>", "rmap.harvest.error.disco.a", false},
}

func TestMatch(t *testing.T) {
	for _, c := range matchCases {
		if queue.Match(c.pattern, c.name) != c.want {
			t.Errorf("%s against %s: want %t", c.pattern, c.name, c.want)
		}
	}
}

func matchSegments(pattern, name []string) bool {
	if rest := slices.Index(pattern, ">"); rest >= 0 {
		pattern, name = pattern[:rest], name[:min(rest, len(name))]
	}
	return slices.EqualFunc(pattern, name, func(want, got string) bool { return want == "*" || want == got })
}

func FuzzMatch(f *testing.F) {
	for _, c := range matchCases {
		f.Add(c.pattern, c.name)
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if want := matchSegments(strings.Split(pattern, "."), strings.Split(name, ".")); queue.Match(pattern, name) != want {
			t.Errorf("want %t", want)
		}
	})
}

func TestCheck(t *testing.T) {
	for text, want := range map[string]struct{ name, pattern bool }{
		"a.B_c-1.é":                          {true, true},
		strings.Repeat("a", queue.MaxName):   {true, true},
		"a.*.>":                              {false, true},
		strings.Repeat("a", queue.MaxName+1): {},
		"":                                   {}, "a..b": {}, "a.": {}, "a,b": {}, "a b": {}, "a*": {}, "a.>.b": {}, "a/b": {}, "𐐀": {}, "\xff": {},
	} {
		if name, pattern := queue.CheckName(text), queue.CheckPattern(text); (name == nil) != want.name || (pattern == nil) != want.pattern {
			t.Errorf("%.20q: as a name %v, as a pattern %v", text, name, pattern)
		}
	}
}

func TestDerivedNamesAreValidAndLeaveTheirInput(t *testing.T) {
	segments := rapid.SliceOfN(rapid.StringMatching(`[a-cé_-]{1,3}`), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		input := queue.Name("xml", segments.Draw(t, "rest")...)
		output := queue.Transformed(input, queue.Format(rapid.String().Draw(t, "type")), "xsl")
		rejects := queue.Errors(output)
		if queue.CheckName(output) != nil || queue.CheckName(rejects) != nil || output == input ||
			!queue.IsErrors(rejects) || queue.Match("rmap.harvest.xml.>", rejects) {
			t.Fatalf("%s gives %s and %s", input, output, rejects)
		}
	})
}
