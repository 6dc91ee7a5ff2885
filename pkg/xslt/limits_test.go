package xslt_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"harvest/pkg/xslt"
)

func TestRunawaysNameTheirLimit(t *testing.T) {
	const (
		million = `<xsl:for-each select="1 to 1000"><xsl:for-each select="1 to 1000">`
		end     = `</xsl:for-each></xsl:for-each>`
		big     = `<xsl:variable name="big" select="string-join(for $i in 1 to 10000 return name(*), '')"/>`
	)
	small := xslt.Limits{Memory: 4 << 20, Output: 1 << 20, TailCalls: 1000}
	for _, c := range []struct {
		name, declarations, phrase string
		limits                     xslt.Limits
	}{
		{"templates", root(`<a><xsl:apply-templates select="."/></a>`), "depth limit of 12000", xslt.Limits{}},
		{"functions", `<xsl:function name="f:f"><xsl:sequence select="1 + f:f()"/></xsl:function>` + root(`<xsl:sequence select="f:f()"/>`),
			"depth limit", xslt.Limits{}},
		{"deep bodies with no bound on calls",
			root(strings.Repeat(`<xsl:for-each select=".">`, 400) + `<xsl:apply-templates select="."/>` + strings.Repeat(`</xsl:for-each>`, 400)),
			"depth limit", xslt.Limits{Depth: 1 << 30}},
		{"recursion through a pattern", `<xsl:template match="*[f:f(.)]"/><xsl:function name="f:f"><xsl:param name="n"/>` +
			`<xsl:apply-templates select="$n"/>.</xsl:function>`, "depth limit", xslt.Limits{Depth: 500}},
		{"tail calls", root(`<xsl:apply-templates select="."/>`), "1000 tail calls", small},
		{"within try", root(`<xsl:try><xsl:apply-templates select="."/><xsl:catch/></xsl:try>`), "depth limit", xslt.Limits{Depth: 500}},
		{"time", root(million + million + `<xsl:if test="position() = 0">x</xsl:if>` + end + end), "time limit", xslt.Limits{Time: 20 * time.Millisecond}},
		{"output", root(million + `<a/>` + end), "output limit", small},
		{"copies", big + root(million+`<xsl:copy-of select="$big"/>`+end), "output limit", small},
		{"attributes", big + root(`<a>`+million+`<xsl:attribute name="a{position()}" select="$big"/>`+end+`</a>`), "output limit", small},
		{"messages", root(million + `<xsl:message/>` + end), "output limit", small},
		{"result documents", root(`<xsl:for-each select="1 to 50000"><xsl:result-document href="{.}"/></xsl:for-each>`), "output limit", small},
		{"a tree", root(`<xsl:variable name="v">` + million + `<a/>` + end + `</xsl:variable><xsl:value-of select="$v"/>`), "memory limit", small},
		{"a sequence", root(`<xsl:variable name="v" as="item()*">` + million + `x` + end + `</xsl:variable><xsl:value-of select="$v"/>`), "memory limit", small},
		{"a sequence at each level", `<xsl:template match="/" name="t"><xsl:variable name="v" select="position() to 10000"/>` +
			`<a><xsl:if test="*"><xsl:value-of select="$v[1]"/></xsl:if><xsl:call-template name="t"/></a></xsl:template>`, "memory limit", small},
		{"many strings", big + root(`<xsl:value-of select="count(reverse(for $i in 1 to 10000 return concat($big, $i)))"/>`), "memory limit", small},
		{"a doubling string", `<xsl:template match="/" name="t"><xsl:param name="s" select="'x'"/><xsl:call-template name="t">` +
			`<xsl:with-param name="s" select="concat($s, $s)"/></xsl:call-template></xsl:template>`, "limit of 2097152 bytes", small},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := compile(t, sheet("2.0", c.declarations), xslt.Options{Limits: c.limits})
			_, err := s.Transform(t.Context(), []byte(books), xslt.Run{})
			if e := wantError(t, err, "XPDY0130", c.phrase); !e.Limit || e.Line != 2 {
				t.Errorf("got %+v", e)
			}
		})
	}
}

func TestTailCallsAndGarbageAreFree(t *testing.T) {
	s := compile(t, sheet("1.0", `<xsl:template match="/" name="t"><xsl:param name="s" select="a"/><xsl:param name="done"/><xsl:choose>`+
		`<xsl:when test="$s = ''"><xsl:value-of select="string-length($done)"/></xsl:when><xsl:otherwise><xsl:call-template name="t">`+
		`<xsl:with-param name="s" select="substring-after($s, ',')"/><xsl:with-param name="done" select="concat($done, 'x')"/>`+
		`</xsl:call-template></xsl:otherwise></xsl:choose></xsl:template>`), xslt.Options{Limits: xslt.Limits{Depth: 5, Memory: 1 << 20}})
	wantOutput(t, s, "<a>"+strings.Repeat("w,", 5000)+"</a>", xslt.Run{}, "5000")
}

func TestCancellationGivesItsCause(t *testing.T) {
	s := compile(t, sheet("2.0", root(`<xsl:message/><xsl:apply-templates select="*"/>`)+
		`<xsl:template match="*"><xsl:apply-templates select="."/></xsl:template>`), xslt.Options{})
	cause := errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	_, err := s.Transform(ctx, []byte(books), xslt.Run{Message: func(xslt.Message) { cancel(cause) }})
	if e := wantError(t, err, "", "enough"); !errors.Is(err, cause) || e.Limit {
		t.Errorf("got %+v", e)
	}
}

// pollCounter measures work without a clock: the engine asks its context once
// in so many steps.
type pollCounter struct {
	context.Context
	polls int
}

func (c *pollCounter) Err() error {
	c.polls++
	return nil
}

func TestWorkGrowsLinearly(t *testing.T) {
	each := func(body string) string { return `<xsl:template match="b">` + body + `</xsl:template>` }
	for name, declarations := range map[string]string{
		"predicate pattern":  `<xsl:template match="b[@x]">.</xsl:template>`,
		"positional pattern": `<xsl:template match="b[last()] | b[position() mod 2 = 0] | b[@x][3]">.</xsl:template>`,
		"preceding sibling":  each(`<xsl:value-of select="preceding-sibling::*[1]/@x"/>`),
		"number":             each(`<xsl:number/>`),
		"number, any level":  each(`<xsl:number level="any" count="b[@x = 'none']"/><xsl:number level="any"/>`),
		"number, backwards":  root(`<xsl:for-each select="reverse(a/b)"><xsl:number level="multiple" count="*"/></xsl:for-each>`),
		"Muenchian grouping": `<xsl:key name="k" match="b" use="@x"/><xsl:key name="all" match="b" use="1"/>` +
			`<xsl:template match="b[generate-id() = generate-id(key('k', @x)[1])][count(. | key('all', 1)[1]) = 2]">.</xsl:template>`,
		"key pattern":    `<xsl:key name="k" match="b" use="'v'"/><xsl:template match="key('k', 'v')">.</xsl:template>`,
		"for-each-group": root(`<xsl:for-each-group select="a/b" group-by="@x">.</xsl:for-each-group>`),
		"lookup table": `<xsl:variable name="table"><xsl:copy-of select="a/b"/></xsl:variable>` +
			each(`<xsl:value-of select="count($table/b[@x = current()/@x])"/>`),
		"recursion over a list": `<xsl:template match="/" name="t"><xsl:param name="all" select="a/b"/><xsl:param name="i" select="1"/>` +
			`<xsl:if test="$all[$i]"><xsl:call-template name="t"><xsl:with-param name="all" select="$all"/>` +
			`<xsl:with-param name="i" select="$i + 1"/></xsl:call-template></xsl:if></xsl:template>`,
		"recursion over a string": `<xsl:template match="/" name="t"><xsl:param name="s" select="string(a)"/>` +
			`<xsl:if test="contains($s, ',')"><xsl:value-of select="substring-before($s, ',')"/><xsl:call-template name="t">` +
			`<xsl:with-param name="s" select="substring-after($s, ',')"/></xsl:call-template></xsl:if></xsl:template>`,
	} {
		t.Run(name, func(t *testing.T) {
			s := compile(t, sheet("2.0", declarations), xslt.Options{})
			work := func(n int) int {
				input := []byte("<a>")
				for i := range n {
					input = fmt.Appendf(input, `<b x="%d">word,</b>`, i/2)
				}
				counter := &pollCounter{Context: t.Context()}
				if _, err := s.Transform(counter, append(input, "</a>"...), xslt.Run{}); err != nil {
					t.Fatal(err)
				}
				return counter.polls
			}
			if few, many := work(2000), work(20000); many > 15*(few+1) {
				t.Errorf("ten times the input took %d polls against %d", many, few)
			}
		})
	}
}
