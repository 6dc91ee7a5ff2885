package rejects

import (
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// Batch is what a stage has made of some records.
type Batch struct {
	// Place is the same for all copies of the stage, and differs between stages.
	// For a source it is the reader of its originals. If it is empty, an input
	// supersedes rejects only in its own error queue.
	Place string
	// Spared are the places of repairs for which this stage's inputs count as their own.
	Spared []string
	// Handled lists the stage's inputs, whatever became of them.
	Handled []Handled
	// Rejected are the messages for the error queues.
	Rejected []queue.Message
	// IsOfSource says that the rejects came from no queue.
	IsOfSource bool
	// Exits are the queues that a lone source writes. Those of a flow's source may change.
	Exits []string
	// Listings names the listing that a source read each reject through.
	Listings map[Whence]string
	// Began is a stamp from the start of a source's run.
	Began int64
}

func (b Batch) places() []string { return append([]string{b.Place}, b.Spared...) }

// Whence is a record's id, and the file or address that a source read it from.
type Whence struct{ id, input string }

// WhenceOf is the same for a record and its reject.
func WhenceOf(r *record.Record) Whence { return Whence{r.ID, r.Headers[record.HeaderHarvestSrc]} }

// Handled is one input of a stage.
type Handled struct {
	Record *record.Record
	// Errors is the queue that it was, or would have been, rejected to.
	Errors string
}

// onward is what it takes to send a source's reject as the source would have.
type onward struct {
	Exits   []string `json:"exits,omitempty"`
	Listing string   `json:"listing,omitempty"`
}

// Note indexes a batch, before it is committed to the queues. It returns the
// error queues that it concerns.
func Note(ctx context.Context, session *database.Session, b Batch) (queues []string, err error) {
	err = session.View(ctx, func(tx database.Tx) (err error) {
		b.Handled, err = mayConcern(ctx, tx, b)
		return err
	})
	if err != nil || len(b.Handled)+len(b.Rejected) == 0 {
		return nil, err
	}
	rows, added := make([]*row, len(b.Rejected)), make(map[string]int64)
	now := time.Now()
	for i, m := range b.Rejected {
		rows[i] = rowOf(m, b.Place, now)
		if added[m.Queue]++; b.IsOfSource {
			text, _ := json.Marshal(onward{b.Exits, b.Listings[WhenceOf(m.Record)]}) // Strings cannot fail.
			rows[i].onward = string(text)
		}
	}
	err = change(ctx, session, func(tx database.Tx, stamp int64) error {
		for i, m := range b.Rejected {
			// What a source read last is newest, though it gives no version to a reject.
			if b.IsOfSource && m.Record.Version.IsZero() {
				rows[i].version = record.Version{AsOf: stamp}
			}
		}
		if queues, err = index(ctx, tx, b, rows); err != nil {
			return err
		}
		for name, count := range added {
			if err := addToDepth(ctx, tx, name, count); err != nil {
				return err
			}
		}
		return nil
	})
	return queues, err
}

// change runs work in turn with all other changes to the index, which might otherwise deadlock.
func change(ctx context.Context, session *database.Session, work func(tx database.Tx, stamp int64) error) error {
	return session.Transact(ctx, func(tx database.Tx) error {
		stamp, err := tx.Stamps(ctx, 1)
		if err != nil {
			return err
		}
		return work(tx, stamp)
	})
}

// fewRejects is how many are cheaper to list than a batch is to look up.
const fewRejects = 200

// mayConcern returns those of a batch's inputs whose origins may have a reject.
func mayConcern(ctx context.Context, tx database.Tx, b Batch) ([]Handled, error) {
	origins, count := make(map[string]bool), 0
	add := func(rows *sql.Rows) error {
		var key string
		err := rows.Scan(&key)
		origins[key] = true
		count++
		return err
	}
	places := append(b.places(), "")
	for _, place := range places {
		if err := tx.Each(ctx, add, `SELECT origin_key FROM reject WHERE superseded = 0 AND place = $1 LIMIT $2`, place, fewRejects); err != nil {
			return nil, err
		}
	}
	if count == 0 {
		return nil, nil
	}
	if count >= fewRejects {
		keys := make([][]any, len(b.Handled))
		for i, h := range b.Handled {
			keys[i] = []any{new(originKeyOf(h.Record))}
		}
		found, err := (&briefSet{Table: briefTable}).Load(ctx, tx, briefsByOrigin, keys)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			origins[r.originKey] = origins[r.originKey] || r.superseded == 0 && slices.Contains(places, r.place)
		}
	}
	return slices.DeleteFunc(slices.Clone(b.Handled), func(h Handled) bool { return !origins[originKeyOf(h.Record)] }), nil
}

// index adds rows, and marks whatever a newer version supersedes, in whichever order they came.
func index(ctx context.Context, tx database.Tx, b Batch, rows []*row) (queues []string, err error) {
	newest, origins := make(sightings), make(map[string][]any)
	for _, h := range b.Handled {
		origin := originKeyOf(h.Record)
		for _, place := range b.places() {
			newest.add(scope{origin: origin}, sighting{text(h.Record.Source), place, h.Errors, h.Record.Version})
		}
		origins[origin] = []any{&origin}
	}
	for _, r := range rows {
		newest.addReject(r, b.Began)
		origins[r.originKey] = []any{&r.originKey}
	}
	stored, err := (&briefSet{Table: briefTable}).Load(ctx, tx, briefsByOrigin, slices.Collect(maps.Values(origins)))
	if err != nil {
		return nil, err
	}
	for _, r := range stored {
		newest.addReject(&r.row, b.Began)
	}
	isSettled := settledClashes(b.Handled)
	for _, r := range stored {
		if r.superseded == 0 && (newest.supersede(&r.row) || isSettled(&r.row)) {
			queues = append(queues, r.queue)
			// RenameSource needs the messages that have no version.
			_, err := tx.ExecContext(ctx, `UPDATE reject SET superseded = 1, message = CASE WHEN stamp = 0 THEN message ELSE $3 END
				WHERE queue = $1 AND reject = $2`, r.queue, r.key, []byte{0})
			if err != nil {
				return nil, err
			}
		}
	}
	added := database.RowSet[rowKey, row, *row]{Table: rejectTable}
	for _, r := range rows {
		if r = new(*r); newest.supersede(r) {
			r.superseded, r.message = 1, []byte{0}
		}
		queues = append(queues, r.queue)
		added.Put(r)
	}
	slices.Sort(queues)
	return slices.Compact(queues), added.Flush(ctx, tx)
}

// addToDepth changes the number of a queue's messages that the index accounts for.
func addToDepth(ctx context.Context, tx database.Tx, name string, count int64) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO reject_queue (queue, depth) VALUES ($1, $2)
		ON CONFLICT (queue) DO UPDATE SET depth = reject_queue.depth + $2`, name, count)
	return err
}
