package originals_test

import (
	"context"
	"testing"

	"harvest/internal/originals"
	"harvest/pkg/database"
)

func TestAnHeirSweepsOnlyTheListingsThatItHasCompleted(t *testing.T) {
	onEachDatabase(t, func(w *world) {
		w.fill("a", 0, 4)
		w.fill("b", 4, 2)
		w.run(0, counts{Added: 6})
		w.withStore(func(ctx context.Context, store *originals.Store, _ *database.Session) error {
			return store.ForgetFeed(ctx, "f.in", "s")
		})
		if blocks := w.number(`SELECT count(*) FROM original_block`); blocks != 0 {
			w.Fatalf("%d blocks are stored", blocks)
		}

		delete(w.listings, "b")
		w.fill("a", 0, 3)
		w.listings["a"]["r2"], w.failAfter = "bad", 2
		w.run(1, counts{Unchanged: 1})
		w.run(3, counts{Unchanged: 2, Deleted: 1, Removals: 1})
		if _, has := w.target["r3"]; has || len(w.target) != 5 {
			w.Fatalf("the target has %v", w.target)
		}
	})
}
