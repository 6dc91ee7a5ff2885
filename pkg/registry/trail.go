package registry

import (
	"context"
	"strconv"
	"strings"
	"time"

	"harvest/pkg/database"
	"harvest/pkg/record"
)

// Fate is what a target did with a version of a record. It is stored.
type Fate byte

// The fates.
const (
	FateAdded     Fate = 'a'
	FateUpdated   Fate = 'u'
	FateUnchanged Fate = '='
	FateStale     Fate = 's'
	FateFiltered  Fate = 'f'
	// FateElsewhere is a record that takes another branch, as one that needs no repair does.
	FateElsewhere  Fate = 'e'
	FateStandingBy Fate = 'b'
	FateWithdrawn  Fate = 'w'
	FateDeleted    Fate = 'd'
)

var fateOf = map[Verdict]Fate{Added: FateAdded, Updated: FateUpdated, Unchanged: FateUnchanged,
	Stale: FateStale, Filtered: FateFiltered, Deleted: FateDeleted}

// Mark is one entry of a record's trail.
type Mark struct {
	Fate Fate
	At   time.Time
	// Stamp is that of the version, and Harvested is as in record.Lineage.
	Stamp, Harvested int64
	// FollowsGap says that earlier marks have been left out before this one.
	FollowsGap bool
}

// trail is the marks of one record in one target, oldest first, in a column of
// a row that is written anyway. Each is its fate and then, in base 36,
// "stamp.milliseconds.harvested"; a space parts them, and gap stands for those left out.
type trail string

const (
	// MaxMarks is how many a trail keeps: the first, and the latest others.
	MaxMarks = 8
	gap      = "~"
)

func (t trail) with(m Mark) trail {
	entry := append(make([]byte, 0, 40), byte(m.Fate))
	entry = append(strconv.AppendInt(entry, m.Stamp, 36), '.')
	if strings.HasPrefix(string(t), string(entry)) || strings.Contains(string(t), " "+string(entry)) {
		return t
	}
	entry = append(strconv.AppendInt(entry, m.At.UnixMilli(), 36), '.')
	entry = strconv.AppendInt(entry, m.Harvested, 36)
	if t == "" {
		return trail(entry)
	}
	// A night like the last must not push a change out.
	if last := strings.LastIndexByte(string(t), ' ') + 1; Fate(t[last]) == m.Fate && m.Fate != FateAdded && m.Fate != FateUpdated {
		if m.Fate == FateDeleted {
			return t
		}
		return t[:last] + trail(entry)
	}
	if strings.Count(string(t), ".") >= 2*MaxMarks {
		first, rest, _ := strings.Cut(string(t), " ")
		_, rest, _ = strings.Cut(strings.TrimPrefix(rest, gap+" "), " ")
		t = trail(first + " " + gap + " " + rest)
	}
	return t + " " + trail(entry)
}

func (t trail) marks() (marks []Mark) {
	followsGap := false
	for entry := range strings.FieldsSeq(string(t)) {
		if texts := strings.Split(entry[1:], "."); len(texts) == 3 {
			var numbers [3]int64
			for i, text := range texts {
				numbers[i], _ = strconv.ParseInt(text, 36, 64)
			}
			marks = append(marks, Mark{Fate(entry[0]), time.UnixMilli(numbers[1]).UTC(), numbers[0], numbers[2], followsGap})
		}
		followsGap = entry == gap
	}
	return marks
}

// mark adds to the trail of r's source record.
func (s *step) mark(r *record.Record, fate Fate) {
	if s.keepsNoHistory {
		return
	}
	if r.Deleted && fate == FateDeleted && r.Headers[record.HeaderPlaceholder] != "" {
		fate = FateElsewhere
	}
	row := s.recordOf(ownerOf(r))
	if longer := row.trail.with(Mark{Fate: fate, At: s.began, Stamp: r.Version.Stamp, Harvested: r.Harvested}); longer != row.trail {
		row.trail = longer
		s.records.Put(row)
	}
}

// Departure says how a document, or its ref, came to be no longer in a target. It is stored.
type Departure string

// The departures.
const (
	// Replaced is a ref for which an update gave another.
	Replaced Departure = "replaced"
	// Withdrew was taken out by harvest remove.
	Withdrew Departure = "withdrawn"
	// Removed is a document that its record no longer yields.
	Removed Departure = "removed"
)

var formerTable = &database.Table{Name: "former_document", KeyColumns: 3,
	Columns: []string{"id", "target", "attempt", "source", "origin", "ref", "fate"}}

// noteDeparture remembers d as it is, before a write that has been made is recorded.
func (s *step) noteDeparture(d *documentRow, how Departure) {
	// Removals are more than history: an earlier copy of the target may come back.
	if !d.isOwned() || how == Replaced && (s.keepsNoHistory || d.ref == "") {
		return
	}
	if how == Removed && s.rules.exclusion.coversRow(d) {
		how = Withdrew
	}
	was := *d
	s.departures = append(s.departures, []any{&was.id, &was.target, &was.attempt, &was.source, &was.origin, &was.ref, (*string)(&how)})
}

func (s *step) flushDepartures(ctx context.Context, tx database.Tx) error {
	return tx.Upsert(ctx, formerTable, s.departures)
}

// PruneReplacedRefs forgets those that were written before a time.
func PruneReplacedRefs(ctx context.Context, tx database.Tx, before time.Time) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM former_document WHERE attempt < $1 AND fate = '`+string(Replaced)+`'`, before.UnixMicro())
	return err
}
