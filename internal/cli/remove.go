package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"harvest/pkg/database"
	"harvest/pkg/registry"
)

type removal struct {
	source, set          string
	ids                  []string
	restore, list, early bool
}

func (in *invocation) removeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "remove",
		Short: "Take a source, a set or an id out of every target, and keep it out",
		Long: "Take a source, a set or an id out of every target, after showing the count and asking. It stays out until\n" +
			"--restore. Sinks that the command is not given remove it when they next run. Its originals and rejects\n" +
			"are erased, so after --restore it is read from its source again.",
		Args: cobra.NoArgs,
	}
	var r removal
	flags := command.Flags()
	flags.StringVar(&r.source, "source", "", "this source; with --set or --id, only in this source")
	flags.StringVar(&r.set, "set", "", "the records of this set, and of the sets within it")
	flags.StringArrayVar(&r.ids, "id", nil, "this source record or document; may be repeated")
	flags.BoolVar(&r.restore, "restore", false, "let it back in")
	flags.BoolVar(&r.list, "list", false, "show what is kept out")
	flags.BoolVar(&r.early, "even-if-absent", false, "keep it out although no target has it yet")
	addYesFlag(command)
	command.MarkFlagsMutuallyExclusive("set", "id")
	for _, other := range []string{"source", "set", "id", "restore"} {
		command.MarkFlagsMutuallyExclusive("list", other)
	}
	var choice *sinkChoice
	in.keepUp(command, func(ctx context.Context, u *upkeep, _ []string) error {
		if r.list {
			return u.withRegistry(func() error { return u.listWithdrawals(ctx) })
		}
		asked, err := r.withdrawals()
		if err != nil {
			return badUsage(err)
		}
		if r.restore {
			return u.withRegistry(func() error { return u.restore(ctx, asked) })
		}
		return u.withSinks(ctx, choice, u.withRegistry, func(sinks []openSink) error { return u.remove(ctx, asked, r.early, sinks) })
	})
	choice = chooseSinks(command, in.kinds)
	return command
}

func (r removal) withdrawals() (all []registry.Withdrawal, err error) {
	switch {
	case r.source == "" && r.set == "" && len(r.ids) == 0:
		return nil, errors.New("say what to remove: --source, --set or --id")
	case r.set != "" && !slices.Equal(strings.Fields(r.set), []string{r.set}):
		return nil, errors.New("--set takes one set, whose name has no spaces")
	case len(r.ids) == 0:
		return []registry.Withdrawal{{Source: r.source, Set: r.set}}, nil
	}
	for _, id := range r.ids {
		all = append(all, registry.Withdrawal{Source: r.source, ID: id})
	}
	return all, nil
}

func phrase(w registry.Withdrawal) string {
	var parts []string
	for _, part := range [][2]string{{"id", w.ID}, {"set", w.Set}, {"source", w.Source}} {
		if part[1] != "" {
			parts = append(parts, fmt.Sprintf("%s %q", part[0], part[1]))
		}
	}
	return strings.Join(parts, " of ")
}

func (u *upkeep) listWithdrawals(ctx context.Context) error {
	all, err := u.worker.Withdrawals(ctx)
	if err == nil && len(all) == 0 {
		fmt.Fprintln(u.Stderr, "Nothing is kept out.")
	}
	return errors.Join(err, oneByOne(func(w registry.Withdrawn) error {
		return u.result(w, columns(w.Since.Format(time.RFC3339), phrase(w.Withdrawal)))
	})(all))
}

// inForce returns the withdrawals that asked names. One that names no source stands for any.
func inForce(all []registry.Withdrawn, asked registry.Withdrawal) (found []registry.Withdrawal) {
	for _, w := range all {
		if w.Set == asked.Set && w.ID == asked.ID && (asked.Source == "" || asked.Source == w.Source) {
			found = append(found, w.Withdrawal)
		}
	}
	return found
}

func (u *upkeep) remove(ctx context.Context, asked []registry.Withdrawal, early bool, sinks []openSink) error {
	counts, unmet, err := u.countRemoval(ctx, asked)
	if err != nil {
		return err
	}
	all, err := u.worker.Withdrawals(ctx)
	if err != nil {
		return err
	}
	for _, w := range unmet {
		if !early && len(inForce(all, w)) == 0 {
			return fmt.Errorf("no target has any document of %s; harvest registry list shows what they have, "+
				"and --even-if-absent keeps it out all the same", phrase(w))
		}
	}
	total, err := u.printCounts(counts)
	if err == nil && asked[0].Set != "" && asked[0].Source == "" {
		asked[0].Source, err = sourceOfSet(asked[0], counts, all)
	}
	if err == nil {
		err = u.ask(fmt.Sprintf("Remove %s, erase their stored copies, and keep them out? "+
			"Only what their source still has can be restored.", plural(total, "document")))
	}
	if err == nil {
		err = u.worker.Transact(ctx, func(tx database.Tx) error { return registry.Withdraw(ctx, tx, asked) })
	}
	if err != nil {
		return err
	}
	err = eachSink(sinks, func(s openSink) error { return u.removeNow(ctx, s, 0) })
	if err != nil || slices.ContainsFunc(counts, func(c documentCount) bool {
		return !slices.ContainsFunc(sinks, func(s openSink) bool { return s.Target().ID == c.Target })
	}) {
		fmt.Fprintln(u.Stderr, "The removal is noted. Each sink that has not made it yet does so when it next runs.")
	}
	return errors.Join(err, u.erase(ctx))
}

// countRemoval also returns the withdrawals that cover no document.
func (u *upkeep) countRemoval(ctx context.Context, asked []registry.Withdrawal) (counts []documentCount, unmet []registry.Withdrawal, err error) {
	targets, err := u.worker.Targets(ctx)
	if err != nil {
		return nil, nil, err
	}
	covers, isMet := registry.NewExclusion(asked).CoversDocument, make(map[string]bool)
	for _, w := range asked {
		isMet[w.ID] = false
	}
	meet := func(ids ...string) (isAsked bool) {
		for _, id := range ids {
			if _, has := isMet[id]; has {
				isMet[id], isAsked = true, true
			}
		}
		return isAsked
	}
	counts, err = u.count(ctx, targets, func(d registry.Document) bool { return covers(d) && meet("", d.ID, d.Origin) })
	for _, target := range targets {
		unclaimed := documentCount{targetName: nameOf(target), Source: "(imported)"}
		err = errors.Join(err, u.worker.Unclaimed(ctx, target.ID, oneByOne(func(i registry.Import) error {
			if i.ID != "" && asked[0].Source == "" && meet(i.ID) {
				unclaimed.Documents++
			}
			return nil
		})))
		if unclaimed.Documents > 0 {
			counts = append(counts, unclaimed)
		}
	}
	return counts, slices.DeleteFunc(slices.Clone(asked), func(w registry.Withdrawal) bool { return isMet[w.ID] }), err
}

// sourceOfSet ties a set to its provider, since another's may have the same name.
func sourceOfSet(set registry.Withdrawal, counts []documentCount, all []registry.Withdrawn) (string, error) {
	var sources []string
	for _, c := range counts {
		sources = append(sources, c.Source)
	}
	for _, w := range inForce(all, set) {
		sources = append(sources, w.Source)
	}
	slices.Sort(sources)
	if sources = slices.Compact(sources); len(sources) != 1 {
		return "", badUsage(fmt.Errorf("%s have a set %q; say which is meant with --source", plural(len(sources), "source"), set.Set))
	}
	return sources[0], nil
}

func (u *upkeep) restore(ctx context.Context, asked []registry.Withdrawal) error {
	all, err := u.worker.Withdrawals(ctx)
	if err != nil {
		return err
	}
	var ending []registry.Withdrawal
	for _, w := range asked {
		found := inForce(all, w)
		switch {
		case len(found) == 0:
			return fmt.Errorf("%s was not removed as such; harvest remove --list shows what was", phrase(w))
		case len(found) > 1 && w.Set != "":
			return badUsage(fmt.Errorf("the set %q is out for several sources; say which is meant with --source", w.Set))
		}
		ending = append(ending, found...)
	}
	if err := u.askIfUnremoved(ctx, ending); err != nil {
		return err
	}
	// The first request is for a kill, and the second for a run that starts in between.
	if err = u.sendAgain(ctx, ending); err == nil {
		err = u.worker.Transact(ctx, func(tx database.Tx) error { return registry.Restore(ctx, tx, ending) })
	}
	if err == nil {
		err = u.sendAgain(ctx, ending)
	}
	if err != nil {
		return err
	}
	return oneByOne(func(w registry.Withdrawal) error {
		return u.result(map[string]any{"restored": w}, fmt.Sprintf("Restored %s. Its documents are added %s.", phrase(w), whenSentAgain))
	})(ending)
}

// askIfUnremoved guards against ghosts: with their originals erased, no sweep would find these documents.
func (u *upkeep) askIfUnremoved(ctx context.Context, ending []registry.Withdrawal) error {
	counts, _, err := u.countRemoval(ctx, ending)
	if err != nil || len(counts) == 0 {
		return err
	}
	total, err := u.printCounts(counts)
	if err != nil {
		return err
	}
	return u.ask(fmt.Sprintf("The targets still have %s of this removal; run their sinks first, unless those are retired. "+
		"Restore now, and leave there for good any that the source no longer yields?", plural(total, "document")))
}
