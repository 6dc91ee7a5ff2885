package preview

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"

	"harvest/internal/batch"
	"harvest/internal/fields"
	"harvest/internal/loader"
	"harvest/internal/runner"
	"harvest/pkg/database"
	"harvest/pkg/record"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

// standIn takes a sink's place behind the loader, and writes nothing.
type standIn struct {
	sink   stage.Sink
	target stage.Target
	report *Report
}

func (s *standIn) Target(context.Context) (stage.Target, error) { return s.target, nil }

func (s *standIn) Write(_ context.Context, changes []stage.Change) ([]stage.Result, error) {
	results := make([]stage.Result, len(changes))
	for i, change := range changes {
		if change.Op == stage.Delete {
			s.report.mayShow(fields.Removed, nil, change.Record)
		} else if previewer, vets := s.sink.(stage.Previewer); vets {
			results[i].Err = previewer.Vet(change.Record)
		}
	}
	return results, nil
}

// describingStandIn lets records claim imported documents as they would.
type describingStandIn struct {
	stage.Describer
	*standIn
}

func (s describingStandIn) Target(ctx context.Context) (stage.Target, error) {
	return s.standIn.Target(ctx)
}

func (s describingStandIn) Write(ctx context.Context, changes []stage.Change) ([]stage.Result, error) {
	return s.standIn.Write(ctx, changes)
}

// forecast is one sink, loading a scratch copy of its registry.
type forecast struct {
	*Report
	stage  *runner.Stage
	loader *loader.Loader

	// waiting is loaded once it is worth a transaction.
	waiting      []offer
	waitingBytes int

	clashes    []registry.Clash
	clashBytes int
}

// offer is a message that may change something.
type offer struct {
	*record.Record
	comparison
}

// comparison is how a document would change. It is zero if the old content is unknown.
type comparison struct {
	before  *record.Record
	changes []fields.Change
}

func (p *previewer) newForecast(ctx context.Context, sink *runner.Stage, scratch *registry.Worker) (f *forecast, err error) {
	f = &forecast{Report: p.reports[sink], stage: sink}
	in := &standIn{sink: sink.OpenedSink(nil), report: f.Report}
	if in.target, err = p.look(ctx, sink, in.sink); err != nil {
		return nil, err
	}
	in.target.MaxChanges = batch.Largest.Messages
	f.loader = &loader.Loader{Sink: in, Registry: scratch, Threads: 1, Force: sink.Sink.Force, Outages: p.Outages}
	if describer, describes := in.sink.(stage.Describer); describes {
		f.loader.Sink = describingStandIn{describer, in}
	}
	if err := f.loader.FindTarget(ctx, ctx); err != nil {
		return nil, err
	}
	f.Target, f.IsNew = in.target.Address, f.loader.Target().Since.After(p.began)
	f.loader.Shadow, err = registry.NewShadow(ctx, p.actual, scratch, f.loader.Target().ID)
	return f, err
}

// look finds a sink's target without making it.
func (p *previewer) look(ctx context.Context, s *runner.Stage, sink stage.Sink) (target stage.Target, err error) {
	var isNew bool
	if previewer, looks := sink.(stage.Previewer); looks {
		err = p.Outages.Retry(ctx, func() (err error) {
			target, isNew, err = previewer.Look(ctx)
			return err
		})
	} else {
		p.reports[s].Caveat = "its target is taken to be the one that it last loaded"
		err = p.actual.View(ctx, func(tx database.Tx) error {
			return tx.QueryRowContext(ctx, `SELECT address, identity FROM stage JOIN target ON target.target = stage.target
				WHERE flow = $1 AND name = $2`, p.Name, s.Name).Scan(&target.Address, &target.Identity)
		})
		if isNew = errors.Is(err, sql.ErrNoRows); isNew {
			target.Address, err = s.Wiring.SourceName, nil
		}
	}
	if isNew {
		target.Identity = rand.Text()
	}
	return target, err
}

func (f *forecast) offer(ctx context.Context, offers []offer) error {
	for _, o := range offers {
		f.waiting, f.waitingBytes = append(f.waiting, o), f.waitingBytes+len(o.Body)
		if len(f.waiting) >= batch.Largest.Messages || f.waitingBytes >= batch.Largest.Bytes {
			if err := f.load(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *forecast) load(ctx context.Context) error {
	offers, records := f.waiting, make([]*record.Record, len(f.waiting))
	f.waiting, f.waitingBytes = nil, 0
	for i, o := range offers {
		records[i] = o.Record
	}
	if err := f.loader.Shadow.Prepare(ctx, records); err != nil {
		return err
	}
	progress, err := f.loader.Load(ctx, ctx, records)
	if err != nil {
		return err
	}
	f.Removed += progress.Removals
	for i, decision := range progress.Final(len(records)) {
		switch decision.Verdict {
		case registry.Added:
			f.Added++
			f.mayShow(fields.Added, nil, records[i])
		case registry.Updated:
			f.change(offers[i].comparison, records[i])
		case registry.Unchanged:
			f.Unchanged++
		case registry.Rejected:
			f.reject(records[i], decision.Cause)
			f.keepIfClash(records[i], decision.Cause)
		}
	}
	return nil
}

func (f *forecast) settle(ctx context.Context) error {
	for {
		if err := f.settleRemovals(ctx); err != nil {
			return err
		}
		if hasOffered, err := f.retryClashes(ctx); err != nil || !hasOffered {
			return err
		}
	}
}

func (f *forecast) settleRemovals(ctx context.Context) error {
	if err := f.load(ctx); err != nil {
		return err
	}
	progress, held, err := f.loader.Settle(ctx, ctx)
	f.Removed += progress.Removals
	f.Held = make(map[string]int64)
	for _, h := range held {
		f.Held[h.Source] = h.Records
	}
	return err
}
