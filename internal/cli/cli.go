// Package cli is the command line of every Harvest binary.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"harvest/internal/flow"
	"harvest/internal/monitor"
	"harvest/internal/runner"
	"harvest/pkg/database"
	"harvest/pkg/stage"
)

// The exit codes.
const (
	ExitDone     = 0
	ExitFailed   = 1
	ExitUsage    = 2
	ExitRejected = 3
)

// Process is what a command has of its surroundings.
type Process struct {
	// Args leaves out the program's name.
	Args           []string
	Getenv         func(string) string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Stop asks the command to settle the work in hand and end. It may be nil.
	Stop <-chan struct{}
}

// exitError is an error with an exit code other than ExitFailed.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func badUsage(err error) error {
	if err == nil {
		return nil
	}
	return exitError{err, ExitUsage}
}

// invocation is one run of a command.
type invocation struct {
	Process
	logging
	// intake ends at Stop.
	intake context.Context
	asJSON bool
	// kinds are those that flows may use.
	kinds []stage.Kind
	flowFile
	// patience and reading are for the stages that it runs.
	patience time.Duration
	reading  runner.Reading
	// plan is the whole flow that they are of, or nil.
	plan *flow.Plan
	// lockedOn is the PostgreSQL database that holds the run's lock, or nil.
	lockedOn *database.DB
	// board is nil if nothing monitors the process. served is nil but for a run of harvest serve.
	board  *monitor.Board
	served *servedRun
	// restartsFailed is runner.Runner's RestartsFailed.
	restartsFailed bool
	// triedSettings is flow.Flow's Tried.
	triedSettings string
}

func newInvocation(ctx context.Context, p Process) (in *invocation, end func()) {
	intake, stop := context.WithCancel(ctx)
	go func() {
		select {
		case <-p.Stop:
			stop()
		case <-intake.Done():
		}
	}()
	in = &invocation{Process: p, intake: intake}
	in.log = in.newLog(p.Stderr)
	return in, stop
}

func execute(ctx context.Context, p Process, build func(*invocation) *cobra.Command) int {
	in, end := newInvocation(ctx, p)
	defer end()
	in.foreseeLogFormat()
	root := build(in)
	in.addCommonFlags(root)
	root.SetArgs(append([]string{}, p.Args...))
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	root.SetFlagErrorFunc(suggestFlag)
	root.SilenceErrors, root.SilenceUsage = true, true

	// Whatever cobra refuses before a command starts is bad usage.
	failureCode := ExitUsage
	root.PersistentPreRunE = func(command *cobra.Command, args []string) error {
		failureCode = ExitFailed
		// Cobra would check the flags' groups only after this.
		return badUsage(cmp.Or(in.refuseEmpty(command, args), command.ValidateRequiredFlags(), command.ValidateFlagGroups()))
	}
	err := root.ExecuteContext(ctx)
	if err == nil {
		return ExitDone
	}
	code := exitCode(err, failureCode)
	if in.logFormat.IsJSON {
		in.log.Error(strings.TrimSpace(err.Error()), "exit_code", code)
		return code
	}
	prefix := root.Name() + ": "
	if errors.As(err, new(flowMistakes)) {
		prefix = ""
	}
	for line := range strings.Lines(strings.TrimSpace(err.Error()) + "\n") {
		fmt.Fprint(p.Stderr, prefix, printable(line))
	}
	return code
}

func exitCode(err error, failureCode int) int {
	if coded, isCoded := errors.AsType[exitError](err); isCoded {
		return coded.code
	}
	switch {
	case errors.As(err, new(stage.UsageError)):
		return ExitUsage
	case errors.As(err, new(stage.RejectionError)):
		return ExitRejected
	}
	return failureCode
}
