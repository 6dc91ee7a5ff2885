package originals

import (
	"context"
	"database/sql"

	"harvest/pkg/database"
	"harvest/pkg/record"
)

// Unsent names a version that was given out in its reader's absence, and waits for it.
type Unsent struct {
	Feed   Feed
	asOf   int64
	origin string
}

func noteUnsent(ctx context.Context, tx database.Tx, key rowKey, asOf int64) error {
	return execAll(ctx, tx, []any{key.feed, asOf, key.origin}, `INSERT INTO unsent (feed, as_of, origin) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`)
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
