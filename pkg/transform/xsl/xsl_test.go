package xsl

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"harvest/pkg/record"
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
	later := func(version string) string { return strings.Replace(sheet(""), "1.0", version, 1) }
	for name, c := range map[string]struct {
		main, included string
		want           []string
	}{
		"ill-formed":      {main: sheet("\n<a></b>"), want: []string{"main.xsl line 3", "mismatch"}},
		"bad expression":  {main: textSheet("\n\n" + `<xsl:value-of select="a["/>`), want: []string{"main.xsl line 4", "a["}},
		"bad instruction": {main: textSheet("\n<xsl:valueof/>"), want: []string{"main.xsl line 3", "valueof"}},
		"no stylesheet":   {main: "<a/>", want: []string{"main.xsl", "not a stylesheet"}},
		"missing include": {main: sheet(`<xsl:include href="absent.xsl"/>`), want: []string{"absent.xsl"}},
		"bad include": {
			main: sheet(`<xsl:include href="other.xsl"/>`), included: textSheet(`<xsl:if test="("/>`),
			want: []string{"other.xsl line 2"},
		},
		"2.0": {main: later("2.0"), want: []string{"main.xsl line 1", "XSLT 2.0", "only XSLT 1.0"}},
		"3.0": {main: later("3.0"), want: []string{"XSLT 3.0"}},
		"2.0 import": {
			main: sheet(`<xsl:import href="other.xsl"/>`), included: later("2.0"),
			want: []string{"other.xsl", "XSLT 2.0"},
		},
		"2.0 simplified": {main: `<a xsl:version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"/>`, want: []string{"XSLT 2.0"}},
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
	f.wantReject(`<r><d href="a">1</d><d href="a">2</d></r>`, "urn:in#a")
}

func TestNestedResultDocuments(t *testing.T) {
	f := openText(t, textSheet(`<exsl:document href="outer" method="text">1<exsl:document href="inner" method="text">2</exsl:document>3</exsl:document>`))
	wantRecords(t, f.results("<a/>"), "urn:in#outer=13", "urn:in#inner=2")
}

func TestResultWithoutContentIsNoRecord(t *testing.T) {
	for _, output := range []string{`method="xml"`, `method="text"`, `encoding="UTF-16"`, `encoding="ISO-8859-1" standalone="yes"`} {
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

func TestErrorAtRunTimeRejects(t *testing.T) {
	f := openText(t, textSheet("<xsl:message>fine</xsl:message>\n"+`<xsl:value-of select="count(string(a))"/>`))
	f.wantReject("<a/>", "main.xsl line 3")
}

func TestIllFormedRecordIsRejected(t *testing.T) {
	f := openText(t, textSheet(`<xsl:value-of select="."/>`))
	f.wantReject("<a>\n\n<b></a>\n\n", "not well-formed", "line 3", "mismatch")
	f.wantReject("<a>\n<p:b/></a>", "line 2", "prefix p")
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
				if _, err := f.try("<" + name + "></other>"); err == nil || !strings.Contains(err.Error(), name+" ") {
					t.Errorf("the error for %s is %v", name, err)
				}
			}
		})
	}
	workers.Wait()
}
