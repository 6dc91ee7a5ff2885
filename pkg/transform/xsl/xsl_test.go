package xsl

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/xslt"
)

// splitter writes the text of each d element to the document that it names.
var splitter = textSheet(`<xsl:value-of select="*/@principal"/><xsl:for-each select="//d">
	<exsl:document href="{@href}" method="text"><xsl:value-of select="."/></exsl:document></xsl:for-each>`)

func describe(records []*record.Record) []string {
	var lines []string
	for _, r := range records {
		lines = append(lines, r.ID+"="+string(r.Body))
	}
	return lines
}

func wantRecords(t *testing.T, records []*record.Record, want ...string) {
	t.Helper()
	if got := describe(records); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSoleResultKeepsItsParentsID(t *testing.T) {
	wantRecords(t, openText(t, textSheet(`<xsl:value-of select="a"/>`)).results("<a>é</a>"), "urn:in=é")
}

func TestBadStylesheetFailsAtOpen(t *testing.T) {
	for name, c := range map[string]struct {
		main, included string
		want           []string
	}{
		"ill-formed":      {main: sheet("\n<a></b>"), want: []string{"main.xsl:3", "does not match"}},
		"bad expression":  {main: textSheet("\n\n" + `<xsl:value-of select="a["/>`), want: []string{"main.xsl:4", "a["}},
		"bad instruction": {main: textSheet("\n<xsl:valueof/>"), want: []string{"main.xsl:3", "valueof"}},
		"no stylesheet":   {main: "<a/>", want: []string{"main.xsl", "not a stylesheet"}},
		"missing include": {main: sheet(`<xsl:include href="absent.xsl"/>`), want: []string{"absent.xsl"}},
		"bad include": {
			main: sheet(`<xsl:include href="other.xsl"/>`), included: textSheet(`<xsl:if test="("/>`),
			want: []string{"other.xsl:2"},
		},
		"unknown variable": {
			main: sheet(`<xsl:include href="other.xsl"/>`), included: textSheet(`<xsl:value-of select="$absent"/>`),
			want: []string{": other.xsl:2: XPST0008"},
		},
		"unsupported": {main: textSheet(`<xsl:evaluate xpath="1"/>`), want: []string{"main.xsl:2", "xsl:evaluate"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			writeFile(t, dir, "other.xsl", c.included)
			_, err := tryOpen(t, Settings{File: writeFile(t, dir, "main.xsl", c.main)})
			wantError(t, err, c.want...)
		})
	}
}

func TestBadSettingsFailAtOpen(t *testing.T) {
	dir := t.TempDir()
	_, err := tryOpen(t, Settings{File: filepath.Join(dir, "absent.xsl")})
	wantError(t, err, "xslt-file", "absent.xsl")
	_, err = tryOpen(t, Settings{File: writeFile(t, dir, "main.xsl", splitter), IDBase: "records/"})
	wantError(t, err, "id-base", "absolute")
	main := filepath.Join(dir, "main.xsl")
	_, err = tryOpen(t, Settings{File: main, Catalog: filepath.Join(dir, "absent.xml")})
	wantError(t, err, "catalog", "absent.xml")
	_, err = tryOpen(t, Settings{File: main, AllowPaths: []string{filepath.Join(dir, "tables")}})
	wantError(t, err, "allowed path", "tables")
	_, err = tryOpen(t, Settings{File: main, AllowURLs: []string{"example.org"}})
	wantError(t, err, "allowed URL", "https://")
}

func TestStylesheetIsReadOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "an odd %41 #é name")
	included := writeFile(t, dir, "lib/other.xsl", textSheet("included"))
	f := mustOpen(t, Settings{File: writeFile(t, dir, "main.xsl", sheet(`<xsl:include href="lib/other.xsl"/>`))})
	if err := os.Remove(included); err != nil {
		t.Fatal(err)
	}
	f.wantText("<a/>", "included")
}

func TestParameters(t *testing.T) {
	const awkward = `it's "quoted" | /a`
	in := &record.Record{
		ID: "urn:in", Date: time.UnixMilli(1234), ContentType: "text/xml", Body: []byte("<a>body</a>"),
		Headers: map[string]string{"awkward": awkward, "path": "/a", "both": "header", "a.b": "header", "no name": "x", "p:q": "x"},
	}
	given := map[string]string{"both": "setting", "a.b": "setting", "own": "1 + 1"}
	for name, want := range map[string]string{
		"rmap.harvest.record.id":             "urn:in",
		"rmap.harvest.record.date":           "1234",
		"rmap_DOT_harvest_DOT_record_DOT_id": "urn:in",
		"Content-Type":                       "text/xml",
		"Content_HYPHEN_Type":                "text/xml",
		"awkward":                            awkward,
		"path":                               "/a",
		"both":                               "setting",
		"a_DOT_b":                            "setting",
		"own":                                "1 + 1",
		"absent":                             "default",
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			writeFile(t, dir, "other.xsl", sheet(`<xsl:param name="`+name+`" select="'default'"/>`))
			main := sheet(`<xsl:import href="other.xsl"/><xsl:output method="text"/>
				<xsl:template match="/"><xsl:value-of select="$` + name + `"/></xsl:template>`)
			f := mustOpen(t, Settings{File: writeFile(t, dir, "main.xsl", main), Params: given})
			results, err := f.Transform.Transform(t.Context(), in)
			if err != nil {
				t.Fatal(err)
			}
			wantRecords(t, results, "urn:in="+want)
			if warned := strings.Contains(f.log.String(), "param=own"); warned == (name == "own") {
				t.Errorf("want a warning only of an undeclared param; the log is %q", f.log)
			}
		})
	}
}

func TestResultDocumentIDs(t *testing.T) {
	for _, c := range []struct{ base, href, want string }{
		{"", "a.xml", "urn:in#a.xml"},
		{"", "../a b/é%41.xml", "urn:in#../a b/é%41.xml"},
		{"", "a#b", "urn:in#a%23b"},
		{"", "10.1:x", "urn:in#10.1:x"},
		{"", "https://example.org/a/../b#c", "https://example.org/a/../b#c"},
		{"https://example.org/r/", "a.xml", "https://example.org/r/a.xml"},
		{"urn:example:", "a", "urn:example:a"},
		{"https://example.org/r/", "doi:10.1/a", "doi:10.1/a"},
	} {
		f := mustOpen(t, Settings{File: writeFile(t, t.TempDir(), "main.xsl", splitter), IDBase: c.base})
		wantRecords(t, f.results(`<d href="`+c.href+`">x</d>`), c.want+"=x")
	}
}

func TestResultDocumentsDisplaceThePrincipalResult(t *testing.T) {
	f := openText(t, splitter)
	wantRecords(t, f.results(`<r><d href="a">1</d><d href="blank"> </d><d href="b">2</d></r>`), "urn:in#a=1", "urn:in#b=2")
	if f.log.Len() > 0 {
		t.Errorf("nothing was discarded, but the log is %q", f.log)
	}
	wantRecords(t, f.results(`<r principal="p"><d href="a">1</d></r>`), "urn:in#a=1")
	wantRecords(t, f.results(`<r principal="p"><d href="empty"/></r>`))
	if count := strings.Count(f.log.String(), "discarded"); count != 1 {
		t.Errorf("warned %d times, want once", count)
	}
	f.wantReject(`<r><d href="a">1</d><d href="a">2</d></r>`, "XTDE1490")
	f.wantReject(`<r><d href="a">1</d><d href="urn:in#a">2</d></r>`, "urn:in#a")
}

func TestNestedResultDocuments(t *testing.T) {
	f := openText(t, textSheet(`<exsl:document href="outer" method="text">1<exsl:document href="inner" method="text">2</exsl:document>3</exsl:document>`))
	wantRecords(t, f.results("<a/>"), "urn:in#outer=13", "urn:in#inner=2")
}

func TestResultWithoutContentIsNoRecord(t *testing.T) {
	for _, output := range []string{`method="xml"`, `method="text"`, `encoding="UTF-16"`, `encoding="utf-16le"`, `encoding="ISO-8859-1"`} {
		f := openText(t, sheet(`<xsl:output `+output+`/><xsl:template match="/"><xsl:copy-of select="a/node()"/></xsl:template>`))
		for body, want := range map[string]int{"<a/>": 0, "<a> \n\t</a>": 0, "<a><b>x</b></a>": 1, "<a>0</a>": 1} {
			if got := f.results(body); len(got) != want {
				t.Errorf("%s on %q: got %q, want %d results", output, body, describe(got), want)
			}
		}
	}
}

func TestMessages(t *testing.T) {
	f := openText(t, textSheet(`<xsl:message>100%s sure</xsl:message>
		<xsl:if test="bad"><xsl:message terminate="yes">no title in <xsl:value-of select="name(*)"/></xsl:message></xsl:if>done`))
	f.wantText("<a/>", "done")
	f.wantReject("<bad/>", "no title in bad")
	if count := strings.Count(f.log.String(), `id=urn:in text="100%s sure"`); count != 2 {
		t.Errorf("want the message twice, with the id; the log is %q", f.log)
	}
}

func TestMessagesAreCappedForEachRecord(t *testing.T) {
	f := openText(t, textSheet(`<xsl:for-each select="1 to 130"><xsl:message>hi</xsl:message></xsl:for-each>done`))
	f.wantText("<a/>", "done")
	f.wantText("<a/>", "done")
	if log := f.log.String(); strings.Count(log, "text=hi") != 200 || strings.Count(log, "omitted=30") != 2 {
		t.Errorf("the log is %q", log)
	}
}

func TestErrorAtRunTimeRejects(t *testing.T) {
	f := openText(t, textSheet("<xsl:message>fine</xsl:message>\n"+`<xsl:value-of select="error((), name(*))"/>`))
	f.wantReject("<a/>", "main.xsl:3: FOER0000: a")
}

func TestIllFormedRecordIsRejected(t *testing.T) {
	f := openText(t, textSheet(`<xsl:value-of select="."/>`))
	f.wantReject("<a>\n\n<b></a>\n\n", "not well-formed", "line 3, column 4", "does not match")
	f.wantReject("<a>\n<p:b/></a>", "line 2", "prefix of p:b")
	f.wantReject("<a>\xff</a>", "line 1", "UTF-8")
	f.wantReject("<a>\v</a>", "line 1")
	f.wantReject(`{"a":1}`, "line 1")
	f.wantReject("", "empty")
}

func TestUnusualRecordsAreRead(t *testing.T) {
	f := openText(t, textSheet(`<xsl:value-of select="concat(*/@default, .)"/>`))
	f.wantText(`<?xml version="1.0" encoding="ISO-8859-1"?><a>`+"\xe9</a>", "é")
	f.wantText("\xff\xfe<\x00a\x00>\x00\xe9\x00<\x00/\x00a\x00>\x00", "é")
	f.wantText(`<!DOCTYPE a [<!ENTITY e "é"><!ATTLIST a default CDATA "d">]><a>&e;<![CDATA[<]]></a>`, "dé<")
	f.wantText(`<a xmlns="not a URI">x</a>`, "x")
}

func TestEXSLT(t *testing.T) {
	f := openText(t, textSheet(`<xsl:variable name="v"><b/><b/></xsl:variable>
		<xsl:value-of xmlns:str="http://exslt.org/strings" select="count(exsl:node-set($v)/b) + count(str:tokenize(a))"/>`))
	f.wantText("<a>x y z</a>", "5")
}

func TestConcurrentCallsKeepApart(t *testing.T) {
	f := openText(t, splitter)
	var workers sync.WaitGroup
	for worker := range 8 {
		workers.Go(func() {
			for i := range 200 {
				name := fmt.Sprintf("n%d-%d", worker, i)
				results, err := f.try(`<d href="` + name + `">` + name + `</d>`)
				if err != nil {
					t.Error(err)
				}
				wantRecords(t, results, "urn:in#"+name+"="+name)
				if _, err := f.try("<" + name + "></other>"); err == nil || !strings.Contains(err.Error(), name+">") {
					t.Errorf("the error for %s is %v", name, err)
				}
			}
		})
	}
	workers.Wait()
}

func TestHeadersDoNotOutliveTheirRecord(t *testing.T) {
	f := openText(t, sheet(`<xsl:param name="set" select="'none'"/><xsl:output method="text"/>
		<xsl:template match="/"><xsl:value-of select="$set"/></xsl:template>`))
	for range 20 {
		results, err := f.Transform.Transform(t.Context(), &record.Record{Body: []byte("<a/>"), Headers: map[string]string{"set": "maps"}})
		if err != nil {
			t.Fatal(err)
		}
		wantRecords(t, results, "=maps")
		f.wantText("<a/>", "none")
	}
}

func TestRequiredParameters(t *testing.T) {
	requiring := func(name string) string {
		return writeFile(t, t.TempDir(), "main.xsl", sheet(`<xsl:param xmlns:p="urn:p" name="`+name+`" required="yes"/>
			<xsl:output method="text"/><xsl:template match="/">done</xsl:template>`))
	}
	_, err := tryOpen(t, Settings{File: requiring("p:set")})
	wantError(t, err, "param", "requires Q{urn:p}set")
	mustOpen(t, Settings{File: requiring("p:set"), Params: map[string]string{"Q{urn:p}set": "maps"}}).wantText("<a/>", "done")

	f := mustOpen(t, Settings{File: requiring("set")})
	f.wantReject("<a/>", "main.xsl:2: XTDE0050", "$set", "with param")
	if !strings.Contains(f.log.String(), "param=set") {
		t.Errorf("want a warning at start; the log is %q", f.log)
	}

	f = mustOpen(t, Settings{File: requiring(record.HeaderID)})
	if f.wantText("<a/>", "done"); f.log.Len() > 0 {
		t.Errorf("Harvest sends that header, but the log is %q", f.log)
	}
}

func TestXSLT2ResultDocuments(t *testing.T) {
	f := openText(t, strings.Replace(textSheet(`<xsl:for-each-group select="r/d" group-by="@k">
		<xsl:result-document href="urn:k#{@k}"><xsl:value-of select="current-group()" separator="+"/></xsl:result-document>
		</xsl:for-each-group>`), "1.0", "2.0", 1))
	wantRecords(t, f.results(`<r><d k="a">1</d><d k="b">2</d><d k="a">3</d></r>`), "urn:k#a=1+3", "urn:k#b=2")
}

func TestResultKeepsItsEncoding(t *testing.T) {
	for _, c := range []struct {
		output, text, want string
		warned             bool
	}{
		{`encoding="ISO-8859-1"`, "é", `<?xml version="1.0" encoding="ISO-8859-1"?>` + "\xe9", false},
		{`encoding="ISO-8859-1" omit-xml-declaration="yes"`, "é", "\xe9", true},
		{`encoding="ISO-8859-1" method="text"`, "é", "\xe9", true},
		{`encoding="US-ASCII" method="text"`, "e", "e", false},
		{`encoding="utf-8" method="text"`, "é", "é", false},
		{`encoding="UTF-16BE" method="text"`, "†", "\x20\x20", true},
	} {
		f := openText(t, sheet(`<xsl:output `+c.output+`/>`))
		f.wantText("<a>"+c.text+"</a>", c.want)
		if warned := strings.Contains(f.log.String(), "not UTF-8"); warned != c.warned {
			t.Errorf("%s: the log is %q", c.output, f.log)
		}
	}
}

func TestClockIsInUTC(t *testing.T) {
	openText(t, textSheet(`<xsl:value-of select="concat(implicit-timezone(), ' ', timezone-from-dateTime(current-dateTime()))"/>`)).
		wantText("<a/>", "PT0S PT0S")
}

func BenchmarkSmallRecord(b *testing.B) {
	file := writeFile(b, b.TempDir(), "main.xsl", sheet(`<xsl:param name="rmap.harvest.record.id"/>
		<xsl:template match="/"><b id="{$rmap.harvest.record.id}"/></xsl:template>`))
	opened, err := open(Settings{File: file}, xslt.Limits{}, slog.Default())
	if err != nil {
		b.Fatal(err)
	}
	in := &record.Record{ID: "urn:in", Body: []byte("<a/>")}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := opened.Transform(b.Context(), in); err != nil {
			b.Fatal(err)
		}
	}
}
