package e2e

import (
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestScripts(t *testing.T) { runScripts(t, testscript.Params{Dir: "testdata"}) }

// These scripts reach SQL that no other test runs on PostgreSQL.
func TestScriptsOnPostgres(t *testing.T) {
	for _, name := range []string{"window-unfed", "rename-explain", "strangers", "moved"} {
		address := services.Postgres(t).NewDatabase(t)
		runScripts(t, testscript.Params{Files: []string{"testdata/" + name + ".txtar"}, Setup: func(env *testscript.Env) error {
			env.Setenv("HARVEST_DATABASE", address)
			return nil
		}})
	}
}

func runScripts(t *testing.T, params testscript.Params) {
	params.RequireExplicitExec = true
	params.Cmds = map[string]func(*testscript.TestScript, bool, []string){"exits": exits}
	testscript.Run(t, params)
}

// exits is "exits CODE COMMAND ARGS…".
func exits(script *testscript.TestScript, _ bool, args []string) {
	err := script.Exec(args[1], args[2:]...)
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	if !hasExited || strconv.Itoa(exit.ExitCode()) != args[0] {
		script.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
