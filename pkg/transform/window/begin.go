package window

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"harvest/pkg/database"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// Begin implements stage.Aggregator.
func (w *windows) Begin(ctx context.Context, place stage.Place) error {
	switch {
	case place.StaysUp && w.keepFor == unstated:
		return stage.UsageError{Err: errors.New("a stage that stays up needs keep-for: " +
			"how long after its end a window can still change, such as 720h, or forever")}
	case len(place.Name) > record.MaxSource:
		return stage.UsageError{Err: fmt.Errorf("the stage's name, %s, has more than %d bytes", place.Name, record.MaxSource)}
	case place.StaysUp && w.sendEvery == 0:
		w.sendEvery = usualSendEvery
	}
	w.place, w.lastSent = place, w.clock()
	var settings string
	err := place.Session.Transact(ctx, func(tx database.Tx) error {
		stamp, err := tx.Stamps(ctx, 1)
		if err != nil {
			return err
		}
		if err := followOwnRenames(ctx, tx); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `INSERT INTO window_stage (stage, name, first_name, settings, revision, horizon, last_rename)
			VALUES ($1, $2, $2, $3, 0, $4, $1) ON CONFLICT (name) DO UPDATE SET name = excluded.name
			RETURNING stage, first_name, settings`, stamp, place.Name, w.settings, int64(noHorizon)).Scan(&w.stage, &w.firstName, &settings)
	})
	if err == nil && settings != w.settings {
		w.log.Warn("the settings have changed, so counting starts again: a flow sends its originals by itself, and a lone stage needs its records again")
		err = place.Session.Transact(ctx, func(tx database.Tx) error { return w.startAgain(ctx, tx) })
	}
	if err == nil && place.Unfed != nil {
		err = w.retractUnfed(ctx)
	}
	return err
}

// startAgain empties every window. Those that do not fill again are deleted as
// if by a filter, so that a sink holds a wholesale removal until it is confirmed.
func (w *windows) startAgain(ctx context.Context, tx database.Tx) error {
	var revision int64
	err := tx.QueryRowContext(ctx, `UPDATE window_stage SET settings = $2, horizon = $3, revision = revision + 1, recount = revision + 1
		WHERE stage = $1 AND settings <> $2 RETURNING revision`, w.stage, w.settings, int64(noHorizon)).Scan(&revision)
	if errors.Is(err, sql.ErrNoRows) {
		return nil // Another copy was first.
	} else if err != nil {
		return err
	}
	for _, statement := range []string{`DELETE FROM window_share WHERE stage = $1`, `DELETE FROM window_total WHERE stage = $1 AND id = ''`} {
		if _, err := tx.ExecContext(ctx, statement, w.stage); err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, `UPDATE window_total SET records = 0, amounts = 0, total = '0', filtered = 1, due = $2
		WHERE stage = $1 AND records <> 0`, w.stage, revision)
	return err
}
