package cli

import (
	"context"
	"errors"

	"harvest/internal/flow"
	"harvest/internal/flowlock"
	"harvest/internal/runner"
	"harvest/internal/stores"
	"harvest/pkg/database"
	"harvest/pkg/outage"
	"harvest/pkg/stage"
)

// claimsOf keeps two processes from reading one source, or from running a whole flow beside either.
func claimsOf(plan *flow.Plan, stages []*runner.Stage) (claims []flowlock.Claim) {
	if len(stages) == len(plan.Stages) {
		return []flowlock.Claim{{Name: plan.Name}}
	} else if hasRole(stages, stage.RoleSource) {
		claims = append(claims, flowlock.Claim{Name: plan.Name, IsShared: true})
	}
	for _, s := range stages {
		if s.Kind.Role == stage.RoleSource {
			claims = append(claims, flowlock.Claim{Name: s.Wiring.SourceName})
		}
	}
	return claims
}

// lockPlace takes the database open, if it is a server.
func lockPlace(flowDir string, shared *stores.Settings, db *database.DB) flowlock.Place {
	place := flowlock.Place{Dir: stores.StateDir(flowDir)}
	if database.IsFile(shared.Database) {
		place.File = shared.Database
	} else {
		place.Server = db
	}
	return place
}

// whileLocked calls work with the claims held. If they are lost, it ends the intake.
func (in *invocation) whileLocked(shared *stores.Settings, flowDir string, claims []flowlock.Claim, work func() error) (err error) {
	if len(claims) == 0 || in.served != nil {
		return work()
	}
	outages := in.outagesAsSet(shared)
	if !database.IsFile(shared.Database) {
		if in.lockedOn, err = shared.OpenDatabase(in.intake, outages); err != nil {
			return err
		}
		defer func() {
			_ = in.lockedOn.Close() // Everything is committed.
			in.lockedOn = nil
		}()
	}
	intake, lose := context.WithCancelCause(in.intake)
	defer lose(nil)
	var release func()
	err = outages.Retry(intake, func() (err error) {
		release, err = lockPlace(flowDir, shared, in.lockedOn).Take(intake, claims, lose)
		return err
	})
	if err != nil {
		return err
	}
	defer release()
	outer := in.intake
	in.intake = intake
	defer func() { in.intake = outer }()
	if err = work(); errors.Is(context.Cause(intake), flowlock.ErrRunning) {
		return context.Cause(intake)
	}
	return err
}

// openDatabase spares a run from opening again the server that holds its lock.
func (in *invocation) openDatabase(shared *stores.Settings, outages outage.Policy) (db *database.DB, done func(), err error) {
	if in.lockedOn != nil {
		return in.lockedOn, func() {}, nil
	}
	db, err = shared.OpenDatabase(in.intake, outages)
	return db, func() { _ = db.Close() }, err
}

// lockFlows keeps runs out while what is stored for these flows is changed.
func (u *upkeep) lockFlows(ctx context.Context, names []string) (release func(), err error) {
	claims := make([]flowlock.Claim, len(names))
	for i, name := range names {
		claims[i].Name = name
	}
	// The flows may be in any folder, but each run also has a lock at its database.
	place := lockPlace("", u.stores, u.db)
	place.Dir = ""
	return place.Take(ctx, claims, func(cause error) { u.log.Warn("a run has started meanwhile", "cause", cause) })
}
