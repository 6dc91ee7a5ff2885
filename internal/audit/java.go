package audit

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"harvest/pkg/database"
	"harvest/pkg/registry"
)

// JavaRegistry is the database in which the Java loader kept its recordInfo table.
type JavaRegistry struct {
	// Address is a SQLite file or a postgres:// URL.
	Address string
	// Zone is that of the host that read the zip files, or nil if unknown.
	Zone *time.Location
}

// furthestWest is the most that any zone is behind UTC.
const furthestWest = 12 * time.Hour

// dates allows for a zip entry's date, which names no zone: the Java loader
// read it in its host's, and Harvest reads it as UTC. Other dates agree as they are.
func (j *JavaRegistry) dates(id string, dated time.Time) *registry.Dates {
	dates := &registry.Dates{Same: [2]time.Time{dated, dated}, StaleBefore: dated}
	if !strings.HasPrefix(id, "file:") {
		return dates
	}
	_, offset := dated.In(cmp.Or(j.Zone, time.Local)).Zone()
	if dates.Same[1] = dated.Add(time.Duration(offset) * time.Second); offset < 0 {
		dates.StaleBefore = dates.Same[1]
	}
	if j.Zone == nil {
		// If the guess is wrong, an update too many is better than one too few.
		dates.StaleBefore = dated.Add(-furthestWest)
	}
	return dates
}

func (j *JavaRegistry) open() (*sql.DB, error) {
	if !database.IsFile(j.Address) {
		// The driver's own complaint could show the password.
		if err := database.CheckAddress(j.Address); err != nil {
			return nil, err
		}
		return sql.Open("pgx", j.Address)
	}
	path, err := filepath.Abs(j.Address)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, err
	}
	return sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?mode=ro&_pragma=busy_timeout(10000)")
}

// readJava copies the table, and returns some of its newest refs.
func (s *Survey) readJava(ctx context.Context, java *JavaRegistry) (refs []string, err error) {
	if err := s.copyJava(ctx, java); err != nil {
		return nil, fmt.Errorf("reading the Java loader's recordInfo table: %w", err)
	}
	err = s.each(func(rows *sql.Rows) error {
		refs = append(refs, "")
		return rows.Scan(&refs[len(refs)-1])
	}, `SELECT ref FROM java ORDER BY rowid DESC LIMIT ?`, knownRefs)
	return refs, err
}

func (s *Survey) copyJava(ctx context.Context, java *JavaRegistry) error {
	db, err := java.open()
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := s.scratch.ExecContext(ctx, `CREATE TABLE java (id TEXT, dated INTEGER, ref TEXT)`); err != nil {
		return err
	}
	rows, err := db.QueryContext(ctx, `SELECT uri, recordDate, disco FROM recordInfo`)
	if err != nil {
		return fmt.Errorf("%w; is this the Java loader's database?", err)
	}
	defer rows.Close()
	for rows.Next() {
		var id, ref string
		var dated int64
		if err := rows.Scan(&id, &dated, &ref); err != nil {
			return err
		}
		if strings.HasPrefix(id, "file:") {
			// It is an entry's path as it stood, in which % is only a character.
			id = strings.ReplaceAll(id, "%", "%25")
		}
		// The loader stored the body of RMap's reply as it came.
		if err := s.exec(`INSERT INTO java VALUES (?, ?, ?)`, id, dated, strings.TrimSpace(ref)); err != nil {
			return err
		}
	}
	return rows.Err()
}

// nameHoldings gives each id to the newest of its documents that is live, and
// returns the number of ids that have none.
func (s *Survey) nameHoldings(ctx context.Context) (gone int64, err error) {
	// With max, SQLite takes the other columns from the same row.
	result, err := s.scratch.ExecContext(ctx, `UPDATE holding SET id = newest.id, dated = newest.dated
		FROM (SELECT java.id, max(java.dated) AS dated, java.ref FROM java CROSS JOIN holding live
			WHERE live.ref = java.ref AND live.ref <> '' GROUP BY java.id) newest
		WHERE holding.ref = newest.ref AND holding.ref <> ''`)
	if err != nil {
		return 0, err
	}
	live, err := result.RowsAffected()
	if err != nil {
		return 0, err
	}
	var ids, holdings int64
	err = s.scratch.QueryRowContext(ctx, `SELECT count(DISTINCT id), (SELECT count(*) FROM holding) FROM java`).Scan(&ids, &holdings)
	if err == nil && ids > 0 && holdings == 0 {
		err = fmt.Errorf("%s holds none of the %d records in recordInfo; is it the RMap that the Java loader wrote to?", s.Target.Address, ids)
	}
	return ids - live, err
}
