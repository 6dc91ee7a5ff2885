package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"harvest/internal/batch"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

func (in *invocation) putCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "put QUEUE",
		Short: "Queue the records on standard input, one JSON object per line",
		Args:  oneArgument,
	}
	return in.operate(command, func(ctx context.Context, op operation, args []string) error {
		if err := queue.CheckName(args[0]); err != nil {
			return badUsage(err)
		}
		return op.withBroker(func(broker queue.Broker) error { return op.put(ctx, broker, args[0]) })
	})
}

func (op operation) put(ctx context.Context, broker queue.Broker, name string) error {
	queued := 0
	gatherer := batch.Gather(func(messages []queue.Message) error {
		err := op.outages.Retry(op.intake, func() error { return broker.Send(ctx, messages) })
		if err == nil {
			queued += len(messages)
		}
		return err
	})
	refused, err := op.readLines(func(r *record.Record) error {
		return gatherer.Add(queue.Message{Queue: name, Record: r}, len(r.Body))
	})
	err = cmp.Or(gatherer.Close(), err)
	err = errors.Join(err, op.result(map[string]any{"queue": name, "queued": queued, "refused": refused},
		fmt.Sprintf("Queued %s in %s.", plural(queued, "record"), name)))
	if err == nil && refused > 0 {
		return exitError{fmt.Errorf("%s could not be queued", plural(refused, "line")), ExitRejected}
	}
	return err
}

// readLines passes on the good lines of standard input, and names the others.
func (op operation) readLines(take func(*record.Record) error) (refused int, err error) {
	lines := record.NewReader(interruptible(op.intake, op.Stdin))
	for {
		r, err := lines.Read()
		if errors.Is(err, io.EOF) {
			return refused, nil
		} else if err != nil {
			return refused, err
		}
		if err := r.Check(); err != nil {
			refused++
			fmt.Fprintf(op.Stderr, "line %d: %s\n", lines.LineNumber(), printable(err.Error()))
		} else if err := take(r); err != nil {
			return refused, err
		}
	}
}

// interruptible returns a reader of in that fails when ctx ends, even while in is silent.
func interruptible(ctx context.Context, in io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(errors.New("stopped before the end of the input")) })
	go func() {
		_, err := io.Copy(writer, in)
		writer.CloseWithError(err)
	}()
	return reader
}
