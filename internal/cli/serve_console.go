package cli

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"harvest/internal/config"
	"harvest/internal/console"
	"harvest/internal/flow"
	"harvest/internal/listen"
	"harvest/internal/preview"
	"harvest/internal/stores"
)

// declareConsole gives the console a token of its own, since whoever may send
// records or URLs to a stage has listen-token, and must not be able to steer.
func declareConsole(where *listen.Settings) config.Set {
	where.Names = strings.NewReplacer("listen-token", "console-token")
	declared := config.Declare(where)
	for _, s := range declared {
		s.Name, s.Help = where.Names.Replace(s.Name), where.Names.Replace(s.Help)
	}
	return declared
}

// consoleHandler makes what is served at /. end is called when no request is under way any more.
func (s *server) consoleHandler(token string) (handler http.Handler, end func()) {
	secrets := []string{token}
	for _, shared := range s.allStores() {
		secrets = append(secrets, shared.APIKey, shared.MonitorToken)
	}
	var flows []console.Flow
	for _, f := range s.flows {
		flows = append(flows, console.Flow{Name: f.Name, Stores: f.Stores, Plan: f.plan, Rehearse: f.rehearse, State: f.State, RunNow: f.RunNow})
	}
	if len(flows) == 0 {
		flows = []console.Flow{{Stores: func() *stores.Settings { return s.stores }}}
	}
	pages := console.New(flows, secrets, s.log)
	return pages, pages.Close
}

func (f *servedFlow) plan() (*flow.Plan, error) {
	r, err := f.read(f.server.intake)
	if err != nil {
		return nil, err
	}
	return r.plan, slices.Concat(r.problems, r.plan.Problems(nil)).Err()
}

func (f *servedFlow) rehearse(ctx context.Context, use func(preview.Flow, preview.Options) error) error {
	r, err := f.read(ctx)
	if err != nil {
		return err
	}
	// Runs log the warnings.
	r.Stderr, r.shared.GiveUpAfter = io.Discard, operatorPatience
	return r.withOpened(r.plan.Stages, func(_ operation, opened preview.Flow) error {
		return use(opened, preview.Options{Kinds: r.kinds, Env: r.quietEnv(), Examples: usualExamples})
	})
}
