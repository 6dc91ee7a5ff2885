package originals

import (
	"context"
	"database/sql"
	"errors"

	"harvest/pkg/database"
)

// Feed is one source as one reader has read it. A reader is a flow's source
// stage, "flow.stage", or else the queue that a lone source writes.
type Feed struct {
	id             int64
	Reader, Source string
}

// ID is the key of the feed's rows in every table.
func (f Feed) ID() int64 { return f.id }

// Feed finds a feed, adding it if need be.
func (s *Store) Feed(ctx context.Context, reader, source string) (Feed, error) {
	feed := Feed{Reader: reader, Source: source}
	find := func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT feed FROM feed WHERE source = $1 AND reader = $2`, source, reader).Scan(&feed.id)
	}
	err := s.view(ctx, find)
	if !errors.Is(err, sql.ErrNoRows) {
		return feed, err
	}
	err = s.exclusive(ctx, 0, func(tx database.Tx, _ int64) error {
		if err := feed.inherit(ctx, tx); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO feed (feed, source, reader)
			SELECT coalesce(max(feed), 0) + 1, $1, $2 FROM feed WHERE true ON CONFLICT DO NOTHING`, source, reader)
		if err != nil {
			return err
		}
		return find(tx)
	})
	return feed, err
}

// Feeds lists the feeds of a reader and a source. Empty means any.
func (s *Store) Feeds(ctx context.Context, reader, source string) (feeds []Feed, err error) {
	err = s.view(ctx, func(tx database.Tx) error {
		feeds, err = selectFeeds(ctx, tx, `$1 IN ('', reader) AND $2 IN ('', source)`, reader, source)
		return err
	})
	return feeds, err
}

func selectFeeds(ctx context.Context, tx database.Tx, where string, args ...any) ([]Feed, error) {
	return selectEvenFormerFeeds(ctx, tx, `NOT `+isFormer+` AND (`+where+`)`, args...)
}

func selectEvenFormerFeeds(ctx context.Context, tx database.Tx, where string, args ...any) (feeds []Feed, err error) {
	err = tx.Each(ctx, func(rows *sql.Rows) error {
		feeds = append(feeds, Feed{})
		last := &feeds[len(feeds)-1]
		return rows.Scan(&last.id, &last.Reader, &last.Source)
	}, `SELECT feed, reader, source FROM feed WHERE `+where+` ORDER BY feed`, args...)
	return feeds, err
}

// siblings lists the other feeds of f's source.
func (f Feed) siblings(ctx context.Context, tx database.Tx) ([]Feed, error) {
	return selectFeeds(ctx, tx, `source = $1 AND feed <> $2`, f.Source, f.id)
}

// liveInFeed counts the live records of a row of feed. It reads only indexes, as the rows may be scattered.
const liveInFeed = `(SELECT count(*) FROM original WHERE original.feed = feed.feed)
	- (SELECT count(*) FROM original WHERE original.feed = feed.feed AND state <> 0)`

// Size counts a source's records as a reader has them, less those that have vanished and are held.
func (s *Store) Size(ctx context.Context, reader, source string) (records int64, err error) {
	err = s.view(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT coalesce(sum(`+liveInFeed+` - held), 0)
			FROM feed WHERE reader = $1 AND source = $2`, reader, source).Scan(&records)
	})
	return records, err
}
