package stage

import (
	"context"
	"errors"

	"harvest/pkg/database"
	"harvest/pkg/record"
)

// Aggregator is a Transform whose results each come of many records. It keeps
// its state in the database, and owns its results as a source does. Its Spec
// sets Aggregates. Transform serves only to try one record: it gives the
// results that this would have by itself.
//
// One method is called at a time, but other copies of the stage may share the
// database. An error ends the stage, unless it is marked with package outage:
// then the call is repeated later.
type Aggregator interface {
	Transform
	// Begin comes before the other two. It may come again, with another database.
	Begin(ctx context.Context, place Place) error
	// Absorb makes a batch durable, deletions included, before it is
	// acknowledged. Records may come in any order, and more than once. For each
	// it returns nil, ErrStale, or the cause of its rejection.
	Absorb(ctx context.Context, batch []*record.Record) ([]error, error)
	// Publish sends the results that are due, with their Source and Version.
	// They are queued when send returns nil. It is called after each batch, now
	// and then while there is no input, and with isEnd when the input has ended.
	Publish(ctx context.Context, isEnd bool, send func([]*record.Record) error) error
}

// Place is where an Aggregator runs.
type Place struct {
	// Name is the same for all copies of the stage, and differs between stages.
	Name string
	// Session is on the process's database or, on pipes and in tests of a flow, a temporary one.
	Session *database.Session
	// StaysUp says that the input will not end.
	StaysUp bool
	// IsTrial says that the input is samples, whose results must not depend on today's date.
	IsTrial bool
	// HasCaughtUp is set in a flow, and is for Publish to call. It reports whether
	// all the originals that are due to come again have been absorbed.
	HasCaughtUp func(ctx context.Context) (bool, error)
	// LastChange is set in a flow. It returns the stamp of the last change to any
	// stage or target, after which a target may have missed earlier deletions.
	LastChange func(ctx context.Context) (int64, error)
	// Unfed is set when a stage may have been taken out of the Aggregator's
	// input. It picks those of some records that no longer reach it in that
	// version; only their Lineage and ID count. Begin takes them out of the
	// results, and forgets their versions, since an older copy may follow.
	Unfed func(ctx context.Context, records []*record.Record) (map[*record.Record]bool, error)
}

// ErrStale is Absorb's word for a record of which a newer version has come.
var ErrStale = errors.New("a newer version has come")
