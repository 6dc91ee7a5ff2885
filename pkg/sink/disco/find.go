package disco

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"harvest/pkg/outage"
	"harvest/pkg/stage"
)

const firstPoll = 50 * time.Millisecond

// Find implements stage.Finder.
func (s *rmapSink) Find(ctx context.Context, attempts []stage.Change) ([]stage.Found, error) {
	found, mayYetLand := make([]stage.Found, len(attempts)), make([]bool, len(attempts))
	for i, attempt := range attempts {
		var err error
		if found[i], mayYetLand[i], err = s.await(ctx, attempt); err != nil {
			return nil, err
		}
	}
	// None is abandoned before all are answered: asked again, it might be found, and then swept away.
	for i, attempt := range attempts {
		s.doubts.settle(attempt, mayYetLand[i])
	}
	return found, nil
}

// await looks for an attempt until it is found, or RMap has had the time to make it.
func (s *rmapSink) await(ctx context.Context, attempt stage.Change) (found stage.Found, mayYetLand bool, err error) {
	f := s.doubts.failureOf(attempt)
	if f.isUnsent {
		return stage.Found{}, false, nil
	}
	for wait := firstPoll; ; wait *= 2 {
		left := time.Until(f.settles)
		if found, err = s.look(ctx, attempt); err != nil || found.Made {
			return found, false, err
		}
		if left <= 0 {
			// A late update is refused, as the next attempt supersedes the version that it names.
			return found, !f.settles.IsZero() && attempt.Ref == "", nil
		}
		if err := outage.Sleep(ctx, min(wait, left)); err != nil {
			return found, false, err
		}
	}
}

// look asks once.
func (s *rmapSink) look(ctx context.Context, attempt stage.Change) (stage.Found, error) {
	if attempt.Op == stage.Delete {
		// It has to be found too, or a record that returns unchanged would not be added again.
		if isLive, err := s.isLive(ctx, attempt.Ref); isLive || err != nil {
			return stage.Found{}, err
		}
		return stage.Found{Made: true, Ref: attempt.Ref}, nil
	}
	ids, err := s.mentioning(ctx, attemptMark(attempt), s.guard.knownAgent(), "all")
	if err != nil || len(ids) == 0 {
		return stage.Found{}, err
	}
	id, err := s.original(ctx, ids)
	if err == nil && attempt.Ref == "" {
		// An earlier process may have swept it away, and died before the registry heard of that.
		if isLive, err := s.isLive(ctx, id); !isLive {
			return stage.Found{}, err
		}
	}
	return stage.Found{Made: true, Ref: id}, err
}

// original returns the oldest of some DiSCOs with one mark. The others are copies that were made of it.
func (s *rmapSink) original(ctx context.Context, ids []string) (oldest string, err error) {
	if oldest = ids[0]; len(ids) == 1 {
		return oldest, nil
	}
	var madeAt time.Time
	for _, id := range ids {
		events, err := s.events(ctx, id)
		if err != nil {
			return "", err
		}
		for _, e := range events {
			if e.madeIt && (madeAt.IsZero() || e.at.Before(madeAt)) {
				oldest, madeAt = id, e.at
			}
		}
	}
	return oldest, nil
}

// isLive reports whether the lineage of ref has an active version.
func (s *rmapSink) isLive(ctx context.Context, ref string) (bool, error) {
	if ref == "" {
		return false, nil
	}
	latest, err := s.latest(ctx, ref)
	if err == nil {
		_, err = s.holding(ctx, latest)
	}
	if errors.Is(err, errGone) {
		return false, nil
	}
	return err == nil, err
}

// sweep inactivates the abandoned creates, due by then, that RMap has made after all.
// A write may be updating one meanwhile: RMap refuses whichever comes second, and the write then adds anew.
func (s *rmapSink) sweep(ctx context.Context, then time.Time) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(s.threads, minReaders))
	for _, mark := range s.doubts.dueBy(then) {
		group.Go(func() error {
			ids, err := s.mentioning(ctx, mark, s.guard.knownAgent(), "active")
			if err != nil {
				return err
			}
			for _, id := range ids {
				if err := s.inactivate(ctx, id); outage.Is(err) {
					return err
				} else if err == nil {
					s.log.Warn("RMap made a deposit after it had been given up, and it is now inactivated; raise rmap-settle-time", "disco", id)
				}
			}
			s.doubts.noteSwept(mark)
			return nil
		})
	}
	return group.Wait()
}
