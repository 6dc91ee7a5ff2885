// Package database is the PostgreSQL or SQLite database in which Harvest keeps
// everything but its queues. Queries are written once, in the SQL that both
// understand, with $1 for an argument; a RowSet moves many rows at a time.
//
// A failure that may pass is marked with package outage, and the same
// transaction can then be tried again.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// DB is an open, migrated database. It is safe for concurrent use.
type DB struct {
	engine engine
	// scratchDir is set if the database goes when it is closed.
	scratchDir string
}

// engine is what differs between PostgreSQL and SQLite.
type engine interface {
	bulk
	newSession() (session, error)
	isPresent(ctx context.Context, tx *sql.Tx, id int64) (bool, error)
	Close() error
}

type session interface {
	id() int64
	transact(ctx context.Context, options *sql.TxOptions, work func(*sql.Tx) error) error
	Close() error
}

// IsFile reports whether address is a path rather than a server's URL.
func IsFile(address string) bool { return !strings.Contains(address, "://") }

// Open opens a postgres:// URL or a SQLite file, and applies the migrations.
func Open(ctx context.Context, address string) (*DB, error) {
	open := openPostgres
	if IsFile(address) {
		open = openSQLite
	}
	engine, err := open(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}
	return &DB{engine: engine}, nil
}

// OpenScratch opens an empty SQLite database, which Close deletes.
func OpenScratch(ctx context.Context) (*DB, error) {
	dir, err := os.MkdirTemp("", "harvest-")
	if err != nil {
		return nil, err
	}
	db, err := Open(ctx, filepath.Join(dir, "scratch.db"))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	db.scratchDir = dir
	return db, nil
}

// Close closes the database. Close its Sessions first.
func (db *DB) Close() error {
	if db.scratchDir == "" {
		return db.engine.Close()
	}
	return errors.Join(db.engine.Close(), os.RemoveAll(db.scratchDir))
}

// Session is one goroutine's standing in the database, which lapses when it is
// closed or its process dies.
type Session struct {
	engine  engine
	session session
}

// NewSession returns a Session with an identity of its own.
func (db *DB) NewSession() (*Session, error) {
	session, err := db.engine.newSession()
	if err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}
	return &Session{db.engine, session}, nil
}

// ID is positive, and is what Tx.IsPresent takes.
func (s *Session) ID() int64 { return s.session.id() }

// Close ends the Session's presence.
func (s *Session) Close() error { return s.session.Close() }

// Transact commits what work does, durably, unless it fails. Keep work short:
// on SQLite every other transaction waits for it.
func (s *Session) Transact(ctx context.Context, work func(Tx) error) error {
	return s.transact(ctx, nil, work)
}

// View is Transact for work that only reads. It holds up no other process.
func (s *Session) View(ctx context.Context, work func(Tx) error) error {
	return s.transact(ctx, &sql.TxOptions{ReadOnly: true}, work)
}

func (s *Session) transact(ctx context.Context, options *sql.TxOptions, work func(Tx) error) error {
	err := s.session.transact(ctx, options, func(tx *sql.Tx) error { return work(Tx{tx, s.engine}) })
	if err != nil {
		return fmt.Errorf("database: %w", err)
	}
	return nil
}

type beginner interface {
	BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error)
}

func inTransaction(ctx context.Context, db beginner, options *sql.TxOptions, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // The first error says more.
		return err
	}
	return tx.Commit()
}
