package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// StartPostgres runs a database server until the test ends.
func StartPostgres(t testing.TB) *Service {
	t.Helper()
	return launchPostgres(t).untilCleanup()
}

// NewDatabase makes an empty database on a PostgreSQL server and returns its URL.
func (s *Service) NewDatabase(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	if err := execute(context.Background(), s.URL, "CREATE DATABASE "+name); err != nil {
		t.Fatalf("making a database: %v", err)
	}
	return strings.Replace(s.URL, "/postgres?", "/"+name+"?", 1)
}

func launchPostgres(t testing.TB) *Service {
	t.Helper()
	bin, port := postgresBin(t), FreePort(t)

	s := newService(t, "postgres")
	s.write("password", "pguser")
	initdb := s.command(filepath.Join(bin, "initdb"), "--pgdata=data", "--username=pguser", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		s.must(fmt.Errorf("initdb: %w\n%s", err, output))
	}
	s.URL = "postgres://pguser:pguser@127.0.0.1:" + port + "/postgres?sslmode=disable"
	s.args = []string{
		filepath.Join(bin, "postgres"), "-D", "data", "-p", port,
		"-c", "listen_addresses=127.0.0.1",
		"-c", "unix_socket_directories=",
		"-c", "dynamic_shared_memory_type=mmap",
		"-c", "max_connections=200",
	}
	s.stopSignal, s.quitSignal = syscall.SIGINT, syscall.SIGQUIT
	s.ready = func(ctx context.Context) error { return execute(ctx, s.URL, "SELECT 1") }
	return s.launch()
}

// postgresBin finds the server's programs, which Debian keeps off PATH.
func postgresBin(t testing.TB) string {
	t.Helper()
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb)
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		Missing(t, "PostgreSQL (Debian's postgresql)")
	}
	return filepath.Dir(found[len(found)-1])
}

func execute(ctx context.Context, url, statement string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, statement)
	return err
}
