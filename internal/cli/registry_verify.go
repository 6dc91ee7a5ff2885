package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"harvest/internal/audit"
)

func (in *invocation) registryVerifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "verify",
		Short: "Compare each target with the registry, and repair what differs",
		Long:  "List the missing, altered and stray documents of each target. It exits 1 if there are any,\nunless it is to repair.",
		Args:  cobra.NoArgs,
	}
	var v verification
	command.Flags().StringVar(&v.Source, "source", "", "only the documents of this source, and no strays")
	command.Flags().BoolVar(&v.Repair, "repair", false, "have the next run write the missing and altered documents again")
	command.Flags().BoolVar(&v.removesStrays, "remove-strays", false, "remove the documents that no record accounts for, after asking")
	addYesFlag(command)
	var choice *sinkChoice
	in.keepUp(command, func(ctx context.Context, u *upkeep, _ []string) error {
		if v.removesStrays && command.Flags().Changed("source") {
			return badUsage(errors.New("strays have no source; give --remove-strays without --source"))
		}
		return u.withSinks(ctx, choice, u.withRegistry, func(sinks []openSink) error {
			if len(sinks) == 0 {
				return badUsage(errNoSink)
			} else if !slices.ContainsFunc(sinks, openSink.canList) {
				return fmt.Errorf("%s cannot list what its target holds, so there is nothing to verify", sinks[0].name)
			}
			return eachSink(sinks, func(s openSink) error { return u.verify(ctx, s, v) })
		})
	})
	choice = chooseSinks(command, in.kinds)
	return command
}

type verification struct {
	audit.Verification
	removesStrays bool
}

func (u *upkeep) verify(ctx context.Context, s openSink, v verification) error {
	if !s.canList() {
		fmt.Fprintf(u.Stderr, "%s cannot list what its target holds, and is not verified.\n", s.name)
		return nil
	}
	survey, err := s.survey(ctx)
	if err != nil {
		return err
	}
	defer survey.Close()
	v.Report = func(d audit.Difference) error {
		return u.result(struct {
			Sink string `json:"sink"`
			audit.Difference
		}{s.name, d}, columns(s.name, d.Problem, d.ID, d.Ref))
	}
	found, err := survey.Verify(ctx, v.Verification)
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("%s: %d correct, %d missing, %d altered, %d stray", s.name, found.Correct, found.Missing, found.Altered, found.Stray)
	if found.Unsure+found.Unclaimed > 0 {
		summary += fmt.Sprintf("; not judged: %d being written, %d imported and unclaimed", found.Unsure, found.Unclaimed)
	}
	err = u.result(struct {
		Sink string `json:"sink"`
		targetName
		audit.Findings
	}{s.name, nameOf(survey.Target), found}, summary)
	if err != nil {
		return err
	}
	return u.mend(ctx, s, survey, found, v)
}

func (u *upkeep) mend(ctx context.Context, s openSink, survey *audit.Survey, found audit.Findings, v verification) error {
	differing := found.Missing + found.Altered
	if v.Repair && differing > 0 {
		if err := u.originals.RequestRefill(ctx, survey.Target.ID); err != nil {
			return err
		}
		fmt.Fprintf(u.Stderr, "%s: %s will be written again %s.\n", s.name, plural(differing, "document"), whenSentAgain)
	}
	if v.removesStrays && found.Stray > 0 {
		if err := u.removeStrays(ctx, s, survey, found); err != nil {
			return err
		}
		found.Stray = 0
	}
	switch {
	case !v.Repair && differing > 0:
		return errors.New("the target differs from the registry; --repair has the missing and altered documents written again")
	case !v.Repair && found.Stray > 0:
		return errors.New("the target holds documents that no record accounts for; --remove-strays removes them")
	case found.Stray > 0:
		fmt.Fprintf(u.Stderr, "%s: left %s; --remove-strays removes them.\n", s.name, plural(found.Stray, "stray"))
	}
	return nil
}

const whenSentAgain = "by the flow's next run or, without a flow, when their source is run with --force"

func (u *upkeep) removeStrays(ctx context.Context, s openSink, survey *audit.Survey, found audit.Findings) error {
	if err := u.ask(fmt.Sprintf("Remove %s from %s?", plural(found.Stray, "stray"), survey.Target.Address)); err != nil {
		return err
	}
	evicted, err := survey.ExpelStrays(ctx, found)
	if err != nil {
		return err
	}
	return u.removeNow(ctx, s, evicted)
}
