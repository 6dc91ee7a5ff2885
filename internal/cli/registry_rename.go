package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"harvest/internal/batch"
	"harvest/internal/naming"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

func (in *invocation) registryRenameCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rename source|flow|stage OLD NEW",
		Short: "Give what is stored and queued for a source, a flow or a stage to another name",
		Long: "Give what is stored and queued for a source, a flow or a stage to another name. If that name is in use,\n" +
			"the two are merged. Stop the flow first. If the command is interrupted, run it again.",
		Args: cobra.ExactArgs(3),
	}
	return in.keepUp(command, func(ctx context.Context, u *upkeep, args []string) error {
		kind, from, to := args[0], args[1], args[2]
		if err := u.checkRename(kind, from, to); err != nil {
			return badUsage(err)
		}
		err := u.withRegistry(func() error {
			return u.withBroker(func(broker queue.Broker) error { return u.rename(ctx, broker, kind, from, to) })
		})
		if err != nil {
			return err
		}
		text := fmt.Sprintf("Renamed the %s %s to %s.", kind, from, to)
		if kind == naming.KindSource {
			text += " Wherever it is read, source-name must now be that, unless it is the default."
		}
		return u.result(map[string]string{"renamed": kind, "from": from, "to": to}, text)
	})
}

func (u *upkeep) checkRename(kind, from, to string) error {
	switch {
	case kind != naming.KindSource && kind != naming.KindFlow && kind != naming.KindStage:
		return fmt.Errorf("a source, a flow or a stage can be renamed, not %q", kind)
	case from == to:
		return errors.New("give two different names")
	case kind == naming.KindSource:
		return (&record.Record{Lineage: record.Lineage{Source: to}}).Check()
	case kind == naming.KindStage && !u.hasFlow():
		return errors.New("give --flow, the flow that has the stage")
	case kind == naming.KindStage:
		// One within a subflow has a dotted name.
		return cmp.Or(queue.CheckName(from), queue.CheckName(to))
	}
	return cmp.Or(queue.CheckSegment(from), queue.CheckSegment(to))
}

func (u *upkeep) renamer(ctx context.Context, broker queue.Broker) naming.Renamer {
	r := naming.Renamer{Stores: u.namingStores(broker), Browse: broker.Browse}
	r.Requeue = func(q queue.Info, change func(*queue.Message)) error {
		return batch.TakeEach(ctx, broker, q, func(next queue.Batch) error {
			for i := range next.Messages {
				change(&next.Messages[i])
			}
			return next.Commit(context.WithoutCancel(ctx), next.Messages)
		})
	}
	return r
}

func (u *upkeep) rename(ctx context.Context, broker queue.Broker, kind, from, to string) error {
	r := u.renamer(ctx, broker)
	flows, err := u.flowsConcerned(ctx, r.Stores, kind, from, to)
	if err != nil {
		return err
	}
	release, err := u.lockFlows(ctx, flows)
	if err != nil {
		return err
	}
	defer release()
	if kind == naming.KindSource {
		return r.RenameSource(ctx, from, to)
	}
	if u.hasFlow() {
		if r.Kept, err = u.statedSources(); err != nil {
			return badUsage(err)
		}
	}
	if kind == naming.KindStage {
		return r.RenameStage(ctx, u.flow.Name, from, to)
	}
	return r.RenameFlow(ctx, from, to)
}

// flowsConcerned goes by both names, since the new one may be in use.
func (u *upkeep) flowsConcerned(ctx context.Context, held naming.Stores, kind, from, to string) ([]string, error) {
	switch kind {
	case naming.KindSource:
		return held.FlowsOfSources(ctx, from, to)
	case naming.KindStage:
		return held.FlowsOfPlaces(ctx, u.flow.Name+"."+from, u.flow.Name+"."+to)
	}
	return held.FlowsOfPlaces(ctx, from, to)
}

func (u *upkeep) statedSources() (names []string, err error) {
	stages, err := u.flow.Build(u.kinds)
	for _, s := range stages {
		names = append(names, s.Source.Name)
	}
	return names, err
}
