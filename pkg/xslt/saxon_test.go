package xslt_test

import (
	"testing"

	"harvest/pkg/xslt"
)

// The results in this file are Saxon's.

func TestEscapingStaysDisabledOnTheWayToAResult(t *testing.T) {
	const (
		raw   = `<xsl:text disable-output-escaping="yes">&lt;b/></xsl:text>`
		mixed = `<p a="1">&lt;` + raw + `&lt;<i>` + raw + `</i>&lt;</p>`
		kept  = `<p a="1">&lt;<b/>&lt;<i><b/></i>&lt;</p>`
		units = `<xsl:template name="t" as="element()">` + mixed + `</xsl:template><xsl:function name="f:f">` + raw + `</xsl:function>`
	)
	for body, want := range map[string]string{
		`<xsl:try>` + raw + `<xsl:catch/></xsl:try>`:                                                  "<b/>",
		`<xsl:try><xsl:document>` + raw + `</xsl:document><xsl:catch/></xsl:try>`:                     "<b/>",
		`<xsl:where-populated>` + mixed + `</xsl:where-populated>`:                                    kept,
		`<xsl:try><xsl:call-template name="t"/><xsl:catch/></xsl:try>`:                                kept,
		`<xsl:sequence select="f:f()"/>`:                                                              "<b/>",
		`<xsl:value-of select="f:f()"/>`:                                                              "&lt;b/&gt;",
		`<xsl:variable name="v" select="f:f()"/><xsl:copy-of select="$v, $v"/>`:                       "&lt;b/&gt;&lt;b/&gt;",
		`<xsl:variable name="v"><p>` + raw + `</p></xsl:variable><xsl:copy-of select="$v/p/text()"/>`: "&lt;b/&gt;",
	} {
		wantOutput(t, compile(t, sheet("3.0", units+root(body)), xslt.Options{}), "<a/>", xslt.Run{}, want)
	}
}

func TestValuesAsInSaxon(t *testing.T) {
	const (
		keys  = `<xsl:key name="n" match="b" use="number(@n)"/><xsl:key name="d" match="b" use="xs:date(@d)"/>`
		input = `<!DOCTYPE a SYSTEM "a.dtd"><a n="02" d="2020-01-01Z"><b n="1" d="2020-01-01">&agr;&OHgr;&sfgr;&eeacgr;&idiagr;</b><b n="2" d="2021-01-01">y</b></a>`
		place = `, '[H]:[m] [Z] [ZN]', 'en', (), 'America/New_York')`
	)
	for expression, want := range map[string]string{
		`key('n', a/@n)`:         "y",
		`key('n', string(a/@n))`: "",
		`key('d', a/@d)`:         "αΩςήΐ",
		`format-dateTime(xs:dateTime('2020-07-01T13:04:05Z')` + place: "9:04 -04:00 EDT",
		`format-dateTime(xs:dateTime('2020-01-01T13:04:05Z')` + place: "8:04 -05:00 EST",
	} {
		wantOutput(t, compile(t, sheet("2.0", keys+root(`<xsl:value-of select="`+expression+`"/>`)), xslt.Options{}), input, xslt.Run{}, want)
	}
}

func TestErrorInAnArgumentWaitsUntilItIsRead(t *testing.T) {
	const (
		content = `<xsl:param name="n" as="xs:integer"/><xsl:param name="m" tunnel="yes"/><xsl:value-of select="if (a/@read) then $n + $m else 'no'"/>`
		given   = `<xsl:with-param name="n" select="xs:integer(a)"/><xsl:with-param name="m" select="1 + xs:integer(a)" tunnel="yes"/>`
		units   = `<xsl:template name="t">` + content + `</xsl:template><xsl:function name="f:f"><xsl:param name="read"/>` +
			`<xsl:param name="n" as="xs:integer"/><xsl:sequence select="if ($read) then $n else 'no'"/></xsl:function>`
	)
	for _, body := range []string{
		`<xsl:value-of select="f:f(a/@read, xs:integer(a))"/>`,
		`<xsl:value-of select="f:f(a/@read, 1 + a/xs:integer(.))"/>`,
		`<xsl:value-of select="let $n := xs:integer(a) return a/(if (@read) then $n else 'no')"/>`,
		`<xsl:call-template name="t">` + given + `</xsl:call-template>`,
		`<xsl:call-template name="t">` + given + `</xsl:call-template><xsl:value-of select="a/@none"/>`,
	} {
		s := compile(t, sheet("2.0", units+root(body)), xslt.Options{})
		wantOutput(t, s, "<a>x</a>", xslt.Run{}, "no")
		_, err := s.Transform(t.Context(), []byte(`<a read="">x</a>`), xslt.Run{})
		_ = wantError(t, err, "FORG0001", `"x"`)
	}
}

func TestNegativeNumberKeepsItsPunctuation(t *testing.T) {
	wantOutput(t, compile(t, sheet("1.0", root(`<xsl:number value="a" format="(a)"/>`)), xslt.Options{}), "<a>-3</a>", xslt.Run{}, "(NaN)")
}

func TestCopyOfADocumentKeepsItsEntities(t *testing.T) {
	s := compile(t, sheet("2.0", root(`<xsl:variable name="v" as="node()*"><xsl:copy/><xsl:copy-of select="."/></xsl:variable>`+
		`<xsl:value-of select="$v/unparsed-entity-public-id('e')"/>`)), xslt.Options{})
	wantOutput(t, s, `<!DOCTYPE a [<!NOTATION n SYSTEM "n"><!ENTITY e PUBLIC "id" "e.gif" NDATA n>]><a/>`, xslt.Run{}, "id id")
}

func TestDocumentIsNoChild(t *testing.T) {
	s := compile(t, sheet("2.0", `<xsl:template match="child::document-node()">wrong</xsl:template>`), xslt.Options{})
	wantOutput(t, s, "<a>right</a>", xslt.Run{}, "right")
}

func TestUndecodableTextIsAnError(t *testing.T) {
	dir := t.TempDir()
	s := compileFile(t, dir, root(`<xsl:value-of select="unparsed-text(a/@file, a/@encoding)"/>`), xslt.Options{AllowPaths: []string{dir}})
	writeFile(t, dir, "latin", "caf\xe9")
	writeFile(t, dir, "marked", "\uFEFFcaf\xe9")
	writeFile(t, dir, "wide", "\xff\xfe\xfd\xff")
	wantOutput(t, s, `<a file="wide" encoding="utf-16"/>`, xslt.Run{}, "\uFFFD")
	for _, input := range []string{`<a file="latin" encoding="us-ascii"/>`, `<a file="marked" encoding="utf-8"/>`} {
		_, err := s.Transform(t.Context(), []byte(input), xslt.Run{})
		_ = wantError(t, err, "XTDE1190", "is not")
	}
}

func TestSerialisationErrorNamesItsOutput(t *testing.T) {
	s := compile(t, sheet("2.0", root("€")+"\n"+`<xsl:output method="text" encoding="iso-8859-1"/>`), xslt.Options{})
	_, err := s.Transform(t.Context(), []byte("<a/>"), xslt.Run{})
	if e := wantError(t, err, "SERE0008", "U+20AC"); e.Line != 3 {
		t.Errorf("got %v", e)
	}
}

func TestLaterFunctionsAreNamedAsUnsupported(t *testing.T) {
	_, err := xslt.Compile([]byte(sheet("3.0", root(`<xsl:sequence select="copy-of(.)"/>`))), "", xslt.Options{})
	if e := wantError(t, err, "XPST0017", "copy-of() of XSLT 3.0 is not supported"); e.Line != 2 {
		t.Errorf("got %v", e)
	}
}
