package originals

import (
	"context"

	"harvest/pkg/database"
)

// LastChange returns the stamp of the last change to any stage of a flow.
func (s *Store) LastChange(ctx context.Context, flow string) (stamp int64, err error) {
	err = s.view(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT coalesce(max(changed), 0) FROM stage WHERE flow = $1`, flow).Scan(&stamp)
	})
	return stamp, err
}

// HasUnsentTotals reports whether an aggregating stage has results to send. It takes the stage's source name.
func (s *Store) HasUnsentTotals(ctx context.Context, name string) (has bool, err error) {
	err = s.view(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM window_stage JOIN window_total USING (stage)
			WHERE name = $1 AND due <> 0)`, name).Scan(&has)
	})
	return has, err
}
