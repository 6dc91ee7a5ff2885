package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"harvest/pkg/queue"
)

// Queues implements queue.Broker. It lists the queues that hold a message and
// those that a live consumer names, with the depths of a single moment.
func (b *Broker) Queues(ctx context.Context, pattern string) ([]queue.Info, error) {
	if err := queue.CheckPattern(pattern); err != nil {
		return nil, err
	}
	queues, err := b.depths(ctx, pattern)
	if err != nil {
		return nil, b.describe(ctx, err)
	}
	consumers, err := b.roster(ctx)
	if err != nil {
		return nil, b.describe(ctx, err)
	}
	for _, name := range consumers.livePatterns {
		at, listed := slices.BinarySearchFunc(queues, name, func(q queue.Info, name string) int {
			return strings.Compare(q.Name, name)
		})
		if !listed && !queue.IsWildcard(name) && queue.Match(pattern, name) {
			queues = slices.Insert(queues, at, queue.Info{Name: name})
		}
	}
	for i := range queues {
		for _, reads := range consumers.livePatterns {
			if queue.Match(reads, queues[i].Name) {
				queues[i].Consumers++
			}
		}
	}
	return queues, nil
}

func (b *Broker) depths(ctx context.Context, pattern string) ([]queue.Info, error) {
	names := rangeOf(pattern)
	rows, err := b.db.QueryContext(ctx, `SELECT name, depth FROM queue WHERE name >= ? AND name < ? ORDER BY name`,
		names.from, names.to)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var queues []queue.Info
	for rows.Next() {
		var info queue.Info
		if err := rows.Scan(&info.Name, &info.Depth); err != nil {
			return nil, err
		}
		if queue.Match(pattern, info.Name) {
			queues = append(queues, info)
		}
	}
	return queues, rows.Err()
}

// Browse implements queue.Broker. It shows claimed messages too, but none sent
// after it began. It holds no lock while visit runs, so visit may use the Broker.
func (b *Broker) Browse(ctx context.Context, pattern string, visit func(queue.Message) error) error {
	if err := queue.CheckPattern(pattern); err != nil {
		return err
	}
	var latest int64
	if err := b.scan(ctx, `SELECT latest FROM arrival`, nil, &latest); err != nil {
		return b.describe(ctx, err)
	}
	queues, err := b.depths(ctx, pattern)
	if err != nil {
		return b.describe(ctx, err)
	}
	for _, q := range queues {
		if err := b.browseQueue(ctx, q.Name, latest, visit); err != nil {
			return err
		}
	}
	return nil
}

func (b *Broker) browseQueue(ctx context.Context, name string, latest int64, visit func(queue.Message) error) error {
	for pack := int64(0); ; {
		// Spans may be split meanwhile, so those of one pack are read at once.
		spans, err := b.spansOfNextPack(ctx, name, pack)
		if err != nil || len(spans) == 0 || spans[0].pack > latest {
			return b.describe(ctx, err)
		}
		pack = spans[0].pack
		for _, s := range spans {
			messages, err := s.load(ctx, b.db.DB, nil)
			if err != nil && !errors.Is(err, sql.ErrNoRows) {
				return b.describe(ctx, err)
			}
			for _, m := range messages {
				if err := visit(m); err != nil {
					return err
				}
			}
		}
	}
}

func (b *Broker) spansOfNextPack(ctx context.Context, name string, previous int64) ([]span, error) {
	rows, err := b.db.QueryContext(ctx, `
		SELECT pack, start, sizes FROM span
		WHERE queue = ?1 AND pack = (SELECT min(pack) FROM span WHERE queue = ?1 AND pack > ?2)
		ORDER BY start`, name, previous)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var spans []span
	for rows.Next() {
		s := span{queue: name}
		if err := rows.Scan(&s.pack, &s.start, (*[]byte)(&s.sizes)); err != nil {
			return nil, err
		}
		spans = append(spans, s)
	}
	return spans, rows.Err()
}

// scan is the scanFunc for reads outside a transaction.
func (b *Broker) scan(ctx context.Context, query string, args []any, into ...any) error {
	return b.db.QueryRowContext(ctx, query, args...).Scan(into...)
}
