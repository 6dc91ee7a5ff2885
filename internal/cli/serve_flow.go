package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"harvest/internal/config"
	"harvest/internal/flow"
	"harvest/internal/flowlock"
	"harvest/internal/runner"
	"harvest/internal/schedule"
	"harvest/internal/stores"
	"harvest/internal/yamldoc"
	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/stage"
)

// servedFlow is one flow of harvest serve. Its Name, Path, Stores, State and
// RunNow are for any goroutine; the rest is its Keeper's.
type servedFlow struct {
	*schedule.Keeper
	Name, Path string

	server *server
	dir    string
	stores atomic.Pointer[stores.Settings]
	look   schedule.Look
	// files are as they were last read, and seen as they were at the last look.
	files, seen map[string]fileState
	checked     time.Time

	session  *database.Session
	sessions *servedDatabase
	// last is for a flow without a database.
	last schedule.Last
}

// Stores returns its resolved settings, which are read-only. They follow the flow's file.
func (f *servedFlow) Stores() *stores.Settings { return f.stores.Load() }

// noInput fails, as an empty input would pass for a source that has no records.
type noInput struct{}

func (noInput) Read([]byte) (int, error) {
	return 0, errors.New("a flow that is served cannot read it, as it runs again and again")
}

// reading is a flow as its files have it now, with an invocation of its own.
type reading struct {
	*invocation
	shared   *stores.Settings
	plan     *flow.Plan
	problems yamldoc.Problems
}

func (f *servedFlow) read(intake context.Context) (r reading, err error) {
	r.invocation = &invocation{Process: f.server.Process, intake: intake, board: f.server.board}
	r.kinds, r.Stdin, r.Stdout = f.server.kinds, noInput{}, io.Discard
	r.logFormat, r.logAttributes = f.server.logFormat, []any{"flow", f.Name}
	r.log = r.newLog(r.Stderr)
	shared := &sharedSettings{Settings: stores.Defaults()}
	shared.declared, r.shared = config.Declare(&shared.Settings), &shared.Settings
	r.plan, r.problems, err = r.planRun(shared, f.server.command, f.Path)
	if err == nil && f.Name != "" && r.plan.Name != f.Name {
		err = fmt.Errorf("%s is now called %s; restart harvest serve", f.Path, r.plan.Name)
	}
	return r, err
}

// newFlow fails only if the flow's name or stores are unknown. Any other mistake is in its look.
func (s *server) newFlow(path string) (*servedFlow, error) {
	path, err := flowAt(path)
	if err != nil {
		return nil, err
	}
	f := &servedFlow{Path: path, server: s}
	r, err := f.reread(s.intake)
	if r.plan == nil || r.problems.Err() != nil || queue.CheckSegment(r.plan.Name) != nil {
		return nil, err
	}
	f.Name, f.dir, f.checked = r.plan.Name, r.plan.Dir, time.Now()
	f.stores.Store(r.shared)
	r.logAttributes = []any{"flow", f.Name}
	f.Keeper = schedule.NewKeeper(f, r.newLog(r.Stderr))
	return f, nil
}

// reread checks the flow, though not its live settings, and notes which files it is made of.
func (f *servedFlow) reread(ctx context.Context) (reading, error) {
	// Those of earlier readings are kept, as a broken file names no others.
	files := statesOf(append(slices.Collect(maps.Keys(f.files)), f.Path))
	r, err := f.read(ctx)
	if err == nil {
		problems := slices.Concat(r.problems, r.plan.Problems(r.plan.Stages), r.plan.OpenToRun(ctx, r.plan.Stages, r.quietEnv()))
		transforms := r.plan.WithRole(stage.RoleTransform)
		paths := r.plan.Files(transforms)
		for _, s := range transforms {
			paths = append(paths, s.FilesRead()...)
		}
		_ = runner.Close(r.plan.Stages) // They have done nothing that closing could lose.
		current := statesOf(paths)
		for path, state := range files {
			// The state from before the reading counts, so a change during it is not missed.
			if _, isUsed := current[path]; isUsed || problems.Err() != nil {
				current[path] = state
			}
		}
		files, err = current, mistakes(problems.Err())
	}
	f.files, f.look.Mistake = files, err
	if f.look.Edition++; err == nil {
		f.look.Every = r.plan.Every
		f.stores.Store(r.shared)
	}
	return r, err
}

func statesOf(paths []string) map[string]fileState {
	states := make(map[string]fileState)
	for _, path := range paths {
		// A folder changes when a stage merely works in it.
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			states[path] = stateOf(path)
		}
	}
	return states
}

// Look reads the flow again once its files have changed and come to rest.
func (f *servedFlow) Look(ctx context.Context) schedule.Look {
	now := statesOf(slices.Collect(maps.Keys(f.files)))
	hasChanged := !maps.Equal(now, f.files) && maps.Equal(now, f.seen)
	// What is missing may be a file that is not watched, such as a dump or a secret.
	isWorthChecking := f.look.Mistake != nil && time.Since(f.checked) > recheckEvery
	if f.seen = now; hasChanged || isWorthChecking {
		_, _ = f.reread(ctx) // It is in the look.
		f.checked = time.Now()
	}
	return f.look
}

const recheckEvery = 30 * time.Second

// connect returns nil for a flow without a database.
func (f *servedFlow) connect(ctx context.Context) (*database.Session, error) {
	shared := f.Stores()
	if shared.Database == "" {
		return nil, nil
	}
	opened, err := f.server.databases.open(ctx, shared)
	if err != nil || opened == f.sessions {
		return f.session, err
	}
	f.closeSession()
	if f.session, err = opened.db.NewSession(); err == nil {
		f.sessions = opened
	}
	return f.session, err
}

func (f *servedFlow) closeSession() {
	if f.session != nil {
		_ = f.session.Close() // Everything is committed.
	}
	f.session, f.sessions = nil, nil
}

// Last reads the flow's place in its schedule.
func (f *servedFlow) Last(ctx context.Context) (last schedule.Last, err error) {
	session, err := f.connect(ctx)
	if err != nil || session == nil {
		return f.last, err
	}
	err = session.View(ctx, func(tx database.Tx) (err error) {
		last, err = schedule.ReadLast(ctx, tx, f.Name)
		return err
	})
	return last, err
}

// Save stores it.
func (f *servedFlow) Save(ctx context.Context, last schedule.Last) error {
	session, err := f.connect(ctx)
	if f.last = last; err != nil || session == nil {
		return err
	}
	return session.Transact(ctx, func(tx database.Tx) error { return last.Save(ctx, tx, f.Name) })
}

// Lock takes the lock that harvest run would.
func (f *servedFlow) Lock(ctx context.Context, lost func()) (unlock func(), err error) {
	var db *database.DB
	if session, err := f.connect(ctx); err != nil {
		return nil, err
	} else if session != nil {
		db = f.sessions.db
	}
	unlock, err = lockPlace(f.dir, f.Stores(), db).Take(ctx, []flowlock.Claim{{Name: f.Name}}, func(cause error) {
		f.server.log.Warn("settling the run", "flow", f.Name, "cause", cause)
		lost()
	})
	if errors.Is(err, flowlock.ErrRunning) {
		return nil, schedule.ErrBusy
	}
	return unlock, err
}
