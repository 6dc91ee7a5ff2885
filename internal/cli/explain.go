package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"harvest/internal/explain"
	"harvest/internal/rejects"
	"harvest/pkg/queue"
)

func (in *invocation) explainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "explain ID",
		Short: "Tell what has become of a record, given its id, a document's, or a target's own",
		Args:  oneArgument,
	}
	source := command.Flags().String("source", "", "only the record of this source")
	return in.keepUp(command, func(ctx context.Context, u *upkeep, args []string) error {
		return u.withRegistry(func() error {
			u.refreshRejects(ctx)
			stories, err := explain.Explainer{Registry: u.worker, Originals: u.originals}.Explain(ctx, args[0], *source)
			for i := 0; i < len(stories) && err == nil; i++ {
				text := stories[i].Text()
				if i == len(stories)-1 {
					text = strings.TrimSuffix(text, "\n")
				}
				err = u.result(stories[i], text)
			}
			return err
		})
	})
}

// refreshRejects only warns, as a story is worth telling without a broker.
func (u *upkeep) refreshRejects(ctx context.Context) {
	if !u.stores.HasQueues() {
		return
	}
	err := u.withBroker(func(broker queue.Broker) error {
		_, err := rejects.Desk{Broker: broker, DB: u.db, Session: u.worker.Session}.Refresh(ctx, u.errorQueues())
		return err
	})
	if err != nil {
		u.log.Warn("the error queues cannot be read, so rejections may be missing", "cause", err)
	}
}
