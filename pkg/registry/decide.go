package registry

import (
	"fmt"
	"strings"

	"harvest/pkg/record"
)

// decide gives o its verdict, or asks for the write that will, or postpones it.
func (s *step) decide(o offer) error {
	r := o.record
	isSuperseded := r.Version.Before(s.completeOf(r))
	if r.Deleted && r.Filtered && !isSuperseded && s.rules.exclusion.Covers(r) {
		s.concludeAs(o, Filtered, FateWithdrawn)
		return nil
	} else if r.Deleted {
		s.conclude(o, deletionVerdict(r, isSuperseded))
		return nil
	}
	d := s.documents.Get(r.ID)
	if d == nil {
		d = &documentRow{target: s.target, id: r.ID}
	}
	isOwner, isOut := d.owner == ownerOf(r), s.rules.exclusion.Covers(r)
	byDate := compareWithImport(r.Date, d.digest)
	if isOwner && byDate == sameDate {
		d.digest = o.digest
		s.documents.Put(d)
	}
	switch {
	case s.deferred[r.ID]:
		s.next.backlog = append(s.next.backlog, o)
	case s.isBusy(d):
		s.next.offers = append(s.next.offers, o)
	case s.mustFind(d):
		s.find(d).offer = &o
	case (isSuperseded || isOut) && !d.isOwned() && d.mayExist():
		// An interrupted add, which the newer version or the removal had no way to know of.
		s.delete(d).offer = &o
	case isSuperseded, isOwner && r.Version.Before(d.version):
		s.conclude(o, Stale)
	case isOut:
		// It counts as a part that yields nothing, so older versions go too.
		s.concludeAs(o, Filtered, FateWithdrawn)
	case isOwner && byDate == earlierDate && d.writtenTo == s.generation:
		s.adopt(d, r, o.index)
		s.conclude(o, Stale)
	case d.isOwned() && !isOwner && !d.isStray() && !supplants(r, d):
		return s.standBy(o, d)
	case isOwner && r.Version == d.version && r.Part != d.part && !d.hasContent(o.digest):
		s.reject(o.index, fmt.Errorf("record %s yields two different documents with the id %s", r.OriginID(), r.ID))
	case s.targetHolds(d, o.digest) && (!s.Force || !isOwner):
		verdict := Unchanged
		if !d.isOwned() {
			verdict = Added
		}
		s.adopt(d, r, o.index)
		s.conclude(o, verdict)
	case s.MaxWrites > 0 && len(s.next.Writes) >= s.MaxWrites:
		s.deferred[r.ID] = true
		s.next.backlog = append(s.next.backlog, o)
	default:
		s.put(d, r, o.digest).offer = &o
	}
	return nil
}

func supplants(r *record.Record, d *documentRow) bool {
	return r.Supplants && r.Source == d.source && d.version.Before(r.Version)
}

func (s *step) completeOf(r *record.Record) record.Version {
	if row := s.records.Get(ownerOf(r)); row != nil {
		return row.complete
	}
	return record.Version{}
}

func deletionVerdict(r *record.Record, isSuperseded bool) Verdict {
	switch {
	case isSuperseded:
		return Stale
	case r.Filtered:
		return Filtered
	}
	return Deleted
}

// isBusy reports whether a write to d is under way.
func (s *step) isBusy(d *documentRow) bool { return s.writing[d.id] || s.isPresent[d.busy] }

func (s *step) mustFind(d *documentRow) bool { return d.isUnsure() && s.CanFind }

func (s *step) targetHolds(d *documentRow, digest string) bool {
	return d.isHeldAs(digest, s.generation)
}

// standBy keeps o for the day when d's owner no longer yields d.
func (s *step) standBy(o offer, d *documentRow) error {
	r := o.record
	if clash := d.clashWith(r, o.digest); clash != nil {
		s.recordOf(ownerOf(r)) // Lapsed takes a record without a row for forgotten.
		s.reject(o.index, *clash)
		return nil
	}
	claim := claimOf(r)
	if kept := s.standbys.Get(claim); kept != nil && r.Version.Before(kept.version) {
		s.conclude(o, Stale)
		return nil
	}
	var message strings.Builder
	if err := record.WriteLine(&message, r.Line()); err != nil {
		return err
	}
	s.standbys.Put(&standbyRow{target: s.target, claim: claim, id: r.ID,
		owner: ownerOf(r), version: r.Version, message: message.String()})
	s.concludeAs(o, Unchanged, FateStandingBy)
	return nil
}

// adopt makes r the owner of d, whose content the target holds.
func (s *step) adopt(d *documentRow, r *record.Record, index int) {
	if d.isOwned() && d.owner != ownerOf(r) {
		if standby := s.standbys.Get(claimOf(r)); standby != nil {
			s.standbys.Remove(standby)
		}
	}
	d.owner, d.version, d.part, d.sets = ownerOf(r), r.Version, r.Part, r.Headers[record.HeaderSets]
	s.documents.Put(d)
	s.expelIfOut(d, index)

	// A newer version may have become complete while d was being written.
	if row := s.records.Get(d.owner); row != nil && d.version.Before(row.complete) {
		if row.clearUp == clearUpDone {
			row.clearUp = clearUpDue
			s.records.Put(row)
		}
		s.wantClearUp(clearUp{d.owner, index})
	}
}

// expelIfOut is for a document that gains its owner after MarkWithdrawn may have passed.
func (s *step) expelIfOut(d *documentRow, index int) {
	if s.rules.exclusion.coversRow(d) {
		row := s.recordOf(d.owner)
		row.reopen()
		s.records.Put(row)
		s.wantClearUp(clearUp{d.owner, index})
	}
}

func (s *step) conclude(o offer, verdict Verdict) { s.concludeAs(o, verdict, fateOf[verdict]) }

func (s *step) concludeAs(o offer, verdict Verdict, fate Fate) {
	s.mark(o.record, fate)
	s.progress.Decisions = append(s.progress.Decisions, Decision{Index: o.index, Verdict: verdict})
	s.arrivals = append(s.arrivals, o.record)
	s.wantClearUp(clearUp{ownerOf(o.record), o.index})
}

// reject leaves the record's version incomplete, so nothing of it is removed.
func (s *step) reject(index int, cause error) {
	s.progress.Decisions = append(s.progress.Decisions, Decision{Index: index, Verdict: Rejected, Cause: cause})
}
