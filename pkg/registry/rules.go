package registry

import (
	"context"
	"database/sql"

	"harvest/pkg/database"
	"harvest/pkg/record"
)

// rules are the withdrawals and renames, which apply to every target. A worker
// keeps its copy until the target's row, which it reads anyway, says that they
// have changed.
type rules struct {
	target    Target
	edition   int64
	exclusion *Exclusion
	renames   Renames
}

// Renames are those of sources, oldest first.
type Renames []rename

type rename struct {
	stamp    int64
	from, to string
}

// ReadRenames returns them all.
func ReadRenames(ctx context.Context, tx database.Tx) (renames Renames, err error) {
	err = tx.Each(ctx, func(rows *sql.Rows) error {
		renames = append(renames, rename{})
		last := &renames[len(renames)-1]
		return rows.Scan(&last.stamp, &last.from, &last.to)
	}, `SELECT stamp, old_name, new_name FROM renamed ORDER BY stamp`)
	return renames, err
}

// SourceOf returns the present name of the source of r, which is as it was queued.
func (renames Renames) SourceOf(r *record.Record) string {
	source := r.Source
	for _, rename := range renames {
		if rename.applies(source, r.Version) {
			source = rename.to
		}
	}
	return source
}

func (r rename) applies(source string, v record.Version) bool {
	return source == r.from && v.Stamp < r.stamp
}

func (w *Worker) rulesOf(ctx context.Context, tx database.Tx, target Target, s standing) (*rules, error) {
	if w.rules != nil && w.rules.target == target && w.rules.edition == s.rules {
		return w.rules, nil
	}
	exclusion, err := ReadExclusion(ctx, tx)
	if err != nil {
		return nil, err
	}
	read := &rules{target: target, edition: s.rules, exclusion: exclusion}
	if read.renames, err = ReadRenames(ctx, tx); err == nil {
		w.rules = read
	}
	return read, err
}

// amendRules locks every target, and has its workers read the rules again.
// Taking the clock keeps a new target from being added meanwhile.
func amendRules(ctx context.Context, tx database.Tx) (stamp int64, err error) {
	if stamp, err = tx.Stamps(ctx, 1); err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE target SET rules = rules + 1`)
	}
	return stamp, err
}

// name gives a record that set out before a rename its source's present name.
func (r *rules) name(o *offer) {
	for _, rename := range r.renames {
		if o.renamedAt < rename.stamp && rename.applies(o.record.Source, o.record.Version) {
			o.record = new(*o.record)
			o.record.Source = rename.to
		}
		o.renamedAt = max(o.renamedAt, rename.stamp)
	}
}
