package activemq

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"harvest/pkg/queue"
)

// A backlog comes as a stream of single messages, and each commit costs a disk
// sync. So a batch stays open while the stream flows.
const (
	gatherGap  = 2 * time.Millisecond
	gatherTime = 50 * time.Millisecond
)

// consumer has a connection of its own, since a transaction can acknowledge
// only what came over its connection.
type consumer struct {
	conn  *conn
	clock *clock

	// These belong to Receive.
	decoder  decoder
	received int64

	// These belong to Commit.
	window       window
	acknowledged int64
}

// Consume subscribes to pattern.
func (b *Broker) Consume(ctx context.Context, pattern string) (queue.Consumer, error) {
	if err := queue.CheckPattern(pattern); err != nil {
		return nil, err
	}
	c, err := b.dialer.dial(ctx)
	if err != nil {
		return nil, err
	}
	// Cumulative acknowledgement: in a transaction, the individual kind is quadratic.
	subscribe := frame.New(frame.SUBSCRIBE, frame.Id, "0", frame.Destination, queuePrefix+pattern,
		frame.Ack, frame.AckClient, "activemq.prefetchSize", strconv.Itoa(firstWindow))
	// A receipt on a wildcard SUBSCRIBE delays the backlog by 30 seconds and
	// makes a queue of the wildcard, so an empty transaction asks for it.
	if err := c.request(ctx, append([]*frame.Frame{subscribe}, aborted()...)...); err != nil {
		c.end(err)
		return nil, err
	}
	return &consumer{conn: c, clock: &b.clock, window: window{size: firstWindow}}, nil
}

// span is the stretch of a subscription's messages that one batch holds.
type span struct {
	start        int64
	count, bytes int
	firstCame    time.Time
	lastAck      string
}

func (c *consumer) Receive(ctx context.Context, limit queue.Limit) (queue.Batch, error) {
	d, err := c.conn.next(ctx)
	if err != nil {
		return queue.Batch{}, err
	}
	var messages []queue.Message
	batch := span{start: c.received, firstCame: d.came}
	bodies, deadline := 0, time.Now().Add(gatherTime)
	for more := true; more; d, more = c.following(deadline) {
		messages = append(messages, c.decoder.decode(d.frame))
		bodies += len(d.frame.Body)
		batch.count++
		batch.bytes += d.size
		batch.lastAck = d.frame.Header.Get(frame.Ack)
		if batch.count >= limit.Messages || bodies >= limit.Bytes || batch.bytes-bodies >= inboxMemory {
			break
		}
	}
	c.received += int64(batch.count)
	return queue.Batch{
		Messages: messages,
		Commit:   func(ctx context.Context, outputs []queue.Message) error { return c.commit(ctx, batch, outputs) },
	}, nil
}

// following returns the next message if it is here or close behind.
func (c *consumer) following(deadline time.Time) (delivery, bool) {
	for {
		if d, ok := c.conn.poll(); ok || !time.Now().Before(deadline) {
			return d, ok
		}
		select {
		case <-c.conn.inbox.filled:
		case <-time.After(gatherGap):
			return delivery{}, false
		}
	}
}

func (c *consumer) commit(ctx context.Context, batch span, outputs []queue.Message) error {
	if err := c.conn.failure(); err != nil {
		return err
	}
	// An acknowledgement covers every earlier message too.
	if batch.start != c.acknowledged {
		return errors.New("batches must be committed once each, in the order received")
	}
	sends, err := encodeAll(outputs, c.clock)
	if err != nil {
		return err
	}
	ack := func() *frame.Frame { return frame.New(frame.ACK, frame.Id, batch.lastAck) }
	var frames []*frame.Frame
	held := int(c.conn.deliveries.Load() - c.acknowledged)
	if c.window.widen(batch.count, batch.bytes, held, time.Since(batch.firstCame)) {
		frames = aborted(ack())
	}
	// With the acknowledgement first, the broker sends more while it stores the outputs.
	frames = append(frames, committed(append([]*frame.Frame{ack()}, sends...)...)...)
	if err := c.conn.request(ctx, frames...); err != nil {
		return err
	}
	c.acknowledged += int64(batch.count)
	return nil
}

func (c *consumer) Close() error {
	c.conn.close()
	return nil
}
