package originals

import (
	"context"

	"harvest/pkg/database"
	"harvest/pkg/stage"
)

// Succeed gives a feed a row for each record that another of its source has and
// it lacks. No listing holds these, so its next sweep deletes those that it does not read.
// It takes over the age too, so that an old dump sweeps nothing.
func (s *Store) Succeed(ctx context.Context, heir, other Feed) error {
	return s.exclusive(ctx, 0, func(tx database.Tx, _ int64) error {
		err := execAll(ctx, tx, []any{heir.id, other.id, stage.AgeListing},
			`INSERT INTO listing (feed, name, position, terms, began, complete, touched)
			SELECT $1, name, position, '', 0, 0, touched FROM listing WHERE feed = $2 AND name = $3 ON CONFLICT DO NOTHING`)
		if err != nil {
			return err
		}
		return execAll(ctx, tx, []any{heir.id, other.id},
			`INSERT INTO original (feed, origin, state, as_of, dated, is_dated, harvested, digest, holders, pack, slot, last_stale)
			SELECT $1, origin, state, as_of, dated, is_dated, harvested, '', '', 0, 0, 0 FROM original WHERE feed = $2 AND state = 0
			ON CONFLICT DO NOTHING`)
	})
}
