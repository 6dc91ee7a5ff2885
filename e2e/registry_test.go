package e2e

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the Java loader's databases
	_ "modernc.org/sqlite"

	"harvest/internal/rmapstandin"
	"harvest/internal/tally"
	"harvest/pkg/record"
)

// discoAbout returns a DiSCO that aggregates one resource.
func discoAbout(name, title string) string {
	return fmt.Sprintf(`[] a <http://purl.org/ontology/rmap#DiSCO> ;
		<http://www.openarchives.org/ore/terms/aggregates> <https://example.org/%s> .
		<https://example.org/%[1]s> <http://purl.org/dc/terms/title> %q .`, name, title)
}

// depositAsJava posts a DiSCO as the Java loader did, and returns its id.
func (w *workspace) depositAsJava(url, name string) string {
	request, err := http.NewRequestWithContext(w.Context(), http.MethodPost, url+"/discos", strings.NewReader(discoAbout(name, "old")))
	w.check(err)
	request.SetBasicAuth("key", "secret")
	request.Header.Set("Content-Type", "text/turtle")
	response, err := http.DefaultClient.Do(request)
	w.check(err)
	defer response.Body.Close()
	id, err := io.ReadAll(response.Body)
	w.check(err)
	w.equal("the status of a deposit", response.StatusCode, http.StatusCreated)
	return string(id)
}

func (w *workspace) mustSay(p *process, want string) {
	w.Helper()
	if said := p.stdout.String() + p.stderr.String(); !strings.Contains(said, want) {
		w.Fatalf("%v did not say %q, but\n%s", p.Args, want, said)
	}
}

func TestLeavingTheJavaLoader(t *testing.T) {
	t.Run("sqlite", func(t *testing.T) {
		w := newWorkspace(t)
		w.leaveJavaLoader("sqlite", w.path("java.db"), "jdbc:sqlite:java.db")
	})
	t.Run("postgres", func(t *testing.T) {
		address := services.Postgres(t).NewDatabase(t)
		newWorkspace(t).with("HARVEST_DATABASE="+address).leaveJavaLoader("pgx", address, address)
	})
}

func (w *workspace) leaveJavaLoader(driver, address, given string) {
	rmap, url := w.startRMap()
	w = w.with("HARVEST_RMAP_API_AUTH_TOKEN=key:secret")
	w.write("flow.yaml", `stages:
  dump: {use: extract-zip, files: dump.zip, content-type: text/turtle}
  rmap: {use: load-disco, from: dump, rmap-api-baseuri: "`+url+`"}`)

	// The host was in New York, and read the time in a zip as its own.
	zipped := time.Date(2026, 1, 2, 3, 4, 6, 0, time.UTC).Add(5 * time.Hour)
	java, err := sql.Open(driver, address)
	w.check(err)
	defer java.Close()
	_, err = java.Exec(`CREATE TABLE recordInfo (uri VARCHAR(255) NOT NULL, recordDate BIGINT NOT NULL, disco VARCHAR(255) NOT NULL)`)
	w.check(err)
	refs := make(map[string]string)
	for name, date := range map[string]time.Time{"same%41": zipped, "edited": zipped.Add(-time.Hour), "absent": zipped} {
		refs[name] = w.depositAsJava(url, name)
		_, err = java.Exec(`INSERT INTO recordInfo VALUES ($1, 1, 'rmap:superseded'), ($1, $2, $3)`, "file:"+name, date.UnixMilli(), refs[name])
		w.check(err)
	}
	for _, name := range []string{"transformed", "twin", "twin"} {
		refs[name] = w.depositAsJava(url, name)
	}
	entries := make(map[string]string)
	for _, name := range []string{"same%41", "edited", "transformed", "twin", "new"} {
		entries[name] = discoAbout(name, "new")
	}
	w.zip("dump.zip", entries)

	w.mustSay(w.run(1, "load-disco", "--drain", "--rmap-api-baseuri", url, "--database", address), "harvest registry import")
	w.mustSay(w.run(2, "harvest", "registry", "import", given, "--database", address), "rmap-api-baseuri")
	imported := w.run(0, "harvest", "registry", "import", given, "--zone", "America/New_York", "--rmap-api-baseuri", url)
	w.mustSay(imported, "imported 3 by id and 3 by what they aggregate; 2 are ambiguous")
	w.mustSay(imported, refs["twin"])
	w.equal("the first run", w.counts(3, "harvest", "run", "flow.yaml")["rmap"], tally.Counts{Added: 1, Updated: 2, Unchanged: 1, Rejected: 1})

	w.run(0, "harvest", "registry", "import", "--flow", "flow.yaml", "--id", "file:twin", "--is", refs["twin"])
	w.run(0, "harvest", "replay", "rmap.harvest.error.>")
	w.run(0, "harvest", "run", "flow.yaml")
	for _, name := range []string{"edited", "transformed", "twin"} {
		if !slices.ContainsFunc(rmap.Active(), func(d rmapstandin.DiSCO) bool { return d.Previous == refs[name] && strings.Contains(d.Body, name) }) {
			w.Fatalf("the DiSCO of %s was not updated", name)
		}
	}
	w.mustSay(w.run(0, "harvest", "registry", "verify", "--flow", "flow.yaml"), "5 correct, 0 missing, 0 altered, 0 stray")

	// Importing again takes nothing that has been claimed.
	w.mustSay(w.run(0, "harvest", "registry", "import", given, "--flow", "flow.yaml"), "imported 1 by id and 1 by what they aggregate")
	w.run(0, "harvest", "remove", "--flow", "flow.yaml", "--id", "file:absent", "--yes")
	w.equal("active DiSCOs", len(rmap.Active()), 6)
	w.run(0, "harvest", "registry", "forget", "--imported", "--yes")
	w.run(0, "harvest", "registry", "verify", "--flow", "flow.yaml", "--remove-strays", "--yes")
	w.equal("active DiSCOs", len(rmap.Active()), 5)
}

func TestALostRegistryIsRebuiltFromRMap(t *testing.T) {
	w := newWorkspace(t).with("HARVEST_RMAP_API_AUTH_TOKEN=key:secret")
	rmap, url := w.startRMap()
	load := func(wantExit int, title string) *process {
		w.put("rmap.harvest.disco.in", record.Line{ID: "urn:a", Body: discoAbout("a", title), ContentType: "text/turtle"})
		return w.run(wantExit, "load-disco", "--drain", "--rmap-api-baseuri", url)
	}
	load(0, "first")
	w.check(os.RemoveAll(w.path(".harvest")))
	w.mustSay(load(1, "second"), "--from-target")

	w.run(0, "harvest", "registry", "import", "--from-target", "--rmap-api-baseuri", url, "--rmap-agent", rmap.Active()[0].Agent)
	load(0, "second")
	if all := rmap.All(); len(all) != 2 || all[1].Previous != all[0].ID {
		t.Fatalf("RMap holds %+v", all)
	}
}

func TestRMapIsVerifiedOnceEveryDiSCOIsRemoved(t *testing.T) {
	w := newWorkspace(t).with("HARVEST_RMAP_API_AUTH_TOKEN=key:secret")
	rmap, url := w.startRMap()
	w.zip("dump.zip", map[string]string{"a": discoAbout("a", "first")})
	w.write("flow.yaml", `stages:
  dump: {use: extract-zip, files: dump.zip, content-type: text/turtle}
  rmap: {use: load-disco, from: dump, rmap-api-baseuri: "`+url+`"}`)
	w.run(0, "harvest", "run", "flow.yaml")
	w.run(0, "harvest", "remove", "--flow", "flow.yaml", "--id", "file:a", "--yes")
	w.equal("active DiSCOs", len(rmap.Active()), 0)
	w.mustSay(w.run(0, "harvest", "registry", "verify", "--flow", "flow.yaml"), "0 correct, 0 missing, 0 altered, 0 stray")

	w.put("rmap.harvest.disco.in", record.Line{ID: "urn:b", Body: discoAbout("b", "stray"), ContentType: "text/turtle"})
	w.run(0, "load-disco", "--drain", "--rmap-api-baseuri", url, "--database", "other.db")
	w.mustSay(w.run(1, "harvest", "registry", "verify", "--flow", "flow.yaml"), "0 correct, 0 missing, 0 altered, 1 stray")
}

func TestAnIndexIsVerifiedAndRepaired(t *testing.T) {
	w, search := newWorkspace(t), services.OpenSearch(t).URL
	w.zip("dump.zip", map[string]string{"a": `{"n":1}`, "b": `{"n":2}`, "c": `{"n":3}`})
	w.write("flow.yaml", `stages:
  dump:  {use: extract-zip, files: dump.zip, content-type: application/json}
  index: {use: es-writer, from: dump, es-url: "`+search+`", index: verified}`)
	w.run(0, "harvest", "run", "flow.yaml")

	response, err := http.Post(search+"/verified/_bulk?refresh=true", "application/x-ndjson", strings.NewReader(`{"delete":{"_id":"file:a"}}
{"index":{"_id":"file:b"}}
{"n":0}
{"index":{"_id":"stray"}}
{"n":0}
`))
	w.check(err)
	w.check(response.Body.Close())
	w.mustSay(w.run(0, "harvest", "registry", "verify", "--flow", "flow.yaml", "--repair", "--remove-strays", "--yes"),
		"1 correct, 1 missing, 1 altered, 1 stray")
	w.equal("documents written again", w.counts(0, "harvest", "run", "flow.yaml")["index"].Updated, 2)
	w.mustSay(w.run(0, "harvest", "registry", "verify", "--flow", "flow.yaml"), "3 correct, 0 missing, 0 altered, 0 stray")
}

func TestARenameMovesWorkOnActiveMQ(t *testing.T) {
	w := newWorkspace(t).with("HARVEST_BROKER="+services.ActiveMQ(t).URL, "HARVEST_DATABASE="+services.Postgres(t).NewDatabase(t))
	w.write("a.xml", "<a/>")
	flow := func(name string) {
		w.write("flow.yaml", "name: "+name+`
stages:
  in:  {use: extract-zip, files: a.xml}
  log: {use: file-writer, from: in, out-file: log.jsonl}`)
	}
	flow("unrenamed")
	w.run(0, "harvest", "run", "flow.yaml", "--only", "in")
	flow("renamed")
	w.mustSay(w.run(1, "harvest", "run", "flow.yaml"), "rename flow unrenamed renamed")
	w.run(0, "harvest", "registry", "rename", "flow", "unrenamed", "renamed", "--flow", "flow.yaml")
	w.equal("the old queues", len(w.depths("rmap.harvest.flow.*.unrenamed.*")), 0)
	w.equal("records added", w.counts(0, "harvest", "run", "flow.yaml", "--only", "log", "--drain")["log"].Added, 1)
	w.mustSay(w.run(0, "harvest", "registry", "list"), " renamed.in")
}
