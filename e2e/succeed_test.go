package e2e

import "testing"

func TestAWholeSourceSweepsWhatTheReaderBeforeItHad(t *testing.T) {
	onEachDatabase(t, func(w *workspace) {
		const job = "in.jsonl --split jsonl --id-path id --whole-source --source-name s"
		w.editions("in.jsonl", "", "1", "2", "3", "4")
		w.runJob(0, job)
		w.runJob(0, job+" --queue-dest other --id-prefix p")
		w.run(0, "file-writer", "--drain", "--queue-src", "other", "--out-dir", "out")
		w.wantIDs("out", "1 2 3 4 p1 p2 p3 p4")

		w.editions("in.jsonl", "", "1", "2", "3")
		w.runJob(0, job+" --queue-dest second")
		w.run(0, "file-writer", "--drain", "--queue-src", "second", "--out-dir", "out")
		w.wantIDs("out", "1 2 3 p1 p2 p3 p4")

		w.editions("in.jsonl", "", "1", "2")
		w.runAs("f", "a: {use: extract-zip, files: in.jsonl, split: jsonl, id-path: id, whole-source: true, source-name: s}", writesFolder("out", "a"))
		w.wantIDs("out", "1 2 p1 p2 p3 p4")
	})
}

func TestAnOldDumpSweepsNothingThatTheReaderBeforeItHad(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.editions("in.jsonl", "2026-02-01", "1", "2")
	w.runJob(0, "in.jsonl --split jsonl --id-path id --date-path at --whole-source --source-name s")
	w.editions("in.jsonl", "2026-01-01", "1")
	w.declare("f", "a: {use: extract-zip, files: in.jsonl, split: jsonl, id-path: id, date-path: at, whole-source: true, source-name: s}",
		writesFolder("out", "a"))
	w.mustSay(w.run(1, "harvest", "run"), "older than what was read before")
	w.wantIDs("out", "1 2")
}
