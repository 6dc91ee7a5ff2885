package registry_test

import (
	"context"
	"slices"
	"testing"

	"harvest/pkg/database"
	. "harvest/pkg/registry"
)

func TestAClashLapsesWhenItsCauseIsNoLongerTrue(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, address string) {
		g := newTarget(t, open(t, address))
		var clashes []Clash
		for _, id := range []string{"kept", "edited", "deleted", "made the same", "handed on", "forgotten"} {
			r := from("south", whole(id, 2, "y"))
			clashes = append(clashes, Clash{Record: r, Cause: g.load(whole(id, 1, "x"), r)[1].Cause.Error()})
		}
		g.load(whole("edited", 3, "z"), deletion("deleted", 3), whole("made the same", 3, "y"),
			from("east", whole("handed on", 3, "x")), deletion("handed on", 3), deletion("forgotten", 3))
		g.with(func(ctx context.Context, w *Worker) error {
			check(t, w.Transact(ctx, func(tx database.Tx) error { return Forget(ctx, tx, Selection{Source: "south", ID: "forgotten"}) }))
			lapsed, err := w.Lapsed(ctx, g.id, clashes)
			if !slices.Equal(lapsed, []int{2, 3, 4}) {
				t.Errorf("%v have lapsed", lapsed)
			}
			return err
		})
	})
}
