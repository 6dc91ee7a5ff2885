package runner

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"harvest/internal/batch"
	"harvest/internal/guard"
	"harvest/internal/originals"
	"harvest/internal/tally"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// sourceOutput is the stage.Output of a running source. Without a database it
// remembers nothing, and records get their versions from their dates when they
// enter the next stage.
type sourceOutput struct {
	*run
	// lasting outlives the first signal, so that what was emitted is still queued.
	lasting  context.Context
	policy   originals.Policy
	shaping  shaping
	gatherer *batch.Gatherer[found]
	// endRead makes the source stop, and is no failure.
	endRead context.CancelFunc

	// gate is shared by those who queue, and held alone while the source is suspended.
	gate sync.RWMutex
	// finding is held while a listing is looked up.
	finding sync.Mutex

	mutex   sync.Mutex
	feeds   map[string]*originals.Listings
	emitted int
	held    []error

	warnOfStale, hintAtForce sync.Once
}

func (r *run) runSource(ctx context.Context, source stage.Source) error {
	if !r.isChosen() {
		return nil
	}
	undated, mayBeUndated := source.(stage.Undated)
	out := &sourceOutput{run: r, lasting: ctx, endRead: func() {}, feeds: make(map[string]*originals.Listings), policy: originals.Policy{
		AllowOlder: r.Source.AllowOlder || mayBeUndated && undated.IgnoresDates(), KeepCopies: r.Source.KeepOriginals}}
	out.shaping = r.newShaping(source)
	deliverer := &deliverer{sourceOutput: out}
	out.gatherer = batch.Gather(deliverer.admit, deliverer.deliver)
	stopPausing := out.pauseWhenAsked()
	err := out.readMindingDropped(source)
	// Held removals are reported at once, which takes the end of the run.
	if err == nil && r.lingers && r.originals != nil && r.intake.Err() == nil && out.Flush() == nil && len(out.held) == 0 {
		err = out.linger()
	}
	stopPausing()
	// A failed delivery is also why anything else failed.
	return cmp.Or(out.gatherer.Close(), errors.Join(append(out.held, err)...))
}

func (o *sourceOutput) read(source stage.Source) error { return o.readUntil(o.intake, source) }

func (o *sourceOutput) readUntil(ctx context.Context, source stage.Source) error {
	reading, endRead := context.WithCancel(ctx)
	defer endRead()
	o.endRead = endRead
	_, err := guard.Call(func() (any, error) { return nil, source.Read(reading, o) })
	if reading.Err() != nil && o.intake.Err() == nil {
		return nil
	}
	return err
}

// retry waits out the outages of the broker and the database.
func (o *sourceOutput) retry(try func(context.Context) error) error {
	return o.outages.Retry(o.intake, func() error { return try(o.lasting) })
}

func (o *sourceOutput) sourceName(given string) string {
	return cmp.Or(o.Source.Name, given, o.Wiring.SourceName, o.Name)
}

func (o *sourceOutput) Emit(r *record.Record) error { return o.add(r, nil, nil) }

func (o *sourceOutput) Reject(r *record.Record, cause error) error { return o.add(r, cause, nil) }

func (o *sourceOutput) add(r *record.Record, cause error, in *listing) error {
	if r.Source = o.sourceName(r.Source); in != nil {
		r.Source = in.source
	}
	if !o.wants(r.Source) {
		return o.intake.Err()
	} else if !o.countTowardsLimit() {
		return context.Canceled
	}
	if in != nil && in.file != nil {
		in.file.noteRecord()
	}
	if !r.Deleted {
		r.ContentType = cmp.Or(r.ContentType, o.Output.ContentType)
	}
	unnamed := identify(r)
	r.ID = o.Source.IDPrefix + r.ID
	if cause = cmp.Or(cause, unnamed, r.Check()); cause != nil && o.HandsOnRejects() {
		r, cause = asRefused(r, cause)
	}
	return o.queue(found{record: r, rejection: cause, listing: in}, len(r.Body))
}

func (o *sourceOutput) queue(item found, bytes int) error {
	o.gate.RLock()
	defer o.gate.RUnlock()
	return cmp.Or(o.gatherer.Add(item, bytes), o.intake.Err())
}

func (o *sourceOutput) countTowardsLimit() (isWithin bool) {
	if o.Limit == 0 {
		return true
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.emitted++; o.emitted >= o.Limit {
		o.endRead()
	}
	return o.emitted <= o.Limit
}

func (o *sourceOutput) Skip() { o.Tally.Add(tally.Counts{Filtered: 1}) }

func (o *sourceOutput) SkipUnchanged() {
	o.Tally.Add(tally.Counts{Unchanged: 1})
	if !o.isInFlow() && !o.Source.Force {
		o.hintAtForce.Do(func() {
			o.log.Info("skipping what has been sent to this queue before; after changing a stylesheet or a target, add --force")
		})
	}
}

func (o *sourceOutput) Expect(records int) { o.Tally.Expect(records) }

func (o *sourceOutput) Stale() int { return o.Tally.Row().Stale }

func (o *sourceOutput) Flush() error { return o.gatherer.Flush() }
