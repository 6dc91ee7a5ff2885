package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestWorkLeftInOtherQueuesIsSentAgain(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(w *workspace) *workspace{
		"lost": func(w *workspace) *workspace {
			w.check(os.Remove(w.path(".harvest/queues.db")))
			return w
		},
		"on ActiveMQ": func(w *workspace) *workspace {
			return w.with("HARVEST_BROKER="+services.ActiveMQ(w.T).URL, "HARVEST_DATABASE="+w.path(".harvest/registry.db"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.declare("requeued", readsEditions, writesFolder("out", "a"))
			w.editions("in.jsonl", "", "1", "2")
			w.run(0, "harvest", "run")
			w.editions("in.jsonl", "", "1", "33")
			w.run(0, "harvest", "run", "--only", "a")
			w = change(w)
			w.run(0, "harvest", "run")
			w.wantIDs("out", "1 33")
			w.equal("records sent by the next run", w.counts(0, "harvest", "run")["a"].Outputs, 0)
		})
	}
}

func TestAMovedProjectSendsNothingAgain(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.declare("f", readsEditions, writesFolder("out", "a"))
	w.editions("in.jsonl", "", "1")
	w.run(0, "harvest", "run")
	w.check(os.Rename(w.path(".harvest/queues.db"), w.path("moved.db")))
	w.equal("records sent", w.counts(0, "harvest", "run", "--broker", "moved.db")["a"].Outputs, 0)
}

func TestAPartThatDrainsWarnsOfItsRebuiltTarget(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.declare("f", readsEditions, writesFolder("out", "a"))
	w.editions("in.jsonl", "", "1")
	night := func() (warns bool) {
		w.run(0, "harvest", "run", "--only", "a")
		return strings.Contains(w.run(0, "harvest", "run", "--only", "out", "--drain").stderr.String(), "only once its sources have run")
	}
	first, second := night(), night()
	w.check(os.RemoveAll(w.path("out")))
	w.equal("the nights with a warning", []bool{first, second, night(), night()}, []bool{false, false, true, false})
	w.wantIDs("out", "1")
}

func TestARemovalSparesTheRejectsOfAnotherFlowOnItsBroker(t *testing.T) {
	t.Parallel()
	flowCalled := func(name, program string, wantExit int) *workspace {
		w := newWorkspace(t)
		w = w.with("HARVEST_BROKER="+services.ActiveMQ(t).URL, "HARVEST_DATABASE="+w.path("registry.db"))
		w.declare(name, "a: {use: extract-zip, files: in.jsonl, split: jsonl, id-path: id, source-name: s}",
			"b: {use: transform-jq, from: a, jq: "+program+"}", writesFolder("out", "b"))
		w.editions("in.jsonl", "", "1")
		w.run(wantExit, "harvest", "run")
		return w
	}
	staging, production := flowCalled("sparedstaging", "error", 3), flowCalled("sparedproduction", ".", 0)
	production.run(0, "harvest", "explain", "1", "--flow", "flow.yaml")
	production.run(0, "harvest", "remove", "--id", "1", "--flow", "flow.yaml", "--yes")
	const errors = "rmap.harvest.error.json.sparedstaging.b"
	staging.equal("the other flow's rejects", staging.depths(errors)[errors], int64(1))
}
