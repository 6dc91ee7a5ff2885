// Package migrations holds the numbered SQL that builds Harvest's stores, and
// applies it. A file that has been released is never edited: add the next.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed */*.sql
var files embed.FS

// Schema is the series of migrations for one store.
type Schema struct {
	dir          string
	dialect      goose.Dialect
	versionTable string
}

// The schemas. Each notes its version in a table of its own, so they can share a file.
var (
	Queue            = Schema{"queue", goose.DialectSQLite3, "harvest_queue_version"}
	RegistrySQLite   = Schema{"registry-sqlite", goose.DialectSQLite3, "harvest_registry_version"}
	RegistryPostgres = Schema{"registry-postgres", goose.DialectPostgres, "harvest_registry_version"}
)

// ErrNewer is returned for a store that a later release has migrated.
var ErrNewer = errors.New("it was written by a newer release of Harvest; upgrade this one")

// Apply brings db up to date. The caller holds a lock that keeps other
// processes from doing the same.
func (s Schema) Apply(ctx context.Context, db *sql.DB) error {
	dir, err := fs.Sub(files, s.dir)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(s.dialect, db, dir,
		goose.WithTableName(s.versionTable), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case stored > known:
		return fmt.Errorf("%w (its format is %d, and this release reads up to %d)", ErrNewer, stored, known)
	case stored < known:
		_, err = provider.Up(ctx)
	}
	return err
}
