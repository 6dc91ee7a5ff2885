package window

import (
	"context"
	"database/sql"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"harvest/pkg/record"
)

const (
	usualSendEvery = 10 * time.Second
	rowsAtOnce     = 500
	// averageDigits is more than a 64-bit float can hold.
	averageDigits = 20
)

// Publish implements stage.Aggregator. A total stays due until its result is
// queued, so a kill can only make it go again, with a newer version.
func (w *windows) Publish(ctx context.Context, isEnd bool, send func([]*record.Record) error) error {
	if !isEnd && (w.sendEvery == 0 || w.clock().Sub(w.lastSent) < w.sendEvery) {
		return nil
	}
	if isWhole, err := w.endRecount(ctx); err != nil {
		return err
	} else if !isWhole {
		w.lastSent = w.clock()
		w.warnOfRecount(isEnd)
		return nil
	}
	if err := w.renewDeletions(ctx); err != nil {
		return err
	}
	for after := (totalKey{start: noHorizon}); ; {
		due, results, err := w.takeDue(ctx, after)
		if err != nil {
			return err
		} else if len(due) == 0 {
			break
		}
		if err := send(results); err != nil {
			return err
		}
		if err := w.takeTurn(ctx, func(t *turn) error { return t.noteSent(ctx, due) }); err != nil {
			return err
		}
		after = due[len(due)-1].totalKey
	}
	w.lastSent = w.clock()
	return w.forget(ctx)
}

// takeDue reads totals and stamps them in one turn, so that of two copies'
// results for a window the later reading has the newer version.
func (w *windows) takeDue(ctx context.Context, after totalKey) (due []*totalRow, results []*record.Record, err error) {
	err = w.takeTurn(ctx, func(t *turn) error {
		err := t.tx.Each(ctx, func(rows *sql.Rows) error {
			due = append(due, new(totalRow))
			return rows.Scan(due[len(due)-1].Fields()...)
		}, dueQuery(t), t.stage, after.start, after.key, rowsAtOnce)
		if err != nil || len(due) == 0 {
			return err
		}
		stamp, err := t.tx.Stamps(ctx, 1)
		if err != nil {
			return err
		}
		var named [][]any
		for _, row := range due {
			if row.id == "" {
				row.id, named = w.idOf(row.totalKey), append(named, row.Fields())
			}
			result, err := w.result(row)
			if err != nil {
				return err
			}
			result.Source, result.Version = w.place.Name, record.Version{AsOf: stamp, Stamp: stamp}
			results = append(results, result)
		}
		return t.tx.Upsert(ctx, totalTable, named)
	})
	return due, results, err
}

func dueQuery(t *turn) string {
	from := "window_total"
	if !t.tx.IsPostgres() {
		// SQLite would rather read every total in the table's own order.
		from += " INDEXED BY window_total_due"
	}
	return "SELECT " + strings.Join(totalTable.Columns, ", ") + " FROM " + from +
		" WHERE stage = $1 AND due <> 0 AND (start, group_key) > ($2, $3) ORDER BY start, group_key LIMIT $4"
}

// noteSent passes over the totals that have changed since they were read.
func (t *turn) noteSent(ctx context.Context, sent []*totalRow) error {
	keys := make([]totalKey, len(sent))
	for i, row := range sent {
		keys[i] = row.totalKey
	}
	totals, err := t.loadTotals(ctx, keys)
	if err != nil {
		return err
	}
	for _, was := range sent {
		if row := totals.Get(was.totalKey); row != nil && row.due == was.due {
			row.due = 0
			totals.Put(row)
		}
	}
	return totals.Flush(ctx, t.tx)
}

// maxIDKey is the longest escaped key that an id spells out.
const maxIDKey = 200

// idOf uses the stage's first name, so that ids outlast a rename.
func (w *windows) idOf(key totalKey) string {
	id := "urn:harvest:window:" + url.PathEscape(w.firstName) + "/" + time.UnixMilli(key.start).UTC().Format("20060102T150405Z")
	switch escaped := url.PathEscape(key.key); {
	case len(escaped) > maxIDKey:
		return id + "/digest/" + digest(key.key)
	case escaped != "":
		return id + "/" + escaped
	}
	return id
}

// body is a result. Key is null for records that have none.
type body struct {
	Start   string      `json:"start"`
	End     string      `json:"end"`
	Key     *string     `json:"key"`
	Count   int64       `json:"count"`
	Values  int64       `json:"values,omitempty"`
	Sum     json.Number `json:"sum,omitempty"`
	Average json.Number `json:"average,omitempty"`
}

func (w *windows) result(row *totalRow) (result *record.Record, err error) {
	result = &record.Record{ID: row.id, Date: time.UnixMilli(row.start).UTC()}
	if row.records == 0 {
		result.Deleted, result.Filtered = true, row.filtered != 0
		return result, nil
	}
	start, end := w.calendar.around(result.Date)
	b := body{Start: timeText(start), End: timeText(end), Count: row.records, Values: row.amounts}
	if row.key != "" {
		b.Key = &row.key
	}
	if row.amounts > 0 {
		average, _, err := apd.NewFromString(row.total)
		if err == nil {
			_, err = apd.BaseContext.WithPrecision(averageDigits).Quo(average, average, apd.New(row.amounts, 0))
		}
		if err != nil {
			return nil, err
		}
		b.Sum, b.Average = withPoint(row.total), withPoint(plain(average))
	}
	result.ContentType = contentType
	result.Body, err = json.Marshal(b)
	return result, err
}

// timeText falls back on UTC for the local mean times of old dates, whose
// offsets have seconds that RFC 3339 cannot write.
func timeText(t time.Time) string {
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC()
	}
	return t.Format(time.RFC3339)
}

// withPoint keeps an index from taking the field for an integer by its first value.
func withPoint(number string) json.Number {
	if !strings.Contains(number, ".") {
		number += ".0"
	}
	return json.Number(number)
}
