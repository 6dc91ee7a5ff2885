package registry

import (
	"context"
	"database/sql"
	"strings"
	"sync"

	"harvest/migrations"
	"harvest/pkg/internal/sqlitedb"
)

type sqliteDatabase struct {
	*sqlitedb.DB
	// writing queues this process's workers, which SQLite would make poll.
	writing sync.Mutex
}

func openSQLite(ctx context.Context, path string) (database, error) {
	db, err := sqlitedb.Open(ctx, path, migrations.RegistrySQLite)
	if err != nil {
		return nil, err
	}
	// One connection keeps one page cache warm.
	db.SetMaxOpenConns(1)
	return &sqliteDatabase{DB: db}, nil
}

type sqliteSession struct {
	*sqlitedb.Presence
	database *sqliteDatabase
}

func (d *sqliteDatabase) newSession() (session, error) {
	presence, err := d.Announce()
	return sqliteSession{presence, d}, err
}

func (d *sqliteDatabase) isPresent(_ context.Context, _ *sql.Tx, id int64) (bool, error) {
	return d.IsPresent(id)
}

func (s sqliteSession) id() int64 { return s.ID }

func (s sqliteSession) transact(ctx context.Context, work func(*sql.Tx) error) error {
	s.database.writing.Lock()
	defer s.database.writing.Unlock()
	return sqlitedb.Classify(inTransaction(ctx, s.database, work))
}

func (*sqliteDatabase) selectRows(ctx context.Context, tx *sql.Tx, lookup lookup, keys [][]any, scan func(*sql.Rows) error) error {
	query := "SELECT " + strings.Join(lookup.table.columns, ", ") + " FROM " + lookup.table.name
	if lookup.index != "" {
		query += " INDEXED BY " + lookup.index
	}
	query += " WHERE " + joinEach(lookup.by, "@ = ?", " AND ")
	if lookup.firstOnly {
		query += " LIMIT 1"
	}
	return forEach(ctx, tx, query, keys, func(statement *sql.Stmt, args []any) error {
		rows, err := statement.Query(args...)
		if err != nil {
			return err
		}
		return eachRow(rows, scan)
	})
}

func (*sqliteDatabase) upsertRows(ctx context.Context, tx *sql.Tx, table *table, rows [][]any) error {
	query := "INSERT INTO " + table.name + " (" + strings.Join(table.columns, ", ") + ") VALUES (" +
		joinEach(table.columns, "?", ", ") + ")" + table.onConflict()
	return forEach(ctx, tx, query, rows, execute)
}

func (*sqliteDatabase) deleteRows(ctx context.Context, tx *sql.Tx, table *table, keys [][]any) error {
	query := "DELETE FROM " + table.name + " WHERE " + joinEach(table.key(), "@ = ?", " AND ")
	return forEach(ctx, tx, query, keys, execute)
}

// forEach prepares query and runs it for each row. The runs take no context:
// the driver would start a goroutine to watch each, and tx ends with ctx anyway.
func forEach(ctx context.Context, tx *sql.Tx, query string, rows [][]any, run func(*sql.Stmt, []any) error) error {
	statement, err := tx.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer statement.Close()
	args := make([]any, len(rows[0]))
	for _, row := range rows {
		for i, field := range row {
			if text, isText := field.(*string); isText {
				args[i] = *text
			} else {
				args[i] = *field.(*int64)
			}
		}
		if err := run(statement, args); err != nil {
			return err
		}
	}
	return nil
}

func execute(statement *sql.Stmt, args []any) error {
	_, err := statement.Exec(args...)
	return err
}
