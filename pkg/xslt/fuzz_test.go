package xslt_test

import (
	"errors"
	"testing"
	"time"

	"harvest/pkg/xslt"
)

// runBothWays compiles and runs a stylesheet with and without rewrites. Neither
// may panic, and if both succeed they must agree.
func runBothWays(t *testing.T, source string) {
	limits := xslt.Limits{Depth: 100, TailCalls: 1000, Time: time.Second, Memory: 4 << 20, Output: 1 << 20}
	var outputs []string
	for _, plain := range []bool{false, true} {
		s, err := xslt.Compile([]byte(source), "", xslt.Options{Limits: limits, NoRewrites: plain})
		var result xslt.Result
		if err == nil {
			result, err = s.Transform(t.Context(), []byte(books), xslt.Run{Now: time.Unix(1e9, 0).UTC(), Message: func(xslt.Message) {}})
		}
		if err == nil {
			outputs = append(outputs, string(result.Principal.Body))
		} else if !errors.As(err, new(*xslt.Error)) {
			t.Fatalf("%v is not an *Error", err)
		}
	}
	if len(outputs) == 2 && outputs[0] != outputs[1] {
		t.Fatalf("%s\ngave %q, but without rewrites %q", source, outputs[0], outputs[1])
	}
}

func FuzzStylesheetText(f *testing.F) {
	for _, c := range languageCases {
		f.Add(c.version, c.declarations)
	}
	f.Fuzz(func(t *testing.T, version, declarations string) { runBothWays(t, sheet(version, declarations)) })
}

// FuzzStylesheetStructure nests instructions as its bytes say, so that most of
// its stylesheets compile and run.
func FuzzStylesheetStructure(f *testing.F) {
	f.Add([]byte("\x01\x05\x02\x00\x03\x07\x00\x09\x04\x0b\x00\x0d\x02\x11\x01\x00\x13\x03"))
	f.Add([]byte("variables, loops and calls inside one another, to be stirred"))
	f.Fuzz(func(t *testing.T, choices []byte) {
		g := &generator{choices: choices[:min(len(choices), 200)]}
		const params = `<xsl:param name="v"/><xsl:param name="w" select="2"/>`
		runBothWays(t, sheet(g.pick("1.0", "2.0", "3.0"), `<xsl:key name="k" match="book" use="@lang"/><xsl:variable name="v" select="//book"/>`+
			root(g.block())+`<xsl:template match="book" name="t"`+g.pick("", ` as="item()*"`)+`>`+params+g.block()+`</xsl:template>`+
			`<xsl:function name="f:f"><xsl:param name="v"/>`+g.block()+`</xsl:function><xsl:variable name="w">`+g.block()+`</xsl:variable>`))
	})
}

type generator struct{ choices []byte }

// pick gives the first option once the choices have run out.
func (g *generator) pick(options ...string) string {
	if len(g.choices) == 0 {
		return options[0]
	}
	choice := int(g.choices[0]) % len(options)
	g.choices = g.choices[1:]
	return options[choice]
}

// block fills the shapes: E is an expression, and B a nested block.
func (g *generator) block() (text string) {
	for {
		shape := g.pick("", "", "", "", "", "", "", "", "x", `<a b="{E}">B</a>`, `<xsl:value-of select="E"/>`, `<xsl:value-of>y B</xsl:value-of>`,
			`<xsl:sequence select="E"/>`, `<xsl:copy-of select="E"/>`, `<xsl:copy>B</xsl:copy>`, `<xsl:attribute name="c">B</xsl:attribute>`,
			`<xsl:variable name="v" select="E"/>`, `<xsl:variable name="w">B</xsl:variable>`, `<xsl:variable name="v" as="item()*">B</xsl:variable>`,
			`<xsl:if test="E">B</xsl:if>`, `<xsl:choose><xsl:when test="E">B</xsl:when><xsl:when test="E">B</xsl:when></xsl:choose>`,
			`<xsl:for-each select="E">B</xsl:for-each>`, `<xsl:for-each select="E"><xsl:sort select="string((E)[1])"/>B</xsl:for-each>`,
			`<xsl:for-each-group select="E" group-by="E">B</xsl:for-each-group>`, `<xsl:next-match/>`, `<xsl:number count="*[E]"/>`,
			`<xsl:apply-templates select="E"><xsl:with-param name="w">B</xsl:with-param></xsl:apply-templates>`,
			`<xsl:call-template name="t"><xsl:with-param name="v" select="E"/></xsl:call-template>`,
			`<xsl:try>B<xsl:catch>B</xsl:catch></xsl:try>`, `<xsl:where-populated>B</xsl:where-populated>`,
			`<xsl:iterate select="E"><xsl:param name="v" select="E"/>B<xsl:next-iteration><xsl:with-param name="v" select="E"/></xsl:next-iteration></xsl:iterate>`,
			`<xsl:analyze-string select="'a b'" regex="(\w)"><xsl:matching-substring>B</xsl:matching-substring></xsl:analyze-string>`,
			`<xsl:document>B</xsl:document>`, `<xsl:comment>B</xsl:comment>`, `<xsl:message>B</xsl:message>`, `<xsl:namespace name="n" select="E"/>`,
			`<xsl:result-document href="{E}">B</xsl:result-document>`, `<exsl:document href="{E}">B</exsl:document>`)
		if shape == "" {
			return text
		}
		for _, c := range shape {
			switch c {
			case 'B':
				text += g.block()
			case 'E':
				text += g.pick("1", ".", "$v", "$w", "*", "@*", "//book", "()", "1 to 20", "position()", "$v[2]", "$w/node()", "($v, $w)",
					"f:f($v[2])", "current()", "current-group()", "regex-group(1)", "key('k', 'en')", "xs:date(.)", "namespace::*", "not($v)",
					"if (@id) then $w else $v")
			default:
				text += string(c)
			}
		}
	}
}
