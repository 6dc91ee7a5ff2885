package sqlite

import (
	"context"
	"errors"
	"time"

	"harvest/pkg/internal/sqlitedb"
	"harvest/pkg/queue"
)

// What other processes do is seen by polling, less often the longer it is quiet.
const (
	firstPoll   = time.Millisecond
	longestPoll = 50 * time.Millisecond
)

var errConsumerClosed = errors.New("the consumer is closed")

type consumer struct {
	broker     *Broker
	pattern    string
	presence   *sqlitedb.Presence
	woken      chan struct{}
	lastServed string
}

// Consume implements queue.Broker.
func (b *Broker) Consume(ctx context.Context, pattern string) (queue.Consumer, error) {
	if err := queue.CheckPattern(pattern); err != nil {
		return nil, err
	}
	presence, err := b.db.Announce()
	if err != nil {
		return nil, b.describe(ctx, err)
	}
	c := &consumer{broker: b, pattern: pattern, presence: presence, woken: make(chan struct{}, 1)}
	if err := c.enrol(ctx); err != nil {
		return nil, errors.Join(b.describe(ctx, err), presence.Close())
	}
	return c, nil
}

func (c *consumer) enrol(ctx context.Context) error {
	b := c.broker
	err := b.writer.transact(ctx, volatile, func(ctx context.Context, tx *statements) error {
		_, err := tx.exec(ctx, `INSERT INTO consumer (id, pattern) VALUES (?, ?)`, c.presence.ID, c.pattern)
		return err
	})
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.consumers == nil {
		return errClosed
	}
	b.consumers[c.presence.ID] = c
	return nil
}

func (c *consumer) wake() {
	select {
	case c.woken <- struct{}{}:
	default:
	}
}

// Receive implements queue.Consumer.
func (c *consumer) Receive(ctx context.Context, limit queue.Limit) (queue.Batch, error) {
	for pause := firstPoll; ; pause = min(2*pause, longestPoll) {
		spans, err := c.claim(ctx, limit)
		if err != nil {
			return queue.Batch{}, c.broker.describe(ctx, err)
		}
		if len(spans) > 0 {
			return c.deliver(context.WithoutCancel(ctx), spans)
		}
		select {
		case <-c.woken:
		case <-time.After(pause):
		case <-ctx.Done():
			return queue.Batch{}, ctx.Err()
		}
	}
}

func (c *consumer) claim(ctx context.Context, limit queue.Limit) ([]span, error) {
	b := c.broker
	if !b.isOpen(c.presence.ID) {
		return nil, errConsumerClosed
	}
	if err := b.releaseDead(ctx); err != nil {
		return nil, err
	}
	// An idle consumer only reads, and so holds up no writer.
	if name, err := firstWaiting(ctx, b.scan, c.pattern, rangeOf(c.pattern)); name == "" || err != nil {
		return nil, err
	}
	batch := claim{consumer: c.presence.ID, limit: limit}
	err := b.writer.transact(ctx, volatile, func(ctx context.Context, tx *statements) error {
		// A claim by a consumer that has been released would never return.
		var enrolled bool
		err := tx.scan(ctx, `SELECT count(*) FROM consumer WHERE id = ?`, []any{c.presence.ID}, &enrolled)
		if err != nil {
			return err
		}
		if !enrolled {
			return errors.New("the consumer's lock file was removed")
		}
		return batch.fromMatching(ctx, tx, c.pattern, c.lastServed)
	})
	return batch.spans, err
}

func (c *consumer) deliver(ctx context.Context, spans []span) (queue.Batch, error) {
	b := c.broker
	var messages []queue.Message
	for _, s := range spans {
		var err error
		if messages, err = s.load(ctx, b.db.DB, messages); err != nil {
			return queue.Batch{}, b.describe(ctx, err)
		}
		c.lastServed = s.queue
	}
	return queue.Batch{
		Messages: messages,
		Commit: func(ctx context.Context, outputs []queue.Message) error {
			if !b.isOpen(c.presence.ID) {
				return errConsumerClosed
			}
			return b.commit(ctx, spans, outputs)
		},
	}, nil
}

// Close implements queue.Consumer. It writes nothing: to the other consumers
// it is the same as the death of the process.
func (c *consumer) Close() error {
	b := c.broker
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.consumers[c.presence.ID] == nil {
		return nil
	}
	delete(b.consumers, c.presence.ID)
	err := c.presence.Close()
	for _, other := range b.consumers {
		other.wake()
	}
	return err
}
