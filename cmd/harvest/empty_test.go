package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"harvest/internal/cli"
	"harvest/internal/runner"
)

// eachCommand visits every command that does work, with a way to call it. The call
// adds an empty broker, so that nothing runs even if the value under test is allowed.
func eachCommand(t *testing.T, visit func(command *cobra.Command, call func(args ...string) (said string))) {
	t.Chdir(t.TempDir())
	all := kinds()
	var walk func(program int, command *cobra.Command)
	walk = func(program int, command *cobra.Command) {
		for _, child := range command.Commands() {
			walk(program, child)
		}
		if !command.Runnable() {
			return
		}
		visit(command, func(args ...string) string {
			var said strings.Builder
			// A command that is let through by mistake must not stay up.
			stop := make(chan struct{})
			close(stop)
			p := cli.Process{Args: append(strings.Fields(command.CommandPath())[1:], args...), Getenv: func(string) string { return "" },
				Stdin: strings.NewReader(""), Stdout: &said, Stderr: &said, Stop: stop}
			if command.Flags().Lookup("broker") != nil {
				p.Args = append(p.Args, "--broker=")
			}
			var code int
			if program == 0 {
				code = cli.RunOperator(t.Context(), p, all)
			} else {
				code = cli.RunStage(t.Context(), p, all[program-1])
			}
			if code != cli.ExitUsage {
				t.Fatalf("%s %q exited %d: %s", command.CommandPath(), args, code, &said)
			}
			return said.String()
		})
	}
	for program, root := range cli.Commands(all) {
		walk(program, root)
	}
}

// argumentLists has a list of each length that the command takes, the shortest first.
func argumentLists(command *cobra.Command) (lists [][]string) {
	for count := range 4 {
		if args := slices.Repeat([]string{"x"}, count); command.ValidateArgs(args) == nil {
			lists = append(lists, args)
		}
	}
	return lists
}

func TestEveryEmptyFlagIsRefused(t *testing.T) {
	hasDefault := make(map[string]bool)
	for _, kind := range kinds() {
		for _, s := range runner.NewLone(kind).Settings {
			hasDefault[kind.Name+" "+s.Name] = s.Default != ""
		}
	}
	eachCommand(t, func(command *cobra.Command, call func(...string) string) {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			// The hidden flags are sinks' settings.
			isAllowed := hasDefault[command.CommandPath()+" "+flag.Name] || flag.Hidden && flag.DefValue != "" ||
				command.CommandPath() == "harvest serve" && flag.Name == "listen"
			args := argumentLists(command)[0]
			if flag.Name == "flow" && strings.Contains(command.Use, "[FLOW]") && len(args) > 0 {
				args = args[1:]
			}
			said := call(append(args, "--"+flag.Name+"=")...)
			isRefused := strings.Contains(said, "--"+flag.Name+" is empty") || strings.Contains(said, `invalid argument ""`)
			if isRefused == isAllowed {
				t.Errorf("%s --%s '' said: %s", command.CommandPath(), flag.Name, said)
			}
		})
	})
}

func TestEveryEmptyArgumentIsRefused(t *testing.T) {
	takeValues := []string{"harvest settings set", "harvest settings remove"}
	eachCommand(t, func(command *cobra.Command, call func(...string) string) {
		for _, args := range argumentLists(command) {
			for i := range args {
				given := slices.Replace(slices.Clone(args), i, i+1, "")
				isAllowed := i > 0 && slices.Contains(takeValues, command.CommandPath())
				if said := call(given...); strings.Contains(said, "is empty; usage") == isAllowed {
					t.Errorf("%s %q said: %s", command.CommandPath(), given, said)
				}
			}
		}
	})
}
