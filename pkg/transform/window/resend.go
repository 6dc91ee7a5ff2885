package window

import "context"

// A target may have been out of the flow when a window was deleted. The other
// windows reach it when their records come again, but an empty one has none.

// noteRefill says that a source is sending its records again.
func (t *turn) noteRefill(ctx context.Context) error {
	_, err := t.tx.ExecContext(ctx, `UPDATE window_stage SET resent = -1 WHERE stage = $1`, t.stage)
	return err
}

// renewDeletions makes the empty windows due after a refill, or a change to the flow.
func (w *windows) renewDeletions(ctx context.Context) (err error) {
	var changed int64
	if w.place.LastChange != nil {
		if changed, err = w.place.LastChange(ctx); err != nil {
			return err
		}
	}
	return w.takeTurn(ctx, func(t *turn) error {
		if t.resent >= changed {
			return nil
		}
		if _, err := t.tx.ExecContext(ctx, `UPDATE window_stage SET resent = $2 WHERE stage = $1`, t.stage, changed); err != nil {
			return err
		}
		_, err := t.tx.ExecContext(ctx, `UPDATE window_total SET due = $2 WHERE stage = $1 AND records = 0`, t.stage, t.revision)
		return err
	})
}
