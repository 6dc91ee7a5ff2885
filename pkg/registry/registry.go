// Package registry remembers what each target holds, and decides between add,
// update, skip and delete.
//
// A Worker's failure that may pass is marked with package outage, and the same
// call can then be made again.
package registry

import (
	"errors"

	"harvest/pkg/database"
)

// Worker is one goroutine's access to the registry. Documents that it is
// writing stay its own until it reports on them, is closed or dies.
type Worker struct {
	*database.Session
	// KeepsNoHistory leaves trails and replaced refs unwritten.
	KeepsNoHistory bool
	rules          *rules
	db             *database.DB
	partner        *Worker
}

// NewWorker returns a Worker with an identity of its own. Close it before db.
func NewWorker(db *database.DB) (*Worker, error) {
	session, err := db.NewSession()
	return &Worker{Session: session, db: db}, err
}

// Partner returns a second Worker like w, which is opened on first use and closed with w.
func (w *Worker) Partner() (*Worker, error) {
	if w.partner == nil {
		partner, err := NewWorker(w.db)
		if err != nil {
			return nil, err
		}
		partner.KeepsNoHistory, w.partner = w.KeepsNoHistory, partner
	}
	return w.partner, nil
}

// Close frees the documents that w and its partner were writing.
func (w *Worker) Close() error {
	if w.partner == nil {
		return w.Session.Close()
	}
	return errors.Join(w.partner.Close(), w.Session.Close())
}
