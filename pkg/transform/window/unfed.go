package window

import (
	"context"
	"database/sql"
	"strings"

	"harvest/pkg/record"
)

// retractUnfed takes back the shares of the records that no longer reach the stage.
func (w *windows) retractUnfed(ctx context.Context) error {
	for after := (shareKey{}); ; {
		var page []*shareRow
		err := w.takeTurn(ctx, func(t *turn) (err error) {
			page, err = t.sharesAfter(ctx, after)
			return err
		})
		if err != nil || len(page) == 0 {
			return err
		}
		after = page[len(page)-1].shareKey
		origins := make([]*record.Record, len(page))
		for i, row := range page {
			origins[i] = &record.Record{ID: row.origin, Lineage: record.Lineage{Source: row.source, Version: row.version}}
		}
		isUnfed, err := w.place.Unfed(ctx, origins)
		if err != nil {
			return err
		}
		var unfed []*shareRow
		for i, row := range page {
			if isUnfed[origins[i]] {
				unfed = append(unfed, row)
			}
		}
		if len(unfed) == 0 {
			continue
		}
		if err := w.takeTurn(ctx, func(t *turn) error { return t.retract(ctx, unfed) }); err != nil {
			return err
		}
	}
}

func (t *turn) sharesAfter(ctx context.Context, after shareKey) (page []*shareRow, err error) {
	err = t.tx.Each(ctx, func(rows *sql.Rows) error {
		page = append(page, new(shareRow))
		return rows.Scan(page[len(page)-1].Fields()...)
	}, `SELECT `+strings.Join(shareTable.Columns, ", ")+` FROM window_share
		WHERE stage = $1 AND (source, origin, id) > ($2, $3, $4) AND key_list <> '' ORDER BY source, origin, id LIMIT $5`,
		t.stage, after.source, after.origin, after.id, rowsAtOnce)
	return page, err
}

// retract acts as a filter, so that a sink holds a wholesale removal of windows.
// It spares the shares that another copy has replaced since they were read.
func (t *turn) retract(ctx context.Context, read []*shareRow) error {
	keys := make([]shareKey, len(read))
	for i, row := range read {
		keys[i] = row.shareKey
	}
	l := newLedger(t)
	if err := l.load(ctx, keys); err != nil {
		return err
	}
	for _, was := range read {
		row := l.shares.Get(was.shareKey)
		if row == nil || row.version != was.version {
			continue
		}
		l.changes.take(row.share, true)
		head := l.edit(row.head())
		row.share, head.complete, head.incomplete = share{}, record.Version{}, nil
		if row != head {
			l.shares.Remove(row)
		}
	}
	// The stages that remain may have older copies of these records.
	if _, err := t.tx.ExecContext(ctx, `UPDATE window_stage SET recount = revision WHERE stage = $1`, t.stage); err != nil {
		return err
	}
	return l.close(ctx)
}
