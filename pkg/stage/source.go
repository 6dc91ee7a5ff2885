package stage

import (
	"context"
	"time"

	"harvest/pkg/record"
)

// Source brings records in.
type Source interface {
	// Read hands every record to out and returns when there are no more, or
	// when ctx ends. What it has emitted is queued even if it then fails.
	Read(ctx context.Context, out Output) error
}

// Endless is a Source whose Read, as it is set, lasts until ctx ends. A signal
// is then no failure, and the stages that it feeds stay up too.
type Endless interface {
	Source
	IsEndless() bool
}

// Undated is a Source for which what was read last is newest, whatever its date.
type Undated interface {
	Source
	IgnoresDates() bool
}

// Named is a Source whose settings give the source names of all that it reads.
type Named interface {
	Source
	SourceNames() []string
}

// Clasher is a Source that can tell when another would undo its records in a target that both feed.
type Clasher interface {
	Source
	Clash(with Source) error
}

// Emitter takes records. It is safe for concurrent use, and keeps the order of
// each goroutine's calls. An error from it, or from an Output or a Listing,
// means that the run is over: return that error from Read.
type Emitter interface {
	// Emit queues a record, and owns it from then on. Source and ContentType
	// may be left empty; the settings then fill them. A record that is Deleted
	// and Filtered is one that the source leaves out by choice: it is queued
	// only if it has been before, to be removed from the targets.
	Emit(r *record.Record) error
	// Reject sends what there is of a record to the error queue.
	Reject(r *record.Record, cause error) error
}

// Output takes what a Source finds.
type Output interface {
	Emitter
	// Skip counts an input that was left out on purpose.
	Skip()
	// SkipUnchanged counts an input, such as a file, that has been sent before.
	SkipUnchanged()
	// Expect adds to the number of records that the progress bar waits for.
	Expect(records int)
	// Flush returns once all that was emitted and saved before it is durable.
	Flush() error
	// Stale counts the records, up to the last Flush, that were held back for
	// being dated before the copy last read.
	Stale() int

	// Listing opens the listing called name of a source. As in a record, an
	// empty source is filled in, and source-name overrides it.
	Listing(source, name string) (Listing, error)
	// Sources names those that the stage has read, in this run or an earlier one.
	Sources() ([]string, error)
	// Sweep deletes the source's records that no listing holds any more, unless
	// they are so many that somebody has to confirm it; the run then fails when
	// Read has returned. Call it when every listing of the source has been read
	// without failure: it costs little if none was completed.
	//
	// In a flow, the stage's listings that this Read has not saved or completed
	// are taken to be gone. whole says that those which it has are all that the
	// source holds, whatever other stages and runs have listed.
	Sweep(source string, whole bool) error
}

// Listing is one part of a source that is read by itself, such as a file or an
// OAI-PMH set. It holds the records emitted or rejected through it. What it
// remembers belongs to the queue that the source writes.
type Listing interface {
	Emitter
	// Position is what an earlier run last saved. It is empty if everything has
	// to be read, as it always is on a pipe or without a database.
	Position() string
	// Save makes position durable once all that was emitted before it is queued.
	Save(position string) error
	// Reset is Save for a position from which everything is read again. Unlike
	// Save it holds in a trial, whose records may replace those that were read.
	Reset(position string) error
	// Begin starts a pass over all that the listing holds. A pass may span runs.
	Begin() error
	// Complete ends the pass: from now on the listing holds only the records
	// that went through it since Begin.
	Complete() error

	// Hold says that the listing has records too that were emitted through
	// another, or before Begin. They count as unchanged, and are not queued again.
	// It waits for what was emitted before, so make one call for many ids.
	Hold(ids []string) error
	// DatesSinceBegin returns the dates of those of the records that have come
	// since Begin, in this run or an earlier one. It waits as Hold does.
	DatesSinceBegin(ids []string) (map[string]time.Time, error)
}
