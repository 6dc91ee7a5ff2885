package e2e

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

// newProviders returns a workspace in a copy of examples/providers.
func newProviders(t *testing.T) *workspace {
	w := newWorkspace(t)
	w.dir = w.path("providers")
	w.check(os.CopyFS(w.dir, os.DirFS("../examples/providers")))
	for _, left := range []string{".harvest", "out"} {
		w.check(os.RemoveAll(w.path(left)))
	}
	return w
}

// folder returns the documents in one of a sink's folders.
func (w *workspace) folder(name string) map[string]string {
	documents := make(map[string]string)
	dir := os.DirFS(w.path(name))
	paths, _ := doublestar.Glob(dir, "**", doublestar.WithFilesOnly()) // There is none until the sink has started.
	for _, path := range paths {
		if content, err := fs.ReadFile(dir, path); err == nil && !strings.Contains("/"+path, "/.") {
			documents[path] = string(content)
		}
	}
	return documents
}

func TestOneFlowGivesTheSameInOneProcessOnActiveMQAndOnPipes(t *testing.T) {
	alone := newProviders(t)
	alone.run(0, "harvest", "test", "flow.yaml")
	alone.run(0, "harvest", "run", "flow.yaml")
	want := make(map[string]map[string]string)
	// A DiSCO is kept as its first version and as the current one.
	for folder, count := range map[string]int{"out/search": 3, "out/datasets": 1, "out/discos": 2 * 4} {
		want[folder] = alone.folder(folder)
		alone.equal(folder, len(want[folder]), count)
	}
	alone.equal("documents with Python's field", countWith(`"reading_list"`, want["out/search"]), 3)

	spread := newProviders(t).with("HARVEST_BROKER="+services.ActiveMQ(t).URL, "HARVEST_DATABASE="+services.Postgres(t).NewDatabase(t))
	var parts []*process
	for _, only := range []string{"north.json,south.json", "cite", "cite", "discos", "rmap,search,datasets"} {
		parts = append(parts, spread.start("", "harvest", "run", "flow.yaml", "--only", only))
	}
	spread.run(0, "harvest", "run", "flow.yaml", "--only", "north.read,south.read")
	for folder, documents := range want {
		spread.await(folder, func() bool {
			for _, part := range parts {
				spread.mustBeRunning(part)
			}
			return len(spread.folder(folder)) >= len(documents)
		})
	}
	for _, part := range parts {
		spread.check(part.Process.Signal(syscall.SIGTERM))
		spread.mustExit(part, 0)
	}
	for folder, documents := range want {
		spread.equal(folder+" on ActiveMQ", spread.folder(folder), documents)
	}

	piped := newProviders(t).with("HARVEST_BROKER=-")
	for _, provider := range []string{"north", "south"} {
		piped.run(0, "bash", "-o", "pipefail", "-c", `extract-zip records/$0 --source-name $0 --id-prefix $0: |
			transform-xsl --xslt-file ../crosswalks/dc-to-json.xsl --content-type application/json |
			transform-exec --command 'python3 cite.py' --outputs datasets |
			file-writer --out-dir out/search`, provider)
	}
	piped.equal("on pipes", piped.folder("out/search"), want["out/search"])
}

func TestWatchShowsWhatEachSaveChangesAndWritesNothing(t *testing.T) {
	w := newWorkspace(t)
	w.zip("dump.zip", map[string]string{"a.xml": "<r>a</r>", "b.xml": "<r>b</r>", "c.xml": "<r>c</r>"})
	w.write("flow.yaml", `stages:
  dump: {use: extract-zip, files: dump.zip}
  map:  {use: transform-xsl, from: dump, xslt-file: map.xsl}
  out:  {use: file-writer, from: map, out-dir: out}`)
	stylesheet := func(content string) string {
		return `<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">` + content + `</xsl:stylesheet>`
	}
	wrapIn := func(element string) string {
		return stylesheet(`<xsl:template match="r"><` + element + `><xsl:value-of select="."/></` + element + `></xsl:template>`)
	}
	w.write("map.xsl", stylesheet(`<xsl:include href="included.xsl"/>`))
	w.write("included.xsl", wrapIn("first"))
	watcher := w.start("", "sh", "-c", "exec harvest run flow.yaml --watch --limit 2 >shown 2>&1")
	var shown string
	awaitTrial := func(want string) {
		t.Helper()
		before := len(shown)
		w.await(want, func() bool {
			w.mustBeRunning(watcher)
			text, _ := os.ReadFile(w.path("shown"))
			shown = string(text)
			_, rest, found := strings.Cut(shown[before:], want)
			return found && strings.Contains(rest, "Tried 2 records")
		})
	}
	awaitTrial("<first>b</first>")
	w.check(os.Remove(w.path("dump.zip")))
	w.write("included.xsl", "<broken")
	awaitTrial("flow.yaml:3: stage map")
	w.write("saved.tmp", wrapIn("second"))
	w.check(os.Rename(w.path("saved.tmp"), w.path("included.xsl")))
	awaitTrial("-<first>b</first>\n    +<second>b</second>")

	w.check(watcher.Process.Signal(os.Interrupt))
	w.mustExit(watcher, 0)
	for _, path := range []string{"out", ".harvest"} {
		if _, err := os.Stat(w.path(path)); err == nil {
			t.Errorf("%s was made", path)
		}
	}
}

func TestOnlyOneRunAtATimeReadsASource(t *testing.T) {
	w := newWorkspace(t)
	w.zip("b.zip", map[string]string{"b.xml": "<b/>"})
	var isAsked atomic.Bool
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		isAsked.Store(true)
		<-request.Context().Done()
	}))
	t.Cleanup(silent.Close)
	w.write("flow.yaml", `stages:
  slow: {use: extract-oai, oai-url: "`+silent.URL+`"}
  fast: {use: extract-zip, files: b.zip}
  out:  {use: file-writer, from: [slow, fast], out-dir: out}`)
	w.start("", "harvest", "run", "flow.yaml", "--only", "slow")
	w.await("the first request", isAsked.Load)
	for _, args := range [][]string{nil, {"--only", "slow,out"}} {
		if stderr := w.run(1, append([]string{"harvest", "run", "flow.yaml"}, args...)...).stderr.String(); !strings.Contains(stderr, "already running") {
			t.Errorf("%v: %s", args, stderr)
		}
	}
	w.run(0, "harvest", "run", "flow.yaml", "--only", "fast,out", "--drain")
	w.mustSay(w.run(1, "harvest", "registry", "rename", "source", "b.zip", "c.zip"), "already running")
}
