package runner

import (
	"context"
	"slices"
	"time"

	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

// Entrance is a record as Push takes it.
type Entrance struct {
	At     *Stage
	Record *record.Record
}

// PushAll is Push for records that make up a whole run, so that aggregators total
// them. It returns a Performance for each, and then one for each aggregator reached.
// Unlike Push, it is not safe for concurrent use.
func (h *Rehearsal) PushAll(ctx context.Context, entrances []Entrance) (all []Performance, err error) {
	var waiting []visit
	follow := func(p Performance, due ...visit) error {
		left, err := h.follow(ctx, &p, due, func(s *Stage) bool { return s.Kind.Aggregates })
		all, waiting = append(all, p), append(waiting, left...)
		return err
	}
	for i, e := range entrances {
		// Of two copies of a record, the later is the newer.
		if err := follow(Performance{}, visitOf(e.At, e.Record, time.Duration(i)*time.Microsecond)); err != nil {
			return nil, err
		}
	}
	for len(waiting) > 0 {
		first := waiting[0].Stage
		for _, v := range waiting {
			if first.isAfter(v.Stage) {
				first = v.Stage
			}
		}
		var messages []queue.Message
		waiting = slices.DeleteFunc(waiting, func(v visit) bool {
			if v.Stage == first {
				messages = append(messages, v.Message)
			}
			return v.Stage == first
		})
		s, err := h.runOf(ctx, first).rehearseTotals(ctx, messages)
		if err == nil {
			err = follow(Performance{Events: s.events}, h.visitsOf(s)...)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *Stage) isAfter(other *Stage) bool {
	return slices.ContainsFunc(s.Wiring.After, func(feeder *Stage) bool { return feeder == other || feeder.isAfter(other) })
}

func (r *run) rehearseTotals(ctx context.Context, messages []queue.Message) (s settlement, err error) {
	db, err := database.OpenScratch(ctx)
	if err != nil {
		return s, err
	}
	defer db.Close()
	place := stage.Place{Name: r.aggregatorName(), IsTrial: true}
	if place.Session, err = db.NewSession(); err != nil {
		return s, err
	}
	defer place.Session.Close()
	aggregator := r.opened.(stage.Aggregator)
	if err := aggregator.Begin(ctx, place); err != nil {
		return s, err
	}
	a := &aggregating{run: r, aggregator: aggregator}
	if s, err = a.absorb(ctx, messages, nil, new(registry.Exclusion)); err != nil {
		return s, err
	}
	err = aggregator.Publish(ctx, true, func(results []*record.Record) error {
		for _, result := range results {
			result.Harvested = rehearsalDay.UnixMilli()
		}
		a.carryResults(&s, results)
		return nil
	})
	return s, err
}
