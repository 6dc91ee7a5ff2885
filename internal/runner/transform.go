package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"harvest/internal/guard"
	"harvest/internal/loader"
	"harvest/pkg/outage"
	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

type transformer struct{ *run }

// transformed is what one record came to.
type transformed struct {
	results   []*record.Record
	rejection error
}

func (t *transformer) idle(context.Context) error { return nil }

func (t *transformer) handle(ctx context.Context, messages []queue.Message, _ loader.Aside) (settlement, error) {
	outcomes := make([]transformed, len(messages))
	var err error
	if batcher, isBatcher := t.opened.(stage.Batcher); isBatcher {
		err = t.applyBatch(ctx, batcher, messages, outcomes)
	} else {
		err = t.applyEach(ctx, messages, outcomes)
	}
	if err != nil {
		return settlement{}, err
	}
	var s settlement
	for i, m := range messages {
		t.settle(&s, m, outcomes[i])
	}
	return s, nil
}

func (t *transformer) applyEach(ctx context.Context, messages []queue.Message, outcomes []transformed) error {
	t.prepare(ctx, messages)
	var next atomic.Int64
	for count := int64(len(messages)); ; {
		workers, healthy := errgroup.WithContext(ctx)
		for range min(t.Work.Threads, len(messages)) {
			workers.Go(func() (err error) {
				for err == nil && !t.offers.isWaiting() {
					i := next.Add(1) - 1
					if i >= count {
						break
					}
					outcomes[i], err = t.apply(healthy, messages[i])
				}
				return err
			})
		}
		if err := cmp.Or(workers.Wait(), t.refusePrivateReads()); err != nil || next.Load() >= count {
			return err
		}
		// A new form does not wait for the rest of a slow batch.
		if err := t.reform(ctx); err != nil {
			return err
		}
	}
}

func (t *transformer) prepare(ctx context.Context, messages []queue.Message) {
	preparer, isPreparer := t.opened.(stage.Preparer)
	if !isPreparer {
		return
	}
	var in []*record.Record
	for _, m := range messages {
		if t.enter(m) == nil && !m.Record.Deleted {
			in = append(in, m.Record)
		}
	}
	// A record that causes a panic is rejected when its own turn comes.
	_, _ = guard.Call(func() (any, error) {
		preparer.Prepare(ctx, in)
		return nil, nil
	})
}

// apply fails only if the stage has to end.
func (t *transformer) apply(ctx context.Context, m queue.Message) (outcome transformed, err error) {
	if err := t.enter(m); err != nil || m.Record.Deleted {
		return transformed{rejection: err}, nil
	}
	err = t.outages.Retry(t.intake, func() error {
		results, err := t.Try(ctx, m.Record)
		if ctx.Err() != nil || outage.Is(err) {
			return cmp.Or(ctx.Err(), err)
		}
		outcome = checked(results, err)
		return nil
	})
	return outcome, err
}

// checked rejects a record if no queue could carry one of its results.
func checked(results []*record.Record, rejection error) transformed {
	for i, result := range results {
		if cause := result.Check(); cause != nil {
			return transformed{rejection: fmt.Errorf("result %d: %w", i+1, cause)}
		}
	}
	return transformed{results, rejection}
}

// Try returns what an opened transform makes of one record.
func (s *Stage) Try(ctx context.Context, in *record.Record) ([]*record.Record, error) {
	// The stage gets a copy, so that a reject is still the record that came.
	results, err := guard.Call(func() ([]*record.Record, error) { return s.opened.(stage.Transform).Transform(ctx, new(*in)) })
	if err != nil {
		return nil, err
	}
	return s.descend(in, results)
}

// descend returns copies of results that have what they inherit from parent.
// Each output numbers its own.
func (s *Stage) descend(parent *record.Record, results []*record.Record) ([]*record.Record, error) {
	children := make([]*record.Record, len(results))
	for i, result := range results {
		if result == nil {
			return nil, errors.New("the stage returned a nil record")
		}
		child, err := s.childOf(parent, result)
		if err != nil {
			return nil, err
		}
		children[i] = child
	}
	if len(children) > 1 {
		if err := number(parent, children); err != nil {
			return nil, err
		}
	}
	for _, child := range children {
		if child.ID = cmp.Or(child.ID, parent.ID); child.ID != parent.ID {
			child.Origin = parent.OriginID()
		}
	}
	return children, nil
}

func (s *Stage) childOf(parent, result *record.Record) (child *record.Record, err error) {
	child = new(*result)
	child.Lineage = parent.Lineage
	child.ContentType = cmp.Or(s.Output.ContentType, child.ContentType, parent.ContentType)
	child.Headers = inherit(parent.Headers, child.Headers)
	// What a repair makes of a reject is no reject.
	child.ClearRejection()
	if child.Date.IsZero() {
		child.Date = parent.Date
	}
	// A stage cannot slip a removal past the guard on filters.
	child.Filtered = child.Deleted
	child.Output, err = s.Transform.outputOf(result)
	return child, err
}

// number gives parts, and ids where they lack them, to children that share an output.
func number(parent *record.Record, children []*record.Record) error {
	type place struct{ output, id string }
	counts, indexes, taken := make(map[string]int), make(map[string]int), make(map[place]bool)
	for _, child := range children {
		counts[child.Output]++
	}
	for _, child := range children {
		if counts[child.Output] == 1 {
			continue
		}
		indexes[child.Output]++
		step := record.Step{Index: indexes[child.Output], Count: counts[child.Output]}
		child.Part = child.Part.Then(step.Part())
		child.ID = cmp.Or(child.ID, record.ChildID(parent.ID, strconv.Itoa(step.Index)))
		if taken[place{child.Output, child.ID}] {
			return fmt.Errorf("two results have the id %s", child.ID)
		}
		taken[place{child.Output, child.ID}] = true
	}
	return nil
}

func inherit(parent, own map[string]string) map[string]string {
	if len(own) == 0 {
		return parent
	}
	headers := make(map[string]string, len(parent)+len(own))
	maps.Copy(headers, parent)
	maps.Copy(headers, own)
	return headers
}

func (t *transformer) settle(s *settlement, m queue.Message, outcome transformed) {
	switch in := m.Record; {
	case outcome.rejection != nil:
		t.reject(s, m, outcome.rejection)
	case IsRemoval(in):
		s.counts.Deleted++
		t.send(s, m.Queue, in)
	case in.Deleted:
		s.counts.Filtered++
		t.send(s, m.Queue, in)
	default:
		route, before := t.route(m.Queue), s.counts.Outputs
		for _, result := range outcome.results {
			if route.Reads(result.Output) {
				s.counts.Outputs++
			}
		}
		if s.counts.Outputs > before {
			s.counts.Passed++
		} else {
			s.counts.Filtered++
		}
		t.sendResults(s, m, outcome.results)
	}
}
