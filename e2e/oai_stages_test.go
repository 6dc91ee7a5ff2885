package e2e

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	oai "harvest/internal/oaistandin"
)

// oaiFlow takes stages in which URL stands for the repository's address.
func (w *workspace) oaiFlow(p *oai.Provider, stages ...string) {
	text := "stages:\n"
	for _, stage := range stages {
		text += "  " + stage + "\n"
	}
	w.write("flow.yaml", strings.ReplaceAll(text, "URL", fmt.Sprintf("use: extract-oai, oai-url: %q", p.URL)))
}

func inTwoSets() []oai.Record {
	return append(oai.Numbered(2, "a"), oai.Numbered(4, "b")[2:]...)
}

func TestOAIExclusionSparesWhatAnotherStageHas(t *testing.T) {
	t.Parallel()
	const shared, own = "shared: {use: file-writer, from: [b, rest], out-file: shared.jsonl}", "own: {use: file-writer, from: rest, out-file: own.jsonl}"
	for i, order := range [][]string{{"b", "rest"}, {"rest", "b"}, {"b", "rest"}} {
		w, p := newWorkspace(t), oai.Start(t, inTwoSets()...)
		night := func(what, restSettings string, wantInOwn int) {
			t.Helper()
			w.oaiFlow(p, fmt.Sprintf("b: {URL, set: b, keep-originals: %t}", i < 2), "rest: {URL"+restSettings+"}", shared, own,
				"all: {URL}", "apart: {use: file-writer, from: all, out-file: apart.jsonl}")
			for _, source := range order {
				w.run(0, "harvest", "run", "--source", source)
			}
			w.run(0, "harvest", "run")
			w.equal(fmt.Sprint(what, order, i), []int{len(w.titlesIn("shared.jsonl")), len(w.titlesIn("own.jsonl"))}, []int{4, wantInOwn})
		}
		night("apart from the start", ", exclude-set: b", 2)
		night("overlapping", "", 4)
		// This is so that only the stage rest has anything to say.
		p.Configure(func(c *oai.Config) { c.Ahead = 72 * time.Hour })
		night("a quiet night", "", 4)
		w.run(0, "harvest", "run", "--source", "all", "--force")
		night("newly excluded", ", exclude-set: b", 2)
		p.Edit(oai.ID(1), func(r *oai.Record) { r.Sets = []string{"b"} })
		night("moved", ", exclude-set: b", 1)
		night("listed again", ", exclude-set: b, full: true", 1)
		w.run(0, "harvest", "run", "--force")
		night("sent again", ", exclude-set: b", 1)
	}
}

func TestOAIExclusionIsNotHeldUpByAnOutdatedCopy(t *testing.T) {
	t.Parallel()
	w, p := newWorkspace(t), oai.Start(t, oai.Numbered(2, "a", "c")...)
	w.oaiFlow(p, "a: {URL, set: a, exclude-set: embargoed}", "c: {URL, set: c, exclude-set: embargoed}",
		"out: {use: file-writer, from: [a, c], out-file: out.jsonl}")
	w.run(0, "harvest", "run")
	p.Edit(oai.ID(2), func(r *oai.Record) { r.Sets = []string{"a", "embargoed"} })
	w.run(0, "harvest", "run")
	w.equal("the target", w.titlesIn("out.jsonl"), map[string]string{oai.ID(1): "Record 1"})
}

func TestOAIFormatsOfOneSourceCannotShareASink(t *testing.T) {
	t.Parallel()
	w, p := newWorkspace(t), oai.Start(t)
	const sink = "out: {use: file-writer, from: [dc, marc], out-dir: out}"
	w.oaiFlow(p, "dc: {URL}", "marc: {URL, metadata-prefix: marc21, set: a}", sink)
	w.mustSay(w.run(2, "harvest", "check", "flow.yaml"), "give one of them a source-name")
	for _, allowed := range [][]string{
		{"dc: {URL, source-name: dc}", "marc: {URL, metadata-prefix: marc21}", sink},
		{"dc: {URL, id-prefix: dc}", "marc: {URL, metadata-prefix: marc21}", sink},
		{"dc: {URL, set: a}", "marc: {URL, metadata-prefix: marc21, set: b}", sink},
		{"dc: {URL}", "marc: {URL, metadata-prefix: marc21}", "a: {use: file-writer, from: dc, out-dir: a}", "b: {use: file-writer, from: marc, out-dir: b}"},
	} {
		w.oaiFlow(p, allowed...)
		w.run(0, "harvest", "check", "flow.yaml")
	}
}

func TestATrialOfASettingIsUndoneWithIt(t *testing.T) {
	t.Parallel()
	w, p := newWorkspace(t), oai.Start(t, inTwoSets()...)
	p.Configure(func(c *oai.Config) { c.Ahead = 72 * time.Hour })
	const sink = "out: {use: file-writer, from: in, out-file: out.jsonl}"
	w.write("a.xml", "<dc:title>Kept</dc:title>")
	for _, c := range []struct{ source, tried string }{
		{"in: {URL%s}", ", exclude-set: b"},
		{"in: {use: extract-zip, files: a.xml%s}", ", grep: Other"},
	} {
		w.check(errors.Join(os.RemoveAll(w.path(".harvest")), os.RemoveAll(w.path("out.jsonl"))))
		w.oaiFlow(p, fmt.Sprintf(c.source, ""), sink)
		w.run(0, "harvest", "run")
		before := w.titlesIn("out.jsonl")
		w.run(0, "harvest", "run", "--limit", "10")
		w.equal("what is read after a trial of nothing new", w.counts(0, "harvest", "run")["in"].Outputs, 0)

		w.oaiFlow(p, fmt.Sprintf(c.source, c.tried), sink)
		w.run(0, "harvest", "run", "--limit", "10")
		w.equal("the trial removes some", len(w.titlesIn("out.jsonl")) < len(before), true)
		w.oaiFlow(p, fmt.Sprintf(c.source, ""), sink)
		w.run(0, "harvest", "run")
		w.equal("the target after "+c.tried, w.titlesIn("out.jsonl"), before)
	}
}

func TestOAIAddressChangedOrDropped(t *testing.T) {
	t.Parallel()
	w, records := newWorkspace(t), oai.Numbered(4)
	old, moved, second, third := oai.Start(t, records[:2]...), oai.Start(t, records[:2]...), oai.Start(t, records[2]), oai.Start(t, records[3])
	read := func(wantExit int, providers ...*oai.Provider) *process {
		t.Helper()
		var addresses []string
		for _, p := range providers {
			addresses = append(addresses, strconv.Quote(p.URL))
		}
		w.oaiFlow(old, "in: {use: extract-oai, oai-url: ["+strings.Join(addresses, ", ")+"]}", "out: {use: file-writer, from: in, out-file: out.jsonl}")
		return w.run(wantExit, "harvest", "run")
	}
	read(0, old, second, third)

	w.mustSay(read(1, moved, second, third), fmt.Sprintf("rename source %q %q", old.Name, moved.Name))
	w.equal("the requests before the rename", len(moved.Requests("ListRecords")), 0)
	w.run(0, "harvest", "registry", "rename", "source", old.Name, moved.Name)
	moved.Delete(oai.ID(1))
	read(0, moved, second, third)

	moved.Retitle(oai.ID(2), "Edited")
	w.mustSay(read(1, moved), third.Name)
	w.run(0, "harvest", "remove", "--source", second.Name, "--yes")
	w.run(0, "harvest", "registry", "forget", "--source", third.Name, "--yes")
	w.equal("the target", w.titlesIn("out.jsonl"), map[string]string{oai.ID(2): "Edited", oai.ID(4): "Record 4"})
	read(0, moved)
}

func TestOAIAddressHandedToAnotherStage(t *testing.T) {
	t.Parallel()
	w, records := newWorkspace(t), oai.Numbered(3)
	kept, handed := oai.Start(t, records[0]), oai.Start(t, records[1:]...)
	w.oaiFlow(kept, fmt.Sprintf("in: {use: extract-oai, oai-url: [%q, %q]}", kept.URL, handed.URL), "out: {use: file-writer, from: in, out-file: out.jsonl}")
	w.run(0, "harvest", "run")
	w.oaiFlow(kept, "in: {URL}", fmt.Sprintf("heir: {use: extract-oai, oai-url: %q}", handed.URL), "out: {use: file-writer, from: [in, heir], out-file: out.jsonl}")
	w.run(0, "harvest", "run")
	handed.Delete(oai.ID(3))
	w.run(0, "harvest", "run")
	w.run(0, "harvest", "run", "--only", "in")
	w.equal("records in the target", len(w.titlesIn("out.jsonl")), 2)
}
