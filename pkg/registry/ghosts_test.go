package registry_test

import (
	"context"
	"testing"
	"time"

	"harvest/pkg/database"
	"harvest/pkg/registry"
)

func TestAReturningGenerationLosesWhatWasRemovedMeanwhile(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, address string) {
		g := newTarget(t, open(t, address))
		g.load(whole("kept", 1, "a"), whole("gone", 1, "a"), whole("back", 1, "a"))
		written := g.known().LastAttempt
		g.with(func(ctx context.Context, w *registry.Worker) error {
			_, err := w.FindTarget(ctx, g.name, "second")
			return err
		})
		g.load(deletion("gone", 2), deletion("back", 2))
		g.load(whole("back", 3, "a"))

		g.documents["gone"], g.documents["foreign"] = "a", "a"
		g.with(func(ctx context.Context, w *registry.Worker) error {
			check(t, w.Transact(ctx, func(tx database.Tx) error { return registry.PruneReplacedRefs(ctx, tx, time.Now().Add(time.Hour)) }))
			replaced, exists, err := w.Predecessor(ctx, g.name, g.name)
			if check(t, err); !exists {
				t.Fatal("the first generation is not looked through")
			}
			var copies []registry.Copy
			for id := range g.documents {
				copies = append(copies, registry.Copy{Stray: registry.Stray{ID: id}, Attempt: written})
			}
			return w.MeetCopies(ctx, replaced, copies)
		})
		g.known()
		g.clearUp()
		g.mustHold(map[string]string{"kept": "a", "back": "a", "foreign": "a"})
	})
}
