package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"harvest/pkg/queue"
)

// claim gathers one batch for a consumer, within a transaction.
type claim struct {
	consumer int64
	limit    queue.Limit

	spans           []span
	messages, bytes int
}

func (c *claim) isFull() bool {
	return c.messages > 0 && (c.messages >= c.limit.Messages || c.bytes >= c.limit.Bytes)
}

// fromMatching takes from the queues that match pattern. They have turns,
// starting after the one last served, so that a backlog starves no other queue.
func (c *claim) fromMatching(ctx context.Context, tx *statements, pattern, lastServed string) error {
	all := rangeOf(pattern)
	turn := max(all.from, after(lastServed))
	for _, names := range []nameRange{{turn, all.to}, {all.from, turn}} {
		for !c.isFull() {
			name, err := firstWaiting(ctx, tx.scan, pattern, names)
			if err != nil {
				return err
			}
			if name == "" {
				break
			}
			if err := c.fromQueue(ctx, tx, name); err != nil {
				return err
			}
			names.from = after(name)
		}
	}
	return nil
}

func (c *claim) fromQueue(ctx context.Context, tx *statements, name string) error {
	for s := (span{queue: name}); !c.isFull(); {
		err := tx.scan(ctx, `
			SELECT pack, start, sizes FROM span WHERE queue = ? AND pack >= ? AND consumer = 0
			ORDER BY pack, start LIMIT 1`,
			[]any{name, s.pack}, &s.pack, &s.start, (*[]byte)(&s.sizes))
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := c.fromSpan(ctx, tx, s); err != nil {
			return err
		}
	}
	return nil
}

// fromSpan takes what fits, and leaves the rest for any consumer.
func (c *claim) fromSpan(ctx context.Context, tx *statements, s span) error {
	n := 0
	for ; n < s.sizes.count() && !c.isFull(); n++ {
		c.messages++
		c.bytes += s.sizes.at(n)
	}
	taken, rest := s.split(n)
	taken.consumer = c.consumer
	c.spans = append(c.spans, taken)
	if rest.sizes.count() > 0 {
		if err := rest.save(ctx, tx); err != nil {
			return err
		}
	}
	return taken.save(ctx, tx)
}
