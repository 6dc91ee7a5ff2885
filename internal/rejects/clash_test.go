package rejects

import (
	"fmt"
	"testing"

	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/registry"
)

func TestClashesAreFoundWhateverTheirIDsUntilTheSinkHasHadThemAgain(t *testing.T) {
	f := newFixture(t)
	ids := []string{"a", "other", `two "odd words`}
	for i := range 2 * clashesAtOnce {
		ids = append(ids, fmt.Sprint("record", i))
	}
	batch := Batch{Place: "sink"}
	for _, id := range ids {
		r := &record.Record{ID: id, Lineage: record.Lineage{Source: "south", Version: record.Version{AsOf: 1, Stamp: 1}}}
		batch.Handled = append(batch.Handled, Handled{r, errorQueue})
		batch.Rejected = append(batch.Rejected, queue.Message{Queue: errorQueue,
			Record: r.Rejected(registry.ClashError{ID: id, Owner: "north", Source: "south"}, "sink", "in")})
	}
	wantAfter := func(b Batch, place string, want int) {
		t.Helper()
		_, err := Note(t.Context(), f.Session, b)
		f.check(err)
		found := 0
		f.check(EachClash(t.Context(), f.Session, place, func(page []Reject) error { found += len(page); return nil }))
		if found != want {
			t.Fatalf("%s has %d clashes, not %d", place, found, want)
		}
	}
	wantAfter(batch, "sink", len(ids))
	wantAfter(batch, "another sink", 0)
	wantAfter(batch, "sink", len(ids))
	wantAfter(Batch{Place: "sink", Handled: batch.Handled[:2]}, "sink", len(ids)-2)
}
