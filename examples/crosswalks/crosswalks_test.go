package crosswalks_test

import (
	"encoding/json"
	"encoding/xml"
	"log/slog"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"harvest/pkg/record"
	"harvest/pkg/stage"
	"harvest/pkg/transform/xsl"
	"harvest/pkg/xmltree"
	"harvest/pkg/xpath"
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

func applyToFile(t *testing.T, transform stage.Transform, file string) ([]*record.Record, error) {
	t.Helper()
	body, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return transform.Transform(t.Context(), &record.Record{ID: "urn:file", Body: body})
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

// query returns the string values that an XPath expression selects in a document.
func query(t *testing.T, document []byte, expression string) []string {
	t.Helper()
	tree, err := xmltree.Parse(document, xmltree.Options{})
	if err != nil {
		t.Fatal(err)
	}
	items, err := xpath.MustCompile(expression, xpath.Options{}).Evaluate(t.Context(), xpath.Input{Item: xpath.Node(tree.Root())})
	if err != nil {
		t.Fatal(err)
	}
	var values []string
	for _, item := range items {
		values = append(values, item.String())
	}
	return values
}

// aggregate checks a DiSCO's shape and IRIs, and returns what it aggregates.
// The graph is connected if all else is nested in the description of that.
func aggregate(t *testing.T, disco []byte) string {
	t.Helper()
	work := query(t, disco, `/*:RDF[count(*) = 2]/*:DiSCO[count(*:description) < 2]
		/*:aggregates/@*:resource[. = /*/*:Description/@*:about]`)
	if len(work) != 1 {
		t.Fatalf("the DiSCO does not aggregate the one work that it describes:\n%s", disco)
	}
	for _, iri := range query(t, disco, "//@*:about | //@*:resource") {
		if !javaIRI.MatchString(iri) {
			t.Errorf("RMap would refuse the IRI %q", iri)
		}
	}
	return work[0]
}

func TestDiSCOAggregatesTheBestIdentifier(t *testing.T) {
	discos := open(t, "dc-to-disco.xsl")
	for _, c := range []struct{ id, body, want string }{
		{"urn:a", dc("identifier", "http://example.org/a", "identifier", " DOI: 10.1/a<b>[c] "), "https://doi.org/10.1/a%3Cb%3E%5Bc%5D"},
		{"urn:a", dc("identifier", "10.1/a#b"), "https://doi.org/10.1/a%23b"},
		{"urn:a", dc("identifier", "https://doi.org/10.1%2Fa"), "https://doi.org/10.1%2Fa"},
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
	body := oai("", dc("title", " a\n\t\"b\" \\n \\/ <&> 😀 ", "subject", "x", "subject", " ", "description", quotes,
		"subject", "y", "date", "2020-01-02", "date", "circa 1900", "date", "0950"))
	var got map[string]any
	if err := json.Unmarshal(apply(t, open(t, "dc-to-json.xsl"), "urn:a", body), &got); err != nil {
		t.Fatal(err)
	}
	want := map[string]any{
		"id": "oai:example.org:1", "title": []any{`a "b" \n \/ <&> 😀`}, "subject": []any{"x", "y"},
		"description": []any{quotes}, "year": 950.0,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDeletedRecordIsFilteredAndForeignOneRejected(t *testing.T) {
	for _, file := range []string{"dc-to-disco.xsl", "dc-to-json.xsl", "datacite-to-disco.xsl", "pubmed-to-disco.xsl", "marc-to-json.xsl"} {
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
