package runner

import (
	"context"
	"errors"
	"sync"

	"harvest/internal/history"
	"harvest/internal/originals"
	"harvest/pkg/outage"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

// job is what the stages of one run know of each other and of earlier runs.
type job struct {
	Reading
	stages []*Stage
	// queueIdentity is the Runner's.
	queueIdentity string
	// endless are the sources that keep the run from ending.
	endless []*Stage
	// originals is nil without a database.
	originals *originals.Store
	// began is a stamp from before anything that the run sends.
	began      int64
	sourcesMet sync.Map
	// flowJournal is nil for a lone stage, and without history.
	flowJournal *history.Journal
}

// Run runs opened stages side by side until all have ended. One that fails
// stops no other.
//
// When intake ends, stages settle the work in hand and take no more. When ctx
// ends, which must end intake too, they leave it for redelivery.
func (r *Runner) Run(ctx, intake context.Context, stages []*Stage, reading Reading) (err error) {
	j := &job{Reading: reading, stages: stages, queueIdentity: r.QueueIdentity}
	stewards := r.newStewards(ctx, intake, j)
	defer dismiss(stewards)
	outages := outage.Policy{Patience: r.Patience, Log: r.Log}
	if stages[0].Wiring.StaysUp {
		outages.Patience = 0
	}
	stopFollowing, err := r.followSettings(intake, outages, stewards)
	if err != nil {
		return err
	}
	defer stopFollowing()
	j.keepUpWithEndless()
	if r.Database != nil {
		if j.originals, err = originals.Open(r.Database); err != nil {
			return err
		}
		defer j.originals.Close()
		if err := outages.Retry(intake, func() error { return j.begin(ctx) }); err != nil {
			return err
		}
	}
	endHistory := r.beginHistory(intake, j)
	defer func() { endHistory(err) }()
	if err := claimEarly(intake, stages); err != nil {
		return err
	}
	leaveRoster, err := r.enrol(stewards)
	if err != nil {
		return err
	}
	defer leaveRoster()
	return errors.Join(r.runSideBySide(stewards, takeTurns(stages, reading.SourcesAtOnce)), j.checkChosen())
}

func (j *job) begin(ctx context.Context) (err error) {
	j.began, err = j.originals.Now(ctx)
	for _, s := range j.stages {
		// A sink notes its own, when it has found its target, and a transform when it has its live settings.
		if err == nil && (s.Kind.Role == stage.RoleSource || s.Kind.Role == stage.RoleTransform && !s.awaitsValues()) {
			if err = s.noteRecipe(ctx, registry.KnownTarget{}); err == nil {
				s.hasNoted()
			}
		}
	}
	return err
}
