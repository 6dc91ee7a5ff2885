package runner

import (
	"context"
	"slices"

	"harvest/internal/originals"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// Queues and rejects outlast an edit of the flow, so a record may arrive from a
// stage that does not feed this one. Its deletion would never follow, so it is
// filtered out. Should that stage come to feed this one, it sends all again.

// strangerFilter picks such records for a sink or an aggregator.
type strangerFilter struct {
	// feeders names the stages whose records may pass.
	feeders func(context.Context) ([]string, error)
	// known is read when it is first needed.
	known *originals.Strangers
}

// fromStrangers looks only at what set out before this run, as anything later
// may have come by a newer flow on another host. It lets removals pass.
func (r *run) fromStrangers(ctx context.Context, filter *strangerFilter, messages []queue.Message) (map[*record.Record]bool, error) {
	if r.originals == nil || !r.isInFlow() {
		return nil, nil
	}
	var earlier []*record.Record
	for _, m := range messages {
		if in := m.Record; in.Version.Stamp < r.began && !in.Version.IsZero() && !IsRemoval(in) && !r.isBorrowed(m) {
			earlier = append(earlier, in)
		}
	}
	if len(earlier) == 0 || borrowsUpstream(r.Stage) {
		return nil, nil
	}
	if filter.known == nil {
		feeders, err := filter.feeders(ctx)
		if err != nil {
			return nil, err
		}
		if filter.known, err = r.originals.Strangers(ctx, r.flow(), feeders); err != nil {
			return nil, err
		}
	}
	return filter.known.Pick(ctx, earlier)
}

func (s *Stage) isBorrowed(m queue.Message) bool {
	return len(s.Wiring.Borrowed) > 0 && !queue.Match(s.Wiring.Input, m.Queue)
}

// borrows reports whether records from a queue outside the flow reach s. They may be any stage's.
func borrows(s *Stage) bool { return len(s.Wiring.Borrowed) > 0 || borrowsUpstream(s) }

func borrowsUpstream(s *Stage) bool {
	return slices.ContainsFunc(s.Wiring.After, func(feeder *Stage) bool { return !feeder.Kind.Aggregates && borrows(feeder) })
}

func (r *run) passOver(s *settlement, m queue.Message) {
	s.counts.Filtered++
	r.accept(s, m.Queue, m.Record)
}
