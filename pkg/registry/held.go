package registry

import (
	"context"
	"database/sql"
	"slices"

	"harvest/pkg/database"
)

// A sweep or a filter may remove RemovableCount of a source's records, or one
// in every RemovableShare, before somebody has to confirm it.
const (
	RemovableCount = 10
	RemovableShare = 10
)

// Held is what a filter would remove of one source from a target. It stays
// there until it is confirmed.
type Held struct {
	Source string
	// Records counts those filtered out, wherever in a flow that was.
	Records int64
	// Documents counts what they used to yield.
	Documents int64
}

const heldBySource = `SELECT source, sum(CASE WHEN filtered_parts < held_documents THEN filtered_parts ELSE held_documents END),
	sum(held_documents) FROM record WHERE target = $1 AND clear_up <> 0 AND clear_up = $2`

// Held lists the removals that wait in target, by source.
func (w *Worker) Held(ctx context.Context, target Target) (held []Held, err error) {
	err = w.Transact(ctx, func(tx database.Tx) error {
		held, err = selectHeld(ctx, tx, ``, target, clearUpHeld)
		return err
	})
	return held, err
}

func selectHeld(ctx context.Context, tx database.Tx, condition string, args ...any) (held []Held, err error) {
	err = tx.Each(ctx, func(rows *sql.Rows) error {
		held = append(held, Held{})
		last := &held[len(held)-1]
		return rows.Scan(&last.Source, &last.Records, &last.Documents)
	}, heldBySource+condition+` GROUP BY source ORDER BY source`, args...)
	return held, err
}

// Release confirms what Held has listed, unless another worker has changed its counts since.
func (w *Worker) Release(ctx context.Context, target Target, judged Held) (isReleased bool, err error) {
	err = w.Transact(ctx, func(tx database.Tx) error {
		if err := excludeSteps(ctx, tx, target); err != nil {
			return err
		}
		now, err := selectHeld(ctx, tx, ` AND source = $3`, target, clearUpHeld, judged.Source)
		if isReleased = err == nil && slices.Contains(now, judged); isReleased {
			_, err = confirm(ctx, tx, target, judged.Source, func(string) {})
		}
		return err
	})
	return isReleased, err
}

// excludeSteps takes the target's row, which a sink's step holds.
func excludeSteps(ctx context.Context, tx database.Tx, target Target) error {
	_, err := tx.ExecContext(ctx, `UPDATE target SET generation = generation WHERE CAST($1 AS bigint) IN (0, target)`, target)
	return err
}

// CountDocuments counts the documents of source in target, but stops at limit.
func (w *Worker) CountDocuments(ctx context.Context, target Target, source string, limit int64) (count int64, err error) {
	err = w.Transact(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT count(*) FROM (`+documentsOfSource+` LIMIT $3) counted`, target, source, limit).Scan(&count)
	})
	return count, err
}

// EveryTarget makes Confirm apply to all targets.
const EveryTarget Target = 0

// Confirm lets the held removals of source go ahead, and returns their number.
// They are made through DueWork.
func (w *Worker) Confirm(ctx context.Context, target Target, source string) (count int64, err error) {
	err = w.Transact(ctx, func(tx database.Tx) error {
		count, err = ConfirmEach(ctx, tx, target, source, func(string) {})
		return err
	})
	return count, err
}

// ConfirmEach is Confirm within a transaction, and visits the id of each record.
func ConfirmEach(ctx context.Context, tx database.Tx, target Target, source string, visit func(id string)) (count int64, err error) {
	if err := excludeSteps(ctx, tx, target); err != nil {
		return 0, err
	}
	return confirm(ctx, tx, target, source, visit)
}

func confirm(ctx context.Context, tx database.Tx, target Target, source string, visit func(id string)) (count int64, err error) {
	err = tx.Each(ctx, func(rows *sql.Rows) error {
		var id string
		err := rows.Scan(&id)
		visit(id)
		count++
		return err
	}, `UPDATE record SET clear_up = $1 WHERE CAST($2 AS bigint) IN (0, target) AND clear_up <> 0 AND clear_up = $3 AND source = $4
		RETURNING origin`, clearUpConfirmed, target, clearUpHeld, source)
	return count, err
}

// DueWork returns up to limit clear-ups that no queued record will bring
// about: those that were confirmed, refused or interrupted. It passes over the
// first skip of them, so that refused ones do not hide the rest.
func (w *Worker) DueWork(ctx context.Context, target Target, skip, limit int) (work Work, err error) {
	err = w.Transact(ctx, func(tx database.Tx) error {
		return tx.Each(ctx, func(rows *sql.Rows) error {
			work.clearUps = append(work.clearUps, clearUp{index: NoRecord})
			last := &work.clearUps[len(work.clearUps)-1]
			return rows.Scan(&last.source, &last.origin)
		}, `SELECT source, origin FROM record WHERE target = $1 AND clear_up <> 0 AND clear_up IN ($2, $3, $4)
			LIMIT $5 OFFSET $6`, target, clearUpDue, clearUpFiltered, clearUpConfirmed, limit, skip)
	})
	return work, err
}
