package xslt_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"harvest/pkg/xslt"
)

// drawTree draws a document that is wide enough for a run to remember things.
func drawTree(t *rapid.T) string {
	var text strings.Builder
	var open []string
	for _, n := range rapid.SliceOfN(rapid.IntRange(0, 11), 0, 150).Draw(t, "tree") {
		switch name := string(rune('a' + n%2)); {
		case n < 6:
			fmt.Fprintf(&text, `<%s x="%d"/>`, name, n%3)
		case n < 8:
			text.WriteString("<" + name + ">")
			open = append(open, name)
		case n < 11 && len(open) > 0:
			text.WriteString("</" + open[len(open)-1] + ">")
			open = open[:len(open)-1]
		default:
			text.WriteString("t")
		}
	}
	for i := range open {
		text.WriteString("</" + open[len(open)-1-i] + ">")
	}
	return "<r>" + text.String() + "</r>"
}

func drawPattern(t *rapid.T) string {
	pattern := ""
	for i := range rapid.IntRange(1, 3).Draw(t, "steps") {
		if i > 0 {
			pattern += rapid.SampledFrom([]string{"/", "//", "|"}).Draw(t, "join")
		}
		pattern += rapid.SampledFrom([]string{"a", "b", "*", "node()", "text()"}).Draw(t, "test") +
			rapid.SampledFrom([]string{"", "", "[@x]", "[@x='1']", "[@x='0' or @x='2' and *]", "[@x='1' or a]", "[@x='']",
				"[2]", "[last()]", "[@x][1]", "[position() > 1][a]"}).Draw(t, "predicate")
	}
	return pattern
}

// A pattern matches what the same path selects (XSLT 2.0, section 5.5.3).
func TestPatternsMatchWhatTheirPathsSelect(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		pattern, input := drawPattern(r), drawTree(r)
		s := compile(t, sheet("2.0", `<xsl:template match="node()"/><xsl:template match="`+pattern+`" priority="1">`+
			`<xsl:value-of select="generate-id()"/></xsl:template>`+
			root(`<xsl:apply-templates select="//node()"/>=<xsl:value-of select="//(`+pattern+`)/generate-id()" separator=""/>`)), xslt.Options{})
		if matched, selected, _ := strings.Cut(transform(t, s, input, xslt.Run{}), "="); matched != selected {
			r.Fatalf("%s matched %s but selects %s", pattern, matched, selected)
		}
	})
}

func TestRememberedNumbersAreTheCountedOnes(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		attributes := `level="` + rapid.SampledFrom([]string{"single", "multiple", "any"}).Draw(r, "level") + `"`
		for _, name := range []string{"count", "from"} {
			if rapid.Bool().Draw(r, name) {
				attributes += ` ` + name + `="` + drawPattern(r) + `"`
			}
		}
		source := sheet("2.0", root(`<xsl:for-each select="//*, reverse(//node()), //@x"><xsl:number `+attributes+`/>;</xsl:for-each>`))
		input := drawTree(r)
		quick := transform(t, compile(t, source, xslt.Options{}), input, xslt.Run{})
		if plain := transform(t, compile(t, source, xslt.Options{NoRewrites: true}), input, xslt.Run{}); quick != plain {
			r.Fatalf("%s gave %s, but without rewrites %s", attributes, quick, plain)
		}
	})
}
