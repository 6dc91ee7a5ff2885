// Package registry remembers what each target holds, on PostgreSQL or SQLite,
// and decides between add, update, skip and delete.
//
// Every method of a Worker is one transaction. A failure that may pass is
// marked with package outage, and the same call can then be made again.
package registry

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// Registry is an open, migrated database. It is safe for concurrent use.
type Registry struct {
	database database
}

// database is what differs between PostgreSQL and SQLite.
type database interface {
	bulk
	newSession() (session, error)
	// isPresent reports whether the session with this id is alive.
	isPresent(ctx context.Context, tx *sql.Tx, id int64) (bool, error)
	Close() error
}

// session is one worker's standing in the database, which lapses if it dies.
type session interface {
	id() int64
	transact(ctx context.Context, work func(*sql.Tx) error) error
	Close() error
}

// IsFile reports whether address is a path rather than a server's URL.
func IsFile(address string) bool { return !strings.Contains(address, "://") }

// Open opens a postgres:// URL or a SQLite file, and applies the migrations.
func Open(ctx context.Context, address string) (*Registry, error) {
	open := openPostgres
	if IsFile(address) {
		open = openSQLite
	}
	database, err := open(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}
	return &Registry{database: database}, nil
}

// Close closes the database. Close its Workers first.
func (r *Registry) Close() error { return r.database.Close() }

// Worker is one goroutine's access to the registry. Documents that it is
// writing stay its own until it reports on them, is closed or dies.
type Worker struct {
	database database
	session  session
}

// NewWorker returns a Worker with an identity of its own.
func (r *Registry) NewWorker() (*Worker, error) {
	session, err := r.database.newSession()
	if err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}
	return &Worker{database: r.database, session: session}, nil
}

// Close frees whatever the Worker was writing for others to take over.
func (w *Worker) Close() error { return w.session.Close() }

// transaction is a sql.Tx with its database's way of handling many rows.
type transaction struct {
	*sql.Tx
	database
}

func (w *Worker) transact(ctx context.Context, work func(transaction) error) error {
	err := w.session.transact(ctx, func(tx *sql.Tx) error { return work(transaction{tx, w.database}) })
	if err != nil {
		return fmt.Errorf("database: %w", err)
	}
	return nil
}

type beginner interface {
	BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error)
}

func inTransaction(ctx context.Context, db beginner, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // The first error says more.
		return err
	}
	return tx.Commit()
}

// eachRow calls scan for every row that a query gave.
func eachRow(rows *sql.Rows, scan func(*sql.Rows) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (tx transaction) query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	return eachRow(rows, scan)
}

func (tx transaction) hasRows(ctx context.Context, table string) (bool, error) {
	err := tx.QueryRowContext(ctx, "SELECT 1 FROM "+table+" LIMIT 1").Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}
