package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"harvest/pkg/queue"
)

// span is a row of the table of that name.
type span struct {
	queue    string
	pack     int64
	start    int
	consumer int64
	sizes    bodySizes
}

// bodySizes is the length of each body in a span, as it is stored.
type bodySizes []byte

const sizeWidth = 4

func (s bodySizes) count() int   { return len(s) / sizeWidth }
func (s bodySizes) at(i int) int { return int(binary.BigEndian.Uint32(s[i*sizeWidth:])) }

func (s bodySizes) with(size int) bodySizes {
	return binary.BigEndian.AppendUint32(s, uint32(size))
}

// split returns the first n messages of s, and the rest.
func (s span) split(n int) (head, tail span) {
	head, tail = s, s
	head.sizes, tail.sizes = s.sizes[:n*sizeWidth], s.sizes[n*sizeWidth:]
	tail.start += n
	return head, tail
}

// save inserts s, or replaces the span that starts where it does.
func (s span) save(ctx context.Context, tx *statements) error {
	_, err := tx.exec(ctx, `
		INSERT INTO span (queue, pack, start, consumer, sizes) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET consumer = excluded.consumer, sizes = excluded.sizes`,
		s.queue, s.pack, s.start, s.consumer, []byte(s.sizes))
	return err
}

// insertPacks queues packs that hold count messages in all.
func insertPacks(ctx context.Context, tx *statements, packs []pack, count int) error {
	if count == 0 {
		return nil
	}
	var first int64
	err := tx.scan(ctx, `UPDATE arrival SET latest = max(latest, ?1) + ?2 RETURNING latest - ?2 + 1`,
		[]any{time.Now().UnixMicro() - 1, count}, &first)
	if err != nil {
		return err
	}
	growth := make(map[string]int)
	for _, p := range packs {
		s := span{queue: p.queue, pack: first + int64(p.position), sizes: p.sizes}
		if _, err := tx.exec(ctx, `INSERT INTO pack (id, messages) VALUES (?, ?)`, s.pack, p.block); err != nil {
			return err
		}
		if err := s.save(ctx, tx); err != nil {
			return err
		}
		growth[p.queue] += p.sizes.count()
	}
	return changeDepths(ctx, tx, growth)
}

// acknowledge deletes claimed spans, and the packs that have no others.
func acknowledge(ctx context.Context, tx *statements, spans []span) error {
	growth := make(map[string]int)
	for _, s := range spans {
		deleted, err := tx.exec(ctx, `DELETE FROM span WHERE queue = ? AND pack = ? AND start = ? AND consumer = ?`,
			s.queue, s.pack, s.start, s.consumer)
		if err != nil {
			return err
		}
		if deleted == 0 {
			return errors.New("the batch has already been committed, or returned to its queue")
		}
		_, err = tx.exec(ctx, `
			DELETE FROM pack WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM span WHERE queue = ?2 AND pack = ?1)`,
			s.pack, s.queue)
		if err != nil {
			return err
		}
		growth[s.queue] -= s.sizes.count()
	}
	return changeDepths(ctx, tx, growth)
}

func changeDepths(ctx context.Context, tx *statements, growth map[string]int) error {
	for name, change := range growth {
		_, err := tx.exec(ctx, `
			INSERT INTO queue (name, depth) VALUES (?, ?) ON CONFLICT DO UPDATE SET depth = depth + excluded.depth`,
			name, change)
		if err == nil && change < 0 {
			_, err = tx.exec(ctx, `DELETE FROM queue WHERE name = ? AND depth = 0`, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// load appends the messages of s. It returns sql.ErrNoRows if the pack is gone.
func (s span) load(ctx context.Context, db *sql.DB, messages []queue.Message) ([]queue.Message, error) {
	rows, err := db.QueryContext(ctx, `SELECT messages FROM pack WHERE id = ?`, s.pack)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	if !rows.Next() {
		return nil, cmp.Or(rows.Err(), sql.ErrNoRows)
	}
	var block sql.RawBytes
	if err := rows.Scan(&block); err != nil {
		return nil, err
	}
	if messages, err = decodeSpan(messages, s, block); err != nil {
		return nil, fmt.Errorf("queue %s, pack %d: %w", s.queue, s.pack, err)
	}
	return messages, nil
}
