package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"harvest/internal/originals"
	"harvest/internal/tally"
	"harvest/pkg/registry"
)

// A sink stores which stages feed its target. When one of them no longer does,
// the sink takes that stage's records for filtered out, so that the usual guard
// holds a mass removal, and a refill cancels it.

// Unfed lists the stages whose records the flow has loaded into a sink's target,
// and loads there no longer. Other sinks are taken to have the targets that they last had.
func (s *Stage) Unfed(ctx context.Context, store *originals.Store, target registry.Target) (unfed []originals.Unfed, err error) {
	feeders, err := store.Feeders(ctx, s.flow(), target)
	remaining := s.Wiring.Owners
	hasRemained := func(f originals.Feeder) bool { return slices.Contains(remaining, f.Stage) }
	if feeders = slices.DeleteFunc(feeders, hasRemained); err != nil || len(feeders) == 0 {
		return nil, err
	}
	for _, other := range s.Wiring.Sinks {
		stored, err := store.Stage(ctx, s.flow(), other.Name)
		if err != nil {
			return nil, err
		} else if stored.Target == target {
			remaining = slices.Concat(remaining, other.Wiring.Owners)
		}
	}
	for _, f := range slices.DeleteFunc(feeders, hasRemained) {
		unfed = append(unfed, originals.Unfed{Feeder: f, Remaining: remaining})
	}
	return unfed, nil
}

// noteFeeders must come before the sources hear of the target, and before any load.
func (r *run) noteFeeders(ctx context.Context, target registry.Target) error {
	if !r.isInFlow() {
		return nil
	}
	known, err := r.originals.Feeders(ctx, r.flow(), target)
	for _, name := range r.Wiring.Owners {
		if f := (originals.Feeder{Flow: r.flow(), Stage: name, Target: target}); err == nil && !slices.Contains(known, f) {
			err = r.originals.AddFeeder(ctx, f, r.began)
		}
	}
	if err != nil || !r.mayFilterUnfed() {
		return err
	}
	// The copies of the remaining feeders are to count again. And should the edit
	// be put back, even after a kill, the unfed stage restores its records.
	unfed, err := r.Unfed(ctx, r.originals, target)
	for _, u := range unfed {
		if err == nil {
			err = r.originals.RequestRefillAround(ctx, u, r.began)
		}
	}
	return err
}

// feeders names the stages whose records may enter the target: those that a
// sink loads there, and those that filterUnfed has yet to deal with.
func (s *sinker) feeders(ctx context.Context) ([]string, error) {
	stored, err := s.originals.Feeders(ctx, s.flow(), s.loader.Target().ID)
	names := slices.Clone(s.Wiring.Owners)
	for _, f := range stored {
		names = append(names, f.Stage)
	}
	return names, err
}

func (r *run) mayFilterUnfed() bool { return r.isInFlow() && !r.isTrial() && len(r.OnlySources) == 0 }

// filterUnfed comes before the sink reads its input, so that the copies of the
// remaining feeders count, and again once that is empty, for what was still queued.
func (s *sinker) filterUnfed(ctx context.Context, isLast bool) error {
	if !s.mayFilterUnfed() || s.hasNoUnfed {
		return nil
	}
	return s.outages.Retry(s.intake, func() error {
		unfed, err := s.findUnfed(ctx)
		for _, u := range unfed {
			if err == nil && !isLast {
				s.log.Info("a stage no longer feeds the target, so its records count as filtered out", "source", u.Stage)
			}
			if err == nil {
				err = s.filter(ctx, u)
			}
			if err == nil && isLast {
				s.strangers.known = nil
				err = s.originals.ForgetFeeder(ctx, u.Feeder)
			}
		}
		s.hasNoUnfed = err == nil && (isLast || len(unfed) == 0)
		return err
	})
}

// findUnfed fails unless it is safe to filter them all.
func (s *sinker) findUnfed(ctx context.Context) ([]originals.Unfed, error) {
	target := s.loader.Target().ID
	unfed, err := s.Unfed(ctx, s.originals, target)
	if err != nil || len(unfed) == 0 {
		return nil, err
	}
	// Another sink may have taken the stage over. It could be waiting for this one's turn to end.
	s.leaveTurn()
	for _, other := range s.Wiring.Sinks {
		if slices.Contains(s.stages, other) {
			s.awaitRecipeOf(other)
		}
	}
	if unfed, err = s.Unfed(ctx, s.originals, target); err != nil {
		return nil, err
	}
	problems := []error{s.intake.Err()}
	for _, u := range unfed {
		problems = append(problems, s.refuseUnknownHeir(ctx, u), s.refuseDoubts(ctx, u))
	}
	return unfed, errors.Join(problems...)
}

func (s *sinker) refuseUnknownHeir(ctx context.Context, u originals.Unfed) error {
	for _, other := range s.Wiring.Sinks {
		if !slices.Contains(other.Wiring.Owners, u.Stage) {
			continue
		}
		if stored, err := s.originals.Stage(ctx, s.flow(), other.Name); err != nil {
			return err
		} else if stored.Target == 0 {
			return fmt.Errorf("the stage %s no longer feeds this sink, but feeds %s, whose target may be the same; let %[2]s run first", u.Stage, other.Name)
		}
	}
	return nil
}

func (s *sinker) refuseDoubts(ctx context.Context, u originals.Unfed) error {
	doubts, err := s.originals.Doubts(ctx, u)
	if err != nil || len(doubts) == 0 {
		return err
	}
	var text strings.Builder
	for _, d := range doubts {
		fmt.Fprintf(&text, "the stage %s no longer feeds this sink's target, but its documents cannot be removed for it: %s\n", u.Stage, d.Reason)
		fmt.Fprintf(&text, "  if they are to go: harvest registry forget --source %q --target %d --flow FILE\n", d.Source, u.Target)
		fmt.Fprintf(&text, "  and then: harvest registry verify --sink %s --remove-strays --flow FILE\n", s.Name)
	}
	return fmt.Errorf("%sto go on and leave them: harvest registry forget --vanished --flow FILE", &text)
}

func (s *sinker) filter(ctx context.Context, u originals.Unfed) error {
	// Whatever this run sends has a later stamp than began, and so prevails.
	return s.originals.Depart(ctx, u, s.began, func(d originals.Departure) error {
		if err := s.loader.Registry.Rewind(ctx, u.Target, d.Rewinds); err != nil {
			return err
		}
		progress, err := s.loader.Load(ctx, s.intake, d.Filtered)
		s.Tally.Add(tally.Counts{Removals: progress.Removals})
		return errors.Join(err, s.intake.Err())
	})
}

// Doubtful lists the unfed stages of a flow that stop its sinks.
func Doubtful(ctx context.Context, store *originals.Store, stages []*Stage) (doubtful []originals.Feeder, err error) {
	for _, s := range stages {
		stored, err := store.Stage(ctx, s.flow(), s.Name)
		if err != nil {
			return nil, err
		}
		unfed, err := s.Unfed(ctx, store, stored.Target)
		if err != nil {
			return nil, err
		}
		for _, u := range unfed {
			if doubts, err := store.Doubts(ctx, u); err != nil {
				return nil, err
			} else if len(doubts) > 0 && !slices.Contains(doubtful, u.Feeder) {
				doubtful = append(doubtful, u.Feeder)
			}
		}
	}
	return doubtful, nil
}
