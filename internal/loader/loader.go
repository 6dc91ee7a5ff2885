// Package loader is the one loop between a queue and any sink: it asks the
// registry what to write, has the sink write it, and reports back.
package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"harvest/internal/guard"
	"harvest/pkg/outage"
	"harvest/pkg/record"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

// Loader loads one batch at a time, or two through LoadInTurn. Set its exported
// fields before use.
type Loader struct {
	Sink     stage.Sink
	Registry *registry.Worker
	Threads  int
	// Force rewrites unchanged records.
	Force bool
	// Inspects says that it will load no record, so that it could double none.
	Inspects bool
	Outages  outage.Policy
	// Found, if set, is told of the target when it is first found and whenever
	// it changes. An error refuses it; after an outage Found is told again.
	Found func(registry.KnownTarget) error
	// Shadow is set if Registry is a scratch one, for a preview.
	Shadow *registry.Shadow
	// Recent, if set, lets it count on from a Loader that it replaces.
	Recent RecentRemovals

	target stage.Target
	known  registry.KnownTarget
	// calls has an entry for each call to the sink that is under way.
	calls chan struct{}
	// isLoading says that a batch is using Registry, so that another needs its partner.
	isLoading bool
	// pace is how many writes the sink lately made in writingTime.
	pace int
}

// Load brings the target up to date with records, which have ids and versions.
// When it returns nil they can be acknowledged. Once patient ends, an outage
// ends the call too.
func (l *Loader) Load(ctx, patient context.Context, records []*record.Record) (registry.Progress, error) {
	return l.LoadInTurn(ctx, patient, records, nil)
}

// FindTarget asks the sink for its target, as Load and Settle do first.
func (l *Loader) FindTarget(ctx, patient context.Context) error {
	return l.Outages.Retry(patient, func() error {
		target, err := guard.Call(func() (stage.Target, error) { return l.Sink.Target(ctx) })
		if err != nil {
			return sinkFailure(err)
		}
		if target == l.target {
			return nil
		}
		if err := l.meetCopies(ctx, target); err != nil {
			return err
		}
		known, err := l.Registry.FindTarget(ctx, target.Address, cmp.Or(target.Identity, target.Address))
		if _, isDepositor := l.Sink.(stage.Describer); err == nil && isDepositor && !l.Inspects {
			err = l.Registry.RefuseUnimported(ctx)
		}
		if err == nil && l.Found != nil {
			err = l.Found(known)
		}
		if err == nil {
			l.target, l.known = target, known
		}
		return err
	})
}

// Target is the one that was last found.
func (l *Loader) Target() registry.KnownTarget { return l.known }

// sinkFailure says what a sink's error means: an outage, unless it is a panic or a halt.
func sinkFailure(err error) error {
	if errors.Is(err, guard.ErrPanic) || isHalt(err) {
		return err
	}
	return outage.Mark(err)
}

func isHalt(err error) bool { return errors.As(err, new(stage.HaltError)) }

// stopGrace is how long a batch may take before a request to stop ends it between writes.
const stopGrace = 5 * time.Second

// finish steps through work until it is done.
func (l *Loader) finish(ctx, patient context.Context, work registry.Work, turn turn) (total registry.Progress, err error) {
	_, canFind := l.Sink.(stage.Finder)
	if l.calls == nil {
		l.calls = make(chan struct{}, l.Threads)
	}
	writer := &writer{sink: l.Sink, threads: l.Threads, calls: l.calls,
		minChanges: max(1, l.target.MinChanges), maxChanges: max(1, l.target.MaxChanges), target: l.known}
	options := registry.Options{CanFind: canFind, Force: l.Force}
	if describer, describes := l.Sink.(stage.Describer); describes {
		options.Subjects = func(r *record.Record) []string {
			// A record that makes the sink panic is rejected when it is written.
			subjects, _ := guard.Call(func() ([]string, error) { return describer.Subjects(r), nil })
			return subjects
		}
	}
	waiter := outage.Waiter{Policy: l.Outages}
	began, lastProgress := time.Now(), time.Now()

	var failure error
	for {
		options.OnlyRecord, options.MaxWrites = isHalt(failure), max(l.pace, writer.threads*writer.maxChanges)
		var progress registry.Progress
		err := l.Outages.Retry(patient, func() (err error) {
			work, progress, err = turn.worker.Step(ctx, writer.target.ID, work, options)
			return err
		})
		if err != nil {
			return total, err
		}
		total.Decisions = append(total.Decisions, progress.Decisions...)
		total.Removals += progress.Removals
		if len(progress.Decisions)+progress.Removals > 0 {
			lastProgress = time.Now()
			waiter.Recovered()
		}
		if options.OnlyRecord {
			return total, failure
		}
		if work.IsDone() {
			return total, nil
		}
		if patient.Err() != nil && time.Since(began) > stopGrace {
			return total, patient.Err()
		}
		if work.IsWaiting() {
			turn.aside(false, func() { failure = awaitOtherWorker(lastProgress) })
		}
		if failure != nil {
			// What is waited for may be the other batch, which needs its turn to end.
			if turn.aside(false, func() { err = waiter.Wait(patient, failure) }); err != nil {
				return total, err
			}
			// The failure may be that the target has gone, and only Target makes one.
			if isNew, err := l.refindTarget(ctx, patient, &writer.target); err != nil {
				return total, err
			} else if isNew {
				failure = nil
				withdraw(work.Writes)
				continue
			}
		}
		var took time.Duration
		turn.aside(work.IsDecided(), func() {
			began := time.Now()
			failure = writer.perform(ctx, work.Writes)
			took = time.Since(began)
		})
		l.notePace(work.Writes, took, failure)
	}
}

// notePace lets a quick target make more writes for each commit of the registry.
func (l *Loader) notePace(writes []*registry.Write, took time.Duration, failure error) {
	made := 0
	for _, write := range writes {
		if write.Outcome.Made {
			made++
		}
	}
	if l.pace = int(time.Duration(made) * writingTime / (took + time.Millisecond)); failure != nil {
		l.pace = 0
	}
}

// refindTarget reports whether the target was rebuilt in the middle of a batch.
func (l *Loader) refindTarget(ctx, patient context.Context, used *registry.KnownTarget) (isNew bool, err error) {
	if err := l.FindTarget(ctx, patient); err != nil {
		return false, err
	}
	if l.known.ID != used.ID {
		return false, fmt.Errorf("%s became another known target in the middle of a batch; run again", l.target.Address)
	}
	isNew, *used = l.known.Generation != used.Generation, l.known
	return isNew, nil
}

// awaitOtherWorker pauses briefly, as a write takes little time. If it takes
// long, that is an outage like any other.
func awaitOtherWorker(since time.Time) error {
	if time.Since(since) > 5*time.Second {
		return outage.Mark(errors.New("another worker is still writing the same documents"))
	}
	time.Sleep(5 * time.Millisecond)
	return nil
}
