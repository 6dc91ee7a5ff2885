// Package audit compares what a target holds with what the registry says, and
// tells the registry of documents that were there before it.
package audit

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	_ "modernc.org/sqlite" // the driver of the scratch file

	"harvest/internal/guard"
	"harvest/pkg/database"
	"harvest/pkg/outage"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

// Survey is a list of one target's holdings. It lies in a nameless database,
// which SQLite deletes even after a kill, so memory does not grow with it.
// Set the exported fields before use.
type Survey struct {
	Sink     stage.Inventory
	Registry *registry.Worker
	Target   registry.KnownTarget
	Outages  outage.Policy

	db         *sql.DB
	scratch    *sql.Tx
	statements map[string]*sql.Stmt
}

const (
	// knownRefs is how many a sink is given, to tell whose documents to list.
	knownRefs = 100
	pageSize  = 1000
)

// list asks the sink for its holdings, from the start again after an outage.
func (s *Survey) list(ctx context.Context, known []string) error {
	known, err := s.addKnownRefs(ctx, known)
	if err != nil {
		return err
	}
	err = s.Outages.Retry(ctx, func() error {
		if err := s.exec(`DELETE FROM holding`); err != nil {
			return err
		}
		_, err := guard.Call(func() (any, error) { return nil, s.Sink.Holdings(ctx, known, s.add) })
		return err
	})
	if err != nil {
		return fmt.Errorf("listing %s: %w", s.Target.Address, err)
	}
	return nil
}

func (s *Survey) add(h stage.Holding) error {
	var body string
	if h.Body != nil {
		body = registry.BodyDigest(h.Body)
	}
	// A listing in pages may show a document twice.
	return s.exec(`INSERT INTO holding (id, ref, attempt, body, subjects) SELECT ?1, ?2, ?3, ?4, ?5
		WHERE NOT EXISTS (SELECT 1 FROM holding WHERE ref = ?2 AND ref <> '')
		AND NOT EXISTS (SELECT 1 FROM holding WHERE id = ?1 AND id <> '' AND ref = ?2)`,
		h.ID, h.Ref, h.Attempt, body, strings.Join(h.Subjects, " "))
}

var errEnough = errors.New("enough")

func (s *Survey) addKnownRefs(ctx context.Context, known []string) ([]string, error) {
	add := func(ref string) {
		if ref != "" && len(known) < knownRefs {
			known = append(known, ref)
		}
	}
	err := s.Registry.Documents(ctx, s.Target, func(page []registry.Document) error {
		for _, d := range page {
			add(d.Ref)
		}
		return errEnough
	})
	if err == nil || errors.Is(err, errEnough) {
		err = s.Registry.Unclaimed(ctx, s.Target.ID, func(page []registry.Import) error {
			for _, i := range page {
				add(i.Ref)
			}
			return errEnough
		})
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	if err != nil || len(known) >= knownRefs {
		return known, err
	}
	// A target may remember whose a removed document was.
	err = s.Registry.View(ctx, func(tx database.Tx) error {
		return tx.Each(ctx, func(rows *sql.Rows) error {
			var ref string
			err := rows.Scan(&ref)
			add(ref)
			return err
		}, `SELECT ref FROM former_document WHERE target = $1 AND ref <> '' ORDER BY attempt DESC LIMIT $2`, s.Target.ID, knownRefs)
	})
	return known, err
}

// held is what the target says of one document.
type held struct {
	ref, body string
	attempt   int64
}

// match finds a document by its ref, or else by its id, and notes that it is accounted for.
func (s *Survey) match(id, ref string) (found *held, err error) {
	scan := func(rows *sql.Rows) error {
		found = new(held)
		return rows.Scan(&found.ref, &found.body, &found.attempt)
	}
	const mark = `UPDATE holding SET is_known = 1 WHERE rowid = (SELECT rowid FROM holding WHERE %s = ? AND %[1]s <> '') RETURNING ref, body, attempt`
	if ref != "" {
		err = s.each(scan, fmt.Sprintf(mark, "ref"), ref)
	}
	if found == nil && err == nil {
		err = s.each(scan, fmt.Sprintf(mark, "id"), id)
	}
	return found, err
}
