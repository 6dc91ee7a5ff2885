package registry

import (
	"context"
	"database/sql"
	"errors"

	"harvest/pkg/database"
)

// What takes a target's place may be an earlier generation of it, as when an
// alias is moved back, and so hold documents that have been removed since,
// or that the next write would not replace, as they have another ref.

// Predecessor returns the target that FindTarget would give another generation.
func (w *Worker) Predecessor(ctx context.Context, address, identity string) (target KnownTarget, exists bool, err error) {
	err = w.View(ctx, func(tx database.Tx) error {
		err := target.scan(tx.QueryRowContext(ctx, `SELECT `+targetColumns+` FROM target WHERE address = $1
			AND NOT EXISTS (SELECT 1 FROM target WHERE identity = $2) ORDER BY last_attempt DESC LIMIT 1`, address, identity))
		if exists = err == nil; errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	return target, exists, err
}

// Copy is a document in what is about to take a target's place.
type Copy struct {
	Stray
	// Attempt is that of the change that wrote it.
	Attempt int64
}

// formerRow is as much of a former document as tells when it left.
type formerRow struct {
	id              string
	target, attempt int64
	ref             string
}

var (
	formerRows  = &database.Table{Name: formerTable.Name, KeyColumns: formerTable.KeyColumns, Columns: []string{"id", "target", "attempt", "ref"}}
	formerByID  = database.Lookup{Table: formerRows, By: []string{"id", "target"}}
	formerByRef = database.Lookup{Table: formerRows, By: []string{"ref", "target"}, Index: "former_document_ref", Where: "t.ref <> ''"}
)

type formerSet = database.RowSet[formerRow, formerRow, *formerRow]

func (r *formerRow) Key() formerRow { return *r }
func (r *formerRow) Fields() []any  { return []any{&r.id, &r.target, &r.attempt, &r.ref} }

// MeetCopies notes where the next generation of a Predecessor has its documents,
// and makes DueWork of the removal of those that have left since. It leaves what
// the registry never had, which may be another program's.
func (w *Worker) MeetCopies(ctx context.Context, replaced KnownTarget, copies []Copy) error {
	return w.change(ctx, replaced.ID, func(tx database.Tx, s standing) error {
		if s.generation != replaced.Generation {
			return nil // Another worker has met them all.
		}
		target := (*int64)(&replaced.ID)
		copies, err := named(ctx, tx, target, copies)
		if err != nil {
			return err
		}
		formerKeys, keys := make([][]any, len(copies)), make([][]any, len(copies))
		for i := range copies {
			formerKeys[i], keys[i] = []any{&copies[i].ID, target}, []any{target, &copies[i].ID}
		}
		former, err := (&formerSet{Table: formerRows}).Load(ctx, tx, formerByID, formerKeys)
		if err != nil {
			return err
		}
		left := make(map[string]int64)
		for _, row := range former {
			left[row.id] = max(left[row.id], row.attempt)
		}
		documents := documentSet{Table: documentTable}
		if _, err := documents.Load(ctx, tx, documentsByID, keys); err != nil {
			return err
		}
		var ghosts []Stray
		for _, c := range copies {
			if d := documents.Get(c.ID); d != nil {
				d.ref, d.writtenTo = c.Ref, s.generation+1
				d.doubt()
				documents.Put(d)
			} else if c.Attempt < left[c.ID] {
				ghosts = append(ghosts, c.Stray)
			}
		}
		if err := documents.Flush(ctx, tx); err != nil {
			return err
		}
		return addStrays(ctx, tx, replaced.ID, s.generation+1, ghosts)
	})
}

// named returns the copies that have ids, or whose refs are those of former documents.
func named(ctx context.Context, tx database.Tx, target *int64, copies []Copy) (known []Copy, err error) {
	var refs [][]any
	for _, c := range copies {
		if c.ID != "" {
			known = append(known, c)
		} else {
			refs = append(refs, []any{&c.Ref, target})
		}
	}
	former, err := (&formerSet{Table: formerRows}).Load(ctx, tx, formerByRef, refs)
	isMet := make(map[string]bool)
	for _, row := range former {
		if !isMet[row.id] {
			isMet[row.id], known = true, append(known, Copy{Stray: Stray{ID: row.id, Ref: row.ref}})
		}
	}
	return known, err
}
