package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"harvest/internal/config"
	"harvest/internal/runner"
	"harvest/pkg/stage"
)

const sinkChoiceHelp = "\n\nIt works through the sinks of --flow. Without a flow, give the settings of one sink as you\n" +
	"would to its own binary, such as --rmap-api-baseuri, or --es-url and --index."

// sinkChoice is how a command finds the sinks to work through.
type sinkChoice struct {
	name string
	// lone has a stage of each kind of sink; declaredBy counts those that have each setting.
	lone       []*runner.Stage
	declaredBy map[string]int
}

// chooseSinks gives command every sink's settings as flags. Call it after the others are declared.
func chooseSinks(command *cobra.Command, kinds []stage.Kind) *sinkChoice {
	choice := &sinkChoice{declaredBy: make(map[string]int)}
	command.Long += sinkChoiceHelp
	command.Flags().StringVar(&choice.name, "sink", "", "only this sink of the flow; without a flow, the kind of sink, if its flags do not tell")
	for _, kind := range kinds {
		if kind.Role != stage.RoleSink {
			continue
		}
		s := runner.NewStage(kind.Name, kind)
		s.Settings = slices.DeleteFunc(s.Settings.InFlow(), func(setting *config.Setting) bool {
			return choice.declaredBy[setting.Name] == 0 && command.Flags().Lookup(setting.Name) != nil
		})
		for _, setting := range s.Settings {
			if choice.declaredBy[setting.Name]++; choice.declaredBy[setting.Name] == 1 {
				config.Set{setting}.AddFlags(command.Flags())
				command.Flags().Lookup(setting.Name).Hidden = true
				allowClearing(command, setting)
			}
		}
		choice.lone = append(choice.lone, s)
	}
	return choice
}

// stages returns none if neither a flow nor a sink was given. An error is bad usage.
func (c *sinkChoice) stages(u *upkeep) ([]*runner.Stage, error) {
	if u.flow == nil {
		// Without sinks of its own to go by, the command has those of the flow here.
		isLone := slices.ContainsFunc(c.lone, func(s *runner.Stage) bool {
			return s.Name == c.name || slices.ContainsFunc(s.Settings.Names(), u.command.Flags().Changed)
		})
		if isLone || !u.hasFlow() {
			return c.loneStage(u)
		}
	}
	for name := range c.declaredBy {
		if u.command.Flags().Changed(name) {
			return nil, fmt.Errorf("--%s is for use without --flow; a flow's sinks have their own settings", name)
		}
	}
	stages, err := u.flow.Build(u.kinds)
	if err != nil {
		return nil, err
	}
	return c.named(slices.DeleteFunc(stages, func(s *runner.Stage) bool { return s.Kind.Role != stage.RoleSink }))
}

func (c *sinkChoice) named(sinks []*runner.Stage) ([]*runner.Stage, error) {
	if c.name == "" {
		return sinks, nil
	}
	if i := slices.IndexFunc(sinks, func(s *runner.Stage) bool { return s.Name == c.name }); i >= 0 {
		return sinks[i : i+1], nil
	}
	return nil, fmt.Errorf("there is no sink %s; the choices are %s", c.name, stageNames(sinks))
}

func stageNames(stages []*runner.Stage) string {
	names := make([]string, len(stages))
	for i, s := range stages {
		names[i] = s.Name
	}
	return strings.Join(names, ", ")
}

func (c *sinkChoice) loneStage(u *upkeep) ([]*runner.Stage, error) {
	flags := u.command.Flags()
	chosen, err := c.named(slices.DeleteFunc(slices.Clone(c.lone), func(s *runner.Stage) bool {
		return c.name == "" && !slices.ContainsFunc(s.Settings, func(setting *config.Setting) bool {
			return c.declaredBy[setting.Name] == 1 && flags.Changed(setting.Name)
		})
	}))
	if len(chosen) > 1 {
		err = fmt.Errorf("these settings are for different sinks (%s); give those of one", stageNames(chosen))
	}
	if err != nil || len(chosen) == 0 {
		return nil, err
	}
	settings := chosen[0].Settings
	if err := errors.Join(settings.FromEnvironment(u.Getenv), settings.FromFlags(flags, nil)); err != nil {
		return nil, err
	}
	return chosen, missing(settings)
}

var errNoSink = errors.New("give --flow, or the settings of a sink, such as --rmap-api-baseuri, or --es-url and --index")
