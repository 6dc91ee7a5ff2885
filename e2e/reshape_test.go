package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// editions writes a record for each id, with a second id and a date.
func (w *workspace) editions(file, date string, ids ...string) {
	var text strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&text, "{\"id\":%q,\"alt\":\"k%[1]s\",\"at\":%q}\n", id, date)
	}
	w.write(file, text.String())
}

// runSplitting runs a flow that splits the files in a folder.
func (w *workspace) runSplitting(wantExit int, settings string, args ...string) *process {
	w.Helper()
	w.declare("f", "a: {use: extract-zip, files: in, split: [jsonl], "+settings+"}", writesFolder("out", "a"))
	return w.run(wantExit, append([]string{"harvest", "run"}, args...)...)
}

// runJob runs a lone extract-zip, and writes what it has queued.
func (w *workspace) runJob(wantExit int, args string) *process {
	w.Helper()
	p := w.run(wantExit, strings.Fields("extract-zip --queue-dest q "+args)...)
	w.run(0, "file-writer", "--drain", "--queue-src", "q", "--out-dir", "out")
	return p
}

const couldDouble = "could double them"

func TestNewIDsAreRefusedUntilTheOldAreSweptOrKept(t *testing.T) {
	onEachDatabase(t, func(w *workspace) {
		w.editions("in/a.jsonl", "", "1", "2")
		w.runSplitting(0, "id-path: id")
		w.mustSay(w.runSplitting(1, "id-path: id, id-prefix: p"), couldDouble)
		w.mustSay(w.runSplitting(1, "id-path: alt", "--limit", "1"), couldDouble)
		w.mustSay(w.runSplitting(1, "keep-originals: false", "--force"), couldDouble)
		w.runSplitting(0, "id-path: id")
		w.wantIDs("out", "1 2")

		w.runSplitting(0, "id-path: alt, whole-source: true")
		w.runSplitting(0, "id-path: alt")
		w.wantIDs("out", "k1 k2")

		w.check(os.Rename(w.path("in/a.jsonl"), w.path("in/b.jsonl")))
		w.mustSay(w.runSplitting(1, "id-path: id"), couldDouble)
		w.runSplitting(0, "id-path: id, keep-old-ids: true")
		w.runSplitting(0, "id-path: id")
		w.wantIDs("out", "1 2 k1 k2")

		w.run(0, "harvest", "remove", "--source", "f.a", "--flow", "flow.yaml", "--yes")
		w.run(0, "harvest", "remove", "--restore", "--source", "f.a", "--flow", "flow.yaml")
		w.runSplitting(0, "id-path: id, id-prefix: p")
		w.wantIDs("out", "p1 p2")
	})
}

func TestNewIDsAreRefusedWhileTheSweepOfTheOldIsHeld(t *testing.T) {
	w := newWorkspace(t)
	w.editions("in/a.jsonl", "", strings.Split("abcdefghijkl", "")...)
	w.runSplitting(0, "id-path: id")
	w.mustSay(w.runSplitting(1, "id-path: alt, whole-source: true"), "harvest confirm")
	w.run(0, "harvest", "confirm", "f.a", "--flow", "flow.yaml")
	w.mustSay(w.runSplitting(1, "id-path: alt"), couldDouble)
	w.runSplitting(0, "id-path: alt, whole-source: true")
	w.runSplitting(0, "id-path: alt")
	w.wantIDs("out", "ka kb kc kd ke kf kg kh ki kj kk kl")
}

func TestAnIDPathThatFoundNothingMayChange(t *testing.T) {
	w := newWorkspace(t)
	w.editions("in/a.jsonl", "", "1")
	w.declare("f", "a: {use: extract-zip, files: in, split: [jsonl], id-path: misspelt}", writesFolder("out", "a"))
	w.start("", "harvest", "run").exitCode()
	w.runSplitting(0, "id-path: id")
	w.wantIDs("out", "1")
}

func TestLoneJobsAreRefusedOnlyTheirOwnNewIDs(t *testing.T) {
	w := newWorkspace(t)
	w.editions("x/a.jsonl", "", "1")
	w.editions("x/b.jsonl", "", "2")
	w.editions("y/a.jsonl", "", "3")
	for range 2 {
		w.runJob(0, "x/a.jsonl --split jsonl --id-path id")
		w.runJob(0, "x/b.jsonl --split jsonl --id-path alt")
		w.runJob(0, "y/a.jsonl --split jsonl --id-path id --id-prefix p")
	}
	w.mustSay(w.runJob(1, "x/b.jsonl --split jsonl --id-path id"), couldDouble)
	w.wantIDs("out", "1 k2 p3")
	w.runJob(0, "x/b.jsonl --split jsonl --id-path id --keep-old-ids")
	w.runJob(0, "x/b.jsonl --split jsonl --id-path id")
	w.wantIDs("out", "1 2 k2 p3")
}

func TestANewDatePathIsNotComparedWithTheOld(t *testing.T) {
	for _, settings := range []string{"id-path: id", "id-path: id, whole-source: true"} {
		t.Run(settings, func(t *testing.T) {
			onEachDatabase(t, func(w *workspace) {
				w.editions("in/a.jsonl", "2001-01-01", "1")
				w.runSplitting(0, settings)
				w.editions("in/a.jsonl", "2003-01-01", "1")
				w.runSplitting(0, settings+", date-path: at")
				w.equal("the copies dated 2003", strings.Count(w.loaded("out"), "2003-01-01"), 1)

				w.editions("in/a.jsonl", "2002-01-01", "1")
				w.start("", "harvest", "run").exitCode()
				w.equal("the copies dated 2003", strings.Count(w.loaded("out"), "2003-01-01"), 1)
			})
		})
	}
}

func TestNeitherATrialNorAnotherJobDropsDates(t *testing.T) {
	w := newWorkspace(t)
	w.editions("in/a.jsonl", "2003-01-01", "1")
	w.runSplitting(0, "id-path: id, date-path: at")
	w.mustSay(w.runSplitting(1, "id-path: id", "--limit", "1"), "run without limit")
	w.editions("in/a.jsonl", "2002-01-01", "1")
	w.runSplitting(0, "id-path: id, date-path: at")
	w.equal("the copies dated 2003", strings.Count(w.loaded("out"), "2003-01-01"), 1)

	const undated, dated = " --split jsonl --id-path id", " --split jsonl --id-path id --date-path at"
	w = newWorkspace(t)
	w.editions("a.jsonl", "2003-01-01", "1")
	w.runJob(0, "a.jsonl"+dated)
	w.editions("b.jsonl", "2001-01-01", "2")
	w.runJob(0, "b.jsonl"+undated)
	w.editions("a.jsonl", "2002-01-01", "1")
	w.runJob(0, "a.jsonl"+dated)
	w.equal("the copies dated 2003", strings.Count(w.loaded("out"), "2003-01-01"), 1)
}

func TestARecordThatManyFilesHadVanishesWithThem(t *testing.T) {
	w := newWorkspace(t)
	for day := range 20 {
		w.editions(fmt.Sprintf("in/%02d.jsonl", day), "", "1", "2")
	}
	w.runSplitting(0, "id-path: id, whole-source: true")
	w.check(os.RemoveAll(w.path("in")))
	w.editions("in/20.jsonl", "", "2")
	w.runSplitting(0, "id-path: id, whole-source: true")
	w.wantIDs("out", "2")
}
