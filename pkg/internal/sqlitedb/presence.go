package sqlitedb

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
)

// Presence is a file lock that the system drops when its process dies.
// Rows marked with its ID are spoken for exactly as long as it is held.
type Presence struct {
	// ID is positive and never used again.
	ID   int64
	lock *flock.Flock
}

// Announce takes a new Presence.
func (db *DB) Announce() (*Presence, error) {
	id := rand.Int64N(1<<62) + 1
	lock := flock.New(db.presencePath(id), flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return &Presence{ID: id, lock: lock}, nil
}

// Close gives the Presence up.
func (p *Presence) Close() error {
	err := p.lock.Close()
	// A file left behind is harmless: only a held lock counts.
	_ = os.Remove(p.lock.Path())
	return err
}

// IsPresent reports whether the Presence with this id is still held.
func (db *DB) IsPresent(id int64) (bool, error) {
	probe := &Presence{lock: flock.New(db.presencePath(id), flock.SetFlag(os.O_RDONLY))}
	free, err := probe.lock.TryRLock()
	switch {
	case errors.Is(err, os.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case free:
		return false, probe.Close()
	}
	return true, nil
}

func (db *DB) presencePath(id int64) string {
	return filepath.Join(db.lockDir, strconv.FormatInt(id, 10))
}
