package originals

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"harvest/pkg/database"
	"harvest/pkg/record"
)

// Mended is a record that its reader rejected, and somebody has corrected.
type Mended struct {
	Record *record.Record
	Reader string
	// Listing is the one that had it, if any, and is to hold it.
	Listing string
	// IsInFlow leaves it to the reader to send, as only that knows where its records go by then.
	IsInFlow bool
}

// AdmitMended stores m's record and gives it a version.
func (s *Store) AdmitMended(ctx context.Context, m Mended) error {
	if m.IsInFlow {
		if err := s.requireStage(ctx, m.Reader); err != nil {
			return err
		}
	}
	feed, err := s.Feed(ctx, m.Reader, m.Record.Source)
	if err != nil {
		return err
	}
	arrival := Arrival{Feed: feed, Record: m.Record}
	if m.Listing != "" {
		arrival.Listing = &Listing{key: keyOf(m.Listing)}
	}
	if _, err = s.Admit(ctx, []Arrival{arrival}, Policy{AllowOlder: true, KeepCopies: true}); err != nil || !m.IsInFlow {
		return err
	}
	return s.transact(ctx, func(tx database.Tx) error {
		return execAll(ctx, tx, []any{feed.id, m.Record.Version.AsOf, m.Record.ID}, `INSERT INTO unsent (feed, as_of, origin) VALUES ($1, $2, $3)`)
	})
}

func (s *Store) requireStage(ctx context.Context, reader string) error {
	err := s.view(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT name FROM stage WHERE flow || '.' || name = $1`, reader).Scan(new(string))
	})
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("its source, the stage %s, is not in its flow any more", reader)
	}
	return err
}

// Unsent names a mended record that waits for its reader.
type Unsent struct {
	Feed   Feed
	asOf   int64
	origin string
}

// Unsent lists what waits for a reader.
func (s *Store) Unsent(ctx context.Context, reader string) (waiting []Unsent, err error) {
	err = s.view(ctx, func(tx database.Tx) error {
		waiting = nil
		feeds, err := selectFeeds(ctx, tx, `reader = $1 AND feed IN (SELECT feed FROM unsent)`, reader)
		for i := 0; i < len(feeds) && err == nil; i++ {
			err = tx.Each(ctx, func(rows *sql.Rows) error {
				u := Unsent{Feed: feeds[i]}
				err := rows.Scan(&u.asOf, &u.origin)
				waiting = append(waiting, u)
				return err
			}, `SELECT as_of, origin FROM unsent WHERE feed = $1 ORDER BY as_of`, feeds[i].id)
		}
		return err
	})
	return waiting, err
}

// ReadUnsent returns no record if a newer version has taken its place.
func (s *Store) ReadUnsent(ctx context.Context, u Unsent) (r *record.Record, err error) {
	err = s.view(ctx, func(tx database.Tx) error {
		var isLatest bool
		err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM original WHERE feed = $1 AND origin = $2 AND as_of = $3)`,
			u.Feed.id, u.origin, u.asOf).Scan(&isLatest)
		if isLatest {
			r, err = findRecord(ctx, tx, u.Feed, u.origin)
		}
		return err
	})
	return r, err
}

// NoteSent is for records that have been queued.
func (s *Store) NoteSent(ctx context.Context, sent []Unsent) error {
	return s.transact(ctx, func(tx database.Tx) (err error) {
		for i := 0; i < len(sent) && err == nil; i++ {
			_, err = tx.ExecContext(ctx, `DELETE FROM unsent WHERE feed = $1 AND as_of = $2`, sent[i].Feed.id, sent[i].asOf)
		}
		return err
	})
}
