package archive

import (
	"context"
	"fmt"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// tracking decides how much of a file is sent, and remembers that it was.
//
// A file is ordered if another may have records with the same ids: the later in
// name order must then win. So when a file is sent, the unchanged ones after it
// are read too, and their records with the ids just sent are sent again. If a
// run ends before that, their turns show it, and the next sends them whole.
type tracking struct {
	// listing is nil until it is known which source the file belongs to.
	listing   stage.Listing
	state     *sourceState
	isOrdered bool
	extent    extent
	hasSent   bool
	// next is the position to save, and isMoved says that only its validators are new.
	next    position
	isMoved bool
	// known is the position that an earlier pass over a watched folder saved.
	known position
}

// extent is how much of a file is sent.
type extent int

const (
	nothing extent = iota
	overrides
	everything
)

// sourceState is what the files of one source have shown so far in a run.
type sourceState struct {
	// savedTurn is the latest that they had before the run, and turn the latest now.
	savedTurn, turn int64
	// date is the latest that their records have, in milliseconds since 1970.
	date                int64
	hasSent, hasRecords bool
}

func (r *run) stateOf(source string) *sourceState {
	if r.sources[source] == nil {
		r.sources[source] = new(sourceState)
	}
	return r.sources[source]
}

// begin opens the file's listing, and reports whether the file is to be read.
func (f *file) begin(ctx context.Context, from *origin, isOrdered bool) bool {
	name := escape(f.name)
	// Plain files of one name never get this far.
	if isOrdered || f.splitter != nil {
		used, err := f.listed.note(ctx, from.source+"\x00"+name, nil)
		if f.stop(err); used != firstUse {
			name += " " + shortDigest(f.location+f.query)
		}
	}
	listing, err := f.out.Listing(from.source, name)
	if f.stop(err); f.stopped != nil {
		return false
	}
	f.listing, f.state, f.isOrdered = listing, f.stateOf(from.source), isOrdered
	saved := f.known
	if saved.Digest == "" {
		saved = parsePosition(listing.Position())
	}
	if f.extent = f.state.extentFor(saved, f.next.Digest, isOrdered); f.extent == everything {
		f.next.IsEmpty = true
		f.beginReport()
	} else {
		saved.Validators, f.isMoved = f.next.Validators, saved.Validators != f.next.Validators
		f.next = saved
	}
	if isOrdered {
		f.state.savedTurn = max(f.state.savedTurn, saved.Turn)
		if f.extent != nothing {
			f.next.Turn = max(time.Now().UnixMicro(), f.state.turn+1, saved.Turn+1)
		}
		f.state.turn = max(f.state.turn, f.next.Turn)
	}
	if f.extent == everything && (isOrdered || saved.Digest != "") {
		// If this reading fails and the former content is put back, that must be read too.
		f.stop(listing.Reset(position{Turn: f.next.Turn}.String()))
	}
	if f.extent == everything && f.WholeSource {
		f.stop(listing.Begin())
	}
	return f.extent != nothing && f.stopped == nil
}

func (s *sourceState) extentFor(saved position, digest string, isOrdered bool) extent {
	switch {
	case digest == "" || digest != saved.Digest || isOrdered && saved.Turn <= s.savedTurn:
		return everything
	case isOrdered && s.hasSent:
		return overrides
	}
	return nothing
}

// send emits r, or rejects it for a cause.
func (f *file) send(r *record.Record, cause error) {
	if f.extent == overrides && (cause != nil || !f.sent.has(r)) {
		return
	}
	f.hasSent, f.next.IsEmpty = true, false
	if cause != nil {
		f.hasRejected = true
		f.stop(f.listing.Reject(r, fmt.Errorf("%s: %w", f.location, cause)))
		return
	}
	if !r.Date.IsZero() {
		f.next.Date = max(f.next.Date, r.Date.UnixMilli())
	}
	if isOnlyFile := f.isExplicit && len(f.Files) == 1; f.isOrdered && f.extent == everything && (!isOnlyFile || f.hasSplitEntries) {
		f.state.hasSent = true
		f.sent.add(r, f.splitter != nil)
	}
	f.stop(f.listing.Emit(r))
}

// skip counts a part of the file that is left out.
func (f *file) skip() {
	if f.extent != overrides {
		f.out.Skip()
	}
}

// end saves the file's position, if it was read without failure.
func (f *file) end(ctx context.Context) {
	defer f.finishReport(ctx)
	if f.listing == nil || f.hasFailed || f.isOver(ctx) {
		return
	}
	f.state.date = max(f.state.date, f.next.Date)
	f.state.hasRecords = f.state.hasRecords || !f.next.IsEmpty
	if f.next.HasNameless {
		f.doubt = f.location + " has a rejected record whose id is unknown"
	}
	if f.extent != everything && !f.hasSent && f.known.Digest == "" {
		f.out.SkipUnchanged()
	}
	if f.extent == everything && f.WholeSource && !f.next.HasNameless {
		f.stop(f.listing.Complete())
	}
	// A sweep takes a listing that was not saved to be gone.
	if f.extent != nothing || f.WholeSource || f.isMoved {
		f.stop(f.listing.Save(f.next.String()))
	}
}
