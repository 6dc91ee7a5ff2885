package originals

import (
	"context"
	"database/sql"
	"strings"

	"harvest/pkg/database"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// Listing is what is stored of one part of a feed that is read by itself.
type Listing struct {
	listingKey
	key string
	// Position is the source's own, and counts only while the runner's Terms are the same.
	// Those end in the Shape in which it was read, which outlasts the position.
	Position, Terms string
	// Began is the stamp of the latest pass, and Complete that of the latest
	// finished one: the listing holds what it has had since.
	Began, Complete int64
	// Touched is when a run last said that the listing exists.
	Touched int64
}

type listingKey struct {
	feed int64
	name string
}

var listingTable = &database.Table{Name: "listing", KeyColumns: 2,
	Columns: []string{"feed", "name", "position", "terms", "began", "complete", "touched"}}

// Name is the one that its source gave it.
func (l *Listing) Name() string { return l.name }

// Key and Fields make a Listing a row of a database.RowSet.
func (l *Listing) Key() any { return l.listingKey }

// Fields points at the value of each column.
func (l *Listing) Fields() []any {
	return []any{&l.feed, &l.name, &l.Position, &l.Terms, &l.Began, &l.Complete, &l.Touched}
}

// Listings finds the listings of one feed. Files are read in name order, so it
// reads ahead. It is not safe for concurrent use.
type Listings struct {
	Store *Store
	Feed  Feed
	// page has all the listings with names from first to last, as they were.
	page        map[string]*Listing
	first, last string
	// asked is the name last given to Find.
	asked string
}

// MayRepeat reports whether Find may have returned this listing already. What
// was to be saved of it must then be saved before it is found again.
func (l *Listings) MayRepeat(name string) bool { return l.page != nil && name <= l.asked }

// Find returns the listing called name, which is new if none is stored.
func (l *Listings) Find(ctx context.Context, name string) (*Listing, error) {
	if l.MayRepeat(name) {
		l.page = nil
	}
	if l.asked = name; (&record.Record{ID: name}).Check() != nil {
		name = record.ContentID([]byte(name))
	}
	if l.page == nil || name < l.first || name > l.last {
		if err := l.Store.view(ctx, func(tx database.Tx) error { return l.readPage(ctx, tx, name) }); err != nil {
			l.page = nil
			return nil, err
		}
	}
	found := Listing{listingKey: listingKey{l.Feed.id, name}}
	if stored := l.page[name]; stored != nil {
		found = *stored
	}
	found.key = keyOf(name)
	return &found, nil
}

func (l *Listings) readPage(ctx context.Context, tx database.Tx, first string) error {
	const size = 200
	l.page, l.first = make(map[string]*Listing), first
	err := tx.Each(ctx, func(rows *sql.Rows) error {
		listing := new(Listing)
		err := rows.Scan(listing.Fields()...)
		l.page[listing.name], l.last = listing, listing.name
		return err
	}, `SELECT `+strings.Join(listingTable.Columns, ", ")+` FROM listing WHERE feed = $1 AND name >= $2 ORDER BY name LIMIT $3`,
		l.Feed.id, first, size)
	if len(l.page) < size {
		l.last = "\xff"
	}
	return err
}

// Save stores listings, and notes that the feeds in completed are due a sweep.
func (s *Store) Save(ctx context.Context, listings []*Listing, completed []Feed) error {
	return s.transact(ctx, func(tx database.Tx) error {
		rows := database.RowSet[any, Listing, *Listing]{Table: listingTable}
		for _, listing := range listings {
			rows.Put(listing)
		}
		for _, feed := range completed {
			if _, err := tx.ExecContext(ctx, `UPDATE feed SET sweep_due = 1 WHERE feed = $1`, feed.id); err != nil {
				return err
			}
		}
		return rows.Flush(ctx, tx)
	})
}

// ForgetPositions makes the reader read everything again.
func (s *Store) ForgetPositions(ctx context.Context, reader string) error {
	return s.transact(ctx, func(tx database.Tx) error {
		return execAll(ctx, tx, []any{reader, stage.AgeListing},
			`UPDATE listing SET position = '' WHERE name <> $2 AND feed IN (SELECT feed FROM feed WHERE reader = $1)`)
	})
}
