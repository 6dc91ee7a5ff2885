package e2e

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	oai "harvest/internal/oaistandin"
	"harvest/internal/testenv"
)

// oaiNights returns a function that harvests p into out.jsonl, with further settings.
func (w *workspace) oaiNights(p *oai.Provider, always string) func(wantExit int, settings string) *process {
	return func(wantExit int, settings string) *process {
		w.oaiFlow(p, "a: {URL, "+always+settings+"}", "out: {use: file-writer, from: a, out-file: out.jsonl}")
		return w.run(wantExit, "harvest", "run")
	}
}

func TestANewPrefixIsRefusedWhereOAIWouldNotSweep(t *testing.T) {
	t.Parallel()
	p := oai.Start(t, oai.Numbered(2)...)
	for name, harvest := range map[string]func(w *workspace, wantExit int, flags []string) *process{
		"in a flow": func(w *workspace, wantExit int, flags []string) *process {
			return w.oaiNights(p, "")(wantExit, strings.ReplaceAll(strings.Join(flags, ", "), "=", ": "))
		},
		"alone": func(w *workspace, wantExit int, flags []string) *process {
			defer w.run(0, "file-writer", "--drain", "--queue-src", "q", "--out-file", "out.jsonl")
			return w.run(wantExit, strings.Fields("extract-oai --queue-dest q "+p.URL+" --"+strings.Join(flags, " --"))...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			night := func(wantExit int, flags string, wantPrefixes ...string) *process {
				w.Helper()
				ran := harvest(w, wantExit, strings.Fields(flags))
				var want []string
				for _, prefix := range wantPrefixes {
					want = append(want, prefix+oai.ID(1), prefix+oai.ID(2))
				}
				w.equal("the ids after "+flags, slices.Sorted(maps.Keys(w.titlesIn("out.jsonl"))), want)
				return ran
			}
			night(0, "id-prefix=a", "a")
			night(0, "id-prefix=a oai-from=2019-01-01", "a")
			w.mustSay(night(1, "id-prefix=b oai-from=2019-01-01", "a"), "leave out oai-from")
			night(0, "id-prefix=b", "b")
			night(0, "id-prefix=b oai-until=2026-01-01", "b")
			night(0, "id-prefix=c oai-until=2026-01-01 keep-old-ids=true", "b", "c")
			night(0, "id-prefix=c oai-until=2026-01-01", "b", "c")
			night(0, "id-prefix=c", "c")

			p.Misbehave(oai.OnVerb("ListRecords", oai.Refuse("cannotDisseminateFormat")))
			night(1, "id-prefix=d", "c")
			p.Misbehave()
			w.mustSay(night(1, "id-prefix=d oai-from=2019-01-01", "c"), couldDouble)
			night(0, "id-prefix=d", "d")
			night(0, "id-prefix=d oai-from=2019-01-01", "d")
		})
	}
}

func TestANewPrefixIsRefusedWhileItsSweepOfOAIIsHeld(t *testing.T) {
	onEachDatabase(t, func(w *workspace) {
		p := oai.Start(w.T, oai.Numbered(12)...)
		night := w.oaiNights(p, "")
		night(0, "id-prefix: a")
		w.mustSay(night(1, "id-prefix: b"), "harvest confirm")
		w.run(0, "harvest", "confirm", p.Name, "--flow", "flow.yaml")
		w.mustSay(night(1, "id-prefix: b, oai-from: 2019-01-01"), couldDouble)
		night(0, "id-prefix: b")
		night(0, "id-prefix: b, oai-from: 2019-01-01")
		w.equal("the records", len(w.titlesIn("out.jsonl")), 12)
	})
}

func TestANewPrefixIsRefusedWhileAnEmptySetKeepsItsOldIDs(t *testing.T) {
	t.Parallel()
	w, p := newWorkspace(t), oai.Start(t, inTwoSets()...)
	night := w.oaiNights(p, "set: [a, b], ")
	night(0, "id-prefix: a")
	p.Misbehave(oai.When(func(x *oai.Exchange) bool { return x.Arguments.Get("set") == "b" }, oai.Refuse("noRecordsMatch")))
	night(0, "id-prefix: b")
	p.Misbehave()
	w.mustSay(night(1, "id-prefix: b, oai-from: 2019-01-01"), couldDouble)
	night(0, "id-prefix: b, full: true")
	night(0, "id-prefix: b, oai-from: 2019-01-01")
	w.equal("the records", len(w.titlesIn("out.jsonl")), 4)
}

func TestARemovalThatIsNotMadeYetIsNotRestoredUnasked(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.editions("a.jsonl", "", "1")
	const job = "a.jsonl --split jsonl --id-path id --source-name s --keep-originals=false --id-prefix "
	w.runJob(0, job+"a")
	w.run(0, "harvest", "remove", "--source", "s", "--yes")
	w.mustSay(w.run(2, "harvest", "remove", "--source", "s", "--restore"), "run their sinks first")
	w.run(0, "file-writer", "--drain", "--queue-src", "q", "--out-dir", "out")
	w.run(0, "harvest", "remove", "--source", "s", "--restore")
	w.runJob(0, job+"b")
	w.wantIDs("out", "b1")
}

func TestANewPrefixIsRefusedForPostedRecords(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	address := "127.0.0.1:" + testenv.FreePort(w)
	start := func(settings string) *process {
		w.declare("f", "a: {use: extract-http, listen: '"+address+"', "+settings+"}", writesFolder("out", "a"))
		return w.start("", "harvest", "run")
	}
	post := func(settings, body, wantIDs string) {
		w.Helper()
		p := start(settings)
		w.await("the record to be taken", func() bool {
			w.mustBeRunning(p)
			request, _ := http.NewRequestWithContext(t.Context(), "POST", "http://"+address+"/records?id=1", strings.NewReader(body))
			response, err := http.DefaultClient.Do(request)
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusAccepted
		})
		w.await("the record to be written", func() bool { return strings.Contains(w.loaded("out"), body) })
		w.check(p.Process.Signal(syscall.SIGTERM))
		w.mustExit(p, 0)
		w.wantIDs("out", wantIDs)
	}
	post("id-prefix: a", "<first/>", "a1")
	w.mustSay(w.mustExit(start("id-prefix: b"), 1), couldDouble)
	w.run(0, "harvest", "remove", "--source", "f.a", "--flow", "flow.yaml", "--yes")
	w.run(0, "harvest", "remove", "--restore", "--source", "f.a", "--flow", "flow.yaml")
	post("id-prefix: b", "<second/>", "b1")
	post("id-prefix: c, keep-old-ids: true", "<third/>", "b1 c1")
	post("id-prefix: c", "<fourth/>", "b1 c1")
}

func TestACrawlSweepsTheIDsOfItsFormerPrefix(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	_, url := serveTree(t, 2)
	for _, prefix := range []string{"a", "b"} {
		w.run(0, "extract-web", url+"/0", "--delay", "0", "--id-prefix", prefix)
		live, _ := w.crawled()
		w.equal("the ids", live, map[string]bool{prefix + url + "/0": true, prefix + url + "/1": true})
	}
}
