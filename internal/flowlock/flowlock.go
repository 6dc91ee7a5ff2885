// Package flowlock keeps two runs of one flow apart: on one machine by a file,
// and on all that share a PostgreSQL database by an advisory lock.
package flowlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"harvest/pkg/database"
)

// ErrRunning is in the error for a Claim that another process has.
var ErrRunning = errors.New("already running")

// Claim is for a flow, or for its stage called flow.stage.
type Claim struct {
	Name string
	// IsShared lets in other shared claims.
	IsShared bool
}

// Place is where the processes that might run a flow meet.
type Place struct {
	// Dir is the flow's folder for Harvest's own files, or empty to meet only at the database.
	Dir string
	// File is the SQLite database, if that is what the flow has.
	File string
	// Server is its PostgreSQL database, or nil.
	Server *database.DB
}

const (
	// Once the database is back, two runs overlap for up to renewEvery and the pauses between refusals.
	renewEvery   = 250 * time.Millisecond
	refusalPause = 250 * time.Millisecond
	// A server takes a moment to notice that a session has ended, be it a run's own
	// earlier one, and a scheduler holds a lapsed lock briefly. So a refusal must be repeated.
	refusals = 4
)

// Take takes all the claims or none. If the database has been away and another
// process has taken one meanwhile, it calls lost, from a goroutine of its own.
func (p Place) Take(ctx context.Context, claims []Claim, lost func(error)) (release func(), err error) {
	var undo []func()
	release = func() {
		for _, step := range slices.Backward(undo) {
			step()
		}
	}
	for _, claim := range claims {
		for _, path := range p.files(claim.Name) {
			lock, err := lockFile(path, claim)
			if err != nil {
				release()
				return nil, err
			}
			undo = append(undo, func() { _ = lock.Close() }) // The lock goes whatever this says.
		}
	}
	if p.Server != nil && len(claims) > 0 {
		end, err := holdOnServer(ctx, p.Server, claims, lost)
		if err != nil {
			release()
			return nil, err
		}
		undo = append(undo, end)
	}
	return release, nil
}

// files includes one beside a SQLite database, which copies of the flow in other folders may share.
func (p Place) files(name string) (files []string) {
	if p.Dir != "" {
		files = append(files, filepath.Join(p.Dir, name+".lock"))
	}
	if p.File != "" {
		// Some may know it by a link. One that is yet to be made has no other name.
		target, _ := filepath.EvalSymlinks(p.File)
		files = append(files, filepath.Join(cmp.Or(target, p.File)+"-flows", name+".lock"))
	}
	return files
}

func lockFile(path string, claim Claim) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetPermissions(0o666))
	try := lock.TryLock
	if claim.IsShared {
		try = lock.TryRLock
	}
	isLocked, err := try()
	if err == nil && !isLocked {
		err = claim.refusal()
	}
	return lock, err
}

func (c Claim) refusal() error { return fmt.Errorf("the flow %s is %w", c.Name, ErrRunning) }

func holdOnServer(ctx context.Context, db *database.DB, claims []Claim, lost func(error)) (end func(), err error) {
	session, err := db.NewSession()
	if err != nil {
		return nil, err
	}
	if err := insist(ctx, session, claims); err != nil {
		return nil, errors.Join(err, session.Close())
	}
	// The lock must outlast ctx, for as long as the run takes to settle.
	holding, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer session.Close()
		for pause(holding, renewEvery) {
			// While the database is away, nobody else can take it either.
			if err := insist(holding, session, claims); errors.Is(err, ErrRunning) {
				lost(fmt.Errorf("its lock lapsed while the database was out of reach, and now %w", err))
				return
			}
		}
	}()
	return func() {
		cancel()
		<-ended
	}, nil
}

func insist(ctx context.Context, session *database.Session, claims []Claim) error {
	for _, claim := range claims {
		for refused := 0; ; {
			isHeld, err := session.TryLock(ctx, claim.Name, !claim.IsShared)
			if err != nil {
				return err
			} else if isHeld {
				break
			} else if refused++; refused == refusals {
				return claim.refusal()
			} else if !pause(ctx, refusalPause) {
				return ctx.Err()
			}
		}
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) (goesOn bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
