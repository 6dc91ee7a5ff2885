// Package queue holds Harvest's queue names and the interface to a broker.
// The transports are in the packages beneath it.
package queue

import (
	"context"
	"errors"
	"time"

	"harvest/pkg/record"
)

// Message is a record in, or bound for, a queue.
type Message struct {
	// Queue is a name, never a wildcard.
	Queue  string
	Record *record.Record
	// Arrived is set by the transport, to the microsecond. For records without
	// a version it orders them: it rises strictly over what one sender sent,
	// and a redelivery repeats it.
	Arrived time.Time
}

// Broker is a set of durable queues. It is safe for concurrent use.
//
// A failure that may pass is marked with package outage. The call can then be
// repeated, and reconnects if it must; a Send or Commit that failed this way
// has taken effect wholly or not at all. A Broker never waits out an outage.
type Broker interface {
	// Send queues all of the messages, in order, and returns once they are
	// durable. It does not change or keep them.
	Send(ctx context.Context, messages []Message) error
	// Consume starts taking messages from the queues that match pattern,
	// including those made later. Consumers compete. ctx bounds only the call.
	Consume(ctx context.Context, pattern string) (Consumer, error)
	// Browse shows the messages in matching queues, oldest first within each,
	// and takes none. It stops at visit's first error and returns it.
	Browse(ctx context.Context, pattern string, visit func(Message) error) error
	// Queues lists the matching queues by name. Empty ones may be left out.
	Queues(ctx context.Context, pattern string) ([]Info, error)
	Close() error
}

// ErrBrowseCut is what Browse returns, after visiting what it could, when the
// broker did not show every message.
var ErrBrowseCut = errors.New("the broker shows only the first messages of a queue")

// ErrEnded is the end of a pipe. It is not io.EOF, which a lost connection wraps.
var ErrEnded = errors.New("the input has ended")

// Info describes one queue.
type Info struct {
	Name string `json:"name"`
	// Depth counts messages that are waiting, and those delivered but not
	// yet acknowledged.
	Depth     int64 `json:"depth"`
	Consumers int   `json:"consumers"`
	// AtLeast says that the broker could not count past Depth.
	AtLeast bool `json:"at_least,omitempty"`
}

// Limit bounds one batch. A batch always has room for one message.
type Limit struct {
	Messages int
	// Bytes of body; the message that crosses it ends the batch.
	Bytes int
}

// Consumer delivers batches. One goroutine may Receive while another commits.
// After an error from either, other than ctx's, close it and start another.
type Consumer interface {
	// Receive waits for one message, and returns it with those that are ready
	// behind it, in each queue's order. ctx bounds only the wait: when it ends
	// first, Receive returns ctx.Err() and the Consumer stays usable.
	// It returns ErrEnded when no message can ever come again.
	Receive(ctx context.Context, limit Limit) (Batch, error)
	// Close returns every unacknowledged message to its queue, as does the
	// death of the process. It must not overlap Receive or Commit.
	Close() error
}

// Batch is what one Receive delivered. A few may be outstanding at once, and
// they must be committed in the order received.
type Batch struct {
	// Messages belong to the receiver.
	Messages []Message
	// Commit acknowledges Messages and sends outputs, durably and as one.
	Commit func(ctx context.Context, outputs []Message) error
}
