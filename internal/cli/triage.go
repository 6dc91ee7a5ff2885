package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"harvest/internal/rejects"
	"harvest/pkg/database"
	"harvest/pkg/queue"
)

// triage is a command at work on some rejects.
type triage struct {
	operation
	desk      rejects.Desk
	selection rejects.Selection
}

var causeKey = regexp.MustCompile(`^[0-9a-f]{8}$`)

// onRejects gives command the flags that select rejects. The argument at index
// which, if there is one, is a queue, the key of a cause, or an id.
func (in *invocation) onRejects(command *cobra.Command, which int, do func(t *triage, args []string) error) *cobra.Command {
	t := new(triage)
	flags := command.Flags()
	flags.StringVar(&t.selection.Source, "source", "", "just the rejects of this source")
	flags.StringVar(&t.selection.Key, "cause", "", "just those with the cause that has this key")
	flags.StringVar(&t.selection.ID, "id", "", "just those of the record with this id")
	return in.operate(command, func(ctx context.Context, op operation, args []string) error {
		t.operation = op
		what := ""
		if which < len(args) {
			if what = args[which]; what == "" {
				return badUsage(errors.New("an empty argument names no queue, cause or id"))
			}
		}
		if t.selection.Queue = op.errorQueues(); isQueue(what) {
			t.selection.Queue, what = what, ""
		}
		return op.withQueues(t.selection.Queue, func(broker queue.Broker) error {
			return t.withDesk(ctx, broker, func() error {
				if err := t.narrow(what); err != nil {
					return err
				}
				return do(t, args)
			})
		})
	})
}

func isQueue(what string) bool {
	return strings.HasPrefix(what, "rmap.") || queue.IsWildcard(what) && queue.CheckPattern(what) == nil
}

// errorQueues leaves out those of the other flows on a shared broker.
func (op operation) errorQueues() string {
	if op.flow != nil && op.stores.OnActiveMQ() {
		return rejects.ErrorsOf(op.flow.Name)
	}
	return rejects.AllErrors
}

// narrow takes what for the key of a cause if one has it, and else for an id.
func (t *triage) narrow(what string) error {
	if causeKey.MatchString(what) {
		if _, err := t.desk.Refresh(t.intake, t.selection.Queue); err != nil {
			return err
		}
		causes, err := t.desk.Causes(t.intake, rejects.Selection{Queue: t.selection.Queue, Key: what}, 1)
		if err != nil || len(causes) > 0 {
			t.selection.Key = what
			return err
		}
	}
	if what != "" {
		t.selection.ID = what
	}
	return nil
}

// withDesk makes do with a temporary index where there is no database.
func (t *triage) withDesk(ctx context.Context, broker queue.Broker, use func() error) (err error) {
	t.desk.Broker = broker
	if t.stores.Database != "" && t.stores.HasRegistry() {
		t.desk.DB, err = t.stores.OpenDatabase(t.intake, t.outages)
	} else {
		t.desk.DB, err = database.OpenScratch(ctx)
	}
	if err != nil {
		return err
	}
	defer t.desk.DB.Close()
	if t.desk.Session, err = t.desk.DB.NewSession(); err != nil {
		return err
	}
	defer t.desk.Session.Close()
	return use()
}

// withIndex calls use once the index is up to date, and fails if that is only a part.
func (t *triage) withIndex(use func() error) error {
	gaps, err := t.desk.Refresh(t.intake, t.selection.Queue)
	if err != nil {
		return err
	}
	problems := []error{use()}
	for _, gap := range gaps {
		problems = append(problems, fmt.Errorf("this may be only a part: the broker shows just the first %d messages of %s; "+
			"with a database, harvest errors tidy reads them all", gap.Seen, gap.Queue))
	}
	return errors.Join(problems...)
}
