package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// lines writes a record for each id.
func (w *workspace) lines(file string, ids ...string) {
	var text strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&text, "{\"id\":%q}\n", id)
	}
	w.write(file+".jsonl", text.String())
}

func readsLines(stage, file, source string) string {
	return fmt.Sprintf("%s: {use: extract-zip, files: %s.jsonl, split: [jsonl], id-path: id, whole-source: true, "+
		"content-type: application/json, source-name: %s}", stage, file, source)
}

func writesFolder(dir, from string) string {
	return fmt.Sprintf("%s: {use: file-writer, from: [%s], out-dir: %[1]s}", dir, from)
}

func (w *workspace) declare(name string, stages ...string) {
	w.write("flow.yaml", "name: "+name+"\nstages:\n  "+strings.Join(stages, "\n  ")+"\n")
}

func (w *workspace) runAs(name string, stages ...string) {
	w.Helper()
	w.declare(name, stages...)
	w.run(0, "harvest", "run")
}

func (w *workspace) forgetAndRunAs(name string, stages ...string) {
	w.Helper()
	w.declare(name, stages...)
	w.mustSay(w.run(2, "harvest", "registry", "forget", "--vanished", "--flow", "flow.yaml"), "are dropped, with any that you have fixed by hand")
	w.run(0, "harvest", "registry", "forget", "--vanished", "--flow", "flow.yaml", "--yes")
	w.run(0, "harvest", "run")
}

func (w *workspace) wantIDs(dir, want string) {
	w.Helper()
	entries, err := os.ReadDir(w.path(dir))
	w.check(err)
	var ids []string
	for _, entry := range entries {
		if id, _, _ := strings.Cut(entry.Name(), "-"); !strings.HasPrefix(id, ".") {
			ids = append(ids, id)
		}
	}
	w.equal("the documents in "+dir, strings.Join(ids, " "), want)
}

func TestAForgottenSourceNameIsNotSentAgain(t *testing.T) {
	onEachDatabase(t, func(w *workspace) {
		w.lines("a", "1", "2", "3")
		w.lines("b", "9")
		twin := readsLines("b", "b", "s")
		w.runAs("f", readsLines("a", "a", "s"), twin, writesFolder("out", "a, b"))
		w.forgetAndRunAs("f", readsLines("a", "a", "n"), twin, writesFolder("out", "a, b"))
		w.lines("a", "1", "2")
		w.runAs("f", readsLines("a", "a", "n"), twin, writesFolder("out", "a, b"), writesFolder("new", "a, b"))
		w.wantIDs("new", "1 2 9")
		w.wantIDs("out", "1 2 3 9")
	})
}

func TestAForgottenFlowSuppliesNothing(t *testing.T) {
	onEachDatabase(t, func(w *workspace) {
		w.lines("a", "1", "2")
		w.lines("b", "9")
		a, b := readsLines("a", "a", "s"), readsLines("b", "b", "b")
		w.runAs("f", a, writesFolder("out", "a"))
		w.forgetAndRunAs("g", a, b, writesFolder("out", "a, b"), writesFolder("rest", "a"))
		w.runAs("g", a, b, writesFolder("out", "b"), writesFolder("rest", "a"))
		w.wantIDs("out", "9")
	})
}

func TestASourceThatReturnsSweepsWhatVanishedMeanwhile(t *testing.T) {
	for name, back := range map[string]struct{ flow, stage, file string }{
		"as it was": {"f", "b", "b"}, "as another stage": {"f", "c", "later"}, "in another flow": {"g", "b", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			onEachDatabase(t, func(w *workspace) {
				w.lines("a", "1")
				w.lines("b", "3", "4")
				a := readsLines("a", "a", "a")
				w.runAs("f", a, readsLines("b", "b", "s"), writesFolder("out", "a, b"))
				w.forgetAndRunAs(back.flow, a, writesFolder("out", "a"))
				w.wantIDs("out", "1 3 4")
				w.lines(back.file, "3")
				w.runAs(back.flow, a, readsLines(back.stage, back.file, "s"), writesFolder("out", "a, "+back.stage))
				w.wantIDs("out", "1 3")
				w.run(0, "harvest", "reprocess")
			})
		})
	}
}

func TestAReturningSourceLosesNoMoreThanItWould(t *testing.T) {
	w := newWorkspace(t)
	w.lines("a", "1")
	w.lines("b", strings.Fields("b c d e f g h i j k l m n")...)
	a, b := readsLines("a", "a", "a"), readsLines("b", "b", "s")
	w.runAs("f", a, b, writesFolder("out", "a, b"))
	w.forgetAndRunAs("f", a, writesFolder("out", "a"))
	w.lines("b", "b")
	w.declare("f", a, b, writesFolder("out", "a, b"))
	w.mustSay(w.run(1, "harvest", "run"), "12 of the 13 records")
	w.equal("files while the removal is held", len(w.folder("out")), 14)
	w.run(0, "harvest", "confirm", "s")
	w.run(0, "harvest", "run")
	w.wantIDs("out", "1 b")
}

func TestAStageDoesNotSweepForAnotherOfItsSourceName(t *testing.T) {
	w := newWorkspace(t)
	w.lines("a", "1")
	w.lines("b", "3", "4")
	w.lines("c", "5")
	a, b, c := readsLines("a", "a", "s"), readsLines("b", "b", "s"), readsLines("c", "c", "s")
	w.runAs("f", a, b, writesFolder("out", "a, b"))
	w.lines("a", "1", "2")
	w.forgetAndRunAs("f", a, c, writesFolder("out", "a, c"))
	w.wantIDs("out", "1 2 3 4 5")
	w.lines("a", "2")
	w.lines("b", "3")
	w.forgetAndRunAs("g", a, b, writesFolder("out", "a, b"))
	w.wantIDs("out", "2 3 5")
}

func TestForgottenIDsFollowTheirSource(t *testing.T) {
	for command, want := range map[string]string{"rename source s n": "1", "forget --source s --yes": "1 2"} {
		onEachDatabase(t, func(w *workspace) {
			w.lines("a", "1", "2")
			w.runAs("f", readsLines("a", "a", "s"), writesFolder("out", "a"))
			w.lines("a", "1")
			w.forgetAndRunAs("f", readsLines("a", "a", "n"), writesFolder("out", "a"))
			w.run(0, strings.Fields("harvest registry "+command)...)
			w.lines("a", "1", "1")
			if w.run(0, "harvest", "run"); strings.HasPrefix(command, "forget") {
				w.forgetAndRunAs("f", readsLines("a", "a", "s"), writesFolder("out", "a"))
			}
			w.wantIDs("out", want)
		})
	}
}

func TestRemovingASourceIsNotAdvisedWhileAnotherStageReadsIt(t *testing.T) {
	w := newWorkspace(t)
	w.lines("a", "1")
	w.lines("b", "2")
	a := readsLines("a", "a", "shared")
	w.runAs("f", a, readsLines("b", "b", "shared"), readsLines("c", "b", "own"), writesFolder("out", "a, b"), writesFolder("other", "c"))
	w.declare("f", a, writesFolder("out", "a"))
	advice := w.run(1, "harvest", "run")
	w.mustSay(advice, "remove --source own")
	w.equal("advice to remove the shared source", strings.Contains(advice.stderr.String(), "remove --source shared"), false)
}

func TestWhatAReturningSourceHasNotReadStopsNoReprocess(t *testing.T) {
	w := newWorkspace(t)
	w.lines("a", "1")
	w.lines("b", "3", "4")
	a, b := readsLines("a", "a", "a"), strings.Replace(readsLines("b", "b", "s"), "whole-source: true, ", "", 1)
	w.runAs("f", a, b, writesFolder("out", "a, b"))
	w.forgetAndRunAs("f", a, writesFolder("out", "a"))
	w.lines("b", "3")
	w.runAs("f", a, b, writesFolder("out", "a, b"))
	w.run(0, "harvest", "reprocess")
	w.wantIDs("out", "1 3 4")
}

func TestAForgottenSourcesDatesHoldNothingBack(t *testing.T) {
	w := newWorkspace(t)
	w.lines("a", "1", "2")
	w.lines("older", "1", "3")
	w.check(os.Chtimes(w.path("older.jsonl"), time.Time{}, time.Now().AddDate(-1, 0, 0)))
	w.runAs("f", readsLines("a", "a", "s"), writesFolder("out", "a"))
	w.forgetAndRunAs("f", readsLines("b", "older", "s"), writesFolder("new", "b"))
	w.wantIDs("new", "1 3")
}
