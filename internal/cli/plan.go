package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"harvest/internal/config"
	"harvest/internal/flow"
	"harvest/internal/stores"
	"harvest/internal/yamldoc"
)

// planRun reads a flow that is to use its stores, and lists what is wrong with those.
func (in *invocation) planRun(shared *sharedSettings, command *cobra.Command, path string) (*flow.Plan, yamldoc.Problems, error) {
	read, err := in.resolve(shared, command, path)
	if read == nil {
		return nil, nil, errorInFile(err)
	}
	read.Tried = in.triedSettings
	plan := read.Plan(in.kinds)
	return plan, storeProblems(plan, &shared.Settings, err), nil
}

// storeProblems takes the error from resolving the settings, of which the plan knows only what is in the file.
func storeProblems(plan *flow.Plan, shared *stores.Settings, err error) yamldoc.Problems {
	problems := plan.StoreProblems()
	if _, isInFile := errors.AsType[yamldoc.Problem](err); err != nil && !isInFile {
		problems.Add(plan.Top(), "%v", err)
	}
	if shared.OnActiveMQ() && !plan.IsNamed {
		problems.Add(plan.Top(), "on ActiveMQ a flow needs a name that no other flow on the broker has")
	}
	return problems
}

// planOnly reads a flow for a command that uses none of its queues or targets.
func (in *invocation) planOnly(path string) (*flow.Plan, error) {
	process := config.Declare(new(stores.Defaults()))
	_ = process.FromEnvironment(in.Getenv) // They matter only to a flow with live settings, which will then say so.
	read, err := flow.Read(path, process, in.Getenv)
	if read == nil {
		return nil, errorInFile(err)
	}
	read.Tried = in.triedSettings
	return read.Plan(in.kinds), nil
}

// flowMistakes is an error that is printed as it stands, a mistake to a line,
// so that an editor can follow each file:line.
type flowMistakes struct{ error }

func (m flowMistakes) Unwrap() error { return m.error }

func mistakes(err error) error {
	if err == nil {
		return nil
	}
	return badUsage(flowMistakes{err})
}

func errorInFile(err error) error {
	if problem, isInFile := errors.AsType[yamldoc.Problem](err); isInFile {
		return mistakes(problem)
	}
	return badUsage(err)
}

// heed prints the warnings, and returns the mistakes.
func (in *invocation) heed(problems yamldoc.Problems) error {
	for _, problem := range problems.Sorted() {
		if problem.IsWarning && in.logFormat.IsJSON {
			in.log.Warn(problem.Error())
		} else if problem.IsWarning {
			fmt.Fprintln(in.Stderr, printable(problem.Error()))
		}
	}
	return mistakes(problems.Err())
}

// tryingSettings is for a command that opens a flow's stages without running them.
func (in *invocation) tryingSettings(command *cobra.Command) *cobra.Command {
	command.Flags().StringVar(&in.triedSettings, "settings", "",
		"the live settings for bound stages: edit, a version's number, or a JSON file (default the active version)")
	return command
}
