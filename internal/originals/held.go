package originals

import (
	"context"
	"database/sql"

	"harvest/pkg/database"
)

// heldTable has lists of the ids that sweeps have held, each under its sweep's stamp.
// A list counts only once it is whole, when its feed names it as held or as confirmed.
var heldTable = &database.Table{Name: "held_id", KeyColumns: 3, Columns: []string{"feed", "list", "origin", "as_of"}}

// HeldSweep is a feed whose vanished records have not been removed.
type HeldSweep struct {
	Feed
	Vanished int64
	// List is another whenever the records may be others.
	List int64
	// IsConfirmed says that they go at the next run.
	IsConfirmed bool
}

const heldColumns = `feed, reader, source, held, held_list, held <= confirmed`

func eachHeldSweep(ctx context.Context, tx database.Tx, visit func(HeldSweep), query string, args ...any) error {
	return tx.Each(ctx, func(rows *sql.Rows) error {
		var h HeldSweep
		err := rows.Scan(&h.id, &h.Reader, &h.Source, &h.Vanished, &h.List, &h.IsConfirmed)
		visit(h)
		return err
	}, query, args...)
}

// HeldSweeps lists them all.
func (s *Store) HeldSweeps(ctx context.Context) (held []HeldSweep, err error) {
	err = s.view(ctx, func(tx database.Tx) error {
		return eachHeldSweep(ctx, tx, func(h HeldSweep) { held = append(held, h) },
			`SELECT `+heldColumns+` FROM feed WHERE held > 0 ORDER BY source, reader`)
	})
	return held, err
}

// EachVanished visits, in order, the id of each record that the feed's last sweep
// has held, and stops at visit's first error.
func (s *Store) EachVanished(ctx context.Context, feed Feed, visit func(id string) error) error {
	for after := ""; ; {
		var ids []string
		err := s.view(ctx, func(tx database.Tx) error {
			return tx.Each(ctx, func(rows *sql.Rows) error {
				ids = append(ids, "")
				return rows.Scan(&ids[len(ids)-1])
			}, `SELECT origin FROM held_id WHERE feed = $1 AND list = (SELECT held_list FROM feed WHERE feed = $1) AND origin > $2
				ORDER BY origin LIMIT $3`, feed.id, after, pageSize)
		})
		for i := 0; i < len(ids) && err == nil; i++ {
			after, err = ids[i], visit(ids[i])
		}
		if err != nil || len(ids) < pageSize {
			return err
		}
	}
}

// Confirm lets the records go that the sweeps of source have held, and no others. It returns their number.
func (s *Store) Confirm(ctx context.Context, source string) (records int64, err error) {
	err = s.transact(ctx, func(tx database.Tx) error {
		records, err = ConfirmEach(ctx, tx, source, func(HeldSweep) {})
		return err
	})
	return records, err
}

// ConfirmEach is Confirm within a transaction, and visits each reader's sweep.
func ConfirmEach(ctx context.Context, tx database.Tx, source string, visit func(HeldSweep)) (total int64, err error) {
	err = eachHeldSweep(ctx, tx, func(h HeldSweep) {
		visit(h)
		total += h.Vanished
	}, `UPDATE feed SET confirmed = held, confirmed_list = held_list WHERE source = $1 AND held > confirmed RETURNING `+heldColumns, source)
	return total, err
}

// confirmedAmong takes rows in the order of their ids. A record that has been
// sent since it was held has come back, and its vanishing again is not confirmed.
func (w *sweeper) confirmedAmong(ctx context.Context, vanished []*row) (map[string]bool, error) {
	if w.confirmedList == 0 || len(vanished) == 0 {
		return map[string]bool{}, nil
	}
	asOf, isConfirmed := make(map[string]int64, len(vanished)), make(map[string]bool)
	for _, r := range vanished {
		asOf[r.origin] = r.asOf
	}
	return isConfirmed, w.store.view(ctx, func(tx database.Tx) error {
		return tx.Each(ctx, func(rows *sql.Rows) error {
			var id string
			var heldAsOf int64
			err := rows.Scan(&id, &heldAsOf)
			if now, hasVanished := asOf[id]; hasVanished && now == heldAsOf {
				isConfirmed[id] = true
			}
			return err
		}, `SELECT origin, as_of FROM held_id WHERE feed = $1 AND list = $2 AND origin BETWEEN $3 AND $4`,
			w.Feed.id, w.confirmedList, vanished[0].origin, vanished[len(vanished)-1].origin)
	})
}

// hold lists what has vanished, for somebody to confirm.
func (w *sweeper) hold(ctx context.Context, whole loss) error {
	list, err := w.store.Now(ctx)
	if err != nil {
		return err
	}
	err = w.eachPage(ctx, func(_, vanished []*row) error {
		rows := make([][]any, len(vanished))
		for i, r := range vanished {
			rows[i] = []any{&r.feed, &list, &r.origin, &r.asOf}
		}
		return w.store.transact(ctx, func(tx database.Tx) error { return tx.Upsert(ctx, heldTable, rows) })
	})
	if err != nil {
		return err
	}
	return w.conclude(ctx, `held = $2, confirmed = $3, held_list = $4`, whole.Vanished, whole.confirmed, list)
}

// conclude updates the feed, and drops the lists that it no longer names.
func (w *sweeper) conclude(ctx context.Context, assignments string, values ...any) error {
	return w.store.transact(ctx, func(tx database.Tx) error {
		if err := execAll(ctx, tx, append([]any{w.Feed.id}, values...), `UPDATE feed SET `+assignments+` WHERE feed = $1`); err != nil {
			return err
		}
		return execAll(ctx, tx, []any{w.Feed.id}, `DELETE FROM held_id WHERE feed = $1
			AND list <> (SELECT held_list FROM feed WHERE feed = $1) AND list <> (SELECT confirmed_list FROM feed WHERE feed = $1)`)
	})
}
