package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"harvest/internal/flow"
	"harvest/internal/runner"
	"harvest/internal/stores"
	"harvest/internal/yamldoc"
	"harvest/pkg/stage"
)

// runOptions are the flags that say how much of a flow runs.
type runOptions struct {
	only, sources, captured        []string
	limit                          uint
	force, drain, watch, reprocess bool
}

func (in *invocation) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run FLOW",
		Short: "Run a flow until its sources are done and its queues are empty",
		Args:  oneArgument,
	}
	var o runOptions
	flags := command.Flags()
	flags.BoolVar(&o.force, "force", false, "send the originals through again, and write even those that are unchanged")
	flags.StringSliceVar(&o.only, "only", nil, "run just these stages or subflows; one that is fed from elsewhere stays up")
	flags.BoolVar(&o.drain, "drain", false, "with --only, exit when the input is empty")
	flags.UintVar(&o.limit, "limit", 0, "a trial: each source sends at most this many records, saves no position and sweeps nothing")
	flags.StringArrayVar(&o.sources, "source", nil, "read just this source, source stage or subflow")
	flags.BoolVar(&o.watch, "watch", false, "show what becomes of a sample, and what changes whenever a stylesheet is saved; write nothing")
	flags.StringArrayVar(&o.captured, "input", nil, "with --watch, as STAGE=FILE: the sample is these records, and no source is read")
	shared := declareShared(command, stores.Defaults())
	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case flags.Changed("limit") && o.limit == 0:
			return badUsage(errors.New("--limit must be at least 1; leave it out to read everything"))
		case o.watch:
			return in.watchFlow(command, shared, args[0], o)
		case len(o.captured) > 0:
			return badUsage(errors.New("captured records must not take the place of newer ones in a target, so --input needs --watch; harvest test takes it too"))
		}
		return in.runFlow(command, shared, args[0], o)
	}
	return command
}

func (in *invocation) reprocessCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "reprocess FLOW",
		Short: "Send the stored originals through a flow, and contact no source",
		Args:  oneArgument,
	}
	o := runOptions{reprocess: true}
	command.Flags().BoolVar(&o.force, "force", false, "write even the records that are unchanged")
	command.Flags().StringArrayVar(&o.sources, "source", nil, "send just those of this source, source stage or subflow")
	shared := declareShared(command, stores.Defaults())
	command.RunE = func(command *cobra.Command, args []string) error {
		return in.runFlow(command, shared, args[0], o)
	}
	return command
}

func (in *invocation) runFlow(command *cobra.Command, shared *sharedSettings, path string, o runOptions) error {
	plan, problems, err := in.planRun(shared, command, path)
	if err != nil {
		return err
	}
	stages := plan.Stages
	if len(o.only) > 0 {
		if stages, err = plan.Part(o.only, o.drain); err != nil {
			return cmp.Or(in.heed(plan.Problems(nil)), badUsage(fmt.Errorf("--only: %w", err)))
		}
	}
	for _, s := range stages {
		s.Sink.Force, s.Source.Force = s.Sink.Force || o.force, s.Source.Force || o.force
	}
	in.reading = o.reading(plan)
	return in.runPlan(command.Context(), &shared.Settings, plan, stages, problems)
}

func (o runOptions) reading(plan *flow.Plan) runner.Reading {
	reading := runner.Reading{Limit: int(o.limit), Reprocess: o.reprocess}
	for _, name := range o.sources {
		found, _ := plan.Find(name) // It may be a name that a source gives itself.
		before := len(reading.OnlySources)
		for _, s := range found {
			if s.Kind.Role == stage.RoleSource {
				reading.OnlySources = append(reading.OnlySources, s.Name)
			}
		}
		if len(reading.OnlySources) == before {
			reading.OnlySources = append(reading.OnlySources, name)
		}
	}
	return reading
}

// runPlan checks and runs some or all of a flow's stages, unless that would read
// a source that is being read. Any number of copies of other stages may run.
// known lists the problems that have been found already.
func (in *invocation) runPlan(ctx context.Context, shared *stores.Settings, plan *flow.Plan, stages []*runner.Stage, known yamldoc.Problems) error {
	stderr := in.prepareEnv(shared)
	defer runner.Close(stages) //nolint:errcheck // Those that have run are closed by then.
	if err := in.heed(slices.Concat(known, plan.Problems(stages), plan.OpenToRun(ctx, stages, in.env()))); err != nil {
		return err
	}
	in.reading.SourcesAtOnce, in.plan = plan.SourcesAtOnce, plan
	return in.whileLocked(shared, plan.Dir, claimsOf(plan, stages), func() error { return in.runAndClose(ctx, shared, stages, stderr) })
}
