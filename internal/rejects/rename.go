package rejects

import (
	"context"
	"database/sql"

	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// RenameStage follows a stage whose error queues are being moved. It is now
// called place, that is flow.stage. renamed leaves the names of other queues as they are.
func RenameStage(ctx context.Context, tx database.Tx, renamed func(queue string) string, place, stage string) error {
	var queues []string
	err := tx.Each(ctx, func(rows *sql.Rows) error {
		queues = append(queues, "")
		return rows.Scan(&queues[len(queues)-1])
	}, `SELECT queue FROM reject_queue UNION SELECT queue FROM reject`)
	for i := 0; i < len(queues) && err == nil; i++ {
		if to := renamed(queues[i]); to != queues[i] {
			err = renameQueue(ctx, tx, queues[i], to, place, stage)
		}
	}
	return err
}

func renameQueue(ctx context.Context, tx database.Tx, from, to, place, stage string) error {
	_, err := tx.ExecContext(ctx, `UPDATE reject AS former SET queue = $2, place = $3, stage = $4 WHERE queue = $1
		AND NOT EXISTS (SELECT 1 FROM reject twin WHERE twin.queue = $2 AND twin.reject = former.reject)`, from, to, place, stage)
	// The account moves too, as ActiveMQ may not show all of the new queue.
	// Where a twin has kept a row back it stays, so that both queues are checked.
	const hasMoved = `former.queue = $1 AND NOT EXISTS (SELECT 1 FROM reject WHERE reject.queue = $1)`
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO reject_queue (queue, depth) SELECT CAST($2 AS text), former.depth FROM reject_queue former WHERE `+hasMoved+`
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
