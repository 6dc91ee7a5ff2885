package originals

import (
	"context"
	"strings"

	"harvest/internal/editions"
	"harvest/pkg/database"
)

// RenameSource gives a source's originals to another, which may have some already.
func (s *Store) RenameSource(ctx context.Context, from, to string) error {
	return s.eachFeed(ctx, "source", from, func(tx database.Tx, feed Feed) error {
		// A stage that has gone on under the new name takes up what it had under the old.
		reader := strings.TrimPrefix(feed.Reader, formerMark)
		heirs, err := selectFeeds(ctx, tx, `reader = $1 AND source = $2`, reader, to)
		if err != nil {
			return err
		} else if len(heirs) == 0 {
			reader = feed.Reader
		}
		return feed.move(ctx, tx, reader, to)
	})
}

// RenameStage does the same for a stage. To rename a flow, rename each of its stages.
func (s *Store) RenameStage(ctx context.Context, fromFlow, from, toFlow, to string) error {
	err := s.eachFeed(ctx, "reader", fromFlow+"."+from, func(tx database.Tx, feed Feed) error {
		return feed.move(ctx, tx, toFlow+"."+to, feed.Source)
	})
	if err != nil {
		return err
	}
	return s.transact(ctx, func(tx database.Tx) error {
		if err := editions.Rename(ctx, tx, fromFlow, from, toFlow, to); err != nil {
			return err
		}
		// The stages downstream of a source name it.
		err := execAll(ctx, tx, []any{fromFlow, " " + from + " ", " " + to + " "},
			`UPDATE stage SET sources = trim(replace(' ' || sources || ' ', $2, $3)) WHERE flow = $1`)
		if err != nil {
			return err
		}
		return execAll(ctx, tx, []any{fromFlow, from, toFlow, to},
			`UPDATE feeder SET flow = $3, stage = $4 WHERE flow = $1 AND stage = $2
				AND NOT EXISTS (SELECT 1 FROM feeder f WHERE f.flow = $3 AND f.stage = $4 AND f.target = feeder.target)`,
			`DELETE FROM feeder WHERE flow = $1 AND stage = $2 AND (flow <> $3 OR stage <> $4)`,
			`UPDATE stage SET flow = $3, name = $4 WHERE flow = $1 AND name = $2
				AND NOT EXISTS (SELECT 1 FROM stage WHERE flow = $3 AND name = $4)`,
			`DELETE FROM stage WHERE flow = $1 AND name = $2 AND (flow <> $3 OR name <> $4)`)
	})
}

// ForgetSource drops a source's originals and positions.
func (s *Store) ForgetSource(ctx context.Context, source string) error {
	return s.eachFeed(ctx, "source", source, func(tx database.Tx, feed Feed) error { return feed.drop(ctx, tx) })
}

// ForgetStage drops what is stored of a stage, with its copies and positions if it is a source.
func (s *Store) ForgetStage(ctx context.Context, flow, name string) error {
	if err := s.eachFeed(ctx, "reader", flow+"."+name, func(tx database.Tx, feed Feed) error { return feed.setAside(ctx, tx) }); err != nil {
		return err
	}
	return s.transact(ctx, func(tx database.Tx) error {
		return execAll(ctx, tx, []any{flow, name},
			`DELETE FROM feeder WHERE flow = $1 AND stage = $2`, `DELETE FROM stage WHERE flow = $1 AND name = $2`)
	})
}

func (s *Store) eachFeed(ctx context.Context, column, value string, change func(database.Tx, Feed) error) error {
	return s.exclusive(ctx, 0, func(tx database.Tx, _ int64) error {
		feeds, err := selectEvenFormerFeeds(ctx, tx, column+` = $1`, value)
		for i := 0; i < len(feeds) && err == nil; i++ {
			err = change(tx, feeds[i])
		}
		return err
	})
}

func (f Feed) drop(ctx context.Context, tx database.Tx) error {
	if err := f.dropCrawl(ctx, tx); err != nil {
		return err
	}
	if err := f.dropContent(ctx, tx); err != nil {
		return err
	}
	return execAll(ctx, tx, []any{f.id},
		`DELETE FROM original WHERE feed = $1`, `DELETE FROM listing WHERE feed = $1`, `DELETE FROM feed WHERE feed = $1`)
}

// dropContent drops the copies, and the lists of what waits to be sent or removed.
func (f Feed) dropContent(ctx context.Context, tx database.Tx) error {
	return execAll(ctx, tx, []any{f.id},
		`DELETE FROM original_block WHERE pack IN (SELECT pack FROM original_pack WHERE feed = $1)`,
		`DELETE FROM original_pack WHERE feed = $1`, `DELETE FROM held_id WHERE feed = $1`, `DELETE FROM unsent WHERE feed = $1`)
}

// move renames f, or merges it into the feed that has those names. Of two
// copies of a record, the one sent last stays.
func (f Feed) move(ctx context.Context, tx database.Tx, reader, source string) error {
	heirs, err := selectEvenFormerFeeds(ctx, tx, `reader = $1 AND source = $2 AND feed <> $3`, reader, source, f.id)
	if err != nil {
		return err
	} else if len(heirs) == 0 {
		return execAll(ctx, tx, []any{reader, source, f.id}, `UPDATE feed SET reader = $1, source = $2 WHERE feed = $3`)
	}
	err = execAll(ctx, tx, []any{f.id, heirs[0].id},
		`DELETE FROM original WHERE feed = $2 AND as_of < (SELECT as_of FROM original o WHERE o.feed = $1 AND o.origin = original.origin)`,
		`UPDATE original SET feed = $2 WHERE feed = $1 AND NOT EXISTS (SELECT 1 FROM original o WHERE o.feed = $2 AND o.origin = original.origin)`,
		`UPDATE listing SET feed = $2 WHERE feed = $1 AND NOT EXISTS (SELECT 1 FROM listing l WHERE l.feed = $2 AND l.name = listing.name)`,
		`UPDATE unsent SET feed = $2 WHERE feed = $1`,
		// The heir's validators may be for a copy that has just lost.
		`UPDATE web_page SET edition = 0 WHERE feed = $2 AND url IN (SELECT url FROM web_page WHERE feed = $1)`,
		`UPDATE web_page SET feed = $2, pass = 0, edition = 0
			WHERE feed = $1 AND NOT EXISTS (SELECT 1 FROM web_page p WHERE p.feed = $2 AND p.url = web_page.url)`,
		`UPDATE original_pack SET feed = $2, live = 0 WHERE feed IN ($1, $2)`)
	if err != nil {
		return err
	}
	err = execAll(ctx, tx, []any{heirs[0].id}, `UPDATE original_pack SET live = counted.live
		FROM (SELECT pack, count(*) AS live FROM original WHERE feed = $1 GROUP BY pack) counted WHERE counted.pack = original_pack.pack`)
	if err != nil {
		return err
	}
	return f.drop(ctx, tx)
}
