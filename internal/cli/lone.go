package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"harvest/internal/config"
	"harvest/internal/runner"
	"harvest/internal/stores"
	"harvest/pkg/stage"
)

// RunStage is the binary for one kind of stage. It returns the exit code.
func RunStage(ctx context.Context, p Process, kind stage.Kind) int {
	return execute(ctx, p, func(in *invocation) *cobra.Command { return in.loneCommand(kind) })
}

func (in *invocation) loneCommand(kind stage.Kind) *cobra.Command {
	lone, shared := runner.NewLone(kind), stores.Defaults()
	settings := slices.Concat(lone.Settings, config.Declare(&shared))
	command := &cobra.Command{
		Use:  kind.Name,
		Long: kind.Summary + "\n\nEach setting can also come from the environment: --give-up-after is HARVEST_GIVE_UP_AFTER.",
		Args: cobra.ExactArgs(0),
		RunE: func(command *cobra.Command, args []string) error {
			err := errors.Join(settings.FromEnvironment(in.Getenv), settings.FromFlags(command.Flags(), args))
			if err == nil {
				err = errors.Join(missing(settings), shared.Resolve("."), lone.Wire(shared.OnPipes()))
			}
			if err != nil {
				return badUsage(err)
			}
			return in.runStages(command.Context(), &shared, []*runner.Stage{lone.Stage})
		},
	}
	command.CompletionOptions.DisableDefaultCmd = true
	for _, setting := range settings {
		if setting.Args {
			command.Use, command.Args = kind.Name+" "+strings.ToUpper(setting.Name)+"…", cobra.ArbitraryArgs
		}
	}
	settings.AddFlags(command.Flags())
	return command
}

func missing(settings config.Set) error {
	var problems []error
	for _, s := range settings.Missing() {
		problems = append(problems, fmt.Errorf("give --%s or %s: %s", s.Name, s.Variable(), s.Help))
	}
	return errors.Join(problems...)
}
