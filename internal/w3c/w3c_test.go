package w3c

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestComparison(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"<?xml version='1.0'?>\n<a y='1' x=\"&#65;\"/>\n", `<a x="A" y="1"></a>`, true},
		{`<a xmlns="u"><b xmlns="u"><![CDATA[<]]></b></a>`, `<a xmlns="u"><b>&lt;</b></a>`, true},
		{`x<a/>y`, `<?xml version="1.0"?>x<a></a>y`, true},
		{`<a> </a>`, `<a/>`, false},
		{`<a><!--c--></a>`, `<a/>`, false},
		{`<a xmlns:p="u"/>`, `<a/>`, false},
		{`<p:a xmlns:p="u"/>`, `<a xmlns="u"/>`, false},
		{`<a x="1' y='2"/>`, `<a x="1" y="2"/>`, false},
		{`<a>`, `<a>`, false},
	} {
		if err := (Comparison{}).Same(c.a, c.b); (err == nil) != c.same {
			t.Errorf("%s and %s: got %v", c.a, c.b, err)
		}
	}
	if err := (Comparison{IgnorePrefixes: true}).Same(`<p:a xmlns:p="u"/>`, `<a xmlns="u"/>`); err != nil {
		t.Error(err)
	}
}

// A recorder keeps the complaints of a test that is meant to fail.
type recorder struct {
	testing.TB
	complaints []string
}

func (r *recorder) Errorf(format string, args ...any) {
	line, _, _ := strings.Cut(fmt.Sprintf(format, args...), ":")
	r.complaints = append(r.complaints, line)
}

func TestRun(t *testing.T) {
	t.Setenv(Only, "")
	dir := t.TempDir()
	for name, text := range map[string]string{
		"catalog.xml": `<catalog><test-set name="s" file="s.xml"/><test-set name="absent" file="absent.xml"/></catalog>`,
		"s.xml": `<test-set><dependency type="spec" value="old new"/>
			<test-case name="good"><result><any-of><no/><not><no/></not></any-of></result></test-case>
			<test-case name="known"><result><no/></result></test-case>
			<test-case name="broken"><result><all-of><yes/><no/></all-of></result></test-case>
			<test-case name="crash"><result><crash/></result></test-case>
			<test-case name="mended"><result><yes/></result></test-case>
			<test-case name="later"><dependencies><spec value="newer"/></dependencies></test-case>
			<test-case name="without"><dependency type="feature" value="new" satisfied="false"/></test-case>
		</test-set>`,
		"known.txt": "# comment\nknown why\nmended why\nlater why\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cases := Select(t, Load(t, dir), func(c Case) string { return c.Unmet(func(_, value string) bool { return value == "new" }) })
	r := &recorder{TB: t}
	Run(r, filepath.Join(dir, "known.txt"), cases, func(c Case) error {
		return Check(c.Child("result"), func(a Element) error {
			if a.Name() == "crash" {
				panic("crash")
			}
			return map[string]error{"no": errors.New("no")}[a.Name()]
		})
	})
	want := []string{"5 cases apply, but " + filepath.Join(dir, "known.txt") + " expects 0", "FAILED s broken", "FAILED s crash", "mended passes", "later is not a case that applies"}
	if !slices.Equal(r.complaints, want) {
		t.Errorf("got %q, want %q", r.complaints, want)
	}
}
