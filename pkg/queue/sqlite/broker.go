// Package sqlite keeps durable queues in a SQLite file, which the processes of
// one machine may share.
//
// Messages are stored in packs that are never rewritten. Claiming and
// acknowledging touch only spans, the small rows that say which parts of a pack
// are left and who has them. migrations/queue has the tables.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"harvest/migrations"
	"harvest/pkg/internal/sqlitedb"
	"harvest/pkg/queue"
)

// Larger pages move packs in fewer system calls, but every small transaction
// writes several whole.
const pageSize = 16 << 10

// maxConnections bounds the memory of page caches. One of them is the writer's.
const maxConnections = 5

var errClosed = errors.New("the queue file is closed")

// Broker implements queue.Broker.
type Broker struct {
	// Identity is the file's own, wherever it is moved.
	Identity string

	path   string
	db     *sqlitedb.DB
	writer *writer

	mu        sync.Mutex
	consumers map[int64]*consumer // nil once closed
}

var _ queue.Broker = (*Broker)(nil)

// Open opens the queues in the file at path, which it creates if need be.
// The file must be on a local disk.
func Open(ctx context.Context, path string) (*Broker, error) {
	db, err := sqlitedb.Open(ctx, path, migrations.Queue, fmt.Sprintf("page_size(%d)", pageSize))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	b := &Broker{path: path, db: db, consumers: make(map[int64]*consumer)}
	if err = db.QueryRowContext(ctx, "SELECT id FROM identity").Scan(&b.Identity); err == nil {
		b.writer, err = newWriter(ctx, db)
	}
	if err != nil {
		return nil, errors.Join(b.describe(ctx, err), db.Close())
	}
	return b, nil
}

// Send implements queue.Broker.
func (b *Broker) Send(ctx context.Context, messages []queue.Message) error {
	if len(messages) == 0 {
		return nil
	}
	return b.commit(ctx, nil, messages)
}

// commit acknowledges spans and sends outputs in one durable transaction.
func (b *Broker) commit(ctx context.Context, spans []span, outputs []queue.Message) error {
	packs, err := encodePacks(outputs)
	if err != nil {
		return err
	}
	err = b.writer.transact(ctx, durable, func(ctx context.Context, tx *statements) error {
		// Acknowledging first lets the outputs reuse the pages of the inputs.
		if err := acknowledge(ctx, tx, spans); err != nil {
			return err
		}
		return insertPacks(ctx, tx, packs, len(outputs))
	})
	if err != nil {
		return b.describe(ctx, err)
	}
	for _, p := range packs {
		b.wake(p.queue)
	}
	return nil
}

// wake tells this process's consumers of a queue that it has messages.
func (b *Broker) wake(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, c := range b.consumers {
		if queue.Match(c.pattern, name) {
			c.wake()
		}
	}
}

// Close implements queue.Broker. What its consumers hold returns to the queues.
func (b *Broker) Close() error {
	b.mu.Lock()
	consumers := b.consumers
	b.consumers = nil
	b.mu.Unlock()
	if consumers == nil {
		return nil
	}
	err := errors.Join(b.writer.close(), b.db.Close())
	for _, c := range consumers {
		err = errors.Join(err, c.presence.Close())
		c.wake()
	}
	return err
}

// describe names the file in err and marks an outage. SQLite reports a
// cancelled query in words of its own, so ctx's error takes precedence.
func (b *Broker) describe(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("%s: %w", b.path, sqlitedb.Classify(err))
}
