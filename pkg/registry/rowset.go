package registry

import (
	"context"
	"database/sql"
	"strings"
)

// bulk reads and writes many rows at once. Each row of keys or values holds
// a *string or an *int64 for each column.
type bulk interface {
	selectRows(ctx context.Context, tx *sql.Tx, lookup lookup, keys [][]any, scan func(*sql.Rows) error) error
	upsertRows(ctx context.Context, tx *sql.Tx, table *table, rows [][]any) error
	deleteRows(ctx context.Context, tx *sql.Tx, table *table, keys [][]any) error
}

// table describes a table whose first columns are its primary key.
type table struct {
	name       string
	columns    []string
	keyColumns int
	// mostlyEmpty makes it worth asking for any row before asking for many.
	mostlyEmpty bool
}

func (t *table) key() []string { return t.columns[:t.keyColumns] }

// onConflict is the end of an upsert, the same in both dialects.
func (t *table) onConflict() string {
	return " ON CONFLICT (" + strings.Join(t.key(), ", ") + ") DO UPDATE SET " +
		joinEach(t.columns[t.keyColumns:], "@ = excluded.@", ", ")
}

// joinEach writes pattern once for each column, with its name in place of @.
func joinEach(columns []string, pattern, separator string) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = strings.ReplaceAll(pattern, "@", column)
	}
	return strings.Join(parts, separator)
}

// sameAsGiven joins a table called t to the keys in one called given.
func sameAsGiven(columns []string) string { return joinEach(columns, "t.@ = given.@", " AND ") }

// lookup is a way to find rows.
type lookup struct {
	table *table
	by    []string
	// index names the index to use, unless it is the primary key.
	index string
	// firstOnly takes any one row for each key.
	firstOnly bool
}

// row is a pointer to a struct that stands for one row of a table.
type row[Key comparable, Row any] interface {
	*Row
	key() Key
	// fields points at the value of each column, in the table's order.
	fields() []any
}

// rowSet holds the rows of one table that a transaction has read or changed.
type rowSet[Key comparable, Row any, Pointer row[Key, Row]] struct {
	table   *table
	entries map[Key]*rowEntry[Row]
	ordered []*rowEntry[Row]
}

type rowEntry[Row any] struct {
	row                      *Row
	stored, changed, removed bool
}

// load reads the rows that lookup finds for keys, and returns them. A row that
// the set knows already stays as the transaction left it.
func (s *rowSet[Key, Row, Pointer]) load(ctx context.Context, tx transaction, lookup lookup, keys [][]any) ([]*Row, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	if s.table.mostlyEmpty {
		if hasRows, err := tx.hasRows(ctx, s.table.name); !hasRows {
			return nil, err
		}
	}
	var found []*Row
	err := tx.selectRows(ctx, tx.Tx, lookup, keys, func(rows *sql.Rows) error {
		read := Pointer(new(Row))
		if err := rows.Scan(read.fields()...); err != nil {
			return err
		}
		entry, known := s.entries[read.key()]
		if !known {
			entry = s.add(read)
			entry.stored = true
		}
		if !entry.removed {
			found = append(found, entry.row)
		}
		return nil
	})
	return found, err
}

func (s *rowSet[Key, Row, Pointer]) add(row Pointer) *rowEntry[Row] {
	if s.entries == nil {
		s.entries = make(map[Key]*rowEntry[Row])
	}
	entry := &rowEntry[Row]{row: row}
	s.entries[row.key()] = entry
	s.ordered = append(s.ordered, entry)
	return entry
}

// get returns nil for a row that is absent or was not loaded.
func (s *rowSet[Key, Row, Pointer]) get(key Key) *Row {
	if entry, known := s.entries[key]; known && !entry.removed {
		return entry.row
	}
	return nil
}

// isStored reports whether the database had the row when it was asked.
func (s *rowSet[Key, Row, Pointer]) isStored(key Key) bool {
	entry, known := s.entries[key]
	return known && entry.stored
}

// put notes a new or changed row.
func (s *rowSet[Key, Row, Pointer]) put(row Pointer) {
	entry, known := s.entries[row.key()]
	if !known {
		entry = s.add(row)
	}
	entry.row, entry.changed, entry.removed = row, true, false
}

func (s *rowSet[Key, Row, Pointer]) remove(row Pointer) {
	entry := s.entries[row.key()]
	entry.changed, entry.removed = true, true
}

// all yields the rows that are loaded and not removed.
func (s *rowSet[Key, Row, Pointer]) all(yield func(*Row) bool) {
	for _, entry := range s.ordered {
		if !entry.removed && !yield(entry.row) {
			return
		}
	}
}

// flush writes the changes to the database.
func (s *rowSet[Key, Row, Pointer]) flush(ctx context.Context, tx transaction) error {
	var upserts, deletes [][]any
	for _, entry := range s.ordered {
		switch {
		case !entry.changed:
			continue
		case !entry.removed:
			upserts = append(upserts, Pointer(entry.row).fields())
		case entry.stored:
			deletes = append(deletes, Pointer(entry.row).fields()[:s.table.keyColumns])
		}
		entry.changed, entry.stored = false, !entry.removed
	}
	if len(deletes) > 0 {
		if err := tx.deleteRows(ctx, tx.Tx, s.table, deletes); err != nil {
			return err
		}
	}
	if len(upserts) > 0 {
		return tx.upsertRows(ctx, tx.Tx, s.table, upserts)
	}
	return nil
}
