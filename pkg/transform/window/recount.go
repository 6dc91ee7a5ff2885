package window

import (
	"context"

	"harvest/pkg/database"
)

// endRecount reports whether the totals are whole. Those that are being counted
// again would reach the targets too low, or as deletions.
func (w *windows) endRecount(ctx context.Context) (isWhole bool, err error) {
	var recount int64
	err = w.place.Session.View(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT recount FROM window_stage WHERE stage = $1`, w.stage).Scan(&recount)
	})
	if err != nil || recount == 0 {
		return err == nil, err
	}
	if w.place.HasCaughtUp != nil {
		if hasCaughtUp, err := w.place.HasCaughtUp(ctx); err != nil || !hasCaughtUp {
			return false, err
		}
	}
	return true, w.takeTurn(ctx, func(t *turn) error {
		_, err := t.tx.ExecContext(ctx, `UPDATE window_stage SET recount = 0 WHERE stage = $1 AND recount = $2`, t.stage, recount)
		return err
	})
}

// warnOfRecount is silent in a run that may yet finish the count by its end.
func (w *windows) warnOfRecount(isEnd bool) {
	if !w.hasWarnedOfRecount && (isEnd || w.place.StaysUp) {
		w.hasWarnedOfRecount = true
		w.log.Warn("the totals are being counted again, so none is sent until every source has run " +
			"without --limit and --source, and its originals have arrived")
	}
}
