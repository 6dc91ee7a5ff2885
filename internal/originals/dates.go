package originals

import (
	"context"
	"time"

	"harvest/pkg/database"
	"harvest/pkg/stage"
)

// DatesSinceBegin returns the dates of the records that have been sent, or held
// by the listing, since its latest pass began. They are stored with a prefix before their ids.
func (s *Store) DatesSinceBegin(ctx context.Context, listing *Listing, prefix string, ids []string) (map[string]time.Time, error) {
	keys := make([]rowKey, len(ids))
	for i, id := range ids {
		keys[i] = rowKey{listing.feed, prefix + id}
	}
	isOfThePass := func(key string, seen int64) bool { return key == listing.key && seen > listing.Began }
	dates := make(map[string]time.Time)
	err := s.view(ctx, func(tx database.Tx) error {
		rows, err := loadRows(ctx, tx, keys)
		for i := 0; i < len(keys) && err == nil; i++ {
			if r := rows.Get(keys[i]); r != nil && r.isDated == 1 && (r.asOf > listing.Began || r.holders.keeping(isOfThePass) != "") {
				dates[ids[i]] = time.UnixMilli(r.dated)
			}
		}
		return err
	})
	return dates, err
}

// ForgetDates drops a feed's age, and the dates of its records that were last sent before
// a stamp. Other readers' dates of those records go too, as they would make them stale.
func (s *Store) ForgetDates(ctx context.Context, feed Feed, before int64) error {
	return s.exclusive(ctx, 0, func(tx database.Tx, _ int64) error {
		err := execAll(ctx, tx, []any{feed.id, feed.Source, before}, `UPDATE original SET dated = 0, is_dated = 0
			WHERE feed IN (SELECT feed FROM feed WHERE source = $2) AND is_dated = 1 AND as_of < $3
			AND EXISTS (SELECT 1 FROM original own WHERE own.feed = $1 AND own.origin = original.origin)`)
		if err != nil {
			return err
		}
		return execAll(ctx, tx, []any{feed.id, stage.AgeListing}, `UPDATE listing SET position = '' WHERE feed = $1 AND name = $2`)
	})
}
