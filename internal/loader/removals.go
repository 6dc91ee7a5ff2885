package loader

import (
	"context"
	"fmt"
	"time"

	"harvest/pkg/registry"
)

const (
	// filterMemory is how long a loader that stays up counts removals together,
	// so that a slow trickle cannot empty a target.
	filterMemory = time.Hour
	clearUpBatch = 1000
)

// RecentRemovals are those that filters have lately made, by source.
type RecentRemovals map[string]*filterTally

// filterTally counts the removals lately let through for one source.
type filterTally struct {
	records, documents int64
	last               time.Time
}

// HeldError says that a filter would remove too much of a source.
type HeldError struct{ registry.Held }

func (e HeldError) Error() string {
	return fmt.Sprintf("%d records of source %q are now filtered out, which is more than %d%%, so they have not been removed; "+
		"if that is intended, run: harvest confirm %q", e.Records, e.Source, 100/registry.RemovableShare, e.Source)
}

// Settle is for when the input is empty. It makes the removals that waited for
// that moment, and returns those that have to wait for a confirmation.
func (l *Loader) Settle(ctx, patient context.Context) (total registry.Progress, held []HeldError, err error) {
	if total, err = l.ClearUp(ctx, patient); err != nil {
		return total, nil, err
	}
	err = l.Outages.Retry(patient, func() (err error) {
		held, err = l.releaseSmallRemovals(ctx)
		return err
	})
	if err == nil {
		err = l.finishDue(ctx, patient, &total)
	}
	return total, held, err
}

// ClearUp makes the removals that need no queued record and no confirmation:
// those of what is withdrawn or stray, and those that were interrupted.
// Its Decisions are the target's refusals.
func (l *Loader) ClearUp(ctx, patient context.Context) (total registry.Progress, err error) {
	err = l.FindTarget(ctx, patient)
	if err == nil {
		err = l.Outages.Retry(patient, func() error { return l.Registry.MarkWithdrawn(ctx, l.known.ID) })
	}
	if err == nil {
		err = l.finishDue(ctx, patient, &total)
	}
	return total, err
}

func (l *Loader) finishDue(ctx, patient context.Context, total *registry.Progress) error {
	for {
		var work registry.Work
		err := l.Outages.Retry(patient, func() (err error) {
			work, err = l.Registry.DueWork(ctx, l.known.ID, len(total.Decisions), clearUpBatch)
			return err
		})
		if err != nil || work.IsDone() {
			return err
		}
		progress, err := l.finish(ctx, patient, work, l.alone())
		total.Decisions = append(total.Decisions, progress.Decisions...)
		total.Removals += progress.Removals
		if err != nil {
			return err
		}
	}
}

func (l *Loader) releaseSmallRemovals(ctx context.Context) (tooLarge []HeldError, err error) {
	waiting, err := l.Registry.Held(ctx, l.known.ID)
	if err != nil {
		return nil, err
	}
	for _, held := range waiting {
		tally := l.tallyOf(held.Source)
		if tally.records+held.Records > registry.RemovableCount {
			needed := (tally.documents+held.Documents)*registry.RemovableShare - tally.documents
			count, err := l.countDocuments(ctx, held.Source, needed)
			if err != nil {
				return nil, err
			}
			if count < needed {
				tooLarge = append(tooLarge, HeldError{held})
				continue
			}
		}
		if isReleased, err := l.Registry.Release(ctx, l.known.ID, held); err != nil {
			return nil, err
		} else if !isReleased {
			continue // The copy that changed them will judge them when it settles.
		}
		*tally = filterTally{tally.records + held.Records, tally.documents + held.Documents, time.Now()}
	}
	return tooLarge, nil
}

func (l *Loader) countDocuments(ctx context.Context, source string, limit int64) (int64, error) {
	if l.Shadow != nil {
		return l.Shadow.CountDocuments(ctx, source, limit)
	}
	return l.Registry.CountDocuments(ctx, l.known.ID, source, limit)
}

func (l *Loader) tallyOf(source string) *filterTally {
	if l.Recent == nil {
		l.Recent = make(RecentRemovals)
	}
	if tally := l.Recent[source]; tally == nil || time.Since(tally.last) > filterMemory {
		l.Recent[source] = &filterTally{}
	}
	return l.Recent[source]
}
