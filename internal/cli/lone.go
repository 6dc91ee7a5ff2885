package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"harvest/internal/config"
	"harvest/internal/javaloader"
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
	argsSetting := slices.IndexFunc(settings, func(s *config.Setting) bool { return s.Args })
	triesFiles := argsSetting < 0 && kind.Role == stage.RoleTransform
	var java *javaloader.Names
	command := &cobra.Command{
		Use:  kind.Name,
		Long: kind.Summary + "\n\nEach setting can also come from the environment: --give-up-after is HARVEST_GIVE_UP_AFTER.",
		Args: cobra.ExactArgs(0),
		RunE: func(command *cobra.Command, args []string) error {
			err := errors.Join(java.Apply(settings, in.Getenv, in.log), settings.FromFlags(command.Flags(), args), lone.BindLive())
			if err = cmp.Or(err, missing(settings)); err != nil {
				return badUsage(err)
			}
			in.logAsSet(&shared)
			lone.KeepPrivate(settings.SecretFiles()...)
			if asked, err := lone.Inquire(in.intake, in.env(), stage.Terminal{Out: in.Stdout, JSON: in.asJSON}); asked || err != nil {
				return err
			}
			if triesFiles && len(args) > 0 {
				if err := in.giveLiveValues(lone.Stage, &shared); err != nil {
					return err
				}
				return in.tryTransform(command.Context(), lone.Stage, args)
			}
			if err := java.Complete(&shared); err != nil {
				return badUsage(err)
			}
			if err := in.takeStoresHere(&shared); err != nil {
				return err
			}
			if err := errors.Join(shared.Resolve("."), lone.Wire(shared.OnPipes())); err != nil {
				return badUsage(err)
			}
			return in.runStages(command.Context(), &shared, []*runner.Stage{lone.Stage})
		},
	}
	command.CompletionOptions.DisableDefaultCmd = true
	if triesFiles {
		command.Use, command.Args = kind.Name+" [FILE…]", cobra.ArbitraryArgs
		command.Long += "\nGiven files, it prints their results and uses no queue."
	} else if argsSetting >= 0 {
		command.Use, command.Args = kind.Name+" "+strings.ToUpper(settings[argsSetting].Name)+"…", cobra.ArbitraryArgs
	}
	settings.AddFlags(command.Flags())
	allowClearing(command, lone.Settings...)
	java = javaloader.Declare(kind.Name, command.Flags())
	return command
}

func missing(settings config.Set) error {
	var problems []error
	for _, s := range settings.Missing() {
		problems = append(problems, fmt.Errorf("give --%s or %s: %s", s.Name, s.Variable(), s.Help))
	}
	return errors.Join(problems...)
}
