// Package runner runs stages: it alone batches, threads, acknowledges, waits
// out outages, sends rejects to error queues, counts, and shuts down.
package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"harvest/internal/batch"
	"harvest/internal/history"
	"harvest/internal/tally"
	"harvest/pkg/database"
	"harvest/pkg/outage"
	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// Runner is what the stages of one process share.
type Runner struct {
	Broker queue.Broker
	// QueueIdentity stands for Broker's store. With another, a flow sends its originals again.
	QueueIdentity string
	// Database may be nil if no stage is a sink.
	Database *database.DB
	Log      *slog.Logger
	// Patience is how long a stage that should end waits out an outage.
	Patience time.Duration
	// Connections is the most consumers that a transform may use, at least one.
	Connections int
	// History is nil if none is kept. QueueNamespace is what it files the queues under.
	History        *history.Recorder
	QueueNamespace string
	// RestartsFailed starts a stage that has failed again, with back-off: for
	// ever if it stays up, and otherwise a few times.
	RestartsFailed bool

	claims sync.Map
	// batchBytes shrinks with the number of stages, which share one process's memory.
	batchBytes int
}

// ErrStopped is the error of a stage that was stopped before its work was done.
var ErrStopped = history.ErrAborted

func (r *Runner) runSideBySide(stewards []*steward, turns map[*Stage]*turn) error {
	r.batchBytes = batch.Largest.Bytes / min(len(stewards), 8)
	ended := make(map[*Stage]chan struct{}, len(stewards))
	for _, s := range stewards {
		ended[s.Stage] = make(chan struct{})
	}
	failures := make([]error, len(stewards))
	var running sync.WaitGroup
	for i, s := range stewards {
		running.Go(func() {
			for _, feeder := range s.Wiring.After {
				if feederEnded, isHere := ended[feeder]; isHere {
					<-feederEnded
				}
			}
			if (!s.Wiring.StaysUp || s.isFedEndlessly) && !s.Wiring.OnPipe {
				s.feedersEnded()
			}
		})
		running.Go(func() {
			defer close(ended[s.Stage])
			if t := turns[s.Stage]; t != nil {
				s.turn, s.leaveTurn = t.begun, sync.OnceFunc(t.members.Done)
			}
			defer s.leaveTurn()
			if failures[i] = s.keepingHistory(); failures[i] != nil && len(stewards) > 1 {
				failures[i] = fmt.Errorf("%s: %w", s.Name, failures[i])
			}
		})
	}
	running.Wait()
	return errors.Join(failures...)
}

// run is one stage at work, until it ends or its steward interrupts it.
type run struct {
	*Runner
	*Stage
	intake context.Context
	// fed ends when the stage may take an empty input for the end of its work.
	fed context.Context
	// leaveTurn lets the next source begin without waiting for this stage.
	leaveTurn func()
	// isRead says that a source has done its work, and only lingers.
	isRead atomic.Bool
	// pauses brings a source the requests to stand still.
	pauses chan *pause
	// reforming is held while a transform handles a batch, and while it takes a new form.
	reforming sync.Mutex
	offers    *offers

	log         *slog.Logger
	outages     outage.Policy
	routes      map[string]Route
	rejects     int
	rejectNotes rejectNotes
	// target is where a sink writes.
	target atomic.Pointer[stage.Dataset]
	// isRehearsal says that there is no Runner, and that events are wanted.
	isRehearsal bool
}

func (r *run) run(ctx context.Context) error {
	defer r.closeRejectNotes()
	err := r.work(ctx)
	switch {
	case r.intake.Err() == nil || !errors.Is(err, context.Canceled):
		return err
	case r.Wiring.StaysUp && ctx.Err() == nil:
		return nil
	}
	return ErrStopped
}

func (r *run) work(ctx context.Context) error {
	if err := r.reform(ctx); err != nil {
		return err
	}
	switch {
	case r.Kind.Role == stage.RoleSource:
		return r.runSource(ctx, r.opened.(stage.Source))
	case r.Kind.Role == stage.RoleSink:
		return r.runSink(ctx, r.opened.(stage.Sink))
	case r.Kind.Aggregates:
		return r.runAggregator(ctx, r.opened.(stage.Aggregator))
	}
	defer r.reformWhileIdle(ctx)()
	return r.consume(ctx, reformer{fileNoter{&transformer{r}, r}, r}, min(r.Work.Threads, r.Connections))
}

// settlement is what a batch comes to: messages to send, and their account.
type settlement struct {
	messages []queue.Message
	counts   tally.Counts
	events   []Event
	// rejected are those of messages that are for error queues.
	rejected []queue.Message
	// shares divide up the counts that have been attributed. file is where a source is in its batch.
	shares     []share
	attributed tally.Counts
	file       *fileRun
}

func (r *run) route(input string) Route {
	route, known := r.routes[input]
	if !known {
		// A rehearsal's are shared between goroutines.
		if route = r.Wiring.Route(input); !r.isRehearsal {
			r.routes[input] = route
		}
	}
	return route
}

// loggedRejects is how many rejects of a stage are logged one by one.
const loggedRejects = 10

func (r *run) reject(s *settlement, m queue.Message, cause error) {
	s.counts.Rejected++
	r.attribute(s, m.Record.Source, m.Queue)
	r.note(s, Rejected, m.Record, cause)
	if earlier := m.Record.Headers[record.HeaderException]; earlier != "" && r.Wiring.ReadsRejects {
		cause = fmt.Errorf("%w; before that, %s had rejected it: %s", cause, m.Record.Headers[record.HeaderExceptionStage], earlier)
	}
	reject := m.Record.Rejected(cause, r.Name, m.Queue)
	if r.offerForRepair(s, m, reject) {
		return
	}
	if r.Kind.Role == stage.RoleSource {
		m.Queue = reject.Source
	}
	errorQueue := r.route(m.Queue).Errors
	s.messages = append(s.messages, queue.Message{Queue: errorQueue, Record: reject})
	s.rejected = append(s.rejected, s.messages[len(s.messages)-1])

	if r.rejects++; r.rejects <= loggedRejects {
		r.log.Warn("rejected", "id", m.Record.ID, "cause", cause, "queue", errorQueue)
	} else if r.rejects == loggedRejects+1 {
		r.log.Warn("further rejects are not logged; see them with harvest errors", "queue", errorQueue)
	}
}

// enter makes a message's record fit for a stage: valid, with an id and a version.
func (s *Stage) enter(m queue.Message) error {
	r := m.Record
	if !s.Wiring.ReadsRejects {
		r.ClearRejection()
	}
	if err := identify(r); err != nil {
		return err
	}
	if err := r.Check(); err != nil {
		return err
	}
	if r.Version.IsZero() {
		r.Version = record.Version{AsOf: m.Arrived.UnixMicro(), Stamp: m.Arrived.UnixMicro()}
		if !r.Date.IsZero() {
			r.Version.AsOf = r.Date.UnixMicro()
		}
	}
	return nil
}

func identify(r *record.Record) error {
	switch {
	case r.ID != "":
	case !r.Deleted:
		// An unreadable line must not gain an id that would outlive its repair.
		if err := r.Check(); err != nil {
			return err
		}
		r.ID = record.ContentID(r.Body)
	case r.Origin != "":
		r.ID = r.Origin
	default:
		return errors.New("a deletion needs an id")
	}
	return nil
}
