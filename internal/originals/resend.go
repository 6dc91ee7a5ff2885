package originals

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"harvest/pkg/database"
	"harvest/pkg/record"
)

// Cursor goes through what a feed last sent of each record: first the copies,
// then the deletions. Next may be called again after an outage.
type Cursor struct {
	store  *Store
	feed   Feed
	before int64

	lastPack   int64
	lastOrigin string
	pastCopies bool
	skipsLive  bool
	// Lacking counts the records passed over because no copy of them is kept.
	Lacking int
}

// Read returns a Cursor over the records last sent before a stamp.
func (s *Store) Read(feed Feed, before int64) *Cursor {
	return &Cursor{store: s, feed: feed, before: before}
}

// ReadDeletions is Read without the copies.
func (s *Store) ReadDeletions(feed Feed, before int64) *Cursor {
	return &Cursor{store: s, feed: feed, before: before, pastCopies: true, skipsLive: true}
}

// Next returns some records with the versions that they last had, or none at the end.
func (c *Cursor) Next(ctx context.Context) (records []*record.Record, err error) {
	for more := true; more && len(records) == 0 && err == nil; {
		next := *c
		err = c.store.view(ctx, func(tx database.Tx) error {
			if !next.pastCopies {
				records, err = next.copies(ctx, tx)
			} else {
				records, more, err = next.deletions(ctx, tx)
			}
			return err
		})
		if err == nil {
			*c = next
		}
	}
	return records, err
}

func (c *Cursor) copies(ctx context.Context, tx database.Tx) (records []*record.Record, err error) {
	err = tx.QueryRowContext(ctx, `SELECT pack FROM original_pack WHERE feed = $1 AND pack > $2 ORDER BY pack LIMIT 1`,
		c.feed.id, c.lastPack).Scan(&c.lastPack)
	if c.pastCopies = errors.Is(err, sql.ErrNoRows); c.pastCopies {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	copies, err := readLive(ctx, tx, c.feed, c.lastPack)
	for _, kept := range copies {
		if kept.asOf < c.before {
			records = append(records, kept.withLineage(c.feed))
		}
	}
	return records, err
}

// deletions matter to a target that was out of the flow when they were first sent.
func (c *Cursor) deletions(ctx context.Context, tx database.Tx) (records []*record.Record, more bool, err error) {
	siblings, err := c.feed.siblings(ctx, tx)
	if err != nil {
		return nil, false, err
	}
	condition := fmt.Sprintf("pack = 0 AND as_of < %d", c.before)
	if c.skipsLive {
		condition += fmt.Sprintf(" AND state <> %d", live)
	}
	page, err := rowsAfter(ctx, tx, c.feed, c.lastOrigin, condition)
	for _, r := range page {
		switch c.lastOrigin = r.origin; {
		case r.state == live && r.digest == "":
			// Its copy was forgotten on request, and it has not been read since.
		case r.state == live:
			c.Lacking++
		// One that was never anything but a deletion can be in no target.
		case r.harvested != 0 || len(siblings) > 0:
			records = append(records, r.deletion(c.feed.Source, record.Version{AsOf: r.asOf, Stamp: r.asOf}))
		}
	}
	return records, len(page) > 0, err
}

// HasOlder reports whether a feed has a record that was last sent before a stamp.
// It spares a first run from reading its own packs back.
func (s *Store) HasOlder(ctx context.Context, feed Feed, before int64) (has bool, err error) {
	err = s.view(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM original WHERE feed = $1 AND as_of < $2)`, feed.id, before).Scan(&has)
	})
	return has, err
}

// Original is what one feed has of a record.
type Original struct {
	Feed Feed
	// Record is a deletion if that is what was last sent, and has no body if no copy is kept.
	Record *record.Record
}

// Find returns what each feed has of the source records with this id.
func (s *Store) Find(ctx context.Context, id string) (found []Original, err error) {
	err = s.view(ctx, func(tx database.Tx) error {
		feeds, err := selectFeeds(ctx, tx, `EXISTS (SELECT 1 FROM original WHERE original.feed = feed.feed AND origin = $1)`, id)
		found = make([]Original, len(feeds))
		for i := 0; i < len(feeds) && err == nil; i++ {
			found[i].Feed = feeds[i]
			found[i].Record, err = findRecord(ctx, tx, feeds[i], id)
		}
		return err
	})
	return found, err
}

func findRecord(ctx context.Context, tx database.Tx, feed Feed, id string) (*record.Record, error) {
	rows, err := loadRows(ctx, tx, []rowKey{{feed.id, id}})
	if err != nil {
		return nil, err
	}
	switch r := rows.Get(rowKey{feed.id, id}); {
	case r.state != live:
		return r.deletion(feed.Source, record.Version{AsOf: r.asOf, Stamp: r.asOf}), nil
	case r.pack == 0:
		return kept{r, &record.Record{ID: id}}.withLineage(feed), nil
	default:
		records, err := readPack(ctx, tx, r.pack)
		if err != nil {
			return nil, err
		}
		return kept{r, records[r.slot]}.withLineage(feed), nil
	}
}
