package xslt_test

import (
	"testing"

	"harvest/pkg/xslt"
)

const books = `<shelf><book id="b1" year="1999" lang="en">Ant</book><book id="b2" year="2010" lang="de">bee</book>` +
	`<note/><book id="b3" year="205" lang="en">Cat</book></shelf>`

// languageCases are stylesheets with their results for books.
var languageCases = []struct{ name, version, declarations, want string }{
	{"built-in rules", "2.0", ``, `AntbeeCat`},
	{"the last of equal rules wins", "2.0",
		`<xsl:template match="book[@id]">1</xsl:template><xsl:template match="book[@year]">2</xsl:template>`, `222`},
	{"positional pattern", "2.0", `<xsl:template match="book[@lang='en'][2]">*</xsl:template>`, `Antbee*`},
	{"union as a step", "2.0", `<xsl:template match="(x|shelf)/(note|book)[not(@lang='en')]">*</xsl:template>`, `Ant**Cat`},
	{"an error in a pattern is no match", "2.0",
		`<xsl:template match="book[xs:integer(@id)]">*</xsl:template><xsl:template match="book[@year > 2000]" priority="0">+</xsl:template>`,
		`Ant+Cat`},
	{"current in a pattern", "2.0", `<xsl:template match="book[../book[@lang = current()/@lang][2]]">*</xsl:template>`, `*bee*`},
	{"next-match and tunnels", "2.0",
		root(`<xsl:apply-templates><xsl:with-param name="t" select="'!'" tunnel="yes"/></xsl:apply-templates>`) +
			`<xsl:template match="book[1]">(<xsl:next-match/>)</xsl:template>` +
			`<xsl:template match="book"><xsl:param name="t" tunnel="yes"/><xsl:value-of select="$t"/></xsl:template>`, `(!)!!`},
	{"value-of takes the first in 1.0", "1.0", root(`<a b="{//book}"><xsl:value-of select="//book"/></a>`), `<a b="Ant">Ant</a>`},
	{"value-of takes all in 2.0", "2.0", root(`<a b="{//book}"><xsl:value-of select="//book/text()"/></a>`), `<a b="Ant bee Cat">AntbeeCat</a>`},
	{"a variable that is not needed is not evaluated", "2.0",
		`<xsl:template match="book"><xsl:variable name="n" select="xs:integer(.)"/><xsl:variable name="m" select="$n + 1"/>` +
			`<xsl:if test=". castable as xs:integer"><xsl:value-of select="$m"/></xsl:if>.</xsl:template>`, `...`},
	{"an error waits until its variable is read", "2.0",
		`<xsl:template match="book"><xsl:variable name="n" select="xs:integer(.)"/><xsl:variable name="m" select="$n + 1"/>` +
			`<xsl:for-each select="none"><xsl:value-of select="$n"/></xsl:for-each>` +
			`<xsl:value-of select="if (. castable as xs:integer) then $m else '.'"/></xsl:template>`, `...`},
	{"a late variable keeps its own focus", "2.0",
		`<xsl:template match="book"><xsl:variable name="v" select="concat(@id, position())"/><xsl:if test="@lang='en'">` +
			`<xsl:for-each select="1 to 2"><xsl:value-of select="$v"/>;</xsl:for-each></xsl:if></xsl:template>`, `b11;b11;b34;b34;`},
	{"a tree of text is still a tree", "2.0",
		root(`<xsl:variable name="v">a<xsl:sequence select="1, 2"/></xsl:variable><xsl:variable name="w">a<b/>c</xsl:variable>` +
			`<xsl:value-of select="$v, count($v/text()), $v is $v, count($w/node())" separator="|"/>`), `a1 2|1|true|3`},
	{"sort", "2.0",
		root(`<xsl:for-each select="//book"><xsl:sort select="@lang" order="descending"/><xsl:sort select="@year" data-type="number"/>` +
			`<xsl:value-of select="."/></xsl:for-each>`), `CatAntbee`},
	{"groups", "2.0",
		root(`<xsl:for-each-group select="//book" group-by="@lang"><xsl:sort select="current-grouping-key()"/>` +
			`<g k="{current-grouping-key()}" n="{count(current-group())}"/></xsl:for-each-group>`), `<g k="de" n="1"/><g k="en" n="2"/>`},
	{"Muenchian grouping", "1.0",
		`<xsl:key name="k" match="book" use="@lang"/>` +
			root(`<xsl:for-each select="//book[generate-id() = generate-id(key('k', @lang)[1])]"><xsl:value-of select="count(key('k', @lang))"/></xsl:for-each>`),
		`21`},
	{"number", "2.0", `<xsl:template match="book"><xsl:number level="multiple" count="*" format="A.i "/></xsl:template>`, `A.i A.ii A.iv `},
	{"analyze-string", "2.0",
		root(`<xsl:analyze-string select="'a1b22'" regex="(\d)\d*"><xsl:matching-substring><n><xsl:value-of select="regex-group(1), last()"/></n>` +
			`</xsl:matching-substring></xsl:analyze-string>`), `<n>1 4</n><n>2 4</n>`},
	{"function with tail calls", "2.0",
		`<xsl:function name="f:down" as="xs:integer*"><xsl:param name="n" as="xs:integer"/>` +
			`<xsl:sequence select="if ($n = 0) then () else ($n, f:down($n - 1))"/></xsl:function>` +
			root(`<xsl:value-of select="f:down(3), count(f:down(300))"/>`), `3 2 1 300`},
	{"tail calls swap and carry long values", "2.0",
		`<xsl:template name="t"><xsl:param name="a"/><xsl:param name="b"/><xsl:param name="n"/><xsl:value-of select="sum($a)"/>;` +
			`<xsl:if test="$n > 0"><xsl:call-template name="t"><xsl:with-param name="a" select="$b"/>` +
			`<xsl:with-param name="b" select="for $i in $a return $i + 1"/><xsl:with-param name="n" select="$n - 1"/></xsl:call-template></xsl:if></xsl:template>` +
			root(`<xsl:call-template name="t"><xsl:with-param name="a" select="1 to 40"/><xsl:with-param name="b" select="count(*), 2"/>`+
				`<xsl:with-param name="n" select="4"/></xsl:call-template>`), `820;3;860;5;900;`},
	{"text value templates", "3.0", root(`<a xsl:expand-text="yes">{{{//book/@id}}}</a>`), `<a>{b1 b2 b3}</a>`},
	{"mode", "3.0", `<xsl:mode on-no-match="shallow-copy"/><xsl:template match="book[position() > 1]|@*[name() != 'id']"/>`,
		`<shelf><book id="b1">Ant</book><note/></shelf>`},
	{"try", "3.0",
		root(`<a><xsl:try><b><xsl:value-of select="xs:integer(//book[1])"/></b><xsl:catch errors="err:FOAR0001"/>` +
			`<xsl:catch select="local-name-from-QName($err:code), $err:line-number"/></xsl:try></a>`), `<a>FORG0001 2</a>`},
	{"iterate", "3.0",
		root(`<xsl:iterate select="//book"><xsl:param name="sum" select="0"/><xsl:on-completion select="'never'"/><xsl:choose>` +
			`<xsl:when test="$sum > 3000"><xsl:break select="$sum"/></xsl:when><xsl:otherwise><xsl:next-iteration>` +
			`<xsl:with-param name="sum" select="$sum + @year"/></xsl:next-iteration></xsl:otherwise></xsl:choose></xsl:iterate>`), `4009`},
	{"iterate as a while loop", "3.0",
		root(`<xsl:iterate select="5 to 1000000000000"><xsl:if test=". * . > 50"><xsl:break select="., position()"/></xsl:if></xsl:iterate>`), `8 4`},
	{"a negative number in 1.0", "1.0", root(`<xsl:number value="-3"/>`), `NaN`},
	{"where-populated", "3.0",
		root(`<a><xsl:where-populated><xsl:attribute name="x" select="()"/><xsl:attribute name="y">1</xsl:attribute><b c="d"/><e><f/></e>` +
			`<xsl:comment/><xsl:document/><xsl:sequence select="'', 0, //note, 1"/></xsl:where-populated></a>`), `<a y="1"><e><f/></e>0 1</a>`},
	{"static variable", "3.0",
		`<xsl:variable name="on" static="yes" select="1 = 2"/>` + root(`<a xsl:use-when="$on"/><b xsl:use-when="not($on)"/>`), `<b/>`},
	{"forwards-compatible mode", "9.0", `<xsl:novelty/>` + root(`<xsl:novelty><xsl:fallback>old</xsl:fallback></xsl:novelty>`), `old`},
	{"node-set", "1.0",
		root(`<xsl:variable name="v"><a/><a/></xsl:variable><xsl:value-of xmlns:m="urn:schemas-microsoft-com:xslt" ` +
			`select="count(exsl:node-set($v)/a) + count(m:node-set($v)/a) + count(exsl:node-set('x'))"/>`), `5`},
	{"func:function", "1.0",
		`<func:function name="f:tag"><xsl:param name="before" select="'#'"/><func:result select="concat($before, @id)"/></func:function>` +
			`<xsl:template match="book[1]"><xsl:value-of select="concat(f:tag(), f:tag('+'))"/></xsl:template>`, `#b1+b1beeCat`},
	{"a guarded extension function", "1.0",
		root(`<xsl:if test="function-available('f:absent')"><xsl:value-of select="f:absent()"/></xsl:if>ok`), `ok`},
}

func TestLanguage(t *testing.T) {
	for _, c := range languageCases {
		t.Run(c.name, func(t *testing.T) {
			for _, plain := range []bool{false, true} {
				s := compile(t, sheet(c.version, c.declarations), xslt.Options{NoRewrites: plain})
				for range 2 { // the second run reuses the state of the first
					wantOutput(t, s, books, xslt.Run{}, c.want)
				}
			}
		})
	}
}

func TestStaticErrorsNameTheCauseAndLine(t *testing.T) {
	for _, c := range []struct{ version, declarations, code, phrase string }{
		{"2.0", root("\n<xsl:valueof/>"), "XTSE0010", "xsl:valueof"},
		{"2.0", root("\n<xsl:if/>"), "XTSE0010", "test"},
		{"2.0", root("\n<xsl:value-of select='$x'/>"), "XPST0008", "$x"},
		{"2.0", root("\n<xsl:value-of select='f:x()'/>"), "XPST0017", "f:x"},
		{"2.0", root("\n<a b='{1'/>"), "XTSE0350", "never closed"},
		{"2.0", root("\n<xsl:call-template name='t'/>"), "XTSE0650", "named t"},
		{"2.0", "\n<xsl:template match='ancestor::a'/>", "XTSE0340", "ancestor::a"},
		{"2.0", "<xsl:variable name='v'/>\n<xsl:param name='v'/>", "XTSE0630", "$v"},
		{"2.0", "\n<xsl:import-schema/>", "XTSE1650", "not supported"},
		{"2.0", root("\n<a></b>"), "XTSE0165", "not well-formed"},
		{"3.0", "\n<xsl:accumulator/>", "XTSE0010", "xsl:accumulator belongs to XSLT 3.0"},
		{"3.0", root("\n<xsl:merge/>"), "XTSE0010", "xsl:merge belongs to XSLT 3.0"},
		{"3.0", root("\n<xsl:number start-at='2'/>"), "XTSE0090", "start-at"},
		{"3.0", root("\n<xsl:number start-at='0'/>"), "XTSE0090", "start-at"},
		{"3.0", "\n<xsl:mode name='m' visibility='final'/><xsl:mode name='m' visibility='private'/>", "XTSE0545", "visibility"},
		{"3.0", root("\n<xsl:value-of _select='a'/>"), "XTSE0090", "_select"},
	} {
		_, err := xslt.Compile([]byte(sheet(c.version, c.declarations)), "", xslt.Options{})
		if e := wantError(t, err, c.code, c.phrase); e.Line != 3 {
			t.Errorf("%v: want line 3", e)
		}
	}
}

func TestDynamicErrorsNameTheCauseAndLine(t *testing.T) {
	for _, c := range []struct{ declarations, code, phrase string }{
		{root("<a/>\n<xsl:value-of select='xs:date(/)'/>"), "FORG0001", "AntbeeCat"},
		{root("<a>\n<xsl:namespace name='n'>a#b#c</xsl:namespace></a>"), "XTDE0905", "a#b#c"},
		{root("\n<xsl:value-of xmlns:m='http://exslt.org/math' select='m:constant(\"PI\", name(*))'/>"), "XTDE1420", "shelf"},
		{root("<a><b/>\n<xsl:attribute name='c'/></a>"), "XTDE0410", "after the children"},
		{root("<xsl:choose><xsl:when test='0'/>\n<xsl:when test='xs:date(/)'/></xsl:choose>"), "FORG0001", ""},
		{root("<xsl:value-of select='$v'/>") + "\n<xsl:variable name='v' select='xs:date(/)'/>", "FORG0001", ""},
		{root("\n<xsl:variable name='v' select='xs:date(/)'/>\n<xsl:if test='*'><xsl:value-of select='$v'/></xsl:if>"), "FORG0001", ""},
		{root("\n<xsl:variable name='v' select='xs:date(/)'/>\n<xsl:value-of select='* and $v'/>"), "FORG0001", ""},
		{root("<xsl:call-template name='t'>\n<xsl:with-param name='p' select='xs:date(/)'/></xsl:call-template>") +
			"<xsl:template name='t'><xsl:param name='p'/><xsl:value-of select='$p'/></xsl:template>", "FORG0001", ""},
		{root("\n<xsl:message terminate='yes'>no\n<xsl:value-of select='name(*)'/></xsl:message>"), "XTMM9000", "no\nshelf"},
		{root("\n<xsl:sequence select='error(QName(\"urn:e\", \"mine\"), \"why\")'/>"), "Q{urn:e}mine", "why"},
	} {
		_, err := compile(t, sheet("2.0", c.declarations), xslt.Options{}).Transform(t.Context(), []byte(books), xslt.Run{})
		if e := wantError(t, err, c.code, c.phrase); e.Line != 3 {
			t.Errorf("%v: want line 3", e)
		}
	}
}
