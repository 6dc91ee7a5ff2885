package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"harvest/migrations"
	"harvest/pkg/outage"
)

const (
	// migrationLock is an advisory lock. Workers' ids, the others, are positive.
	migrationLock = -0x48617276657374

	connectTimeout = 10 * time.Second
	// Connecting is most of a short command's time, so a Session's connection waits this long for the next.
	spareTime = time.Second
	// transactionTimeout turns a server that has gone silent into an outage.
	transactionTimeout = 2 * time.Minute

	// A plan made while a table was small would go on scanning it as it grew.
	// The keep-alives free the lock of a worker whose machine has vanished.
	sessionSettings = `SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off;
		SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = '2min';
		SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3; DISCARD PLANS`
	sessionReset = `SELECT pg_advisory_unlock_all(); RESET ALL; DISCARD PLANS`
)

type postgresDatabase struct {
	*sql.DB
	postgresBulk
}

// CheckAddress reports why Open could never succeed, without showing a password.
func CheckAddress(address string) error {
	if IsFile(address) {
		return nil
	}
	_, err := parsePostgres(address)
	return err
}

var errNotPostgres = errors.New("write a file's path or postgres://user:password@host:5432/name, " +
	"with punctuation in the password percent-encoded")

func parsePostgres(address string) (*pgx.ConnConfig, error) {
	if !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") {
		return nil, errNotPostgres
	}
	config, err := pgx.ParseConfig(address)
	if err != nil {
		// pgx quotes the address, and cannot always find the password to hide.
		return nil, errors.New("the address or one of its options is malformed; " + errNotPostgres.Error())
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	return config, nil
}

func openPostgres(ctx context.Context, address string) (engine, error) {
	config, err := parsePostgres(address)
	if err != nil {
		return nil, err
	}
	db := stdlib.OpenDB(*config, stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return true }))
	if err := migratePostgres(ctx, db); err != nil {
		return nil, errors.Join(classifyPostgres(err), db.Close())
	}
	db.SetConnMaxIdleTime(spareTime)
	return &postgresDatabase{DB: db}, nil
}

// migratePostgres allows one connection, since an advisory lock belongs to the one that took it.
func migratePostgres(ctx context.Context, db *sql.DB) error {
	db.SetMaxOpenConns(1)
	defer db.SetMaxOpenConns(0)
	if _, err := db.ExecContext(ctx, "SELECT pg_advisory_lock($1)", int64(migrationLock)); err != nil {
		return err
	}
	if err := migrations.RegistryPostgres.Apply(ctx, db); err != nil {
		return err
	}
	_, err := db.ExecContext(ctx, sessionReset)
	return err
}

// postgresSession holds an advisory lock on its id for as long as it is
// connected. The lock is shared, so that a lingering old connection cannot
// keep the new one out.
type postgresSession struct {
	db     *sql.DB
	lockID int64
	conn   *sql.Conn
}

func (d *postgresDatabase) newSession() (session, error) {
	return &postgresSession{db: d.DB, lockID: rand.Int64N(1<<62) + 1}, nil
}

func (*postgresDatabase) isPresent(ctx context.Context, tx *sql.Tx, id int64) (present bool, err error) {
	err = tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_locks
		WHERE locktype = 'advisory' AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1)`, id).Scan(&present)
	return present, err
}

func (s *postgresSession) id() int64 { return s.lockID }

func (s *postgresSession) transact(ctx context.Context, options *sql.TxOptions, work func(*sql.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	err := s.connect(ctx)
	if err == nil {
		err = inTransaction(ctx, s.conn, options, work)
	}
	if err != nil {
		s.disconnect() // It may be broken; the next call connects again.
	}
	return classifyPostgres(err)
}

func (s *postgresSession) connect(ctx context.Context) (err error) {
	if s.conn != nil {
		return nil
	}
	if s.conn, err = s.db.Conn(ctx); err != nil {
		return err
	}
	if _, err = s.conn.ExecContext(ctx, sessionSettings); err != nil {
		return err
	}
	_, err = s.conn.ExecContext(ctx, "SELECT pg_advisory_lock_shared($1)", s.lockID)
	return err
}

func (s *postgresSession) Close() error {
	defer s.disconnect()
	if s.conn == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), spareTime)
	defer cancel()
	if _, err := s.conn.ExecContext(ctx, sessionReset); err != nil {
		return nil // Its locks end with it.
	}
	spare := s.conn
	s.conn = nil
	return spare.Close()
}

// disconnect keeps the connection, which may still hold locks, from being used again.
func (s *postgresSession) disconnect() {
	if s.conn != nil {
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
		s.conn = nil
	}
}

// The SQLSTATE classes that may pass: connection, transaction state, rollback,
// resources, locks, shutdown and system errors.
var passingClasses = []string{"08", "25", "40", "53", "55", "57", "58"}

// classifyPostgres marks every failure as an outage but a server's considered no.
func classifyPostgres(err error) error {
	var answer *pgconn.PgError
	if errors.Is(err, migrations.ErrNewer) ||
		errors.As(err, &answer) && !slices.Contains(passingClasses, answer.Code[:2]) {
		return err
	}
	return outage.Mark(err)
}
