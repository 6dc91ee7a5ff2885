package xslt_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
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

func TestSmallRecordCannotFillMemory(t *testing.T) {
	// Each of the nested elements has all the text as its string value.
	input := `<r><x>&lt;x>` + strings.Repeat("&lt;y/>", 2000) + `&lt;/x></x><j>[` + strings.Repeat("1,", 100_000) + `1]</j>` +
		strings.Repeat("<a>y", 1000) + strings.Repeat("z", 50_000) + strings.Repeat("</a>", 1000) + "</r>"
	bodies := []string{
		`<xsl:value-of select="//a"/>`,
		`<xsl:value-of><xsl:sequence select="//a"/></xsl:value-of>`,
		`<xsl:for-each select="//a"><xsl:sort select="."/>.</xsl:for-each>`,
		`<xsl:for-each-group select="//a" group-by=".">.</xsl:for-each-group>`,
		`<xsl:for-each-group select="r" group-by="//a">.</xsl:for-each-group>`,
		`<xsl:for-each-group select="//a" group-adjacent=".">.</xsl:for-each-group>`,
	}
	for _, expression := range []string{
		"//a/parse-xml(/r/x)", "//a/parse-xml-fragment(/r/x)", "//a/generate-id(parse-xml(/r/x))", "json-to-xml(r/j)",
		"str:tokenize(r/j, '')", "//a/str:split(/r/a, 'y')", "str:replace('s', //a, //a)",
		"//a = //a/name()", "string-join(//a, '')", "distinct-values(//a)", "key('k', 'y')", "data(//a)",
		"//a/string()", "//a/string(.)", "//a/data(.)", "//a/xs:string(.)", "//a/normalize-space()", "//a/substring(., 2)",
		"//a/concat(., '')", "for $a in //a return string($a)", "//a/string(a)",
	} {
		bodies = append(bodies, `<xsl:value-of xmlns:str="http://exslt.org/strings" select="count(reverse(`+expression+`))"/>`)
	}
	for _, body := range bodies {
		source := sheet("3.0", `<xsl:key name="k" match="r" use="//a"/>`+root(body))
		s, err := xslt.Compile([]byte(source), filepath.Join(t.TempDir(), "main.xsl"), xslt.Options{Limits: xslt.Limits{Memory: 4 << 20}})
		if err != nil {
			t.Fatal(err)
		}
		_, err = s.Transform(t.Context(), []byte(input), xslt.Run{})
		if e, ok := errors.AsType[*xslt.Error](err); !ok || !e.Limit {
			t.Errorf("%s: got %v, want a limit", body, err)
		}
	}
}

func TestShortStringsLetGoOfLongOnes(t *testing.T) {
	s := compile(t, sheet("3.0", root(`<xsl:for-each select="reverse(//a/substring(., 1, 2))">`+
		`<xsl:if test="position() = 1"><xsl:message/></xsl:if></xsl:for-each>`)), xslt.Options{Limits: xslt.Limits{Memory: 4 << 20}})
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, during := live(), int64(0)
	input := strings.Repeat("<a>y", 1000) + strings.Repeat("z", 200_000) + strings.Repeat("</a>", 1000)
	transform(t, s, input, xslt.Run{Message: func(xslt.Message) { during = live() }})
	if during == 0 || during-before > 50<<20 {
		t.Errorf("the heap went from %d to %d bytes", before, during)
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
	idioms, err := filepath.Glob("testdata/growth/*.xsl")
	if err != nil || len(idioms) == 0 {
		t.Fatalf("no stylesheets: %v", err)
	}
	for _, idiom := range idioms {
		t.Run(filepath.Base(idiom), func(t *testing.T) {
			source, err := os.ReadFile(idiom)
			if err != nil {
				t.Fatal(err)
			}
			run := func(siblings int, options xslt.Options) (output string, polls int) {
				input := []byte("<a>")
				for i := range siblings {
					input = fmt.Appendf(input, `<b x="%d">word,</b>`, i/2)
				}
				input = append(input, "</a>"...)
				table := writeFile(t, t.TempDir(), "table.xml", string(input))
				s, err := xslt.Compile(source, filepath.Join(filepath.Dir(table), "main.xsl"), options)
				if err != nil {
					t.Fatal(err)
				}
				counter := &pollCounter{Context: t.Context()}
				result, err := s.Transform(counter, input, xslt.Run{})
				if err != nil {
					t.Fatal(err)
				}
				return string(result.Principal.Body), counter.polls
			}
			got, _ := run(300, xslt.Options{})
			if want, _ := run(300, xslt.Options{NoRewrites: true}); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
			_, few := run(2000, xslt.Options{})
			if _, many := run(20000, xslt.Options{}); many > 15*(few+1) {
				t.Errorf("ten times the input took %d polls against %d", many, few)
			}
		})
	}
}
