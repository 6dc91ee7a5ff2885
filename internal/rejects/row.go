// Package rejects tells what is in the error queues, and acts on it.
//
// The queues are the truth. The database has an index of them, which the runner
// keeps as it rejects, and which is mended from a queue whenever the queue's
// depth says that something else has put or taken messages.
package rejects

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// row stands for a message in an error queue, and for any exact copies of it.
type row struct {
	rowKey
	// superseded is 1 once the stage has had a newer version of the origin, or a clash again.
	superseded int64
	// place is the stage that rejected it; empty if it was found in the queue.
	place                    string
	source, originKey        string
	version                  record.Version
	stage, origin, id, idKey string
	causeKey, pattern, cause string
	// noted is in microseconds.
	noted int64
	// onward is JSON, and empty unless a source rejected it.
	onward  string
	message []byte
}

type rowKey struct{ queue, key string }

// brief is as much of a row as it takes to select it, and to tell what supersedes it.
type brief struct{ row }

const briefColumns = 14

var (
	rejectTable = &database.Table{Name: "reject", KeyColumns: 2, Columns: []string{
		"queue", "reject", "superseded", "place", "source", "origin_key", "as_of", "stamp",
		"stage", "origin", "id", "id_key", "cause_key", "onward", "pattern", "cause", "noted", "message"}}
	briefTable     = &database.Table{Name: "reject", KeyColumns: 2, Columns: rejectTable.Columns[:briefColumns]}
	briefsByKey    = database.Lookup{Table: briefTable, By: briefTable.Key()}
	briefsByOrigin = database.Lookup{Table: briefTable, By: []string{"origin_key"}, Index: "reject_origin"}
	selectRows     = "SELECT " + strings.Join(rejectTable.Columns, ", ") + " FROM reject "
	selectBodiless = strings.Replace(selectRows, ", message", ", NULL", 1)
)

func (r *row) Key() rowKey { return r.rowKey }
func (r *row) Fields() []any {
	return []any{&r.queue, &r.key, &r.superseded, &r.place, &r.source, &r.originKey, &r.version.AsOf, &r.version.Stamp,
		&r.stage, &r.origin, &r.id, &r.idKey, &r.causeKey, &r.onward, &r.pattern, &r.cause, &r.noted, &r.message}
}
func (b *brief) Fields() []any { return b.row.Fields()[:briefColumns] }

type briefSet = database.RowSet[rowKey, brief, *brief]

// digest keeps a key short enough for an index, whatever a bad record holds.
func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}

// keyOf ends in a dot and the digest of the body.
func keyOf(m queue.Message) rowKey {
	r := m.Record
	key := fmt.Appendf(nil, "%q %q %s %s %t", r.ID, r.Origin, r.Version, r.Part, r.Deleted)
	if r.Version.IsZero() {
		// Nothing else tells two archives' empty entries of one name apart.
		key = fmt.Appendf(key, " %q %q", r.Source, strings.TrimSpace(r.Headers[record.HeaderException]))
	}
	return rowKey{m.Queue, digest(key) + "." + digest(r.Body)}
}

func originKeyOf(r *record.Record) string {
	if origin := r.OriginID(); origin != "" {
		return digest([]byte(origin))
	}
	return digest([]byte(record.ContentID(r.Body)))
}

func rowOf(m queue.Message, place string, now time.Time) *row {
	r := m.Record
	pattern := text(Pattern(r))
	return &row{rowKey: keyOf(m), place: place, source: text(r.Source), originKey: originKeyOf(r), version: r.Version,
		stage: text(r.Headers[record.HeaderExceptionStage]), origin: text(r.OriginID()), id: text(r.ID), idKey: digest([]byte(r.ID)),
		causeKey: keyOfCause(pattern), pattern: pattern, cause: text(cmp.Or(r.Headers[record.HeaderException], pattern)),
		noted: now.UnixMicro(), message: r.AppendTo(nil)}
}

// text makes what another program has queued fit for a column.
func text(value string) string {
	value = strings.ReplaceAll(value[:min(len(value), record.MaxHeaderValue)], "\x00", "\uFFFD")
	return strings.ToValidUTF8(value, "\uFFFD")
}

// Reject is one rejected record.
type Reject struct {
	ID     string `json:"id"`
	Origin string `json:"origin"`
	Source string `json:"source"`
	Stage  string `json:"stage"`
	Queue  string `json:"queue"`
	// Key is the same for all rejects whose causes have the same Pattern.
	Key   string    `json:"key"`
	Cause string    `json:"cause"`
	At    time.Time `json:"at"`
	// Superseded says that the stage has had a newer version since.
	Superseded bool `json:"superseded,omitempty"`
	// Handle tells it from the others in its queue, for Desk.Get.
	Handle string `json:"-"`
	// Record is the message as it is in the queue; nil if it is superseded.
	Record *record.Record `json:"-"`

	noted int64
}

func (r *row) reject() (reject Reject, err error) {
	reject = Reject{ID: r.id, Origin: r.origin, Source: r.source, Stage: r.stage, Queue: r.queue, Key: r.causeKey, Cause: r.cause,
		At: time.UnixMicro(r.noted).UTC().Truncate(time.Second), Superseded: r.superseded == 1, Handle: r.key, noted: r.noted}
	if !reject.Superseded && r.message != nil {
		reject.Record, _, err = record.Cut(r.message)
	}
	return reject, err
}
