package transfer

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"harvest/pkg/database"
)

var (
	// ErrNotExport is for input that does not start as an export does.
	ErrNotExport = errors.New("it is neither a file from harvest registry export nor a SQLite database")
	errCutShort  = errors.New("the export is cut short, so nothing was imported")
)

// Import fills an empty database from an export, wholly or not at all, and
// returns its number of rows. adjust is part of the same transaction.
func Import(ctx context.Context, db *database.DB, in io.Reader, adjust ...func(context.Context, database.Tx) error) (count int64, err error) {
	s, err := readSchema(ctx)
	if err != nil {
		return 0, err
	}
	r := &reader{values: json.NewDecoder(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))}
	var header marker
	switch err := r.values.Decode(&header); {
	case err != nil || header.Format == 0:
		return 0, ErrNotExport
	case header.Format != s.version:
		return 0, fmt.Errorf("the export has format %d, and this release has format %d; export and import with the same release",
			header.Format, s.version)
	}
	var failure error
	err = db.Overhaul(ctx, func(tx database.Tx) error {
		failure = r.fill(ctx, tx, s)
		for i := 0; i < len(adjust) && failure == nil; i++ {
			failure = adjust[i](ctx, tx)
		}
		return failure
	})
	return r.rows, cmp.Or(failure, err)
}

// reader is one value ahead of what it has stored.
type reader struct {
	values *json.Decoder
	next   json.RawMessage
	line   int64
	rows   int64
}

func (r *reader) advance() error {
	r.line++
	err := r.values.Decode(&r.next)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	return r.damaged(err)
}

func (r *reader) damaged(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d of the export: %w; nothing was imported", r.line+1, err)
}

func (r *reader) fill(ctx context.Context, tx database.Tx, s schema) error {
	if err := empty(ctx, tx, s); err != nil {
		return err
	}
	if err := r.advance(); err != nil {
		return err
	}
	for _, t := range s.tables {
		var start marker
		if json.Unmarshal(r.next, &start) != nil || start.Table != t.name || !slices.Equal(start.Columns, t.columnNames()) {
			return r.damaged(fmt.Errorf("the table %s should start here, with the columns %s", t.name, t.columnList()))
		}
		if err := r.fillTable(ctx, tx, t); err != nil {
			return err
		}
	}
	var end marker
	if json.Unmarshal(r.next, &end) != nil || end.Rows == nil || r.values.More() {
		return r.damaged(errors.New("it should end here"))
	} else if *end.Rows != r.rows {
		return r.damaged(fmt.Errorf("it should have %d rows, and has %d", *end.Rows, r.rows))
	}
	return nil
}

// empty refuses a database that has been used, and drops the rows that a new one has.
func empty(ctx context.Context, tx database.Tx, s schema) error {
	for _, t := range s.tables {
		if tx.IsPostgres() {
			if _, err := tx.ExecContext(ctx, "LOCK TABLE "+quote(t.name)+" IN EXCLUSIVE MODE"); err != nil {
				return err
			}
		}
		var count int64
		err := tx.QueryRowContext(ctx, "SELECT count(*) FROM (SELECT 1 FROM "+quote(t.name)+" LIMIT $1) counted", t.seeded+1).Scan(&count)
		if err != nil {
			return err
		} else if count > t.seeded {
			return fmt.Errorf("the database is in use (its table %s has rows); import into a new one", t.name)
		}
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+quote(t.name)); err != nil {
			return err
		}
	}
	return nil
}

const statementBytes = 4 << 20

func (r *reader) fillTable(ctx context.Context, tx database.Tx, t table) error {
	// SQLite's driver binds in quadratic time; PostgreSQL's cost is the round trip.
	most := 250
	if tx.IsPostgres() {
		most = 10_000
	}
	var values []any
	for size := 0; ; {
		if err := r.advance(); err != nil {
			return err
		}
		isRow := r.next[0] == '['
		if isRow {
			fields := t.fields()
			if err := json.Unmarshal(r.next, &fields); err != nil {
				return r.damaged(err)
			} else if len(fields) != len(t.columns) {
				return r.damaged(fmt.Errorf("a row of %s should have %d values", t.name, len(t.columns)))
			}
			values, size = append(values, fields...), size+len(r.next)
			r.rows++
		}
		if len(values) > 0 && (!isRow || len(values) >= most || size >= statementBytes) {
			if err := insert(ctx, tx, t, values); err != nil {
				return fmt.Errorf("table %s: %w", t.name, err)
			}
			values, size = nil, 0
		}
		if !isRow {
			return advanceSequences(ctx, tx, t)
		}
	}
}

func insert(ctx context.Context, tx database.Tx, t table, values []any) error {
	var statement strings.Builder
	statement.WriteString("INSERT INTO " + quote(t.name) + " (" + t.columnList() + ") ")
	if tx.IsPostgres() {
		statement.WriteString("OVERRIDING SYSTEM VALUE ")
	}
	for i := range values {
		switch {
		case i == 0:
			statement.WriteString("VALUES (")
		case i%len(t.columns) == 0:
			statement.WriteString("), (")
		default:
			statement.WriteString(", ")
		}
		if tx.IsPostgres() {
			statement.WriteString("$" + strconv.Itoa(i+1))
		} else {
			// SQLite finds a numbered parameter by searching for its name.
			statement.WriteString("?")
		}
		var err error
		if values[i], err = driver.DefaultParameterConverter.ConvertValue(values[i]); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, statement.String()+")", values...)
	return err
}

// advanceSequences keeps PostgreSQL from giving out a number that was imported.
func advanceSequences(ctx context.Context, tx database.Tx, t table) error {
	for _, c := range t.columns {
		if c.kind != integer || !tx.IsPostgres() {
			continue
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf(`SELECT setval(name, (SELECT max(%s) FROM %s))
			FROM pg_get_serial_sequence($1, $2) name WHERE name IS NOT NULL`, quote(c.name), quote(t.name)), quote(t.name), c.name)
		if err != nil {
			return err
		}
	}
	return nil
}
