package rejects

import (
	"context"

	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// RenameStage follows a stage, called flow.stage, whose error queues are being moved.
func RenameStage(ctx context.Context, tx database.Tx, from, to, toStage string) error {
	const renamed = `substr(former.queue, 1, length(former.queue) - length(CAST($1 AS text))) || CAST($2 AS text)`
	const isOwn = `substr(former.queue, length(former.queue) - length(CAST($1 AS text))) = '.' || CAST($1 AS text)`
	_, err := tx.ExecContext(ctx, `UPDATE reject AS former SET queue = `+renamed+`, place = $2, stage = $3, onward = '' WHERE `+isOwn+`
		AND NOT EXISTS (SELECT 1 FROM reject twin WHERE twin.queue = `+renamed+` AND twin.reject = former.reject)`, from, to, toStage)
	// The account moves too, as ActiveMQ may not show all of the new queue.
	// Where a twin has kept a row back it stays, so that both queues are checked.
	const hasMoved = isOwn + ` AND NOT EXISTS (SELECT 1 FROM reject WHERE reject.queue = former.queue)`
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO reject_queue (queue, depth) SELECT `+renamed+`, former.depth FROM reject_queue former WHERE `+hasMoved+`
			ON CONFLICT (queue) DO UPDATE SET depth = reject_queue.depth + excluded.depth`, from, to)
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, `DELETE FROM reject_queue AS former WHERE `+hasMoved, from)
	}
	return err
}

// RenameSource follows a source, whose rejects the caller relabels in their queues.
func RenameSource(ctx context.Context, tx database.Tx, from, to string) error {
	for {
		if count, err := relabelSome(ctx, tx, from, to); err != nil {
			return err
		} else if count == 0 {
			break
		}
	}
	_, err := tx.ExecContext(ctx, `UPDATE reject SET source = $2 WHERE source = $1`, from, to)
	return err
}

// relabelSome changes the stored messages too, of which keys and tickets are made.
func relabelSome(ctx context.Context, tx database.Tx, from, to string) (count int, err error) {
	var former [][]any
	relabelled := database.RowSet[rowKey, row, *row]{Table: rejectTable}
	err = eachRow(ctx, tx, `WHERE source = $1 AND source <> $2 AND length(message) > 1 LIMIT 5000`, []any{from, to}, func(r *row) error {
		rejected, _, err := record.Cut(r.message)
		if err == nil {
			former, r.source, rejected.Source = append(former, []any{&r.queue, new(r.key)}), to, to
			r.rowKey, r.message = keyOf(queue.Message{Queue: r.queue, Record: rejected}), rejected.AppendTo(nil)
			relabelled.Put(r)
		}
		return err
	})
	if err == nil {
		err = tx.Delete(ctx, rejectTable, former)
	}
	if err == nil {
		err = relabelled.Flush(ctx, tx)
	}
	return len(former), err
}
