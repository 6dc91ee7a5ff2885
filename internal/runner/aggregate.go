package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"harvest/internal/loader"
	"harvest/internal/tally"
	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

// aggregating is the handler for a stage.Aggregator.
type aggregating struct {
	*run
	aggregator stage.Aggregator
	// changed is the stamp of the last change to its recipe, in a flow.
	changed   int64
	strangers strangerFilter
	// inHand is the batch that has been absorbed, but is still in its queue.
	inHand []queue.Message
	// hasPassedOn marks the stages seen to have dealt with the originals that were due.
	hasPassedOn map[*Stage]bool
}

func (r *run) runAggregator(ctx context.Context, aggregator stage.Aggregator) (err error) {
	db := r.Database
	if r.Wiring.OnPipe {
		// A pipe is run again from its start, so nothing may carry over.
		if db, err = database.OpenScratch(ctx); err != nil {
			return err
		}
		defer db.Close()
	} else if db == nil {
		return stage.UsageError{Err: errors.New("on ActiveMQ this stage needs database, where all its copies keep their totals: " +
			"postgres://user:password@host:5432/name")}
	}
	place := stage.Place{Name: r.aggregatorName(), StaysUp: r.Wiring.StaysUp}
	if place.Session, err = db.NewSession(); err != nil {
		return err
	}
	defer place.Session.Close()
	a := &aggregating{run: r, aggregator: aggregator, hasPassedOn: make(map[*Stage]bool)}
	a.strangers.feeders = func(context.Context) ([]string, error) { return r.Wiring.Owners, nil }
	if err := r.outages.Retry(r.intake, func() error { return a.begin(ctx, place) }); err != nil {
		return err
	}
	if err := r.consume(ctx, a, 1); err != nil {
		return err
	}
	return a.publish(ctx, true)
}

// withdrawalsDigest is part of an aggregator's recipe, so that a flow sends its
// originals again when records are to leave the totals, or to return.
func (s *Stage) withdrawalsDigest(ctx context.Context) (string, error) {
	if !s.Kind.Aggregates {
		return "", nil
	}
	exclusion, err := s.originals.Exclusion(ctx)
	if err != nil || len(exclusion.Withdrawals) == 0 {
		return "", err
	}
	return fmt.Sprintf(" %x", sha256.Sum256(fmt.Appendf(nil, "%q", exclusion.Withdrawals))), nil
}

// aggregatorName tells lone stages apart by their input: two that read the same
// queue share its records, and so are copies of one.
func (r *run) aggregatorName() string {
	switch {
	case r.Wiring.SourceName != "":
		return r.Wiring.SourceName
	case r.Wiring.OnPipe:
		return r.Name
	}
	return r.Name + ":" + r.Wiring.Input
}

func (a *aggregating) handle(ctx context.Context, messages []queue.Message, _ loader.Aside) (settlement, error) {
	exclusion := new(registry.Exclusion)
	var isLeftover map[*record.Record]bool
	err := a.outages.Retry(a.intake, func() (err error) {
		if isLeftover, err = a.leftovers(ctx, messages); err == nil && a.originals != nil {
			exclusion, err = a.originals.Exclusion(ctx)
		}
		return err
	})
	if err != nil {
		return settlement{}, err
	}
	settled, err := a.absorb(ctx, messages, isLeftover, exclusion)
	if err != nil {
		return settlement{}, err
	}
	a.inHand = messages
	defer func() { a.inHand = nil }()
	return settled, a.publish(ctx, false)
}

func (a *aggregating) absorb(ctx context.Context, messages []queue.Message, isLeftover map[*record.Record]bool, exclusion *registry.Exclusion) (settled settlement, err error) {
	var entered []queue.Message
	var records []*record.Record
	for _, m := range messages {
		if err := a.enter(m); err != nil {
			a.reject(&settled, m, err)
			continue
		}
		in := m.Record
		if isLeftover[in] {
			a.passOver(&settled, m)
			continue
		}
		if exclusion.Covers(in) {
			in = nothingOf(in)
		}
		entered, records = append(entered, m), append(records, in)
	}
	var outcomes []error
	err = a.outages.Retry(a.intake, func() (err error) {
		outcomes, err = a.aggregator.Absorb(ctx, records)
		return err
	})
	if err != nil {
		return settlement{}, err
	}
	for i, outcome := range outcomes {
		switch {
		case errors.Is(outcome, stage.ErrStale):
			settled.counts.Stale++
		case outcome != nil:
			a.reject(&settled, entered[i], outcome)
			continue
		case IsRemoval(entered[i].Record):
			settled.counts.Deleted++
		case records[i].Deleted:
			settled.counts.Filtered++
		default:
			settled.counts.Passed++
		}
		a.accept(&settled, entered[i].Queue, entered[i].Record)
	}
	return settled, nil
}

func (a *aggregating) idle(ctx context.Context) error { return a.publish(ctx, false) }

func (a *aggregating) publish(ctx context.Context, isEnd bool) error {
	send := func(results []*record.Record) error {
		s := settlement{counts: tally.Counts{Outputs: len(results)}}
		a.carryResults(&s, results)
		if err := a.Broker.Send(ctx, s.messages); err != nil {
			return err
		}
		a.account(s)
		return nil
	}
	return a.outages.Retry(a.intake, func() error { return a.aggregator.Publish(ctx, isEnd, send) })
}

func (a *aggregating) carryResults(s *settlement, results []*record.Record) {
	// A result comes of no one queue, so a wildcard stands for all that it matches.
	input := strings.NewReplacer("*", "any", ">", "any").Replace(a.Wiring.Input)
	for _, result := range results {
		if !result.Deleted && a.Output.ContentType != "" {
			result.ContentType = a.Output.ContentType
		}
		for _, edge := range a.route(input).Edges {
			if edge.Output == "" {
				s.carry(edge, result)
			}
		}
		a.note(s, "", result, nil)
	}
}
