package registry

import (
	"fmt"

	"harvest/pkg/record"
)

// put asks for r to be written as d.
func (s *step) put(d *documentRow, r *record.Record, digest string) *Write {
	return s.attempt(s.putAction(d), d, r, digest)
}

func (s *step) putAction(d *documentRow) Action {
	if d.writtenTo == s.generation {
		return Update
	}
	return Add
}

func (s *step) delete(d *documentRow) *Write {
	return s.attempt(Delete, d, tombstone(d), pendingRemoval)
}

func (s *step) find(d *documentRow) *Write {
	write := s.request(Find, d, tombstone(d))
	if write.Sought = s.putAction(d); d.pending == pendingRemoval {
		write.Sought = Delete
	}
	return write
}

func tombstone(d *documentRow) *record.Record {
	return &record.Record{ID: d.id, Deleted: true, Lineage: record.Lineage{Source: d.source}}
}

// attempt notes what is about to be written, so that it can be settled even
// if this process dies.
func (s *step) attempt(action Action, d *documentRow, r *record.Record, pending string) *Write {
	wasUnsure, previous := d.isUnsure(), d.attempt
	// The row is about to lose its only trace of the attempt before.
	if wasUnsure && d.pending != pending {
		d.doubt()
	}
	s.lastAttempt++
	d.attempt, d.pending = s.lastAttempt, pending
	write := s.request(action, d, r)
	write.wasUnsure, write.previous, write.IsInDoubt = wasUnsure, previous, d.isInDoubt()
	return write
}

func (s *step) request(action Action, d *documentRow, r *record.Record) *Write {
	d.busy = s.worker
	s.documents.Put(d)
	s.writing[d.id] = true
	write := &Write{Action: action, Record: r, Attempt: d.attempt, previous: d.attempt, generation: s.generation}
	if d.writtenTo == s.generation {
		write.Ref = d.ref
	}
	s.next.Writes = append(s.next.Writes, write)
	return write
}

// recordOutcomes frees the written documents, and returns the offers that are
// to be decided again.
func (s *step) recordOutcomes(writes []*Write) (again []offer) {
	for _, write := range writes {
		d := s.documents.Get(write.Record.ID)
		// The mark is gone if the database was away and another worker took
		// over, or if this very step was committed before and the answer lost.
		isOurs := d != nil && d.busy == s.worker && d.attempt == write.Attempt
		if isOurs && s.recordOutcome(write, d) {
			continue
		}
		if write.offer != nil {
			again = append(again, *write.offer)
		} else {
			s.wantClearUp(*write.clearUp)
		}
	}
	return again
}

// recordOutcome reports whether that ends the matter that write was made for.
func (s *step) recordOutcome(write *Write, d *documentRow) (ended bool) {
	d.busy = 0
	s.documents.Put(d)
	outcome := write.Outcome
	switch {
	case !outcome.Known:
	case outcome.Made && d.pending == pendingRemoval:
		s.noteDeparture(d, Removed)
		d.digest, d.ref, d.writtenTo, d.pending = "", "", 0, ""
		s.progress.Removals++
	case outcome.Made:
		if outcome.Ref != d.ref {
			s.noteDeparture(d, Replaced)
		}
		d.digest, d.ref, d.writtenTo, d.pending = d.pending, outcome.Ref, write.generation, ""
	case !write.wasUnsure:
		d.pending, d.attempt = "", write.previous
	}

	switch {
	case outcome.Refusal != nil:
		s.reject(write.index(), write.explain(outcome.Refusal))
		ended = true
	case outcome.Made && (write.Action == Add || write.Action == Update):
		ended = s.recordPut(write, d)
	}
	if !d.isOwned() && !d.mayExist() {
		s.documents.Remove(d)
	}
	return ended
}

func (s *step) recordPut(write *Write, d *documentRow) (ended bool) {
	verdict := Updated
	if write.Action == Add || !d.isOwned() || d.isStray() {
		verdict = Added
	}
	s.adopt(d, write.Record, write.index())
	if write.offer != nil {
		s.conclude(*write.offer, verdict)
	}
	return write.offer != nil
}

func (w *Write) index() int {
	if w.offer != nil {
		return w.offer.index
	}
	return w.clearUp.index
}

// explain names the document when it is not the rejected record itself.
func (w *Write) explain(refusal error) error {
	if w.offer != nil && w.Action != Delete {
		return refusal
	}
	return fmt.Errorf("%s %s: %w", w.Action, w.Record.ID, refusal)
}
