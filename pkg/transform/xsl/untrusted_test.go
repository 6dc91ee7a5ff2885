package xsl

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/xslt"
)

// forbiddenServer returns a URL whose use fails the test.
func forbiddenServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("a request was made: %s %s", r.Method, r.URL)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestRecordsReadNoEntitiesOrDTDs(t *testing.T) {
	dir := t.TempDir()
	f := mustOpen(t, Settings{File: writeFile(t, dir, "main.xsl", textSheet(`[<xsl:value-of select="concat(a, a/@b)"/>]`))})
	for _, place := range []string{writeFile(t, dir, "text", "private"), forbiddenServer(t) + "/text"} {
		f.wantReject(`<!DOCTYPE a [<!ENTITY e SYSTEM "`+place+`">]><a>&e;</a>`, "&e; is external")
	}
	for _, place := range []string{writeFile(t, dir, "a.dtd", `<!ENTITY e "private">`), forbiddenServer(t) + "/a.dtd"} {
		for _, doctype := range []string{
			`<!DOCTYPE a SYSTEM "` + place + `">`,
			`<!DOCTYPE a [<!ENTITY % p SYSTEM "` + place + `">%p;]>`,
		} {
			f.wantText(doctype+"<a>x</a>", "[x]")
			f.wantReject(doctype+"<a>&e;</a>", "&e;", "not read")
			f.wantReject(doctype+`<a b="&e;"/>`, "&e;", "not read")
		}
	}
}

func TestDocumentReadsOnlyUnderTheStylesheetsFolder(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "sheets")
	writeFile(t, dir, "tables/a b.xml", "<t>found</t>")
	outside := writeFile(t, root, "sheets-private/b.xml", "<t>private</t>")
	if err := os.Symlink(outside, filepath.Join(dir, "link.xml")); err != nil {
		t.Fatal(err)
	}
	main := textSheet(`<xsl:value-of select="name(document(string(a))/*)"/>`)
	f := mustOpen(t, Settings{File: writeFile(t, dir, "main.xsl", main)})
	f.wantText("<a>tables/a%20b.xml</a>", "t")
	f.wantText("<a/>", "xsl:stylesheet")
	f.wantReject("<a>absent.xml</a>", "FODC0002", "does not exist")
	for _, place := range []string{
		outside, "file://" + outside, "../sheets-private/b.xml", "%2e%2e/sheets-private/b.xml",
		"link.xml", forbiddenServer(t) + "/b.xml",
	} {
		f.wantReject("<a>"+place+"</a>", "under the stylesheet's folder")
	}
}

func TestStylesheetIncludesNothingFromTheNetwork(t *testing.T) {
	main := sheet(`<xsl:include href="` + forbiddenServer(t) + `/a.xsl"/>`)
	_, err := tryOpen(t, Settings{File: writeFile(t, t.TempDir(), "main.xsl", main)})
	wantError(t, err, "a.xsl", "allow-url")
}

func TestResultDocumentsAreNeverWritten(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	f := openText(t, splitter)
	for _, href := range []string{"a", "sub/a", dir + "/a", "file://" + dir + "/a", forbiddenServer(t) + "/a"} {
		if results := f.results(`<d href="` + href + `">x</d>`); len(results) != 1 {
			t.Errorf("%s: got %q", href, describe(results))
		}
	}
	appender := strings.Replace(textSheet(`<exsl:write file="a" append="yes">x</exsl:write>`),
		"http://exslt.org/common", "org.apache.xalan.xslt.extensions.Redirect", 1)
	openText(t, appender).wantReject("<a/>", "exsl:write", "not supported")
	if written, err := os.ReadDir(dir); err != nil || len(written) > 0 {
		t.Errorf("the folder holds %v, %v", written, err)
	}
}

func TestOversizedStructureIsRejected(t *testing.T) {
	f := openText(t, textSheet(`<xsl:value-of select="string-length()"/>`))
	f.wantReject(strings.Repeat("<a>", 100_000)+strings.Repeat("</a>", 100_000), "depth limit")

	var entities strings.Builder
	for level := 1; level <= 9; level++ {
		fmt.Fprintf(&entities, `<!ENTITY e%d "%s">`, level, strings.Repeat(fmt.Sprintf("&e%d;", level-1), 10))
	}
	f.wantReject(`<!DOCTYPE a [<!ENTITY e0 "text">`+entities.String()+`]><a>&e9;</a>`, "entity expansion limit")
}

func TestEndlessRecursionIsRejected(t *testing.T) {
	openText(t, textSheet(`<xsl:apply-templates select="."/>`)).wantReject("<a/>", "main.xsl:2", "recursion", "limit")
}

// Each of these takes 1000⁴ steps on wideRecord.
var (
	wideRecord = "<r>" + strings.Repeat("<a/>", 1000) + "</r>"
	endless    = map[string]string{
		"instructions": strings.Repeat(`<xsl:for-each select="//a">`, 4) + strings.Repeat(`</xsl:for-each>`, 4),
		"expression":   `<xsl:value-of select="count(//a[count(../a[count(../a[count(../a[not(@b)]) > 1]) > 1]) > 1])"/>`,
	}
)

func TestEndlessWorkIsRejected(t *testing.T) {
	for name, body := range endless {
		t.Run(name, func(t *testing.T) {
			settings := Settings{File: writeFile(t, t.TempDir(), "main.xsl", textSheet(body))}
			opened, err := open(settings, xslt.Limits{Time: 50 * time.Millisecond}, slog.Default())
			if err != nil {
				t.Fatal(err)
			}
			f := fixture{Transform: opened, t: t}
			f.wantReject(wideRecord, "limit of 50ms")
		})
	}
}

func TestWorkEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	f := openText(t, textSheet(endless["instructions"]))
	if _, err := f.Transform.Transform(ctx, &record.Record{Body: []byte(wideRecord)}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
