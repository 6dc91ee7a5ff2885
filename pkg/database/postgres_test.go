package database

import (
	"errors"
	"testing"

	"harvest/internal/testenv"
)

func TestASpareConnectionKeepsNothingOfItsSession(t *testing.T) {
	ctx, server := t.Context(), testenv.StartPostgres(t)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := Open(ctx, server.NewDatabase(t))
	must(err)
	defer db.Close()
	db.engine.(*postgresDatabase).SetConnMaxIdleTime(0)
	lockedSession := func() (s *Session, backend int) {
		s, err := db.NewSession()
		must(err)
		_, err = s.TryLock(ctx, "flow", false)
		must(err)
		must(s.View(ctx, func(tx Tx) error { return tx.QueryRowContext(ctx, "SELECT pg_backend_pid()").Scan(&backend) }))
		return s, backend
	}
	type state struct {
		backend, locks int
		scans          string
	}
	next := func() (s state) {
		must(db.Snapshot(ctx, func(tx Tx) error {
			return tx.QueryRowContext(ctx, `SELECT pg_backend_pid(), count(*), current_setting('enable_seqscan')
				FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()`).Scan(&s.backend, &s.locks, &s.scans)
		}))
		return s
	}

	migrated := next()
	closed, backend := lockedSession()
	must(closed.Close())
	if want, got := (state{backend, 0, "on"}), next(); got != want || migrated != want {
		t.Errorf("after migrating: %+v; after a Session: %+v; want %+v", migrated, got, want)
	}

	failed, backend := lockedSession()
	_ = failed.Transact(ctx, func(Tx) error { return errors.New("broken") })
	if got := next(); got.backend == backend {
		t.Errorf("the connection of a failed transaction was used again: %+v", got)
	}

	killer, _ := lockedSession()
	defer killer.Close()
	spare := next().backend
	must(killer.View(ctx, func(tx Tx) error {
		_, err := tx.ExecContext(ctx, "SELECT pg_terminate_backend($1, 60000)", spare)
		return err
	}))
	if got := next(); got.backend == spare {
		t.Errorf("a spare connection that had ended was used: %+v", got)
	}
}
