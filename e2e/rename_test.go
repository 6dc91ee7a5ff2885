package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

func TestARenameIsRefusedWhileAFlowThatItConcernsRuns(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) {
		w := newWorkspace(t)
		w.check(os.Symlink(w.path("shared.db"), w.path("link.db")))
		renameBesideARun(w, w.path("shared.db"), w.path("link.db"))
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		address := services.Postgres(t).NewDatabase(t)
		renameBesideARun(newWorkspace(t), address, address)
	})
}

// renameBesideARun takes two addresses of one database.
func renameBesideARun(w *workspace, ofTheRun, ofTheRename string) {
	var isAsked atomic.Bool
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		isAsked.Store(true)
		<-request.Context().Done()
	}))
	w.Cleanup(silent.Close)
	w = w.with("HARVEST_DATABASE=" + ofTheRun)
	w.zip("b.zip", map[string]string{"b.xml": "<b/>"})
	w.write("busy.yaml", `stages:
  slow: {use: extract-oai, oai-url: "`+silent.URL+`"}
  fast: {use: extract-zip, files: b.zip}
  also: {use: extract-zip, files: b.zip, source-name: idle.in, id-prefix: also}
  out:  {use: file-writer, from: [slow, fast, also], out-dir: out}`)
	w.run(0, "harvest", "run", "busy.yaml", "--only", "fast,also,out", "--drain")

	other := newWorkspace(w.T).with("HARVEST_DATABASE=" + ofTheRename)
	other.zip("c.zip", map[string]string{"c.xml": "<c/>"})
	other.write("idle.yaml", `stages:
  in:  {use: extract-zip, files: c.zip}
  out: {use: file-writer, from: in, out-dir: out}`)
	other.run(0, "harvest", "run", "idle.yaml")

	w.start("", "harvest", "run", "busy.yaml", "--only", "slow")
	w.await("the first request", isAsked.Load)
	for _, words := range []string{
		"source b.zip new", "source b.zip new --flow idle.yaml", "source c.zip b.zip",
		"flow busy new", "flow idle busy", "stage fast new --flow " + w.path("busy.yaml"),
		// These would take along the source idle.in.
		"flow idle new", "stage in new --flow idle.yaml",
	} {
		w.mustSay(other.run(1, strings.Fields("harvest registry rename "+words)...), "the flow busy is already running")
	}
	other.run(0, "harvest", "registry", "rename", "source", "c.zip", "new")
	other.run(0, "harvest", "registry", "rename", "stage", "out", "new", "--flow", "idle.yaml")
}

func TestAMistakeInTheFlowHereDoesNotStopTheRenameOfASource(t *testing.T) {
	w := newWorkspace(t)
	w.zip("b.zip", map[string]string{"b.xml": "<b/>"})
	const flow = `stages:
  in:  {use: extract-zip, files: b.zip}
  out: {use: file-writer, from: in, out-dir: out}`
	w.write("flow.yaml", flow)
	w.run(0, "harvest", "run")
	w.write("flow.yaml", strings.Replace(flow, "out-dir", "out-dri", 1))
	w.run(2, "harvest", "check")
	w.run(0, "harvest", "registry", "rename", "source", "b.zip", "new")
}
