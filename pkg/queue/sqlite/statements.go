package sqlite

import (
	"context"
	"database/sql"
	"errors"
)

// statements runs SQL on one connection, and parses each text only once.
type statements struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func (s *statements) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if statement := s.prepared[query]; statement != nil {
		return statement, nil
	}
	statement, err := s.conn.PrepareContext(ctx, query)
	if err == nil {
		s.prepared[query] = statement
	}
	return statement, err
}

// exec returns the number of rows changed.
func (s *statements) exec(ctx context.Context, query string, args ...any) (int64, error) {
	statement, err := s.prepare(ctx, query) //nolint:sqlclosecheck // It is kept until close.
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(ctx, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// scan is a scanFunc.
func (s *statements) scan(ctx context.Context, query string, args []any, into ...any) error {
	statement, err := s.prepare(ctx, query) //nolint:sqlclosecheck // It is kept until close.
	if err != nil {
		return err
	}
	return statement.QueryRowContext(ctx, args...).Scan(into...)
}

// pragma changes a setting. SQLite does so while parsing, so it is not prepared.
func (s *statements) pragma(ctx context.Context, setting string) error {
	_, err := s.conn.ExecContext(ctx, "PRAGMA "+setting)
	return err
}

func (s *statements) close() error {
	var err error
	for _, statement := range s.prepared {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, s.conn.Close())
}
