package runner

import (
	"context"
	"sync"
	"time"

	"harvest/internal/rejects"
	"harvest/pkg/queue"
	"harvest/pkg/stage"
)

// rejectNotes is a stage's part in the index of the error queues.
type rejectNotes struct {
	mutex sync.Mutex
	desk  rejects.Desk
	// touched has the error queues that may be due for tidying.
	touched map[string]bool
	tidied  time.Time
}

// noteRejects comes before a batch is committed.
func (r *run) noteRejects(ctx context.Context, batch rejects.Batch) error {
	if r.Database == nil || r.Wiring.OnPipe || len(batch.Handled)+len(batch.Rejected) == 0 {
		return nil
	}
	n := &r.rejectNotes
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.desk.Session == nil {
		n.desk, n.touched, n.tidied = rejects.Desk{Broker: r.Broker, DB: r.Database}, make(map[string]bool), time.Now()
		session, err := r.Database.NewSession()
		if err != nil {
			return err
		}
		n.desk.Session = session
	}
	if time.Since(n.tidied) > compactEvery {
		r.tidyRejects()
	}
	return r.outages.Retry(r.intake, func() error {
		queues, err := rejects.Note(ctx, n.desk.Session, batch)
		for _, name := range queues {
			n.touched[name] = true
		}
		return err
	})
}

// place is the stage's rejects.Batch.Place.
func (r *run) place() string {
	// A lone transform's inputs may each lead to another target, so none speaks for the others.
	if r.reader() == "" && r.Kind.Role != stage.RoleTransform {
		return r.Name + ":" + r.Wiring.Input
	}
	return r.reader()
}

func (r *run) rejectsOf(inputs []queue.Message, s settlement) rejects.Batch {
	batch := rejects.Batch{Place: r.place(), Handled: make([]rejects.Handled, len(inputs)), Rejected: s.rejected, Began: r.began}
	for _, repair := range r.Wiring.Spared {
		batch.Spared = append(batch.Spared, repair.reader())
	}
	for i, m := range inputs {
		batch.Handled[i] = rejects.Handled{Record: m.Record, Errors: r.route(m.Queue).Errors}
	}
	return batch
}

// rejectsFound is rejectsOf for a source, whose inputs are the records that it has admitted.
func (r *run) rejectsFound(items []found, s settlement) rejects.Batch {
	var sent []queue.Message
	listings := make(map[rejects.Whence]string)
	for _, item := range items {
		switch in := item.record; {
		case item.rejection != nil && item.listing != nil && item.listing.stored != nil:
			listings[rejects.WhenceOf(in)] = item.listing.stored.Name()
		case item.rejection == nil && in != nil && !in.Version.IsZero():
			sent = append(sent, queue.Message{Queue: in.Source, Record: in})
		}
	}
	batch := r.rejectsOf(sent, s)
	if batch.IsOfSource, batch.Listings = true, listings; len(s.rejected) > 0 && !r.isInFlow() {
		for _, edge := range r.route(s.rejected[0].Record.Source).Edges {
			if edge.Output == "" && !edge.Hollow {
				batch.Exits = append(batch.Exits, edge.Queue)
			}
		}
	}
	return batch
}

// tidyRejects keeps records that fail every night from piling up. If it fails, nothing is lost.
func (r *run) tidyRejects() {
	n := &r.rejectNotes
	for name := range n.touched {
		if err := n.desk.TidyIfDue(r.intake, name); err != nil && r.intake.Err() == nil {
			r.log.Warn("outdated rejects stay in their queue for now", "queue", name, "cause", err)
		}
	}
	clear(n.touched)
	n.tidied = time.Now()
}

func (r *run) closeRejectNotes() {
	if session := r.rejectNotes.desk.Session; session != nil {
		r.tidyRejects()
		_ = session.Close() // All that it did is committed.
	}
}
