package originals

import (
	"context"
	"database/sql"
	"strings"

	"harvest/pkg/database"
	"harvest/pkg/stage"
)

// Shape has the digests of a stage.Shape. It is zero if the source has none.
type Shape struct{ IDs, Dates, Place string }

// MixedIDs is the IDs of a source that has had several, and has not been swept since.
const MixedIDs = "mixed"

// Terms returns what a listing stores: the runner's terms, which have no line break, and then s.
func (s Shape) Terms(runner string) string {
	if s == (Shape{}) {
		return runner
	}
	return runner + "\n" + strings.Join([]string{s.IDs, s.Dates, s.Place}, " ")
}

// ParseTerms is the inverse of Shape.Terms.
func ParseTerms(terms string) (runner string, s Shape) {
	runner, rest, _ := strings.Cut(terms, "\n")
	if fields := strings.Split(rest, " "); len(fields) == 3 {
		s = Shape{fields[0], fields[1], fields[2]}
	}
	return runner, s
}

// Shapes lists those in which a feed's listings were last read.
func (s *Store) Shapes(ctx context.Context, feed Feed) (shapes []Shape, err error) {
	err = s.view(ctx, func(tx database.Tx) error {
		shapes = nil
		return tx.Each(ctx, func(rows *sql.Rows) error {
			var terms string
			err := rows.Scan(&terms)
			if _, shape := ParseTerms(terms); shape != (Shape{}) {
				shapes = append(shapes, shape)
			}
			return err
		}, `SELECT DISTINCT terms FROM listing WHERE feed = $1`, feed.id)
	})
	return shapes, err
}

// Reshape gives a shape to all of a feed's listings, and has them read again.
func (s *Store) Reshape(ctx context.Context, feed Feed, shape Shape) error {
	return s.transact(ctx, func(tx database.Tx) error {
		return execAll(ctx, tx, []any{feed.id, shape.Terms(""), stage.AgeListing},
			`UPDATE listing SET terms = $2, position = CASE WHEN name = $3 THEN position ELSE '' END WHERE feed = $1`)
	})
}

// SettleIDs replaces MixedIDs, once a sweep has left only these. Unless since is
// zero, that is so only of the listings that have been read to the end since then.
func (s *Store) SettleIDs(ctx context.Context, feed Feed, ids string, since int64) error {
	return s.transact(ctx, func(tx database.Tx) error {
		return execAll(ctx, tx, []any{feed.id, "\n" + MixedIDs + " ", "\n" + ids + " ", since},
			`UPDATE listing SET terms = replace(terms, $2, $3) WHERE feed = $1
				AND (CAST($4 AS bigint) = 0 OR touched >= $4 AND complete = began AND complete > 0)`)
	})
}

// HasRecords reports whether any of a feed's records is live, even if its removal is held.
func (s *Store) HasRecords(ctx context.Context, feed Feed) (has bool, err error) {
	err = s.view(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM original WHERE feed = $1 AND state = 0)`, feed.id).Scan(&has)
	})
	return has, err
}
