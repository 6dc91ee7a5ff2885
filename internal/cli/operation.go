package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"harvest/internal/stores"
	"harvest/pkg/outage"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// operation is a command at work on the stores.
type operation struct {
	*invocation
	stores  *stores.Settings
	outages outage.Policy
	// command is nil for work that no command line has asked for.
	command *cobra.Command
}

func (in *invocation) operationOn(shared *stores.Settings) operation {
	return operation{invocation: in, stores: shared, outages: in.outagesAsSet(shared)}
}

func (in *invocation) outagesAsSet(shared *stores.Settings) outage.Policy {
	return outage.Policy{Patience: shared.GiveUpAfter, Log: in.log}
}

// Somebody is waiting for the answer.
const operatorPatience = 3 * time.Second

// operate gives command the --flow and process-wide flags, and do as its work.
func (in *invocation) operate(command *cobra.Command, do func(ctx context.Context, op operation, args []string) error) *cobra.Command {
	flowFile := command.Flags().String("flow", "", "use the queues and registry of this flow")
	shared := declareShared(command, stores.Settings{GiveUpAfter: operatorPatience})
	command.RunE = func(command *cobra.Command, args []string) error {
		if _, err := in.resolve(shared, command, *flowFile); err != nil {
			return err
		}
		op := in.operationOn(&shared.Settings)
		op.command = command
		return do(command.Context(), op, args)
	}
	return command
}

func (op operation) withBroker(use func(queue.Broker) error) error {
	broker, err := op.stores.OpenBroker(op.intake, stores.Pipes{}, op.outages)
	if err != nil {
		return err
	}
	return errors.Join(use(broker), broker.Close())
}

// withQueues is withBroker for a command that must not create a queue file.
func (op operation) withQueues(pattern string, use func(queue.Broker) error) error {
	if err := queue.CheckPattern(pattern); err != nil {
		return badUsage(err)
	}
	if !op.stores.HasQueues() {
		fmt.Fprintf(op.Stderr, "There are no queues at %s. For those of a flow in another folder, give --flow.\n", op.stores.Broker)
		return nil
	}
	return op.withBroker(use)
}

func (op operation) listQueues(broker queue.Broker, pattern string) (queues []queue.Info, err error) {
	err = op.outages.Retry(op.intake, func() (err error) {
		queues, err = broker.Queues(op.intake, pattern)
		return err
	})
	return queues, err
}

// result prints one line: value with --json, else text.
func (op operation) result(value any, text string) error {
	if op.asJSON {
		return record.WriteLine(op.Stdout, value)
	}
	_, err := fmt.Fprintln(op.Stdout, printable(text))
	return err
}
