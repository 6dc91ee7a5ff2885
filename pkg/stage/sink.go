package stage

import (
	"context"
	"time"

	"harvest/pkg/record"
)

// Sink writes to a target. The registry has already decided what to write.
//
// An error from any method is no record's fault, whether or not it is marked
// as an outage: the work is held and tried again.
type Sink interface {
	// Target says what the sink writes to, creating it if need be. It is called
	// before each batch, so that a rebuilt target is noticed: keep it cheap.
	Target(ctx context.Context) (Target, error)
	// Write makes the changes durable and returns one Result for each.
	// It is called from as many goroutines as there are threads, but never with
	// two changes to one id under way. After an outage or a kill, a change may
	// come again although it was made, unless the sink is a Finder.
	Write(ctx context.Context, changes []Change) ([]Result, error)
}

// Finder is a Sink for which making a change twice is not the same as making
// it once. It is asked about every attempt whose outcome is unknown.
type Finder interface {
	Sink
	// Find reports, for each attempt, whether the target has it.
	// Of each Change only Op, Record.ID, Ref and Attempt are set.
	Find(ctx context.Context, attempts []Change) ([]Found, error)
}

// Inventory is a Sink that can list what its target holds, so that the
// registry can be verified against it, or rebuilt from it.
type Inventory interface {
	Sink
	// Holdings visits every live document, and stops at visit's first error.
	// known lists Refs that the registry has, for a target that can tell from
	// one of them whose documents to list.
	Holdings(ctx context.Context, known []string, visit func(Holding) error) error
}

// Holding is one document in a target. It has an ID, a Ref, or both.
type Holding struct {
	// ID is the record's, if the target can tell.
	ID string
	// Ref is what Result gave for it.
	Ref string
	// Attempt is that of the change that wrote it, or zero if the target cannot tell.
	Attempt int64
	// Body is set if the target keeps a record's bytes as they were.
	Body []byte
	// Subjects are as a Describer would give them.
	Subjects []string
}

// Describer is an Inventory whose documents may have been written by another
// loader, and can be matched with records only by what they are about.
type Describer interface {
	Inventory
	// Subjects returns the IRIs that r is about, sorted; none if r is unreadable.
	Subjects(r *record.Record) []string
}

// HaltError is how any method of a Sink says that to go on would do harm and
// that waiting will not help. The stage ends, and its work stays queued.
// From Write it promises that none of the changes was made.
type HaltError struct{ Err error }

func (e HaltError) Error() string { return e.Err.Error() }

// Target names what a Sink writes to. Neither string may hold a secret.
type Target struct {
	// Address is where the target is, as a URL or an absolute path.
	Address string
	// Identity is what it is: it survives a move, and changes when the target
	// is rebuilt. Empty means the same as Address.
	Identity string
	// BeganEmpty says that this Sink has made it, so nothing in it need be looked for.
	BeganEmpty bool
	// MaxChanges is the most that one Write should get; zero means one.
	MaxChanges int
	// MinChanges is how many are better made in one Write than shared among threads.
	// It is at most MaxChanges.
	MinChanges int
	// Overlaps allows Target to be called while Writes are under way, so that
	// the next batch can be made ready meanwhile.
	Overlaps bool
}

// Op is what a Change does.
type Op string

// The operations.
const (
	Add    Op = "add"
	Update Op = "update"
	Delete Op = "delete"
)

// Change is one write to a target.
type Change struct {
	Op Op
	// Record is read-only. For Delete it has an id and no body, and the target
	// may not hold it: that is a success.
	Record *record.Record
	// Ref is what the last Result for this id gave; empty for Add.
	Ref string
	// Attempt is unique in the target, and rises with each write to it. It is
	// based on the clock, in microseconds, so that it also rises when a
	// registry is lost.
	Attempt int64
	// IsInDoubt says that the target may hold the document otherwise than Ref
	// tells: other content was sent with no answer, or a verification found it altered.
	IsInDoubt bool
	// KnownSince is when the registry first heard of the target. What the
	// target held before that, the registry may know nothing of. After an
	// import, which has told it all, this is the Unix epoch.
	KnownSince time.Time
}

// Result is the outcome of one Change.
type Result struct {
	// Ref is the target's own id for the document, if it gives one.
	Ref string
	// Err rejects the record and promises that the target is unchanged.
	// If marked with package outage, it holds this change alone instead.
	Err error
}

// Found is what a Finder learnt about one attempt.
type Found struct {
	// Made says that the attempt reached the target.
	Made bool
	// Ref is what its Result would have given.
	Ref string
}
