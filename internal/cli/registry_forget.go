package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"harvest/internal/naming"
	"harvest/internal/runner"
	"harvest/pkg/database"
	"harvest/pkg/registry"
)

func (in *invocation) registryForgetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "forget",
		Short: "Drop what the registry knows of something, and leave the targets as they are",
		Long: "Drop what the registry knows of something, and leave the targets as they are. A forgotten document is no\n" +
			"longer updated or removed, and is added anew if its record comes again. To take it out, use harvest remove.",
		Args: cobra.NoArgs,
	}
	var selection registry.Selection
	flags := command.Flags()
	flags.StringVar(&selection.Source, "source", "", "the documents of this source and, unless narrowed, its originals")
	flags.StringVar(&selection.ID, "id", "", "this document, or those of this source record")
	target := flags.String("target", "", "the documents in the target with this number or address")
	imported := flags.Bool("imported", false, "the imported documents that no record has claimed")
	vanished := flags.Bool("vanished", false, "the names that --flow no longer has, so that it can run")
	addYesFlag(command)
	command.MarkFlagsOneRequired("source", "id", "target", "imported", "vanished")
	command.MarkFlagsMutuallyExclusive("source", "imported", "vanished")
	command.MarkFlagsMutuallyExclusive("id", "imported", "vanished")
	command.MarkFlagsMutuallyExclusive("target", "vanished")
	return in.keepUp(command, func(ctx context.Context, u *upkeep, _ []string) error {
		return u.withRegistry(func() error {
			targets, err := u.targets(ctx, *target)
			switch {
			case err != nil:
				return err
			case *vanished:
				return u.forgetVanished(ctx)
			case *imported:
				return u.forgetImports(ctx, targets)
			case *target != "":
				selection.Target = targets[0].ID
			case selection == registry.Selection{}:
				return badUsage(errors.New("say what to forget"))
			}
			return u.forget(ctx, targets, selection)
		})
	})
}

func (u *upkeep) forget(ctx context.Context, targets []registry.KnownTarget, selection registry.Selection) error {
	total, err := u.showCounts(ctx, targets, selection.Includes)
	if err != nil {
		return err
	}
	isWholeSource := selection == registry.Selection{Source: selection.Source}
	question, isKnown := fmt.Sprintf("Forget %s, and leave them in their targets?", plural(total, "document")), total > 0
	if isWholeSource {
		feeds, err := u.originals.Feeds(ctx, "", selection.Source)
		if err != nil {
			return err
		}
		question, isKnown = question+" The source's originals are dropped too.", isKnown || len(feeds) > 0
	}
	if !isKnown {
		return errors.New("the registry has no such documents; harvest registry list shows what it has")
	}
	if err := u.ask(question); err != nil {
		return err
	}
	// Should this be killed, the documents are still there to be asked for again.
	if isWholeSource {
		err = u.originals.ForgetSource(ctx, selection.Source)
	} else {
		err = u.originals.RequestRefill(ctx, selection.Target)
	}
	if err == nil {
		err = u.db.Overhaul(ctx, func(tx database.Tx) error { return registry.Forget(ctx, tx, selection) })
	}
	if err != nil {
		return err
	}
	return u.forgot(total, "document")
}

func (u *upkeep) forgot(count int64, noun string) error {
	return u.result(map[string]int64{"forgotten": count}, fmt.Sprintf("Forgot %s.", plural(count, noun)))
}

func (u *upkeep) forgetImports(ctx context.Context, targets []registry.KnownTarget) error {
	var total int64
	for _, target := range targets {
		err := u.worker.Unclaimed(ctx, target.ID, func(page []registry.Import) error {
			total += int64(len(page))
			return nil
		})
		if err != nil {
			return err
		}
	}
	if err := u.ask(fmt.Sprintf("Forget %s? They become strays, and their records are added anew.", plural(total, "unclaimed document"))); err != nil {
		return err
	}
	for _, target := range targets {
		if err := u.db.Overhaul(ctx, func(tx database.Tx) error { return registry.ForgetImports(ctx, tx, target.ID) }); err != nil {
			return err
		}
	}
	return u.forgot(total, "unclaimed document")
}

func (u *upkeep) forgetVanished(ctx context.Context) error {
	if !u.hasFlow() {
		return badUsage(errors.New("give --flow, the flow that the names have vanished from"))
	}
	stages, err := u.flow.Build(u.kinds)
	if err != nil {
		return badUsage(err)
	}
	return u.withNames(stages, func(held naming.Stores, names naming.Flow) error {
		vanished, err := held.Check(ctx, names)
		if err != nil {
			return err
		}
		unfed, err := runner.Doubtful(ctx, held.Originals, stages)
		if err != nil || len(vanished)+len(unfed) == 0 {
			return errors.Join(err, u.forgot(0, "name"))
		}
		var question string
		for _, v := range vanished {
			question += fmt.Sprintf("Go on without the %s %s? ", v.Kind, v.Name)
		}
		for _, f := range unfed {
			question += fmt.Sprintf("Leave what the stage %s has loaded in target %d? ", f.Stage, f.Target)
		}
		if len(vanished) > 0 {
			question += "The originals of each such name are dropped, with any that you have fixed by hand. "
		}
		if err := u.ask(question + "Documents and queues stay as they are."); err != nil {
			return err
		}
		release, err := u.lockFlows(ctx, flowsLosing(names, vanished))
		if err != nil {
			return err
		}
		defer release()
		if err := held.Forget(ctx, names, vanished); err != nil {
			return err
		}
		for _, f := range unfed {
			if err := held.Originals.ForgetFeeder(ctx, f); err != nil {
				return err
			}
		}
		return u.forgot(int64(len(vanished)+len(unfed)), "name")
	})
}

// flowsLosing lists those that must not run while their originals are dropped.
func flowsLosing(f naming.Flow, vanished []naming.Vanished) (flows []string) {
	for _, v := range vanished {
		if v.Kind != naming.KindFlow {
			return []string{f.Name}
		}
		flows = append(flows, v.Name)
	}
	return flows
}
