package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"harvest/internal/rmapstandin"
	"harvest/internal/testenv"
	"harvest/pkg/record"
)

func dublinCore(id, title string) string {
	return fmt.Sprintf(`<record xmlns="http://www.openarchives.org/OAI/2.0/"><header><identifier>oai:example.org:%s</identifier></header>
<metadata><dc xmlns="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:title>%s</dc:title><dc:identifier>https://example.org/%[1]s</dc:identifier></dc></metadata></record>`, id, title)
}

// madeUpRecords returns count entries for an archive.
func madeUpRecords(count int) map[string]string {
	entries := make(map[string]string)
	for i := range count {
		entries[fmt.Sprintf("%05d.xml", i)] = dublinCore(fmt.Sprint(i), "Tides")
	}
	return entries
}

// realRecords cuts real OAI-PMH responses into entries for an archive.
func (w *workspace) realRecords() map[string]string {
	pages := filepath.Join(testenv.Dir(w, "HARVEST_TEST_DATA"), "oai-dc")
	onPipes := w.with("HARVEST_BROKER=-", "HARVEST_DATABASE="+filepath.Join(w.TempDir(), "scratch.db"))
	read := onPipes.run(0, "extract-zip", pages, "--filter", "share-[a-d]*.xml")
	split := onPipes.start(read.stdout.String(), "transform-xsl", "--xslt-file", "crosswalks/testdata/split-page.xsl")
	entries := make(map[string]string)
	for i, line := range jsonLines[record.Line](w, w.mustExit(split, 0).stdout.String()) {
		if !line.Deleted {
			entries[fmt.Sprintf("%05d.xml", i)] = line.Body
		}
	}
	if len(entries) < 1000 {
		w.Fatalf("found only %d real records", len(entries))
	}
	return entries
}

func (w *workspace) startRMap() (*rmapstandin.Server, string) {
	rmap := rmapstandin.New("key", "secret")
	server := httptest.NewServer(rmap)
	w.Cleanup(server.Close)
	return rmap, server.URL
}

func (w *workspace) request(method, url string, answer any) {
	w.Helper()
	request, err := http.NewRequestWithContext(w.Context(), method, url, nil)
	w.check(err)
	response, err := http.DefaultClient.Do(request)
	w.check(err)
	defer response.Body.Close()
	w.equal(method+" "+url, response.StatusCode, http.StatusOK)
	w.check(json.NewDecoder(response.Body).Decode(answer))
}

// indexed returns the documents in an index, by id.
func (w *workspace) indexed(indexURL string) map[string]string {
	w.Helper()
	w.request(http.MethodPost, indexURL+"/_refresh", new(any))
	var answer struct {
		Hits struct {
			Hits []struct {
				ID     string          `json:"_id"`
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	w.request(http.MethodGet, indexURL+"/_search?size=10000", &answer)
	documents := make(map[string]string)
	for _, hit := range answer.Hits.Hits {
		documents[hit.ID] = string(hit.Source)
	}
	return documents
}

// files returns the visible files in the folder out, by name.
func (w *workspace) files() map[string]string {
	w.Helper()
	entries, err := os.ReadDir(w.path("out"))
	w.check(err)
	files := make(map[string]string)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			content, err := os.ReadFile(filepath.Join(w.path("out"), entry.Name()))
			w.check(err)
			files[entry.Name()] = string(content)
		}
	}
	return files
}

type logLine struct{ Op, ID, Body string }

// log returns the whole lines in a file-writer's log.
func (w *workspace) log(name string) []logLine {
	content, err := os.ReadFile(w.path(name))
	if !os.IsNotExist(err) {
		w.check(err)
	}
	return jsonLines[logLine](w, string(content[:strings.LastIndexByte(string(content), '\n')+1]))
}

func countWith(text string, documents map[string]string) (count int) {
	for _, document := range documents {
		if strings.Contains(document, text) {
			count++
		}
	}
	return count
}
