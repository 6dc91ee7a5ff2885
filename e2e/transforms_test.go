package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"harvest/internal/testenv"
	"harvest/pkg/record"
)

// A sieve is a transform that filters out the records of some kinds, by what a
// file says, and rejects the kind "bad".
type sieve struct {
	stage, body string
	// file holds the rule, in which %s stands for the kinds to drop.
	file, rule string
}

func sieves(api string) map[string]sieve {
	const jsonBody, xmlBody = `{"kind":"%s"}`, `<r kind="%s"/>`
	return map[string]sieve{
		"transform-jq": {`jq-file: rule.jq`, jsonBody, "rule.jq",
			`if .kind == "bad" then error else select(.kind | inside("%s") | not) end`},
		"transform-exec": {`command: sh rule.sh`, jsonBody, "rule.sh", `while read -r line; do
			kind=${line##*:??}; kind=${kind%%%%\\*}
			case "bad %s" in "$kind"*) exit 1;; *"$kind"*) echo "${line%%%%,*}"',"results":[]}';; *) printf '%%s\n' "$line";; esac
		done`},
		"transform-http": {`url-template: "` + api + `/{k}", value-jq: {k: 'include "rule"; key'}, if-missing: filter, rate: 1000`,
			jsonBody, "rule.jq", `def key: .kind | if inside("%s") then "unknown" else . end;`},
		"validate-xml": {`schematron-file: rule.sch, if-invalid: filter`, xmlBody, "rule.sch",
			`<schema xmlns="http://purl.oclc.org/dsdl/schematron"><pattern><rule context="r[@kind = 'bad']"><assert test="error()"/></rule>
			<rule context="r"><report test="contains('%s', @kind)"/></rule></pattern></schema>`},
	}
}

// lookupService knows every key but "unknown", and refuses "bad".
func lookupService(t *testing.T) (address string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if status, fails := map[string]int{"/unknown": 404, "/bad": 400}[r.URL.Path]; fails {
			w.WriteHeader(status)
		}
		fmt.Fprint(w, lookupReply(r.URL.Path[1:]))
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func lookupReply(key string) string {
	if key == "large" {
		key = strings.Repeat(key, 10_000)
	}
	return "known " + key
}

func (w *workspace) wantInFile(name, text string, count int) {
	w.Helper()
	content, err := os.ReadFile(w.path(name))
	w.check(err)
	if got := strings.Count(string(content), text); got != count {
		w.Fatalf("%s has %s %d times, want %d\n%s", name, text, got, count, content)
	}
}

func TestRemovalsThroughEveryTransform(t *testing.T) {
	api, _ := lookupService(t)
	for name, s := range sieves(api) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := &workspace{T: t, dir: t.TempDir()}
			w.check(os.MkdirAll(w.path("project/records"), 0o777))
			put := func(id, kind string) { w.write("project/records/"+id, fmt.Sprintf(s.body, kind)) }
			run := func(dropped string, code, removals int) {
				t.Helper()
				w.write("project/"+s.file, fmt.Sprintf(s.rule, dropped))
				w.run(code, "harvest", "run", "project/flow.yaml")
				w.wantInFile("project/log.jsonl", `"op":"delete"`, removals)
			}
			format := map[bool]string{true: "json", false: "xml"}[s.body[0] == '{']
			w.write("project/flow.yaml", fmt.Sprintf(`stages:
  in:   {use: extract-zip, files: records, content-type: application/%s}
  pick: {use: %s, from: in, %s}
  log:  {use: file-writer, from: pick, out-file: log.jsonl}`, format, name, s.stage))
			put("rare", "rare")
			put("spoilt", "fine")
			for i := range 12 {
				put(strconv.Itoa(i), "common")
			}
			run("", 0, 0)
			w.wantInFile("project/log.jsonl", `"op":"add"`, 14)

			run("rare", 0, 1)
			run("rare common", 1, 1)
			w.run(0, "harvest", "confirm", "flow.in", "--flow", "project/flow.yaml")
			run("rare common", 0, 13)

			put("spoilt", "bad")
			run("rare common", 3, 13)
		})
	}
}

func TestDeletionsThroughEveryTransform(t *testing.T) {
	api, _ := lookupService(t)
	w := &workspace{T: t, dir: t.TempDir()}
	w.write("any.sch", `<schema xmlns="http://purl.oclc.org/dsdl/schematron"><pattern/></schema>`)
	chain := []string{"bash", "-o", "pipefail", "-c", `export HARVEST_BROKER=-
		transform-jq --jq '.[] | "<n>\(.)</n>"' --raw-output --content-type application/xml | transform-exec --command cat |
		transform-http --url-template ` + api + `/{id} | validate-xml --schematron-file any.sch | file-writer --out-file log.jsonl`}
	w.mustExit(w.start(`{"id":"a","body":"[1,2,3]"}`, chain...), 0)
	w.wantInFile("log.jsonl", `<enrichment>known a`, 3)
	w.mustExit(w.start(`{"id":"a","body":"[1,2]"}`, chain...), 0)
	w.wantInFile("log.jsonl", `"op":"delete"`, 1)
	w.mustExit(w.start(`{"id":"a","deleted":true}`, chain...), 0)
	w.wantInFile("log.jsonl", `"op":"delete"`, 3)
}

func TestJQAndProgramsRoute(t *testing.T) {
	w := &workspace{T: t, dir: t.TempDir()}
	w.write("in.json", "[1,2,3]")
	w.write("route.sh", `exec sed -u '/"body":"1"/s/}$/,"output":"one"}/'`)
	w.write("flow.yaml", `stages:
  in:    {use: extract-zip, files: in.json, content-type: application/json}
  split: {use: transform-jq, from: in, outputs: [even], jq: '.[] | if . % 2 == 0 then to_output("even") else . end'}
  pick:  {use: transform-exec, from: split, outputs: [one], command: sh route.sh}
  1:     {use: file-writer, from: pick.one, out-file: 1.jsonl}
  2:     {use: file-writer, from: split.even, out-file: 2.jsonl}
  3:     {use: file-writer, from: pick, out-file: 3.jsonl}`)
	w.run(0, "harvest", "run", "flow.yaml")
	for _, n := range []string{"1", "2", "3"} {
		w.wantInFile(n+".jsonl", `"op":"add"`, 1)
		w.wantInFile(n+".jsonl", `"body":"`+n+`"`, 1)
	}
}

func TestRepliesAreKeptAcrossRuns(t *testing.T) {
	for name, database := range map[string]func(*testing.T) string{
		"SQLite":     func(*testing.T) string { return "" },
		"PostgreSQL": func(t *testing.T) string { return services.Postgres(t).NewDatabase(t) },
	} {
		t.Run(name, func(t *testing.T) {
			api, requests := lookupService(t)
			w := (&workspace{T: t, dir: t.TempDir()}).with("HARVEST_DATABASE=" + database(t))
			// There are several batches, so that the later ones are looked up together.
			lines := make([]record.Line, 2500)
			for i := range lines {
				lines[i] = record.Line{ID: strconv.Itoa(i), Body: "{}"}
			}
			lines[2400].ID, lines[2401].ID = "unknown", "large"
			for i, run := range []struct {
				age      string
				requests int
			}{{"1h", len(lines)}, {"1h", 0}, {"1ms", len(lines)}} {
				out := "rmap.harvest.json.out" + strconv.Itoa(i)
				w.put("rmap.harvest.json.in", lines...)
				w.run(0, "transform-http", "--queue-src", "rmap.harvest.json.in", "--queue-dest", out, "--drain", "--into", "e",
					"--url-template", api+"/{id}", "--cache-for", run.age, "--if-missing", "pass", "--rate", "100000/s")
				w.equal("requests", int(requests.Swap(0)), run.requests)
				got := jsonLines[record.Line](w, w.run(0, "harvest", "peek", out, "--json", "--limit", "9999").stdout.String())
				w.equal("records", len(got), len(lines))
				for _, line := range got {
					want := `{"e":"` + lookupReply(line.ID) + `"}`
					if line.ID == "unknown" {
						want = "{}"
					}
					w.equal("record "+line.ID, line.Body, want)
				}
			}
		})
	}
}

func TestAKillLeavesNoProgramBehind(t *testing.T) {
	w := &workspace{T: t, dir: t.TempDir()}
	w.write("hang.sh", "sleep 100 & echo $$ $! >pids; wait")
	p := w.start(`{"body":"a"}`, "transform-exec", "--broker", "-", "--command", "sh hang.sh")
	var pids []string
	w.await("the program", func() bool {
		content, _ := os.ReadFile(w.path("pids"))
		pids = strings.Fields(string(content))
		return len(pids) == 2
	})
	w.check(p.Process.Kill())
	for _, pid := range pids {
		w.await("its end", func() bool {
			status, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(status), ") Z ")
		})
	}
}

func TestThePythonExample(t *testing.T) {
	testenv.Program(t, "python3")
	w := &workspace{T: t, dir: t.TempDir()}
	for _, name := range []string{"flow.yaml", "citation.py", "records/tides.json", "records/lichens.json", "records/soil.json"} {
		content, err := os.ReadFile("../examples/python/" + name)
		w.check(err)
		w.check(os.MkdirAll(filepath.Dir(w.path("python/"+name)), 0o777))
		w.write("python/"+name, string(content))
	}
	w.run(0, "harvest", "run", "python/flow.yaml")
	got := w.run(0, "sh", "-c", "find python/out -name '*.json' -exec cat {} +").stdout.String()
	if strings.Count(got, "citation") != 2 || !strings.Contains(got, "Harbour Office & Coastal Survey (1987). Tide tables of the estuary.") {
		t.Error(got)
	}
}
