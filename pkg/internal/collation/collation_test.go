package collation

import (
	"slices"
	"strings"
	"testing"

	"harvest/pkg/internal/errcode"
)

func lookup(t *testing.T, uri string) *Collation {
	t.Helper()
	c, err := Lookup(uri)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestOrder(t *testing.T) {
	for want, c := range map[string]*Collation{
		"B|a|é":                    lookup(t, CodepointURI),
		"a|B|c":                    lookup(t, CaseBlindURI),
		"a z|ab|Ab|äb|b":           lookup(t, ucaURI),
		"p9|p10":                   lookup(t, ucaURI+"?numeric=yes;unknown=1"),
		"z|ä":                      lookup(t, saxonURI+"?lang=sv"),
		"a|A|ä|a.b|ab|a b|a-c|a z": ForLanguage("en", ""),
		"10|9|A|a|Ab|ab|a b|e|é|f": ForLanguage("de", "upper-first"),
	} {
		words := strings.Split(want, "|")
		slices.Reverse(words)
		slices.SortStableFunc(words, c.Compare)
		if got := strings.Join(words, "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestStrength(t *testing.T) {
	for _, c := range [][3]string{ // a collation, what it finds equal to "ab", and what not
		{ucaURI + "?strength=primary", "Äb", "ac"},
		{ucaURI + "?strength=secondary", "AB", "äb"},
		{ucaURI + "?strength=primary;caseLevel=yes", "äb", "Ab"},
		{ucaURI + "?alternate=blanked", "a-b", "A-b"},
		{saxonURI + "?ignore-case=yes", "AB", "äb"},
	} {
		if coll := lookup(t, c[0]); !coll.Equal("ab", c[1]) || coll.Equal("ab", c[2]) {
			t.Errorf("%q does not hold", c)
		}
	}
}

func TestSubstrings(t *testing.T) {
	c := lookup(t, ucaURI+"?strength=primary")
	const text = "Die Straße"
	if start, end := c.Index(text, "RÄSS"); start < 0 || text[start:end] != "raß" {
		t.Errorf("Index gave %d, %d", start, end)
	}
	if start, _ := c.Index(text, "x"); start != -1 {
		t.Errorf("Index found x at %d", start)
	}
	if !c.HasPrefix(text, "díe") || c.HasPrefix(text, "ie") || !c.HasSuffix(text, "SSE") || c.HasSuffix(text, "ss") {
		t.Error("HasPrefix or HasSuffix is wrong")
	}
}

func TestUnknown(t *testing.T) {
	for _, uri := range []string{"urn:x", ucaURI + "?fallback=no;reorder=Grek", saxonURI + "?class=X"} {
		if _, err := Lookup(uri); errcode.Of(err) != "FOCH0002" {
			t.Errorf("%s: got %v", uri, err)
		}
	}
}
