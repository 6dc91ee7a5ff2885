package crosswalks_test

import (
	"slices"
	"strings"
	"testing"

	"harvest/pkg/record"
)

// convert runs a crosswalk on a sample, and checks the ids of the results.
func convert(t *testing.T, stylesheet, sample string, ids ...string) []*record.Record {
	t.Helper()
	results, err := applyToFile(t, open(t, stylesheet), sample)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range results {
		got = append(got, r.ID)
	}
	if !slices.Equal(got, ids) {
		t.Fatalf("got the ids %q, want %q", got, ids)
	}
	return results
}

// wantWork checks a DiSCO's work, and the statements about it as "property value...".
func wantWork(t *testing.T, disco []byte, work string, statements ...string) {
	t.Helper()
	if got := aggregate(t, disco); got != work {
		t.Errorf("the work is %s, want %s", got, work)
	}
	got := query(t, disco, `/*/*:Description/*/normalize-space(string-join((name(), .//@*, .), ' '))`)
	if !slices.Equal(got, statements) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(statements, "\n"))
	}
}

func TestDataCite(t *testing.T) {
	results := convert(t, "datacite-to-disco.xsl", "testdata/datacite.xml", "urn:file")
	wantWork(t, results[0].Body, "https://doi.org/10.5072/tides%5B2024%5D",
		"dcterms:title Tide tables for a model estuary",
		"dcterms:alternative Three gauges",
		"dcterms:identifier 10.5072/tides[2024]",
		"dc:publisher Example Data Archive",
		"dcterms:issued 2025",
		"dc:type Dataset",
		"dcterms:rights https://example.org/licence",
		"dcterms:description Hourly levels. Gaps are marked.",
		"dcterms:creator https://example.org/marine%20station Example Marine Station",
		"dcterms:creator Example Harbour Trust",
		"dcterms:isPartOf https://doi.org/10.5072/estuary",
		"dcterms:isReferencedBy https://pubmed.ncbi.nlm.nih.gov/1/",
		"dcterms:relation https://hdl.handle.net/20.500.0/a",
		"dc:relation 0000-0000")

	wrapped := oai("", `<oai_datacite><payload><resource><identifier/></resource></payload></oai_datacite>`)
	wantWork(t, apply(t, open(t, "datacite-to-disco.xsl"), "urn:a", wrapped), "oai:example.org:1")
}

func TestPubMed(t *testing.T) {
	const article, book = "https://pubmed.ncbi.nlm.nih.gov/1/", "https://pubmed.ncbi.nlm.nih.gov/2/"
	results := convert(t, "pubmed-to-disco.xsl", "testdata/pubmed.xml", article, book)
	wantWork(t, results[0].Body, "https://doi.org/10.5072/lichen%3C1%3E",
		"dcterms:title Growth of Xanthoria on slate",
		"foaf:page "+article,
		"dcterms:issued 2025",
		"dcterms:abstract METHODS: We measured. RESULTS: It grew.",
		"dc:language eng",
		"dc:subject Lichens",
		"dcterms:subject http://id.nlm.nih.gov/mesh/D008011",
		"dcterms:creator https://orcid.org/0000-0000-0000-000X Example Lichen Survey",
		"dcterms:isPartOf urn:issn:0000-0000 Example Journal of Lichens",
		"dcterms:references "+book,
		"dcterms:references https://doi.org/10.5072/slate")
	wantWork(t, results[1].Body, book, "dcterms:title A key to lichens", "foaf:page "+book, "dcterms:issued 2020")

	discos := open(t, "pubmed-to-disco.xsl")
	single := `<PubmedArticle><MedlineCitation><PMID>1</PMID></MedlineCitation></PubmedArticle>`
	wantWork(t, apply(t, discos, "urn:a", single), article, "foaf:page "+article)
	_, err := discos.Transform(t.Context(), &record.Record{Body: []byte("<PubmedArticleSet>" + single + "<PubmedArticle/></PubmedArticleSet>")})
	if err == nil || !strings.Contains(err.Error(), "article 2 has no PMID") {
		t.Errorf("an article without a PMID gave %v", err)
	}
}

func TestMARC(t *testing.T) {
	results := convert(t, "marc-to-json.xsl", "testdata/marc.xml", "urn:file#Ex-a%201", "urn:file#record-3")
	single := apply(t, open(t, "marc-to-json.xsl"), "urn:a", `<record xmlns="http://www.loc.gov/MARC21/slim"/>`)
	for want, got := range map[string][]byte{
		`{"id":"Ex-a 1","title":["Locks & \"pounds\" : a survey"],"creator":["Example Canal Society"],"subject":["Canals -- Maps."],` +
			`"publisher":["Example Press"],"language":["eng"],"url":["https://example.org/locks/"],"year":1998}`: results[0].Body,
		`{"id":"record-3","year":1905}`: results[1].Body,
		`{"id":"urn:a"}`:                single,
	} {
		if string(got) != want+"\n" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
