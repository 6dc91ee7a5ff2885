package runner

import (
	"context"
	"slices"
	"time"

	"harvest/internal/originals"
	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/registry"
)

// found is a record that a source has read, or else a mark on a listing.
type found struct {
	record    *record.Record
	rejection error
	// isStored says that the record comes from the originals, with its version.
	isStored bool

	listing *listing
	// mark changes the listing once all before it is queued. began is a stamp
	// from just before its batch.
	mark  func(stored *originals.Listing, began int64)
	began int64
	// then is called once all before it is queued and counted.
	then func()
}

// withhold empties a record that harvest remove keeps out, so that none of it is stored or queued.
func (f *found) withhold(exclusion *registry.Exclusion) bool {
	r := f.record
	if r == nil || f.isStored || r.Deleted || !exclusion.Covers(r) {
		return false
	}
	gone := &record.Record{ID: r.ID, Date: r.Date, Deleted: true, Lineage: record.Lineage{Source: r.Source, Filtered: true}}
	if sets := r.Headers[record.HeaderSets]; sets != "" {
		gone.Headers = map[string]string{record.HeaderSets: sets}
	}
	if gone.Check() != nil {
		return false
	}
	f.record, f.rejection = gone, nil
	return true
}

// deliverer takes a source's batches in order: it stores the originals, then
// queues the records, and only then moves the listings' positions.
type deliverer struct {
	*sourceOutput
	compacted time.Time
}

// compactEvery is for a source that never ends.
const compactEvery = 10 * time.Minute

func (d *deliverer) deliver(items []found) error {
	var s settlement
	for _, item := range items {
		if s.file = nil; item.listing != nil && item.record != nil {
			s.file = item.listing.file
		}
		if item.rejection != nil {
			d.reject(&s, queue.Message{Record: item.record}, item.rejection)
		} else if item.record != nil {
			d.settle(&s, item.record)
		}
	}
	if err := d.noteRejects(d.lasting, d.rejectsFound(items, s)); err != nil {
		return err
	}
	if len(s.messages) > 0 {
		if err := d.retry(func(ctx context.Context) error { return d.Broker.Send(ctx, s.messages) }); err != nil {
			return err
		}
	}
	d.account(s)
	for _, item := range items {
		if item.then != nil {
			item.then()
		}
	}
	if err := d.saveListings(items); err != nil || d.originals == nil || !d.Wiring.StaysUp || time.Since(d.compacted) < compactEvery {
		return err
	}
	d.compacted = time.Now()
	return d.compact()
}

// admit gives versions to the records that are to be sent, if there is a database.
func (d *deliverer) admit(items []found) (err error) {
	if d.originals == nil || !slices.ContainsFunc(items, func(item found) bool { return !item.isStored }) {
		return nil
	}
	var exclusion *registry.Exclusion
	err = d.retry(func(ctx context.Context) (err error) {
		exclusion, err = d.originals.Exclusion(ctx)
		return err
	})
	if err != nil {
		return err
	}
	arrivals := make([]originals.Arrival, 0, len(items))
	for i := range items {
		item := &items[i]
		isWithdrawn := item.withhold(exclusion)
		r, isRejected := item.record, item.rejection != nil
		if r == nil || item.isStored || isRejected && (item.listing == nil || (&record.Record{ID: r.ID}).Check() != nil) {
			continue
		}
		arrival := originals.Arrival{Record: r, IsRejected: isRejected, IsWithdrawn: isWithdrawn, IsInFlow: d.isInFlow()}
		if item.listing != nil {
			arrival.Feed, arrival.Listing = item.listing.feed, item.listing.stored
		} else if arrival.Feed, err = d.feedOf(r.Source); err != nil {
			return err
		}
		arrivals = append(arrivals, arrival)
	}
	return d.retry(func(ctx context.Context) error {
		began, err := d.originals.Admit(ctx, arrivals, d.policy)
		for i := range items {
			items[i].began = began
		}
		return err
	})
}

func (d *deliverer) settle(s *settlement, r *record.Record) {
	isAdmitted := !r.Version.IsZero() || d.originals == nil && !r.Filtered
	if refused, cause := refusalOf(r); cause != nil && isAdmitted {
		d.reject(s, queue.Message{Record: refused}, cause)
		return
	}
	switch {
	case r.Filtered:
		s.counts.Filtered++
	case !isAdmitted:
		s.counts.Stale++
		d.warnOfStale.Do(func() {
			d.log.Warn("records dated before the copies last read from their source are stale; allow-older sends them",
				"source", r.Source, "first", r.ID, "date", r.Date)
		})
	case r.Deleted:
		s.counts.Deleted++
	default:
		s.counts.Passed++
		s.counts.Outputs++
	}
	if isAdmitted {
		d.send(s, r.Source, r)
	} else {
		d.attribute(s, r.Source, "")
	}
}

func (d *deliverer) saveListings(items []found) error {
	var changed []*originals.Listing
	var completed []originals.Feed
	for _, item := range items {
		l := item.listing
		if l == nil || l.stored == nil {
			continue
		}
		// A listing must be stored to hold its records, even if it is never marked.
		if item.mark != nil || l.stored.Touched == 0 {
			l.stored.Touched, changed = item.began, append(changed, l.stored)
		}
		if item.mark != nil {
			wasComplete := l.stored.Complete
			if item.mark(l.stored, item.began); l.stored.Complete != wasComplete && !slices.Contains(completed, l.feed) {
				completed = append(completed, l.feed)
			}
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return d.retry(func(ctx context.Context) error { return d.originals.Save(ctx, changed, completed) })
}
