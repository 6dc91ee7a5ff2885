package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"harvest/internal/loader"
	"harvest/internal/tally"
	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

type sinker struct {
	*run
	loader *loader.Loader
	// held and refused are the removals that the last settling left unmade.
	held    []loader.HeldError
	refused []error
	// hasNoUnfed says that the records of former feeders have been dealt with.
	hasNoUnfed bool
	strangers  strangerFilter
	nextRetry  time.Time
}

func (r *run) runSink(ctx context.Context, sink stage.Sink) error {
	worker, err := registry.NewWorker(r.Database)
	if err != nil {
		return err
	}
	defer worker.Close()
	worker.KeepsNoHistory = r.History == nil
	s := &sinker{run: r, loader: &loader.Loader{
		Sink: sink, Registry: worker, Threads: r.Work.Threads, Force: r.Sink.Force, Outages: r.outages, Recent: r.removals,
		Found: func(target registry.KnownTarget) error { return r.meetTarget(ctx, target) },
	}}
	s.strangers.feeders = s.feeders
	if r.isInFlow() {
		// The sources wait to hear whether the target is new.
		if err := s.loader.FindTarget(ctx, r.intake); err != nil {
			return err
		}
	}
	if err := s.filterUnfed(ctx, false); err != nil {
		return err
	}
	if err := s.drain(ctx); err != nil {
		return err
	}
	return s.unmadeRemovals()
}

// drain goes round again for rejects whose ids have become free, which may free others.
func (s *sinker) drain(ctx context.Context) error {
	for retries := make(map[retry]bool); ; {
		if err := s.consume(ctx, s, 1); err != nil {
			return err
		}
		if err := s.settleRemovals(ctx); err != nil {
			return err
		}
		if hasSent, err := s.retryClashes(ctx, retries); err != nil || !hasSent {
			return err
		}
	}
}

func (r *run) meetTarget(ctx context.Context, target registry.KnownTarget) error {
	if err := r.claim(&r.claims, target.ID); err != nil {
		return err
	}
	if !r.isInFlow() && target.Generation > 1 && target.Since.After(r.openedAt) {
		r.log.Warn("the target has been rebuilt; to fill it again, run each of its sources with --force", "target", target.Address)
	}
	r.chronicleTarget(target.Address)
	if err := r.noteFeeders(ctx, target.ID); err != nil {
		return err
	}
	err := r.noteRecipe(ctx, target)
	if err == nil {
		r.hasNoted()
	}
	return err
}

func (s *sinker) handle(ctx context.Context, messages []queue.Message, aside loader.Aside) (settlement, error) {
	var isFromStranger map[*record.Record]bool
	err := s.outages.Retry(s.intake, func() (err error) {
		isFromStranger, err = s.fromStrangers(ctx, &s.strangers, messages)
		return err
	})
	if err != nil {
		return settlement{}, err
	}
	var settled settlement
	var entered []queue.Message
	var records []*record.Record
	for _, m := range messages {
		if isFromStranger[m.Record] {
			s.passOver(&settled, m)
			continue
		}
		document, err := s.documentOf(m)
		if err != nil {
			s.reject(&settled, m, err)
			continue
		}
		entered, records = append(entered, m), append(records, document)
	}
	progress, err := s.loader.LoadInTurn(ctx, s.intake, records, aside)
	if err != nil {
		return settlement{}, err
	}
	settled.counts.Removals = progress.Removals

	columns := verdictColumns(&settled.counts)
	for i, decision := range progress.Final(len(records)) {
		if decision.Verdict == registry.Rejected {
			s.reject(&settled, entered[i], decision.Cause)
			continue
		} else if decision.Verdict == registry.Deleted && !IsRemoval(entered[i].Record) {
			decision.Verdict = registry.Filtered
		}
		*columns[decision.Verdict]++
		s.send(&settled, entered[i].Queue, entered[i].Record)
	}
	s.log.Debug("loaded a batch", "counts", settled.counts)
	return settled, nil
}

func verdictColumns(counts *tally.Counts) map[registry.Verdict]*int {
	return map[registry.Verdict]*int{
		registry.Added: &counts.Added, registry.Updated: &counts.Updated, registry.Unchanged: &counts.Unchanged,
		registry.Stale: &counts.Stale, registry.Deleted: &counts.Deleted, registry.Filtered: &counts.Filtered,
	}
}

// idle settles removals for a sink that will never see the end of its input.
func (s *sinker) idle(ctx context.Context) error {
	if !s.Wiring.StaysUp {
		return nil
	}
	wasHeld, wasRefused := s.held, len(s.refused)
	if err := s.settleRemovals(ctx); err != nil {
		return err
	}
	if unmade := s.unmadeRemovals(); unmade != nil && (!slices.Equal(s.held, wasHeld) || len(s.refused) != wasRefused) {
		s.log.Warn("some removals are not made", "cause", unmade)
	}
	return s.retryWhileIdle(ctx)
}

func (s *sinker) settleRemovals(ctx context.Context) error {
	if err := s.filterUnfed(ctx, true); err != nil {
		return err
	}
	progress, held, err := s.loader.Settle(ctx, s.intake)
	s.Tally.Add(tally.Counts{Removals: progress.Removals})
	s.held, s.refused = held, nil
	for _, refusal := range progress.Decisions {
		s.refused = append(s.refused, refusal.Cause)
	}
	return err
}

func (s *sinker) unmadeRemovals() error {
	unmade := slices.Clone(s.refused[:min(len(s.refused), loggedRejects)])
	for _, held := range s.held {
		unmade = append(unmade, held)
	}
	return errors.Join(unmade...)
}
