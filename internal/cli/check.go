package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"harvest/internal/flow"
	"harvest/internal/runner"
	"harvest/internal/stores"
	"harvest/internal/yamldoc"
)

func (in *invocation) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check FLOW",
		Short: "Report every mistake in a flow and its stylesheets, and run nothing",
		Args:  oneArgument,
	}
	shared := declareShared(command, stores.Defaults())
	command.RunE = func(command *cobra.Command, args []string) error {
		plan, problems, err := in.planRun(shared, command, args[0])
		if problem, isInFile := errors.AsType[yamldoc.Problem](err); isInFile {
			return in.printCheck(args[0], nil, yamldoc.Problems{problem})
		} else if err != nil {
			return err
		}
		return in.printCheck(args[0], plan.Stages, append(problems, in.inspect(command.Context(), plan, plan.Stages)...))
	}
	return command
}

func (in *invocation) printCheck(path string, stages []*runner.Stage, problems yamldoc.Problems) error {
	if !in.asJSON {
		if err := in.heed(problems); err != nil {
			return err
		}
		_, err := fmt.Fprintf(in.Stdout, "%s: %s, no mistakes.\n", printable(path), plural(len(stages), "stage"))
		return err
	}
	if err := writeLines(in.Stdout, problems.Sorted()); err != nil {
		return err
	}
	if problems.Err() != nil {
		return badUsage(fmt.Errorf("%s has mistakes", path))
	}
	return nil
}

// inspect lists all that is wrong with a plan, if the needed stages are to run here.
func (in *invocation) inspect(ctx context.Context, plan *flow.Plan, needed []*runner.Stage) yamldoc.Problems {
	env := in.quietEnv()
	problems := append(plan.Problems(needed), plan.OpenToRun(ctx, needed, env)...)
	_ = runner.Close(needed) // They have done nothing that closing could lose.
	if problems.Err() == nil {
		problems = append(problems, plan.CheckLive(ctx, needed, env)...)
	}
	return problems
}
