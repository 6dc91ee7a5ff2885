package window

import (
	"context"
	"math"
	"time"
)

// noHorizon is the horizon of a stage that has forgotten nothing.
const noHorizon = math.MinInt64

func (w *windows) closesOld() bool { return w.keepFor > 0 && !w.place.IsTrial }

// horizon returns the start of the oldest window that can still change.
func (w *windows) horizon(t *turn) int64 {
	if !w.closesOld() {
		return t.horizon
	}
	start, _ := w.calendar.around(t.now.Add(-w.keepFor))
	return max(t.horizon, start.UnixMilli())
}

// forgetEvery spaces out forgetting, which reads all of the stage's rows.
const forgetEvery = time.Hour

// forget drops the windows that can no longer change. The horizon is stored, so
// that a longer keep-for cannot start one of them again from nothing.
func (w *windows) forget(ctx context.Context) error {
	if !w.closesOld() || w.clock().Sub(w.lastForgot) < min(forgetEvery, w.keepFor) {
		return nil
	}
	err := w.takeTurn(ctx, func(t *turn) error {
		horizon := w.horizon(t)
		if horizon == t.horizon {
			return nil
		}
		for _, statement := range []string{
			`UPDATE window_stage SET horizon = $2 WHERE stage = $1`,
			`DELETE FROM window_share WHERE stage = $1 AND needed_until < $2`,
			`DELETE FROM window_total WHERE stage = $1 AND start < $2 AND due = 0`,
		} {
			if _, err := t.tx.ExecContext(ctx, statement, t.stage, horizon); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		w.lastForgot = w.clock()
	}
	return err
}
