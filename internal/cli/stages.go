package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"harvest/internal/runner"
	"harvest/internal/stores"
	"harvest/pkg/outage"
	"harvest/pkg/stage"
)

// runStages opens wired stages, runs them, and accounts for their records.
func (in *invocation) runStages(ctx context.Context, shared *stores.Settings, stages []*runner.Stage) error {
	stderr := in.prepareEnv(shared)
	if err := in.openStages(ctx, stages); err != nil {
		return badUsage(errors.Join(err, runner.Close(stages)))
	}
	return in.runAndClose(ctx, shared, stages, stderr)
}

// prepareEnv comes before stages are opened to run. It returns where the log goes.
func (in *invocation) prepareEnv(shared *stores.Settings) *switchedWriter {
	stderr := &switchedWriter{out: in.Stderr}
	in.logAsSet(shared)
	in.log, in.patience = in.newLog(stderr), shared.GiveUpAfter
	return stderr
}

// runAndClose runs opened stages, and accounts for their records.
func (in *invocation) runAndClose(ctx context.Context, shared *stores.Settings, stages []*runner.Stage, stderr *switchedWriter) error {
	if shared.Database == "" && hasRole(stages, stage.RoleSink) {
		return badUsage(errors.Join(errors.New("on ActiveMQ a sink needs database, the registry that all its copies share: "+
			"postgres://user:password@host:5432/name"), runner.Close(stages)))
	}
	if err := in.checkNames(shared, stages); err != nil {
		return errors.Join(err, runner.Close(stages))
	}
	endProgress := in.showProgress(stderr, shared, stages)
	err := in.runOpened(ctx, shared, stages, stderr)
	endProgress()

	results := in.Stdout
	if shared.OnPipes() {
		results, in.asJSON = in.Stderr, in.asJSON || in.logFormat.IsJSON
	}
	rejected, reportErr := in.report(results, stages)
	if err = errors.Join(err, reportErr); err != nil || rejected == 0 {
		return err
	}
	return exitError{fmt.Errorf("done, but with %s", plural(rejected, "reject")), ExitRejected}
}

func (in *invocation) env() stage.Env {
	return stage.Env{Log: in.log, Stdin: in.Stdin, Outages: outage.Policy{Patience: in.patience}}
}

// quietEnv is for stages that are only checked or rehearsed, whose log would bury the answer.
func (in *invocation) quietEnv() stage.Env {
	env := in.env()
	if in.logLevel.Level() > slog.LevelDebug {
		env.Log = slog.New(slog.DiscardHandler)
	}
	return env
}

func hasRole(stages []*runner.Stage, roles ...stage.Role) bool {
	return slices.ContainsFunc(stages, func(s *runner.Stage) bool { return slices.Contains(roles, s.Kind.Role) })
}

func (in *invocation) openStages(ctx context.Context, stages []*runner.Stage) error {
	var problems []error
	for _, s := range stages {
		in.log.Debug("opening", "stage", s.Name, "kind", s.Kind.Name, "input", s.Wiring.Input)
		err := s.Open(ctx, in.env())
		if err != nil && len(stages) > 1 {
			err = fmt.Errorf("%s: %w", s.Name, err)
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// runOpened closes the stages, however it ends.
func (in *invocation) runOpened(ctx context.Context, shared *stores.Settings, stages []*runner.Stage, stderr io.Writer) (err error) {
	run := runner.Runner{Log: in.log, Patience: shared.GiveUpAfter, Connections: shared.Connections(), RestartsFailed: in.restartsFailed}
	var closeDatabase func()
	defer func() {
		// The database goes last, as a stage may have something left to store.
		if err = errors.Join(err, runner.Close(stages)); run.Database != nil {
			closeDatabase()
		}
	}()
	endShowing, err := in.showOnMonitor(shared, stages)
	if err != nil {
		return err
	}
	defer endShowing()
	in.served.noteOpened(stages)
	outages := in.outagesAsSet(shared)
	if stages[0].Wiring.StaysUp {
		outages.Patience = 0
	}
	if shared.Database == "" {
		in.log.Info("no database is set, so no history is kept")
	} else if hasRole(stages, stage.RoleSource, stage.RoleSink) || !shared.OnPipes() || len(stages[0].Live) > 0 {
		if run.Database, closeDatabase, err = in.openDatabase(shared, outages); err != nil {
			return err
		}
		defer in.requireDatabase(run.Database)()
	}
	endHistory, err := in.keepHistory(&run, shared, stages)
	if err != nil {
		return err
	}
	defer endHistory()
	if run.Broker, err = shared.OpenBroker(in.intake, stores.Pipes{In: in.Stdin, Out: in.Stdout, Rejects: stderr}, outages); err != nil {
		return err
	}
	run.QueueIdentity = shared.QueueIdentity(run.Broker)
	awaitWarnings := in.warnOfUnreadQueues(run.Broker)
	err = run.Run(ctx, in.intake, stages, in.reading)
	awaitWarnings()
	return errors.Join(err, run.Broker.Close())
}
