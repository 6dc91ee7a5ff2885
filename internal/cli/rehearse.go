package cli

import (
	"cmp"
	"errors"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"harvest/internal/flow"
	"harvest/internal/preview"
	"harvest/internal/runner"
	"harvest/internal/stores"
	"harvest/pkg/stage"
)

// ballast is allocated but never touched. Of small records so little stays in
// memory that the collector would run all the time. A higher GOGC would cure
// that too, but would multiply the memory that large records take.
const ballast = 64 << 20

// rehearse gives command the flags of one that takes a flow's originals through
// some of its stages. choose picks those, and use is given them open.
func (in *invocation) rehearse(command *cobra.Command, choose func(*flow.Plan, []string) ([]*runner.Stage, error), use func(operation, preview.Flow) error) *cobra.Command {
	var o runOptions
	command.Flags().StringArrayVar(&o.sources, "source", nil, "take just the originals of this source, source stage or subflow")
	shared := declareShared(command, stores.Settings{GiveUpAfter: operatorPatience})
	command.RunE = func(command *cobra.Command, args []string) error {
		plan, problems, err := in.planRun(shared, command, args[0])
		if err != nil {
			return err
		}
		stages, err := choose(plan, args)
		if err != nil {
			return cmp.Or(in.heed(plan.Problems(nil)), badUsage(err))
		}
		defer runtime.KeepAlive(make([]byte, ballast))
		return reading{in, &shared.Settings, plan, problems}.withOpened(stages, func(op operation, f preview.Flow) error {
			f.Sources = o.reading(plan).OnlySources
			return use(op, f)
		})
	}
	return command
}

// withOpened opens some of a flow's stages and its database, for use to rehearse with.
func (r reading) withOpened(stages []*runner.Stage, use func(operation, preview.Flow) error) error {
	needed := slices.DeleteFunc(slices.Clone(stages), func(s *runner.Stage) bool { return s.Kind.Role == stage.RoleSource })
	defer func() { _ = runner.Close(needed) }() // They have done nothing that closing could lose.
	if err := r.heed(slices.Concat(r.problems, r.plan.Problems(needed), r.plan.Open(r.intake, needed, r.quietEnv()))); err != nil {
		return err
	} else if r.shared.Database == "" {
		return badUsage(errors.New("there are no originals without a database"))
	} else if !r.shared.HasRegistry() {
		return errors.New("no originals are stored yet; run the flow first")
	}
	op := r.operationOn(r.shared)
	db, err := r.shared.OpenDatabase(r.intake, op.outages)
	if err != nil {
		return err
	}
	defer db.Close()
	return use(op, preview.Flow{Name: r.plan.Name, Stages: stages, DB: db, Outages: op.outages})
}
