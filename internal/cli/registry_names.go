package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"harvest/internal/naming"
	"harvest/internal/runner"
	"harvest/internal/stores"
	"harvest/pkg/queue"
	"harvest/pkg/stage"
)

func (u *upkeep) namingStores(broker queue.Broker) naming.Stores {
	return naming.Stores{DB: u.db, Session: u.worker.Session, Originals: u.originals,
		Queues: func(pattern string) ([]queue.Info, error) { return u.listQueues(broker, pattern) }}
}

// withNames is for work on the names in a flow. The broker is opened only if a name has changed.
func (u *upkeep) withNames(stages []*runner.Stage, use func(naming.Stores, naming.Flow) error) (err error) {
	names := naming.Flow{Name: u.flow.Name}
	if u.flowPath != "" {
		if names.File, err = filepath.Abs(u.flowPath); err != nil {
			return err
		}
	}
	for _, s := range stages {
		names.Stages = append(names.Stages, naming.Stage{Name: s.Name, SourceName: s.Source.Name})
	}
	held := u.namingStores(nil)
	held.Queues = func(pattern string) (queues []queue.Info, err error) {
		err = u.withBroker(func(broker queue.Broker) error {
			queues, err = u.listQueues(broker, pattern)
			return err
		})
		return queues, err
	}
	return u.outages.Retry(u.intake, func() error { return use(held, names) })
}

// checkNames stops a flow from which a name has vanished, as a run would
// strand that name's work, or take its records for another source's.
func (in *invocation) checkNames(shared *stores.Settings, running []*runner.Stage) error {
	if in.flow == nil || shared.Database == "" || !hasRole(running, stage.RoleSource) {
		return nil
	}
	// A machine that runs part of a flow may lack the variables for the other parts' names.
	plan := in.flow.Plan(in.kinds)
	if len(plan.Stages) != len(running) && plan.Problems(plan.Stages).Err() != nil {
		return nil
	}
	u := &upkeep{operation: in.operationOn(shared)}
	return u.withAnyRegistry(func() error {
		return u.withNames(plan.Stages, func(held naming.Stores, names naming.Flow) error {
			vanished, err := held.Check(in.intake, names)
			if err != nil {
				return err
			}
			switch unexplained, err := u.followProgram(vanished, names); {
			case err != nil:
				return err
			case len(unexplained) == 0:
				return held.Forget(in.intake, names, vanished)
			case in.flowPath == "":
				return explainVanishedFromProgram(unexplained)
			default:
				return explainVanished(unexplained, in.flowPath)
			}
		})
	})
}

func explainVanished(vanished []naming.Vanished, file string) error {
	var text strings.Builder
	flowFlag := " --flow " + shellWord(file)
	for _, v := range vanished {
		fmt.Fprintf(&text, "the %s %s has stored records or queued work, but %s no longer has it\n", v.Kind, shellWord(v.Name), file)
		fmt.Fprintf(&text, "  if it was renamed: harvest registry rename %s %s %s%s\n",
			v.Kind, shellWord(v.Name), shellWord(cmp.Or(v.Successor, "NEW")), flowFlag)
		for _, source := range v.Sources[:min(len(v.Sources), 3)] {
			if slices.Contains(v.Shared, source) {
				fmt.Fprintf(&text, "  another stage reads %s too, so to take only these records out, give harvest remove a --set or --id\n", shellWord(source))
			} else {
				fmt.Fprintf(&text, "  if its records are to leave the targets: harvest remove --source %s%s\n", shellWord(source), flowFlag)
			}
		}
	}
	return fmt.Errorf("%sto go on without it: harvest registry forget --vanished%s", &text, flowFlag)
}
