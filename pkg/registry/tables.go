package registry

import (
	"crypto/sha256"
	"encoding/base64"

	"harvest/pkg/record"
)

// owner names a source record.
type owner struct{ source, origin string }

func ownerOf(r *record.Record) owner { return owner{r.Source, r.OriginID()} }

var byOwner = []string{"target", "source", "origin"}

// recordRow is a source record as one target knows it. It is never deleted,
// so that a late copy cannot undo a deletion.
type recordRow struct {
	target int64
	owner
	// complete is the newest version of which every part has arrived.
	complete record.Version
	clearUp  clearUpState
	// filteredParts and heldDocuments measure what a filter would remove.
	filteredParts, heldDocuments int64
}

// clearUpState says what is to become of a record's older documents.
// The numbers are stored.
type clearUpState int64

const (
	clearUpDone clearUpState = 0
	clearUpDue  clearUpState = 1
	// clearUpFiltered becomes held if there is anything to remove.
	clearUpFiltered  clearUpState = 2
	clearUpHeld      clearUpState = 3
	clearUpConfirmed clearUpState = 4
)

var (
	recordTable = &table{name: "record", keyColumns: 3,
		columns: []string{"target", "source", "origin", "complete_as_of", "complete_stamp", "clear_up",
			"filtered_parts", "held_documents"}}
	recordsByOwner = lookup{table: recordTable, by: byOwner}
)

func (r *recordRow) key() owner { return r.owner }
func (r *recordRow) fields() []any {
	return []any{&r.target, &r.source, &r.origin, &r.complete.AsOf, &r.complete.Stamp, (*int64)(&r.clearUp),
		&r.filteredParts, &r.heldDocuments}
}

// documentRow is one id in one target.
type documentRow struct {
	target int64
	id     string
	// owner is zero until the first write is known to have been made.
	owner
	version record.Version
	part    record.Part
	// digest and ref describe the last write known to have been made, to
	// generation writtenTo of the target.
	digest, ref string
	writtenTo   int64
	// busy is the worker that is writing, or was when it died.
	busy    int64
	attempt int64
	// pending is the digest of what attempt writes, until its outcome is known.
	pending string
}

// pendingRemoval stands in documentRow.pending for a deletion.
const pendingRemoval = "-"

var (
	documentTable = &table{name: "document", keyColumns: 2,
		columns: []string{"target", "id", "source", "origin", "as_of", "stamp", "part",
			"digest", "ref", "written_to", "busy", "attempt", "pending"}}
	documentsByID    = lookup{table: documentTable, by: documentTable.key()}
	documentsByOwner = lookup{table: documentTable, by: byOwner, index: "document_source_origin"}
)

func (d *documentRow) key() string { return d.id }
func (d *documentRow) fields() []any {
	return []any{&d.target, &d.id, &d.source, &d.origin, &d.version.AsOf, &d.version.Stamp, (*string)(&d.part),
		&d.digest, &d.ref, &d.writtenTo, &d.busy, &d.attempt, &d.pending}
}

func (d *documentRow) isOwned() bool  { return d.origin != "" }
func (d *documentRow) isUnsure() bool { return d.pending != "" }

// mayExist reports whether any write may have left the document in the target.
func (d *documentRow) mayExist() bool { return d.writtenTo != 0 || d.isUnsure() }

// partRow holds the parts that have arrived of one incomplete version.
type partRow struct {
	target int64
	partKey
	parts string
	// filtered is about how many of them were; a repeated one counts again.
	filtered int64
}

type partKey struct {
	owner
	version record.Version
}

var (
	partTable = &table{name: "part", keyColumns: 5, mostlyEmpty: true,
		columns: []string{"target", "source", "origin", "as_of", "stamp", "parts", "filtered"}}
	partsByOwner = lookup{table: partTable, by: byOwner}
)

func (p *partRow) key() partKey { return p.partKey }
func (p *partRow) fields() []any {
	return []any{&p.target, &p.source, &p.origin, &p.version.AsOf, &p.version.Stamp, &p.parts, &p.filtered}
}

// standbyRow is a record's claim to an id that another record owns.
type standbyRow struct {
	target int64
	// claim is a digest of id and owner, which together could outgrow an index.
	claim string
	id    string
	owner
	version record.Version
	// message is the document in the line format.
	message string
}

var (
	standbyTable = &table{name: "standby", keyColumns: 2, mostlyEmpty: true,
		columns: []string{"target", "claim", "id", "source", "origin", "as_of", "stamp", "message"}}
	standbysByOwner = lookup{table: standbyTable, by: byOwner, index: "standby_source_origin"}
	standbysByClaim = lookup{table: standbyTable, by: standbyTable.key()}
	anyStandbyForID = lookup{table: standbyTable, by: []string{"target", "id"}, index: "standby_id", firstOnly: true}
)

func (s *standbyRow) key() string { return s.claim }
func (s *standbyRow) fields() []any {
	return []any{&s.target, &s.claim, &s.id, &s.source, &s.origin, &s.version.AsOf, &s.version.Stamp, &s.message}
}

func claimOf(r *record.Record) string {
	return digest(r.ID+"\x00"+r.Source, []byte(r.OriginID()))
}

func contentDigest(r *record.Record) string { return digest(r.ContentType, r.Body) }

// digest is stored: changing it would rewrite every target.
func digest(label string, content []byte) string {
	hash := sha256.New()
	hash.Write(append([]byte(label), 0))
	hash.Write(content)
	return base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:18])
}

// originalRow is the provider's date of the newest copy that a source has read.
type originalRow struct {
	owner
	dated int64
}

var (
	originalTable    = &table{name: "original", keyColumns: 2, columns: []string{"source", "origin", "dated"}}
	originalsByOwner = lookup{table: originalTable, by: originalTable.key()}
)

func (o *originalRow) key() owner    { return o.owner }
func (o *originalRow) fields() []any { return []any{&o.source, &o.origin, &o.dated} }
