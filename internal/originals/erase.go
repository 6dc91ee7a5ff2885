package originals

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"

	"harvest/pkg/database"
	"harvest/pkg/record"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

// Erase drops the copies of the records that are withdrawn, and counts them. It
// rewrites each pack that has one, even one that has been replaced since.
func (s *Store) Erase(ctx context.Context) (erased int, err error) {
	exclusion, err := s.Exclusion(ctx)
	// A replaced copy is in an older pack than its successor, which so is met first.
	for before := int64(math.MaxInt64); err == nil; {
		var pack packRow
		var feed Feed
		var hasAny bool
		err = s.view(ctx, func(tx database.Tx) (err error) {
			err = tx.QueryRowContext(ctx, `SELECT pack, feed, live, (SELECT source FROM feed WHERE feed.feed = original_pack.feed)
				FROM original_pack WHERE pack < $1 ORDER BY pack DESC LIMIT 1`, before).Scan(&pack.pack, &feed.id, &pack.live, &feed.Source)
			if errors.Is(err, sql.ErrNoRows) {
				return nil
			} else if err == nil {
				hasAny, err = hasWithdrawn(ctx, tx, feed, pack.pack, exclusion)
			}
			return err
		})
		if before = pack.pack; before == 0 {
			break
		} else if err != nil || !hasAny {
			continue
		}
		count := 0
		err = s.repack(ctx, []packRow{pack}, func(c kept) bool {
			isCovered := exclusion.Covers(ownedBy(feed, c.record))
			if isCovered {
				count++
			}
			return isCovered
		})
		erased += count
	}
	if err != nil {
		return erased, err
	}
	return erased, s.withdrawUncopied(ctx, exclusion)
}

// withdrawUncopied does for the records of which no copy is kept what Erase does for the others.
func (s *Store) withdrawUncopied(ctx context.Context, exclusion *registry.Exclusion) error {
	feeds, err := s.Feeds(ctx, "", "")
	for _, feed := range feeds {
		for after, more := "", true; more && err == nil; {
			err = s.exclusive(ctx, 0, func(tx database.Tx, _ int64) error {
				page, err := rowsAfter(ctx, tx, feed, after, fmt.Sprintf("pack = 0 AND state = %d", live))
				if more = len(page) > 0; err != nil || !more {
					return err
				}
				after = page[len(page)-1].origin
				rows := rowSet{Table: originalTable}
				for _, r := range page {
					if exclusion.Covers(ownedBy(feed, &record.Record{ID: r.origin})) {
						r.end(withdrawn)
						rows.Put(r)
					}
				}
				return rows.Flush(ctx, tx)
			})
		}
	}
	return err
}

func ownedBy(feed Feed, r *record.Record) *record.Record {
	return &record.Record{ID: r.ID, Headers: r.Headers, Lineage: record.Lineage{Source: feed.Source}}
}

// hasWithdrawn reports whether a pack has any version of a withdrawn record.
func hasWithdrawn(ctx context.Context, tx database.Tx, feed Feed, pack int64, exclusion *registry.Exclusion) (bool, error) {
	records, err := readPack(ctx, tx, pack)
	if err != nil {
		return false, err
	}
	keys := make([]rowKey, len(records))
	for i, r := range records {
		keys[i] = rowKey{feed.id, r.ID}
	}
	rows, err := loadRows(ctx, tx, keys)
	return slices.ContainsFunc(records, func(r *record.Record) bool {
		row := rows.Get(rowKey{feed.id, r.ID})
		return row != nil && row.state == withdrawn || exclusion.Covers(ownedBy(feed, r))
	}), err
}

// Recall makes the readers that may have passed over a withdrawal's records read their sources again.
func (s *Store) Recall(ctx context.Context, w registry.Withdrawal) error {
	return s.transact(ctx, func(tx database.Tx) error {
		which, args := "", []any{w.Source, stage.AgeListing, int64(withdrawn)}
		if w.ID != "" {
			which, args = " AND origin = $4", append(args, w.ID)
		}
		return execAll(ctx, tx, args, `UPDATE listing SET position = '' WHERE name <> $2 AND feed IN (SELECT feed FROM feed
			WHERE $1 IN ('', source) AND EXISTS (SELECT 1 FROM original WHERE original.feed = feed.feed AND state = $3`+which+`))`)
	})
}
