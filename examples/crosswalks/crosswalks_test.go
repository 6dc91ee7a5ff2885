package crosswalks_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"harvest/internal/testenv"
	"harvest/pkg/record"
	"harvest/pkg/stage"
	"harvest/pkg/transform/xsl"
)

// javaIRI matches the absolute IRIs that java.net.URI accepts.
var javaIRI = func() *regexp.Regexp {
	const char = `([^\p{Z}\p{Cc}<>"{}|\\^\x60\[\]%#]|%[0-9A-Fa-f]{2})`
	return regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:` + char + `+(#` + char + `*)?$`)
}()

func open(t *testing.T, file string) stage.Transform {
	t.Helper()
	opened, err := xsl.Kind().Open(t.Context(), &xsl.Settings{File: file}, stage.Env{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	if closer, ok := opened.(io.Closer); ok {
		t.Cleanup(func() { _ = closer.Close() })
	}
	return opened.(stage.Transform)
}

func apply(t *testing.T, transform stage.Transform, id, body string) []byte {
	t.Helper()
	results, err := transform.Transform(t.Context(), &record.Record{ID: id, Body: []byte(body)})
	if err != nil || len(results) != 1 {
		t.Fatalf("%s: %d results, %v", id, len(results), err)
	}
	return results[0].Body
}

// dc makes a bare record from pairs of element name and text.
func dc(pairs ...string) string {
	var b strings.Builder
	b.WriteString(`<o:dc xmlns:o="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns="http://purl.org/dc/elements/1.1/">`)
	for i := 0; i < len(pairs); i += 2 {
		b.WriteString("<" + pairs[i] + ">")
		_ = xml.EscapeText(&b, []byte(pairs[i+1]))
		b.WriteString("</" + pairs[i] + ">")
	}
	return b.String() + "</o:dc>"
}

func oai(headerAttributes, metadata string) string {
	return `<record xmlns="http://www.openarchives.org/OAI/2.0/"><header ` + headerAttributes +
		`><identifier> oai:example.org:1 </identifier></header><metadata>` + metadata + `</metadata></record>`
}

// aggregate checks a DiSCO's shape and IRIs, and returns what it aggregates.
func aggregate(t *testing.T, disco []byte) string {
	t.Helper()
	type link struct {
		Resource string `xml:"resource,attr"`
	}
	var graph struct {
		Aggregates []link `xml:"DiSCO>aggregates"`
		Work       struct {
			About     string `xml:"about,attr"`
			Relations []link `xml:"http://purl.org/dc/terms/ relation"`
		} `xml:"Description"`
	}
	if err := xml.Unmarshal(disco, &graph); err != nil {
		t.Fatal(err)
	}
	if len(graph.Aggregates) != 1 || graph.Aggregates[0].Resource != graph.Work.About {
		t.Fatalf("the DiSCO does not aggregate the one work that it describes:\n%s", disco)
	}
	for _, l := range append(graph.Work.Relations, graph.Aggregates...) {
		if !javaIRI.MatchString(l.Resource) {
			t.Errorf("RMap would refuse the IRI %q", l.Resource)
		}
	}
	return graph.Work.About
}

func TestDiSCOAggregatesTheBestIdentifier(t *testing.T) {
	discos := open(t, "dc-to-disco.xsl")
	for _, c := range []struct{ id, body, want string }{
		{"urn:a", dc("identifier", "http://example.org/a", "identifier", " DOI: 10.1/a<b>[c] "), "https://doi.org/10.1/a%3Cb%3E%5Bc%5D"},
		{"urn:a", dc("identifier", "10.1/a#b"), "https://doi.org/10.1/a%23b"},
		{"urn:a", dc("identifier", "http://dx.doi.org/10.1/a%2Fb"), "https://doi.org/10.1/a%2Fb"},
		{"urn:a", dc("identifier", "shelf 3", "identifier", "http://example.org/é b%2F%zz#c#d%"), "http://example.org/é%20b%2F%25zz#c%23d%25"},
		{"urn:a", dc("identifier", "http://example.org/\u00a0\u0093\u3000\"{|}\\^`"), "http://example.org/%C2%A0%C2%93%E3%80%80%22%7B%7C%7D%5C%5E%60"},
		{"urn:a", dc("identifier", "http://"), "urn:harvest:http://"},
		{"urn:a", oai("", dc("relation", "http://example.org/a b")), "oai:example.org:1"},
		{"file:a b.xml", dc(), "file:a%20b.xml"},
		{"1:a", dc(), "urn:harvest:1:a"},
	} {
		if got := aggregate(t, apply(t, discos, c.id, c.body)); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestSearchDocument(t *testing.T) {
	quotes := strings.Repeat(`"é\`, 5000)
	body := oai("", dc("title", " a\n\t\"b\" \\n <&> 😀 ", "subject", "x", "subject", " ", "description", quotes,
		"subject", "y", "date", "2020-01-02", "date", "circa 1900", "date", "0950"))
	var got map[string]any
	if err := json.Unmarshal(apply(t, open(t, "dc-to-json.xsl"), "urn:a", body), &got); err != nil {
		t.Fatal(err)
	}
	want := map[string]any{
		"id": "oai:example.org:1", "title": []any{`a "b" \n <&> 😀`}, "subject": []any{"x", "y"},
		"description": []any{quotes}, "year": 950.0,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDeletedRecordIsFilteredAndForeignOneRejected(t *testing.T) {
	for _, file := range []string{"dc-to-disco.xsl", "dc-to-json.xsl"} {
		transform := open(t, file)
		results, err := transform.Transform(t.Context(), &record.Record{Body: []byte(oai(`status="deleted"`, dc("title", "a")))})
		if err != nil || len(results) > 0 {
			t.Errorf("%s: a deleted record gave %d results, %v", file, len(results), err)
		}
		_, err = transform.Transform(t.Context(), &record.Record{Body: []byte("<mods/>")})
		if err == nil || !strings.Contains(err.Error(), "found mods") {
			t.Errorf("%s: another format gave %v", file, err)
		}
	}
}

func TestRealRecords(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(testenv.Dir(t, "HARVEST_TEST_DATA"), "oai-dc", "*.xml"))
	if err != nil {
		t.Fatal(err)
	}
	rapper := testenv.Program(t, "rapper")
	split, discos, search := open(t, "testdata/split-page.xsl"), open(t, "dc-to-disco.xsl"), open(t, "dc-to-json.xsl")

	// One document holds every graph, so that the RDF parser runs once.
	var graphs bytes.Buffer
	var start []byte
	count := 0
	for _, page := range pages {
		body, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		records, err := split.Transform(t.Context(), &record.Record{ID: "file:" + filepath.Base(page), Body: body})
		if err != nil {
			t.Logf("%s: %v", page, err) // providers do send ill-formed pages
		}
		for _, r := range records {
			count++
			if document := apply(t, search, r.ID, string(r.Body)); !json.Valid(document) {
				t.Errorf("%s: not JSON: %s", r.ID, document)
			}
			disco := apply(t, discos, r.ID, string(r.Body))
			aggregate(t, disco)
			first, last := bytes.Index(disco, []byte("<rmap:DiSCO")), bytes.LastIndex(disco, []byte("</rdf:RDF>"))
			start = disco[:first]
			graphs.Write(disco[first:last])
		}
	}
	if count < 1000 {
		t.Fatalf("found only %d records", count)
	}
	check := exec.CommandContext(t.Context(), rapper, "--quiet", "--count", "--ignore-warnings", "-", "urn:base")
	check.Stdin = io.MultiReader(bytes.NewReader(start), &graphs, strings.NewReader("</rdf:RDF>"))
	if output, err := check.CombinedOutput(); err != nil {
		t.Errorf("rapper: %v\n%s", err, output)
	}
	t.Logf("checked %d records", count)
}
