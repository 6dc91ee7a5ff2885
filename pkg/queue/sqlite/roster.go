package sqlite

import "context"

// roster is the consumers of every process that shares the file.
type roster struct {
	livePatterns []string
	dead         []int64
}

func (b *Broker) roster(ctx context.Context) (roster, error) {
	rows, err := b.db.QueryContext(ctx, `SELECT id, pattern FROM consumer`)
	if err != nil {
		return roster{}, err
	}
	defer rows.Close()
	var all roster
	for rows.Next() {
		var id int64
		var pattern string
		if err := rows.Scan(&id, &pattern); err != nil {
			return roster{}, err
		}
		alive := b.isOpen(id)
		if !alive {
			if alive, err = b.db.IsPresent(id); err != nil {
				return roster{}, err
			}
		}
		if alive {
			all.livePatterns = append(all.livePatterns, pattern)
		} else {
			all.dead = append(all.dead, id)
		}
	}
	return all, rows.Err()
}

// isOpen reports whether id is an open consumer of this Broker.
func (b *Broker) isOpen(id int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.consumers[id] != nil
}

// releaseDead returns what closed and killed consumers held to its queues.
func (b *Broker) releaseDead(ctx context.Context) error {
	all, err := b.roster(ctx)
	if err != nil || len(all.dead) == 0 {
		return err
	}
	return b.writer.transact(ctx, volatile, func(ctx context.Context, tx *statements) error {
		for _, id := range all.dead {
			// The second condition lets SQLite use the partial index.
			if _, err := tx.exec(ctx, `UPDATE span SET consumer = 0 WHERE consumer = ? AND consumer <> 0`, id); err != nil {
				return err
			}
			if _, err := tx.exec(ctx, `DELETE FROM consumer WHERE id = ?`, id); err != nil {
				return err
			}
		}
		return nil
	})
}
