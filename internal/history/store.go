package history

import (
	"context"
	"slices"
	"strings"
	"time"

	"harvest/internal/lineage"
	"harvest/pkg/database"
)

// change is a run as it is to be stored.
type change struct {
	journal *Journal
	run     *Run
}

// storeChanges stores runs and their events in one transaction, so that neither is without the other.
func (r *Recorder) storeChanges(ctx context.Context) error {
	at := now()
	changes := r.changes(at)
	if len(changes) == 0 {
		return nil
	}
	isTidying, isTidy := at.Sub(r.tidied) > tidyEvery, false
	err := r.session.Transact(ctx, func(tx database.Tx) (err error) {
		runs := make([]*Run, len(changes))
		for i, c := range changes {
			runs[i] = c.run
		}
		if err := findFalls(ctx, tx, runs); err != nil {
			return err
		}
		if isTidying {
			if isTidy, err = r.tidy(ctx, tx, runs[0]); err != nil {
				return err
			}
		}
		if err := saveRuns(ctx, tx, runs); err != nil || r.shared.lineage == "" {
			return err
		}
		return lineage.Queue(ctx, tx, strings.Split(r.shared.lineage, "\n"), eventsOf(changes))
	})
	if err != nil {
		return err
	}
	if isTidy {
		r.tidied = at
	}
	r.noteStored(changes)
	return nil
}

func (r *Recorder) changes(at time.Time) (changes []change) {
	areAllDue := r.isFailing || at.Sub(r.seen) > seenEvery
	// Parents are looked at first: if one has ended, its children are then seen to have too.
	for _, j := range r.unfinished() {
		if run, hasChanged := j.snapshot(at); hasChanged || areAllDue {
			changes = append(changes, change{j, run})
		}
	}
	if areAllDue && !r.isFailing {
		r.seen = at
	}
	return changes
}

func (r *Recorder) noteStored(changes []change) {
	ended := make(map[*Journal]bool)
	for _, c := range changes {
		c.journal.hasStartEvent, ended[c.journal] = c.run.State != Pending, c.run.hasEnded()
		for _, fall := range fallsOf(c.run) {
			r.Log.Warn("the number of records has fallen sharply", "source", fall.Source, "from", fall.From, "to", fall.To, "job", c.run.Job)
		}
	}
	r.mutex.Lock()
	r.journals = slices.DeleteFunc(r.journals, func(j *Journal) bool { return ended[j] })
	r.mutex.Unlock()
	for _, courier := range r.couriers {
		courier.Wake()
	}
}
