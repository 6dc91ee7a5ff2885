// Package pipe carries records over Unix pipes, in the line format.
// It keeps nothing: what is under way when a process dies is lost.
package pipe

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// ErrNoQueues is what Browse and Queues return.
var ErrNoQueues = errors.New("pipes have no queues to look at; set broker to a file or to ActiveMQ")

const writeBuffer = 256 << 10

// Broker implements queue.Broker on streams, which it never closes.
type Broker struct {
	input *input

	writing      sync.Mutex
	out, rejects *bufio.Writer
}

var _ queue.Broker = (*Broker)(nil)

// New returns a Broker whose consumers read in, whatever their pattern.
// Messages for error queues are written to rejects, and all others to out.
// It does not touch in before the first Receive.
func New(in io.Reader, out, rejects io.Writer) *Broker {
	return &Broker{
		input:   newInput(in),
		out:     bufio.NewWriterSize(out, writeBuffer),
		rejects: bufio.NewWriterSize(rejects, writeBuffer),
	}
}

// Send implements queue.Broker. The lines are flushed before it returns.
func (b *Broker) Send(_ context.Context, messages []queue.Message) error {
	if len(messages) == 0 {
		// A bare acknowledgement must not wait behind a write that is blocked.
		return nil
	}
	b.writing.Lock()
	defer b.writing.Unlock()
	for _, m := range messages {
		line, to := m.Record.Line(), b.out
		if queue.IsErrors(m.Queue) {
			line.Queue, to = m.Queue, b.rejects
		}
		if err := record.WriteLine(to, &line); err != nil {
			return fmt.Errorf("writing to the pipe: %w", err)
		}
	}
	if err := errors.Join(b.out.Flush(), b.rejects.Flush()); err != nil {
		return fmt.Errorf("writing to the pipe: %w", err)
	}
	return nil
}

// Consume implements queue.Broker. The messages have no Queue.
func (b *Broker) Consume(context.Context, string) (queue.Consumer, error) {
	return &consumer{broker: b}, nil
}

// Browse returns ErrNoQueues.
func (*Broker) Browse(context.Context, string, func(queue.Message) error) error { return ErrNoQueues }

// Queues returns ErrNoQueues.
func (*Broker) Queues(context.Context, string) ([]queue.Info, error) { return nil, ErrNoQueues }

// Close stops reading ahead. It does not wait for a Read that is blocked.
func (b *Broker) Close() error {
	b.input.close()
	return nil
}
