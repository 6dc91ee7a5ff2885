package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"harvest/internal/listen"
	"harvest/internal/monitor"
	"harvest/internal/stores"
)

// defaultListen is for a server without flows, which would otherwise do nothing.
const defaultListen = "127.0.0.1:8480"

// server is harvest serve at work.
type server struct {
	*invocation
	command *cobra.Command
	// stores are what is served when there are no flows, and are resolved only then.
	stores *stores.Settings
	// flows are in the order given.
	flows     []*servedFlow
	databases servedDatabases
}

func (in *invocation) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve [FLOW…]",
		Short: "Keep flows running on their schedules, and serve the console",
		Long: "Keep flows running on their schedules, which each gives as every. With --listen, serve the console,\n" +
			"the live settings at /meta, /metrics and the health checks. With no flow, serve just those, at " + defaultListen + " by default.",
	}
	var where listen.Settings
	own := declareConsole(&where)
	own.AddFlags(command.Flags())
	allowEmpty(command, "listen") // It is how a service file does without the console.
	shared := declareShared(command, stores.Defaults())
	command.RunE = func(command *cobra.Command, paths []string) error {
		if err := errors.Join(own.FromEnvironment(in.Getenv), own.FromFlags(command.Flags(), nil)); err != nil {
			return badUsage(err)
		}
		// Runs write side by side.
		in.Stdout, in.Stderr = &switchedWriter{out: in.Stdout}, &switchedWriter{out: in.Stderr}
		if len(paths) > 0 {
			if err := errors.Join(shared.declared.FromEnvironment(in.Getenv), shared.declared.FromFlags(command.Flags(), nil)); err != nil {
				return badUsage(err)
			}
			in.logAsSet(&shared.Settings)
		} else if _, err := in.resolve(shared, command, ""); err != nil {
			return err
		} else if where.Address == "" {
			where.Address = defaultListen
		}
		if path := flowIn("."); len(paths) == 0 && path != "" {
			in.log.Info("no flow is named, so none will run; harvest serve " + path + " runs this folder's")
		}
		s := &server{invocation: in, command: command, stores: &shared.Settings}
		defer s.databases.close()
		if err := s.addFlows(paths); err != nil {
			return err
		}
		if len(s.flows) > 0 && !slices.ContainsFunc(s.allStores(), func(of *stores.Settings) bool { return !of.LogFormat.IsJSON }) {
			shared.LogFormat.IsJSON = true
			in.logAsSet(&shared.Settings)
		}
		return s.serve(command.Context(), where)
	}
	return command
}

// addFlows lets no flow's mistake stop the others, as after a reboot nobody may be there to mend it.
func (s *server) addFlows(paths []string) error {
	var problems []error
	for _, path := range paths {
		f, err := s.newFlow(path)
		if err != nil {
			return err
		} else if twin := s.flowCalled(f.Name); twin != nil {
			return badUsage(fmt.Errorf("%s and %s are both called %s; give each a name of its own", twin.Path, f.Path, f.Name))
		}
		s.flows, problems = append(s.flows, f), append(problems, f.look.Mistake)
	}
	if slices.Contains(problems, nil) {
		return nil
	}
	return errors.Join(problems...)
}

// flowCalled returns nil if no such flow is served.
func (s *server) flowCalled(name string) *servedFlow {
	if i := slices.IndexFunc(s.flows, func(f *servedFlow) bool { return f.Name == name }); i >= 0 {
		return s.flows[i]
	}
	return nil
}

func (s *server) serve(ctx context.Context, where listen.Settings) error {
	s.board = monitor.NewBoard()
	s.board.Stopping, s.board.Flows, s.board.Queues = s.intake.Done(), s.states, s.queuesOf
	s.board.Require("database", s.pingDatabases)
	if where.Address != "" {
		listener, err := listen.New(where)
		if err != nil {
			return badUsage(err)
		}
		console, closeConsole := s.consoleHandler(where.Token)
		defer closeConsole()
		end, err := s.serveUntilEnd(listener, s.routes(console))
		if err != nil {
			return err
		}
		defer end()
	}
	monitored := map[string]bool{"": true}
	for _, shared := range s.allStores() {
		if !monitored[shared.Monitor] {
			monitored[shared.Monitor] = true
			listener, err := shared.MonitorServer()
			if err != nil {
				return badUsage(err)
			}
			end, err := s.serveBoard(listener)
			if err != nil {
				return err
			}
			defer end()
		}
	}
	var keeping sync.WaitGroup
	for _, f := range s.flows {
		keeping.Go(func() {
			defer f.closeSession()
			f.Keep(ctx, s.intake)
		})
	}
	<-s.intake.Done()
	s.log.Info("settling the work in hand; a second signal leaves it for redelivery")
	keeping.Wait()
	return nil
}
