package runner

import (
	"context"
	"slices"

	"harvest/internal/services"
	"harvest/pkg/queue"
	"harvest/pkg/stage"
)

// hasCaughtUp asks the database and the broker, since the stages upstream may
// run in another process, or at another time.
func (a *aggregating) hasCaughtUp(ctx context.Context) (bool, error) {
	if a.seesOnlyPart() {
		return false, nil
	}
	return a.isThrough(ctx, a.Stage)
}

// seesOnlyPart reports whether the run may leave out originals that are due to come again.
func (r *run) seesOnlyPart() bool {
	return r.isTrial() || len(r.OnlySources) > 0 && slices.ContainsFunc(r.stages, func(s *Stage) bool {
		return slices.Contains(r.Wiring.Sources, s.Name) && !s.isNamedIn(r.OnlySources)
	})
}

// isThrough reports whether the originals that were due have all passed s. It
// looks upstream first, so that no record can move to where it has looked. And
// it remembers, as the queues of a busy flow are seldom all empty at once.
func (a *aggregating) isThrough(ctx context.Context, s *Stage) (isThrough bool, err error) {
	if a.hasPassedOn[s] {
		return true, nil
	}
	for _, feeder := range s.Wiring.After {
		if isThrough, err = a.isThrough(ctx, feeder); err != nil || !isThrough {
			return false, err
		}
	}
	hasWork, err := a.hasWork(ctx, s)
	a.hasPassedOn[s] = err == nil && !hasWork
	return a.hasPassedOn[s], err
}

// hasWork reports whether s has records that it has yet to deal with.
func (a *aggregating) hasWork(ctx context.Context, s *Stage) (bool, error) {
	if s.Kind.Role == stage.RoleSource {
		// Without originals a refill is noted before the reading, which may yet fail.
		if !s.Source.KeepOriginals && slices.Contains(a.stages, s) && !slices.Contains(a.endless, s) && s.Status().State != services.Stopped {
			return true, nil
		}
		due, err := a.originals.RefillDue(ctx, a.flow(), s.Name)
		return due != 0, err
	}
	queues, err := a.Broker.Queues(ctx, s.Wiring.Input)
	var waiting int64
	for _, q := range queues {
		waiting += q.Depth
	}
	for _, m := range a.inHand {
		if queue.Match(s.Wiring.Input, m.Queue) {
			waiting--
		}
	}
	if err != nil || waiting > 0 || s == a.Stage || !s.Kind.Aggregates {
		return waiting > 0, err
	}
	return a.originals.HasUnsentTotals(ctx, s.Wiring.SourceName)
}
