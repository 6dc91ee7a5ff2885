package sqlitedb_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"harvest/migrations"
	"harvest/pkg/internal/sqlitedb"
	"harvest/pkg/outage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string, layout ...string) *sqlitedb.DB {
	t.Helper()
	db, err := sqlitedb.Open(t.Context(), path, migrations.Queue, layout...)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func wantValue(t *testing.T, db *sqlitedb.DB, query, want string) {
	t.Helper()
	var got string
	if err := db.QueryRow(query).Scan(&got); err != nil || got != want {
		t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
	}
}

func TestNewFileIsDurableAndHasItsLayout(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "odd?#%20.db")
	db := open(t, path, "page_size(16384)")
	wantValue(t, db, "PRAGMA page_size", "16384")
	wantValue(t, db, "PRAGMA journal_mode", "wal")
	wantValue(t, db, "PRAGMA synchronous", "2")
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		t.Errorf("the database is not at its path: %v", err)
	}
	wantValue(t, open(t, path, "page_size(512)"), "PRAGMA page_size", "16384")
}

func TestConcurrentFirstOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	var openers sync.WaitGroup
	for i := range 12 {
		openers.Go(func() {
			db, err := sqlitedb.Open(t.Context(), path, []migrations.Schema{migrations.Queue, migrations.RegistrySQLite}[i%2])
			if err == nil {
				err = db.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	openers.Wait()
	wantValue(t, open(t, path), "SELECT count(*) FROM arrival", "1")
}

func TestNewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	_, err := open(t, path).Exec("INSERT INTO harvest_queue_version (version_id, is_applied) VALUES (999, 1)")
	must(t, err)
	_, err = sqlitedb.Open(t.Context(), path, migrations.Queue)
	if !errors.Is(err, migrations.ErrNewer) || outage.Is(err) || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}

func TestOtherFileIsRefusedAndLeftAlone(t *testing.T) {
	path, content := filepath.Join(t.TempDir(), "flow.yaml"), strings.Repeat("name: journals\n", 100)
	must(t, os.WriteFile(path, []byte(content), 0o666))
	if _, err := sqlitedb.Open(t.Context(), path, migrations.Queue); err == nil || outage.Is(err) {
		t.Errorf("got %v", err)
	}
	if after, _ := os.ReadFile(path); string(after) != content {
		t.Error("the file was changed")
	}
}

func TestClassify(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "db"))
	for statement, isOutage := range map[string]bool{
		"PRAGMA max_page_count = 1; INSERT INTO pack VALUES (1, zeroblob(1000000))": true,
		"SELECT nothing": false,
	} {
		if _, err := db.Exec(statement); err == nil || outage.Is(sqlitedb.Classify(err)) != isOutage {
			t.Errorf("%s: %v; want outage %t", statement, err, isOutage)
		}
	}
	holder, err := db.Begin()
	must(t, err)
	if _, err := db.Exec("PRAGMA busy_timeout = 0; DELETE FROM pack"); !outage.Is(sqlitedb.Classify(err)) {
		t.Errorf("with the lock held: %v", err)
	}
	must(t, holder.Rollback())
}

func TestPresenceIsSeenThroughALink(t *testing.T) {
	path, link := filepath.Join(t.TempDir(), "db"), filepath.Join(t.TempDir(), "link")
	presence, err := open(t, path).Announce()
	must(t, err)
	must(t, os.Symlink(path, link))
	other := open(t, link)
	for _, want := range []bool{true, true, false} {
		if !want {
			must(t, presence.Close())
		}
		if got, err := other.IsPresent(presence.ID); got != want || err != nil {
			t.Errorf("present: got %t, %v; want %t", got, err, want)
		}
	}
}
