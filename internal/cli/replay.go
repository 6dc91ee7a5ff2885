package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"harvest/internal/batch"
	"harvest/internal/rejects"
	"harvest/pkg/queue"
)

func (in *invocation) replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "replay QUEUE|CAUSE|ID",
		Short: "Send rejects back to the queues they came from: those of an error queue or wildcard, a cause or a record",
		Args:  cobra.MaximumNArgs(1),
	}
	to := command.Flags().String("to", "", "send them to this queue instead")
	in.onRejects(command, 0, func(t *triage, _ []string) error {
		isNarrowed := t.selection != rejects.Selection{Queue: t.selection.Queue}
		reports, err := t.desk.Replay(t.intake, t.selection, *to)
		if err == nil && !isNarrowed {
			var moved []rejects.Sifted
			moved, err = t.moveOrdinary(*to)
			reports = append(reports, moved...)
		}
		return errors.Join(err, t.showReplays(reports, isNarrowed, err != nil))
	})
	command.PreRunE = func(command *cobra.Command, args []string) error {
		if err := queue.CheckName(*to); err != nil && *to != "" {
			return badUsage(err)
		} else if flags := command.Flags(); flags.Changed("source") || flags.Changed("cause") || flags.Changed("id") {
			return nil
		}
		return badUsage(oneArgument(command, args))
	}
	return command
}

// moveOrdinary replays the queues that are no error queues.
func (t *triage) moveOrdinary(to string) (reports []rejects.Sifted, err error) {
	// A wildcard must not shuffle the work that is waiting in them.
	if to == "" && queue.IsWildcard(t.selection.Queue) {
		return nil, nil
	}
	roster, err := t.desk.Roster(t.intake)
	if err != nil {
		return nil, err
	}
	queues, err := t.listQueues(t.desk.Broker, t.selection.Queue)
	for _, q := range queues {
		if q.Depth == 0 || q.Name == to || queue.IsErrors(q.Name) {
			continue
		}
		report := rejects.Sifted{Queue: q.Name}
		var refusal error
		err = errors.Join(err, batch.TakeEach(t.intake, t.desk.Broker, q, func(next queue.Batch) error {
			moved, taken, stuck := make([]queue.Message, len(next.Messages)), int64(0), int64(0)
			for i, m := range next.Messages {
				var hasWay bool
				if cause := roster.CheckWayBack(m); cause != nil && to == "" {
					moved[i], refusal = m, cause
				} else if moved[i], hasWay = rejects.SentBack(m, to); hasWay {
					taken++
				} else {
					stuck++
				}
			}
			err := next.Commit(context.WithoutCancel(t.intake), moved)
			if err == nil {
				report.Taken, report.Stuck = report.Taken+taken, report.Stuck+stuck
			}
			return err
		}))
		reports, err = append(reports, report), errors.Join(err, refusal)
	}
	return reports, err
}

func (t *triage) showReplays(reports []rejects.Sifted, isNarrowed, hasFailed bool) error {
	var problems []error
	found := hasFailed
	for _, r := range reports {
		if r.Taken+r.Stuck == 0 && (isNarrowed || r.Dropped == 0) {
			continue
		}
		found = true
		text := fmt.Sprintf("Replayed %s from %s.", plural(r.Taken, "record"), r.Queue)
		if r.Dropped > 0 {
			text += fmt.Sprintf(" Dropped %s.", plural(r.Dropped, "outdated reject"))
		}
		problems = append(problems, t.result(map[string]any{"queue": r.Queue, "replayed": r.Taken, "kept": r.Stuck, "dropped": r.Dropped}, text))
		if r.Stuck == 0 {
			continue
		}
		kept := fmt.Errorf("%s: kept %s that came from no queue, as a source's rejects do; --to moves them", r.Queue, plural(r.Stuck, "message"))
		if queue.IsWildcard(t.selection.Queue) && !isNarrowed {
			fmt.Fprintln(t.Stderr, kept)
		} else {
			problems = append(problems, kept)
		}
	}
	if !found && isNarrowed {
		return errors.New("there are no such rejects; harvest errors shows what there is")
	} else if !found {
		fmt.Fprintf(t.Stderr, "There is nothing to replay in %s.\n", t.selection.Queue)
	}
	return errors.Join(problems...)
}
