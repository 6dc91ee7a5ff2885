package e2e

import (
	"os"
	"testing"
)

const readsEditions = "a: {use: extract-zip, files: in.jsonl, split: jsonl, id-path: id, whole-source: true}"

func TestAFolderThatWasAwayLosesWhatWasRemovedMeanwhile(t *testing.T) {
	onEachDatabase(t, func(w *workspace) {
		w.editions("in.jsonl", "", "1", "2", "3")
		w.runAs("f", readsEditions, writesFolder("out", "a"))
		w.check(os.Rename(w.path("out"), w.path("away")))
		w.editions("in.jsonl", "", "1")
		w.run(0, "harvest", "run")
		w.editions("in.jsonl", "", "1", "3")
		w.run(0, "harvest", "run")
		w.check(os.RemoveAll(w.path("out")))
		w.check(os.Rename(w.path("away"), w.path("out")))
		w.run(0, "harvest", "run")
		w.wantIDs("out", "1 3")
		w.run(0, "harvest", "registry", "verify", "--flow", "flow.yaml")
	})
}

func TestACopiedFolderIsRefusedBeforeEitherIsWritten(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.editions("in.jsonl", "", "1", "2")
	w.runAs("f", readsEditions, writesFolder("out", "a"))
	w.check(os.CopyFS(w.path("copy"), os.DirFS(w.path("out"))))
	w.editions("in.jsonl", "", "1")
	w.declare("f", readsEditions, writesFolder("copy", "a"), writesFolder("out", "a"))
	w.mustSay(w.run(1, "harvest", "run"), ".harvest-target")
	w.equal("runs in the history", len(w.runs("--flow", "flow.yaml")), 2)
	w.wantIDs("out", "1 2")
	w.wantIDs("copy", "1 2")
	w.check(os.Remove(w.path("copy/.harvest-target")))
	w.run(0, "harvest", "run")
	w.wantIDs("out", "1")
}
