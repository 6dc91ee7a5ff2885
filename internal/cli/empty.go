package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"harvest/internal/config"
)

// The annotations that give an empty value a meaning.
const (
	// mayBeEmpty is a flag's.
	mayBeEmpty = "may-be-empty"
	// clearsVariable is a flag's, which may be empty while this variable is set.
	clearsVariable = "clears-variable"
	// valuesFrom is a command's: the index from which its arguments are data.
	valuesFrom = "values-from"
)

// refuseEmpty keeps an unset shell variable from widening a command to
// everything, or from turning it on another flow or store.
func (in *invocation) refuseEmpty(command *cobra.Command, args []string) error {
	if command.Name() == cobra.ShellCompRequestCmd {
		return nil // Its last argument is the word typed so far.
	}
	var problems []error
	command.Flags().Visit(func(flag *pflag.Flag) {
		if isEmpty(flag.Value) && !in.meansSomethingEmpty(flag) {
			problems = append(problems, fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name))
		}
	})
	if first, err := strconv.Atoi(command.Annotations[valuesFrom]); err == nil {
		args = args[:min(first, len(args))]
	}
	if i := slices.Index(args, ""); i >= 0 {
		problems = append(problems, fmt.Errorf("argument %d is empty; usage: %s", i+1, command.UseLine()))
	}
	return errors.Join(problems...)
}

func isEmpty(value pflag.Value) bool {
	if list, isList := value.(interface{ GetSlice() []string }); isList {
		return len(list.GetSlice()) == 0 || slices.Contains(list.GetSlice(), "")
	}
	return value.String() == ""
}

func (in *invocation) meansSomethingEmpty(flag *pflag.Flag) bool {
	_, always := flag.Annotations[mayBeEmpty]
	return always || slices.ContainsFunc(flag.Annotations[clearsVariable], func(name string) bool { return in.Getenv(name) != "" })
}

func allowEmpty(command *cobra.Command, flag string) {
	command.Flags().Lookup(flag).Annotations = map[string][]string{mayBeEmpty: nil}
}

// allowClearing lets the flag of a stage's setting be empty where that clears its default or its variable.
func allowClearing(command *cobra.Command, settings ...*config.Setting) {
	for _, s := range settings {
		if s.Default != "" {
			allowEmpty(command, s.Name)
		} else if !s.Lone {
			command.Flags().Lookup(s.Name).Annotations = map[string][]string{clearsVariable: {s.Variable()}}
		}
	}
}

// allowEmptyValues is for a command whose arguments are data from the index first on.
func allowEmptyValues(command *cobra.Command, first int) {
	command.Annotations = map[string]string{valuesFrom: strconv.Itoa(first)}
}
