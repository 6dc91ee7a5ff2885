// Package held lists and confirms the removals that wait because there are so
// many: of records that have vanished from a source, or that a filter now leaves out.
package held

import (
	"context"
	"errors"

	"harvest/internal/originals"
	"harvest/pkg/database"
	"harvest/pkg/registry"
)

// Desk works on one database. Use it from one goroutine at a time.
type Desk struct {
	Registry  *registry.Worker
	Originals *originals.Store
}

// Open returns a Desk. Close it before db.
func Open(db *database.DB) (Desk, error) {
	worker, err := registry.NewWorker(db)
	if err != nil {
		return Desk{}, err
	}
	store, err := originals.Open(db)
	if err != nil {
		return Desk{}, errors.Join(err, worker.Close())
	}
	return Desk{worker, store}, nil
}

// Close ends the Desk's sessions.
func (d Desk) Close() error { return errors.Join(d.Originals.Close(), d.Registry.Close()) }

// Removal is some records of one source, held for one reason.
type Removal struct {
	Source string
	// Reader is the source stage that they have vanished from. If it is empty,
	// a filter would take them out of Target.
	Reader, Target string
	Records        int64
	// AtLeast says that there may be more than Records.
	AtLeast bool
	// IsConfirmed says that they go at the next run.
	IsConfirmed bool

	sweep originals.HeldSweep
	share registry.HeldShare
}

const mostCounted = 10_000

// List returns what is held, and what is confirmed but not yet removed.
func (d Desk) List(ctx context.Context) (removals []Removal, err error) {
	sweeps, err := d.Originals.HeldSweeps(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range sweeps {
		removals = append(removals, Removal{Source: s.Source, Reader: s.Reader, Records: s.Vanished, IsConfirmed: s.IsConfirmed, sweep: s})
	}
	shares, err := d.Registry.HeldShares(ctx, mostCounted)
	for _, s := range shares {
		removals = append(removals, Removal{Source: s.Source, Target: s.Target.Address, Records: s.Records,
			AtLeast: s.Records == mostCounted, IsConfirmed: s.IsConfirmed, share: s})
	}
	return removals, err
}

// Each visits the id of each record, and stops at visit's first error. It may
// read all of the source's rows. visit must not use the database.
func (d Desk) Each(ctx context.Context, r Removal, visit func(id string) error) error {
	if r.Reader != "" {
		return d.Originals.EachVanished(ctx, r.sweep.Feed, visit)
	}
	return d.Registry.EachHeld(ctx, r.share, visit)
}
