package originals_test

import (
	"context"
	"maps"
	"slices"
	"testing"

	"harvest/internal/originals"
	"harvest/pkg/database"
)

func (w *world) confirm() {
	w.Helper()
	if exit, _, log := w.harvest("confirm", "s", "--flow", w.flow()); exit != 0 {
		w.Fatalf("%s", log)
	}
}

func (w *world) wantHeld(want int) {
	w.Helper()
	var ids []string
	w.withStore(func(ctx context.Context, store *originals.Store, _ *database.Session) error {
		sweeps, err := store.HeldSweeps(ctx)
		if len(sweeps) != 1 || sweeps[0].IsConfirmed || sweeps[0].Vanished != int64(want) {
			w.Fatalf("held: %+v, %v", sweeps, err)
		}
		return store.EachVanished(ctx, sweeps[0].Feed, func(id string) error { ids = append(ids, id); return nil })
	})
	gone := slices.DeleteFunc(slices.Sorted(maps.Keys(w.target)), func(id string) bool { return w.listings["a"][id] != "" })
	if !slices.Equal(ids, gone) {
		w.Fatalf("%d ids are listed as held, and %d have vanished", len(ids), len(gone))
	}
}

func TestAConfirmationCoversOnlyWhatWasHeld(t *testing.T) {
	onEachDatabase(t, func(w *world) {
		w.fill("a", 0, 2200)
		w.run(0, counts{Added: 2200})
		w.fill("a", 0, 1100)
		w.run(1, counts{Unchanged: 1100})
		w.wantHeld(1100)
		w.confirm()

		// As many vanish, but they are the others.
		w.fill("a", 1100, 1100)
		w.run(1, counts{Unchanged: 1100})
		w.wantHeld(1100)
		// Those that were confirmed have come back since, so that no longer counts.
		w.fill("a", 0, 1100)
		w.run(1, counts{Unchanged: 1100})
		w.confirm()

		// Some come back, and a few more vanish, which need no confirmation.
		w.fill("a", 5, 1195)
		w.run(0, counts{Unchanged: 1195, Deleted: 1005, Removals: 1005})
		if left := w.number(`SELECT count(*) FROM held_id`); left != 0 {
			w.Fatalf("%d ids are still listed", left)
		}
	})
}

func TestAConfirmationOutlastsAnEditOfTheFlow(t *testing.T) {
	onEachDatabase(t, func(w *world) {
		w.fill("a", 0, 40)
		w.run(0, counts{Added: 40})
		w.fill("a", 0, 20)
		w.write("suffix", "!")
		w.run(1, counts{Updated: 40})
		w.confirm()
		w.run(0, counts{Deleted: 20, Removals: 20})
	})
}

func TestAForgottenSourceLeavesNoHeldIDs(t *testing.T) {
	onEachDatabase(t, func(w *world) {
		w.fill("a", 0, 20)
		w.run(0, counts{Added: 20})
		w.fill("a", 0, 1)
		w.run(1, counts{Unchanged: 1})
		w.wantHeld(19)
		w.withStore(func(ctx context.Context, store *originals.Store, _ *database.Session) error {
			return store.ForgetSource(ctx, "s")
		})
		if left := w.number(`SELECT count(*) FROM held_id`); left != 0 {
			w.Fatalf("%d ids are still listed", left)
		}
	})
}
