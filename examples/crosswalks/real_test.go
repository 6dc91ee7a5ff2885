package crosswalks_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"testing"

	"harvest/internal/testenv"
	"harvest/pkg/record"
	"harvest/pkg/xmltree"
)

func TestRealRecords(t *testing.T) {
	data := testenv.Dir(t, "HARVEST_TEST_DATA")
	for _, c := range []struct {
		folder, splitter, crosswalk string
		atLeast                     int
		check                       func(*testing.T, []*record.Record)
	}{
		{"oai-dc", "testdata/split-page.xsl", "dc-to-disco.xsl", 1000, checkDiSCOs},
		{"oai-dc", "testdata/split-page.xsl", "dc-to-json.xsl", 1000, checkJSON},
		{"datacite", "", "datacite-to-disco.xsl", 35, checkDiSCOs},
		{"oai-datacite", "testdata/split-any.xsl", "datacite-to-disco.xsl", 76, checkDiSCOs},
		{"pubmed", "", "pubmed-to-disco.xsl", 8, checkDiSCOs},
		{"marcxml", "", "marc-to-json.xsl", 500, checkJSON},
	} {
		t.Run(c.folder+"/"+c.crosswalk, func(t *testing.T) {
			results := convertFolder(t, filepath.Join(data, c.folder), c.splitter, c.crosswalk)
			if len(results) < c.atLeast {
				t.Fatalf("got only %d results", len(results))
			}
			c.check(t, results)
			t.Logf("checked %d results", len(results))
		})
	}
}

// convertFolder runs a crosswalk on each file, or on each record that splitter finds in it.
func convertFolder(t *testing.T, folder, splitter, stylesheet string) (results []*record.Record) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(folder, "*.xml"))
	if err != nil {
		t.Fatal(err)
	}
	crosswalk := open(t, stylesheet)
	first := crosswalk
	if splitter != "" {
		first = open(t, splitter)
	}
	for _, file := range files {
		records, err := applyToFile(t, first, file)
		if _, illFormed := errors.AsType[*xmltree.ParseError](err); illFormed {
			t.Logf("%s: %v", file, err) // providers do send such pages
		} else if err != nil {
			t.Errorf("%s: %v", file, err)
		}
		for _, r := range records {
			if splitter != "" {
				r.Body = apply(t, crosswalk, r.ID, string(r.Body))
			}
			results = append(results, r)
		}
	}
	return results
}

func checkJSON(t *testing.T, results []*record.Record) {
	t.Helper()
	for _, r := range results {
		var document struct{ ID string }
		if err := json.Unmarshal(r.Body, &document); err != nil || document.ID == "" {
			t.Errorf("%s: not a JSON object with an id: %s", r.ID, r.Body)
		}
	}
}

func checkDiSCOs(t *testing.T, results []*record.Record) {
	t.Helper()
	// One document holds every graph, so that the RDF parser runs once.
	var graphs bytes.Buffer
	for i, r := range results {
		aggregate(t, r.Body)
		first, last := bytes.Index(r.Body, []byte("<rmap:DiSCO")), bytes.LastIndex(r.Body, []byte("</rdf:RDF>"))
		if i == 0 {
			first = 0
		}
		graphs.Write(r.Body[first:last])
	}
	graphs.WriteString("</rdf:RDF>")
	check := exec.CommandContext(t.Context(), testenv.Program(t, "rapper"), "--quiet", "--count", "--ignore-warnings", "-", "urn:base")
	check.Stdin = &graphs
	if output, err := check.CombinedOutput(); err != nil {
		t.Errorf("rapper: %v\n%s", err, output)
	}
}
