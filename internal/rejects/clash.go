package rejects

import (
	"context"

	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/registry"
)

// All clashes have one pattern, whatever their ids, so that its key finds them.
var (
	clashPattern = registry.ClashError{ID: "…", Owner: "…", Source: "…"}.Error()
	clashKey     = keyOfCause(clashPattern)
)

const clashesAtOnce = 200

// EachClash visits, a page at a time, the open rejects for an id of another
// source that may be from a place. visit may use the session.
func EachClash(ctx context.Context, session *database.Session, place string, visit func([]Reject) error) error {
	for last := new(row); ; {
		var page []Reject
		err := session.View(ctx, func(tx database.Tx) error {
			return eachRow(ctx, tx, `WHERE superseded = 0 AND cause_key = $1 AND place || '' IN ($2, '')
				AND (queue, source, noted, reject) > ($3, $4, $5, $6) ORDER BY queue, source, noted, reject LIMIT $7`,
				[]any{clashKey, place, last.queue, last.source, last.noted, last.key, clashesAtOnce}, func(r *row) error {
					reject, err := r.reject()
					page, last = append(page, reject), r
					return err
				})
		})
		if err == nil && len(page) > 0 {
			err = visit(page)
		}
		if err != nil || len(page) < clashesAtOnce {
			return err
		}
	}
}

// settledClashes tests for the clashes whose very messages are among handled.
// If one is rejected again, that reject takes the place of the old.
func settledClashes(handled []Handled) func(*row) bool {
	var keys map[rowKey]bool
	return func(r *row) bool {
		if r.causeKey != clashKey {
			return false
		}
		if keys == nil {
			keys = make(map[rowKey]bool, len(handled))
			for _, h := range handled {
				keys[keyOf(queue.Message{Queue: h.Errors, Record: h.Record})] = true
			}
		}
		return keys[r.rowKey]
	}
}
