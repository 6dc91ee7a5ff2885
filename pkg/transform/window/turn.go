package window

import (
	"context"
	"errors"
	"time"

	"harvest/pkg/database"
)

// turn is a transaction in which no other copy of the stage changes its rows.
type turn struct {
	tx                                   database.Tx
	now                                  time.Time
	stage, revision, horizon, lastRename int64
	resent                               int64
	renames                              []rename
}

// takeTurn commits what work does, after any rename that has yet to be followed.
func (w *windows) takeTurn(ctx context.Context, work func(*turn) error) error {
	for isDone := false; !isDone; {
		var settings string
		err := w.place.Session.Transact(ctx, func(tx database.Tx) error {
			t := &turn{tx: tx, now: w.clock(), stage: w.stage}
			err := tx.QueryRowContext(ctx, `UPDATE window_stage SET revision = revision + 1 WHERE stage = $1
				RETURNING settings, revision, horizon, last_rename, resent`, w.stage).
				Scan(&settings, &t.revision, &t.horizon, &t.lastRename, &t.resent)
			if err != nil || settings != w.settings {
				return err
			}
			if t.renames, err = readRenames(ctx, tx); err != nil {
				return err
			}
			for _, r := range t.renames {
				if r.stamp > t.lastRename {
					return t.moveShares(ctx, r)
				}
			}
			isDone = true
			return work(t)
		})
		if err != nil {
			return err
		} else if settings != w.settings {
			return errors.New("another copy of this stage has started with other settings, and takes over; give all copies the same")
		}
	}
	return nil
}
