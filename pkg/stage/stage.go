// Package stage is what a stage written in Go implements. A stage is business
// logic only: the runner behind package app batches, threads, acknowledges,
// retries and counts for it.
//
// A stage that also implements io.Closer is closed when its run ends.
package stage

import (
	"context"

	"harvest/pkg/record"
)

// Source brings records in.
type Source interface {
	// Read hands every record to out and returns when there are no more, or
	// when ctx ends. What it has emitted is queued even if it then fails.
	Read(ctx context.Context, out Output) error
}

// Output takes what a Source finds. It is not safe for concurrent use.
// An error from it means that the run is over: return that error from Read.
type Output interface {
	// Emit queues a record, and owns it from then on. Source and ContentType
	// may be left empty; the settings then fill them. A record that is Deleted
	// and Filtered is one that the source leaves out by choice: it is queued
	// only if it has been before, to be removed from the targets.
	Emit(r *record.Record) error
	// Reject sends what there is of a record to the error queue.
	Reject(r *record.Record, cause error) error
	// Skip counts an input that was left out on purpose.
	Skip()
}

// Transform turns one record into any number of others.
type Transform interface {
	// Transform is called from many goroutines, and never for a deletion.
	// It must not write into the Headers or Body of in.
	//
	// No results filter the record out. A result inherits the headers of in,
	// and its date and id unless it has its own; several results without ids
	// are numbered. An error or a panic rejects in, unless the error is marked
	// with package outage: then the call is repeated later.
	Transform(ctx context.Context, in *record.Record) ([]*record.Record, error)
}
