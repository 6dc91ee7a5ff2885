package originals_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"harvest/internal/originals"
	"harvest/internal/tally"
	"harvest/pkg/database"
)

type counts = tally.Counts

func TestARunMakesTheTargetMatchWithoutReadingAgain(t *testing.T) {
	onEachDatabase(t, func(w *world) {
		w.fill("a", 0, 1500)
		w.run(0, counts{Added: 1500})
		w.run(0, counts{})
		w.write("suffix", "!")
		w.run(0, counts{Updated: 1500})
		w.wantReads(0)
		w.run(0, counts{})

		w.rebuildTarget()
		w.fill("b", 1500, 5)
		w.run(0, counts{Added: 1505})
		w.wantReads(5)
		w.run(0, counts{Unchanged: 1505}, "reprocess")
		w.run(0, counts{Updated: 1505}, "run", "--force")
		w.wantReads(0)
	})
}

func TestWithoutOriginalsTheSourceIsReadAgain(t *testing.T) {
	w := newWorld(t, t.TempDir(), "")
	w.setSource("keep-originals: false")
	w.fill("a", 0, 20)
	w.run(0, counts{Added: 20})
	w.run(0, counts{})
	w.rebuildTarget()
	w.run(0, counts{Added: 20})
	w.wantReads(20)
	if blocks := w.number(`SELECT count(*) FROM original_block`); blocks != 0 {
		t.Fatalf("%d blocks are stored", blocks)
	}
	if log := w.run(1, counts{}, "reprocess"); !strings.Contains(log, "20 records") {
		t.Fatal(log)
	}
	w.setSource("")
	w.run(0, counts{Unchanged: 20})
	w.run(0, counts{Unchanged: 20}, "reprocess")
}

func TestALargeSweepWaitsForConfirmation(t *testing.T) {
	onEachDatabase(t, func(w *world) {
		w.fill("a", 0, 200)
		w.run(0, counts{Added: 200})
		w.fill("a", 0, 180)
		w.run(0, counts{Unchanged: 180, Deleted: 20, Removals: 20})

		w.fill("a", 0, 161)
		if log := w.run(1, counts{Unchanged: 161}); !strings.Contains(log, `harvest confirm "s"`) {
			w.Fatalf("%s", log)
		}
		w.run(1, counts{})
		w.fill("a", 0, 180)
		w.run(0, counts{Unchanged: 180})

		w.fill("a", 0, 150)
		w.run(1, counts{Unchanged: 150})
		w.confirm()
		w.fill("a", 0, 1)
		w.run(1, counts{Unchanged: 1})
		w.confirm()
		w.run(0, counts{Deleted: 179, Removals: 179})
	})
}

func TestWhatIsRejectedStaleOrHeldElsewhereIsNotSwept(t *testing.T) {
	onEachDatabase(t, func(w *world) {
		w.date = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
		w.fill("a", 0, 3)
		w.run(0, counts{Added: 3})
		w.date = w.date.AddDate(-1, 0, 0)
		w.listings["a"]["r0"], w.listings["a"]["r1"] = "bad", "old"
		w.run(3, counts{})

		w.date = w.date.AddDate(2, 0, 0)
		w.fill("a", 0, 3)
		// More listings hold r0 than a row has room for, and all but the oldest go.
		for i := range 20 {
			w.fill(fmt.Sprint("b", i), 0, 1)
		}
		w.run(0, counts{Unchanged: 23})
		maps.DeleteFunc(w.listings, func(name string, _ map[string]string) bool { return name != "a" })
		w.run(0, counts{})
		w.fill("a", 1, 2)
		w.run(0, counts{Unchanged: 2, Deleted: 1, Removals: 1})
	})
}

func TestATrialMovesNoPositionAndSweepsNothing(t *testing.T) {
	w := newWorld(t, t.TempDir(), "")
	w.fill("a", 0, 10)
	w.run(0, counts{Added: 3}, "run", "--limit", "3")
	w.run(0, counts{Added: 7, Unchanged: 3})
	w.fill("a", 0, 8)
	w.run(0, counts{Unchanged: 8}, "run", "--limit", "100")
	w.run(1, counts{}, "run", "--source", "other")
	w.run(0, counts{Unchanged: 8, Deleted: 2, Removals: 2}, "run", "--source", "s")
}

func TestReplacedCopiesGiveTheirRoomBack(t *testing.T) {
	onEachDatabase(t, func(w *world) {
		w.fill("a", 0, 100)
		w.run(0, counts{Added: 100})
		for i := range 90 {
			w.listings["a"][fmt.Sprint("r", i)] = "edited"
		}
		w.run(0, counts{Updated: 90, Unchanged: 10})
		if stored := w.number(`SELECT sum(records) FROM original_pack`); stored != 100 ||
			w.number(`SELECT count(*) FROM original_pack`) != w.number(`SELECT count(*) FROM original_block`) {
			w.Fatalf("%d copies are stored", stored)
		}
		w.run(0, counts{Unchanged: 100}, "reprocess")
	})
}

func TestMergedSourcesKeepTheCopySentLast(t *testing.T) {
	onEachDatabase(t, func(w *world) {
		w.fill("a", 0, 4)
		w.run(0, counts{Added: 4})
		w.withStore(func(ctx context.Context, store *originals.Store, _ *database.Session) error {
			return store.RenameSource(ctx, "s", "old")
		})
		w.listings = map[string]map[string]string{"b": {"r0": "newer"}}
		w.run(0, counts{Updated: 1})
		w.withStore(func(ctx context.Context, store *originals.Store, _ *database.Session) error {
			w.check(store.RenameSource(ctx, "old", "s"))
			found, err := store.Find(ctx, "r0")
			if len(found) != 1 || string(found[0].Record.Body) != "newer" {
				w.Fatalf("found %+v", found)
			}
			return err
		})
		w.run(0, counts{Unchanged: 4}, "reprocess")
	})
}

func TestTheTargetEndsEqualToTheListings(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		dir, err := os.MkdirTemp(t.TempDir(), "")
		w := newWorld(r, dir, "")
		w.check(err)
		bodies, suffix := map[string]string{}, ""
		name := func() string { return rapid.SampledFrom([]string{"a", "b", "c"}).Draw(r, "listing") }
		for step := range 12 {
			switch id := fmt.Sprint("r", rapid.IntRange(0, 4).Draw(r, "id")); rapid.IntRange(0, 8).Draw(r, "action") {
			case 0, 1, 2:
				bodies[id] = fmt.Sprint(step)
				listing := name()
				if w.listings[listing] == nil {
					w.listings[listing] = map[string]string{}
				}
				w.listings[listing][id] = ""
				for _, held := range w.listings {
					if _, holds := held[id]; holds {
						held[id] = bodies[id]
					}
				}
			case 3:
				delete(w.listings[name()], id)
			case 4:
				delete(w.listings, name())
			case 5:
				suffix = rapid.SampledFrom([]string{"", "!"}).Draw(r, "suffix")
				w.write("suffix", suffix)
			case 6:
				w.rebuildTarget()
			default:
				w.failAfter = rapid.IntRange(0, 3).Draw(r, "fail after")
				w.harvest("run", w.flow())
			}
		}
		w.failAfter = 0
		exit, _, log := w.harvest("run", w.flow())
		want := map[string]string{}
		for _, held := range w.listings {
			for id, body := range held {
				want[id] = body + suffix
			}
		}
		if exit != 0 || !maps.Equal(w.target, want) {
			r.Fatalf("exit %d: the target holds %v, want %v\n%s", exit, w.target, want, log)
		}
	})
}
