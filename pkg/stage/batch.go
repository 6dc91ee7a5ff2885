package stage

import (
	"context"

	"harvest/pkg/record"
)

// Batcher is a Transform that is faster with many records at a time, as one is
// that talks to another process. It shares them among its threads itself.
type Batcher interface {
	Transform
	// TransformBatch returns what Transform would for each record. Those whose
	// Err is an outage come again later. An error is no record's fault: if it is
	// an outage, the whole batch is delivered again, with what has arrived
	// since; otherwise the stage ends.
	TransformBatch(ctx context.Context, in []*record.Record) ([]Outcome, error)
}

// Preparer is a Transform that is faster for seeing what is about to come, as
// one is that can look many records up at once.
type Preparer interface {
	Transform
	// Prepare is called while no Transform is under way, and must not change in.
	// It is only a hint: Transform may get other records, and reports any failure.
	Prepare(ctx context.Context, in []*record.Record)
}

// Outcome is what one record of a batch came to.
type Outcome struct {
	Results []*record.Record
	Err     error
}
