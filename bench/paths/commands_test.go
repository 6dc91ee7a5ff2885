package paths

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"harvest/bench/internal/measure"
	"harvest/internal/cli"
	"harvest/internal/tally"
	"harvest/pkg/registry"
)

// The first record, and each hundredth after it, is rejected.
const flow = `
name: paths
stages:
  dump:  {use: extract-zip, files: dump.zip, source-name: dump, whole-source: true}
  json:  {use: transform-xsl, from: dump, xslt-file: dc-to-json.xsl, content-type: application/json}
  picky: {use: transform-jq, from: json, jq: 'if .id | endswith("00.xml") then error("too round") else . end'}
  log:   {use: file-writer, from: picky, out-file: log.jsonl}
`

func BenchmarkCommands(b *testing.B) {
	everywhere(b, func(s *site) {
		if s.onPipes {
			s.Skip("the operator's commands need queues")
		}
		measure.Must(s, os.WriteFile(filepath.Join(s.dir, "flow.yaml"), []byte(flow), 0o666))
		rejects := (s.count + 99) / 100
		if sink := measure.LastLine[tally.Row](s, s.command("run", "run flow.yaml", `"stage":"log"`)); sink.Added != s.count-rejects {
			s.Fatalf("%+v", sink)
		}
		s.inspect(rejects)
		s.changeSettings()
		s.copyRegistry()
		s.command("reprocess", "reprocess flow.yaml", fmt.Sprintf(`"unchanged":%d`, s.count-rejects))
		s.command("errors-tidy", "errors tidy --flow flow.yaml", fmt.Sprintf(`"dropped":%d,"left":%[1]d,`, rejects))
		s.rename(rejects)
		s.mend(rejects)
		s.takeDown()
	})
}

func (s *site) inspect(rejects int) {
	s.command("run/nothing-new", "run flow.yaml", `"stage":"log"`)
	s.command("check", "check flow.yaml", "")
	s.command("queues", "queues --flow flow.yaml", fmt.Sprintf(`"depth":%d`, rejects))
	s.command("errors", "errors --flow flow.yaml", fmt.Sprintf(`"count":%d`, rejects))
	s.wantLines(s.command("errors/list", "errors --list --flow flow.yaml", "too round"), rejects)
	s.command("runs", "runs --flow flow.yaml", "paths")
	s.command("runs/last", "runs last --flow flow.yaml", "picky")
	s.command("explain", "explain file:"+measure.EntryName(0)+" --flow flow.yaml", "too round")
	s.command("services", "services --flow flow.yaml", "")
	s.command("preview", "preview flow.yaml", "unchanged")
	s.command("export", "export flow.yaml json partner.jsonl", strconv.Itoa(s.count))
	s.command("registry-list", "registry list --flow flow.yaml", "")
}

func (s *site) changeSettings() {
	measure.Must(s, os.WriteFile(filepath.Join(s.dir, "one.json"), []byte(`{"sets":["maps","tides"]}`), 0o666))
	measure.Must(s, os.WriteFile(filepath.Join(s.dir, "two.json"), []byte(`{"site":"quay"}`), 0o666))
	for _, step := range []struct{ args, want string }{
		{"import one.json", "tides"},
		{"put two.json", "quay"},
		{"diff", "quay"},
		{"commit", "quay"},
		{"set provider https://example.org/oai --commit", "example.org"},
		{"get provider", "example.org"},
		{"remove sets maps", "maps"},
		{"delete site", "quay"},
		{"rollback 1", "example.org"},
		{"list", "active"},
		{"drop 2", `"dropped":2`},
	} {
		s.command("settings-"+strings.Fields(step.args)[0], "settings "+step.args+" --flow flow.yaml", step.want)
	}
}

func (s *site) copyRegistry() {
	s.command("registry-export", "registry export all.jsonl --flow flow.yaml", "")
	elsewhere := *s
	elsewhere.stores = []string{"--json", "--database", s.newDatabase("copy.db")}
	elsewhere.command("registry-import", "registry import all.jsonl", "")
}

func (s *site) rename(rejects int) {
	for _, r := range []struct{ kind, key, from, to string }{
		{"source", "source-name: ", "dump", "archive"}, {"stage", "", "picky", "choosy"}, {"flow", "name: ", "paths", "routes"},
	} {
		s.edit("flow.yaml", strings.NewReplacer(r.key+r.from, r.key+r.to).Replace)
		s.command("registry-rename/"+r.kind, fmt.Sprintf("registry rename %s %s %s --flow flow.yaml", r.kind, r.from, r.to), r.to)
	}
	s.untimed("errors --flow flow.yaml", fmt.Sprintf(`"archive":%d`, rejects))
	s.untimed("queues --flow flow.yaml", fmt.Sprintf(`.routes.choosy","depth":%d,`, rejects))
	if s.count > rejects {
		s.untimed("registry list --flow flow.yaml", "archive")
	}
	// What had stayed under an old name would be added again, or clash with the new.
	if sink := measure.LastLine[tally.Row](s, &s.untimed("run flow.yaml", `"stage":"log"`).Stdout); sink.Added+sink.Rejected > 0 {
		s.Fatalf("after the renames: %+v", sink)
	}
}

// mend runs the flow after each return of the rejects, which are then rejected again.
func (s *site) mend(rejects int) {
	again := fmt.Sprintf(`"rejected":%d`, rejects)
	s.command("errors-save", "errors save rejects --flow flow.yaml", fmt.Sprintf(`"saved":%d}`, rejects))
	saved, err := fs.Glob(os.DirFS(s.dir), "rejects/*.json")
	measure.Must(s, err)
	for _, name := range saved {
		s.edit(name, func(body string) string { return body + " " })
	}
	s.command("errors-put", "errors put rejects --flow flow.yaml", fmt.Sprintf(`"put_back":%d,`, rejects))
	s.untimed("run flow.yaml", again)
	s.command("replay", "replay rmap.harvest.error.> --flow flow.yaml", "")
	s.untimed("run flow.yaml", again)
	s.command("errors-discard", "errors discard --yes --flow flow.yaml", fmt.Sprintf(`"discarded":%d,`, rejects))
	s.wantLines(&s.untimed("errors --list --flow flow.yaml", "").Stdout, 0)
}

func (s *site) takeDown() {
	if s.count > registry.RemovableCount+1 {
		measure.WriteZip(s, filepath.Join(s.dir, "dump.zip"), 1, s.body)
		s.command("run/all-vanished", "run flow.yaml", `"stage":"log"`, cli.ExitFailed)
		s.command("confirm", "confirm archive --flow flow.yaml", "")
	}
	s.command("remove", "remove --source archive --even-if-absent --yes --flow flow.yaml", "")
	s.command("registry-forget", "registry forget --source archive --yes --flow flow.yaml", "forgotten")
}

// BenchmarkProjectCommands times those that use no stores.
func BenchmarkProjectCommands(b *testing.B) {
	for b.Loop() {
		s := &site{B: b, dir: b.TempDir()}
		s.command("version", "--version", "harvest")
		s.command("init", "init", "")
		s.command("graph", "graph flow.yaml", "extract-zip")
		s.command("test", "test flow.yaml", "")
		b.ReportMetric(0, "ns/op")
	}
}

// command runs harvest, which must print want, and reports what it cost.
func (s *site) command(label, args, want string, alsoGood ...int) *bytes.Buffer {
	done := s.untimed(args, want, alsoGood...)
	s.report(label, done)
	return &done.Stdout
}

func (s *site) untimed(args, want string, alsoGood ...int) *measure.Process {
	command := measure.Command(s, s.dir, slices.Concat([]string{"harvest"}, strings.Fields(args), s.stores)...)
	done := measure.Start(s, command).Wait(append(alsoGood, cli.ExitRejected)...)
	if !strings.Contains(done.Stdout.String(), want) {
		s.Fatalf("harvest %s did not print %s: %.2000s", args, want, &done.Stdout)
	}
	return done
}

func (s *site) wantLines(printed *bytes.Buffer, want int) {
	if got := bytes.Count(printed.Bytes(), []byte("\n")); got != want {
		s.Fatalf("%d lines, want %d: %.2000s", got, want, printed)
	}
}

func (s *site) edit(name string, change func(string) string) {
	path := filepath.Join(s.dir, name)
	text, err := os.ReadFile(path)
	measure.Must(s, err)
	measure.Must(s, os.WriteFile(path, []byte(change(string(text))), 0o666))
}
