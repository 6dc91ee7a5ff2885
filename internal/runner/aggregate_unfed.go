package runner

import (
	"context"
	"maps"

	"harvest/internal/originals"
	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// An aggregator's recipe names the stages that feed it. After a change to the
// recipe it takes back what they do not supply, and they send all that they do.

// begin calls the aggregator's Begin.
func (a *aggregating) begin(ctx context.Context, place stage.Place) error {
	if a.originals == nil || !a.isInFlow() {
		return a.aggregator.Begin(ctx, place)
	}
	stored, err := a.originals.Stage(ctx, a.flow(), a.Name)
	if err != nil {
		return err
	}
	isSettled, err := a.originals.IsSettled(ctx, a.flow(), a.Name)
	if err != nil {
		return err
	}
	place.HasCaughtUp = a.hasCaughtUp
	place.LastChange = func(ctx context.Context) (int64, error) { return a.originals.LastChange(ctx, a.flow()) }
	if a.changed = stored.Changed; !isSettled {
		place.Unfed = a.unfed
	}
	if err := a.aggregator.Begin(ctx, place); err != nil || isSettled {
		return err
	}
	return a.originals.NoteRefill(ctx, a.flow(), a.Name, a.changed)
}

func (a *aggregating) unfed(ctx context.Context, records []*record.Record) (map[*record.Record]bool, error) {
	return a.originals.Unsupplied(ctx, originals.Supply{Flow: a.flow(), Owners: a.Wiring.Owners, IsOpen: borrows(a.Stage)}, records)
}

// leftovers picks the records of strangers and, of those that were queued before
// the recipe changed, all that the change would have taken back.
func (a *aggregating) leftovers(ctx context.Context, messages []queue.Message) (map[*record.Record]bool, error) {
	var earlier []*record.Record
	for _, m := range messages {
		if r := m.Record; !r.Deleted && !r.Version.IsZero() && r.Version.Stamp < a.changed && r.Check() == nil {
			earlier = append(earlier, r)
		}
	}
	isFromStranger, err := a.fromStrangers(ctx, &a.strangers, messages)
	if err != nil || len(earlier) == 0 {
		return isFromStranger, err
	}
	isLeftover, err := a.unfed(ctx, earlier)
	if err == nil {
		maps.Copy(isLeftover, isFromStranger)
	}
	return isLeftover, err
}
