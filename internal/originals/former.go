package originals

import (
	"context"
	"math"
	"slices"
	"strings"

	"harvest/pkg/database"
)

// When a flow goes on without a feed, its documents stay in their targets. So
// the feed is set aside without its copies, and a stage that comes to read the
// source takes it up, to sweep what has vanished meanwhile.

const (
	// formerMark goes before the reader of such a feed. No stage or queue has it in its name.
	formerMark = "(former)"
	isFormer   = `reader LIKE '` + formerMark + `%'`
	// inherited is the Touched of its listings, until they are read again. The
	// heir may read another part of the source, so only a whole sweep retires them.
	inherited int64 = math.MaxInt64
)

// ForgetFeed drops the copies and positions that a reader has of a source.
func (s *Store) ForgetFeed(ctx context.Context, reader, source string) error {
	return s.eachFeed(ctx, "reader", reader, func(tx database.Tx, feed Feed) error {
		if feed.Source != source {
			return nil
		}
		return feed.setAside(ctx, tx)
	})
}

func (f Feed) setAside(ctx context.Context, tx database.Tx) error {
	if err := f.dropContent(ctx, tx); err != nil {
		return err
	}
	err := execAll(ctx, tx, []any{f.id},
		`UPDATE original SET pack = 0, slot = 0, digest = '', is_dated = 0 WHERE feed = $1`,
		`UPDATE feed SET sweep_due = 0, held = 0, held_list = 0, confirmed = 0, confirmed_list = 0 WHERE feed = $1`)
	if err != nil {
		return err
	}
	err = execAll(ctx, tx, []any{f.id, inherited}, `UPDATE listing SET position = '', touched = $2 WHERE feed = $1`)
	if err != nil {
		return err
	}
	return f.move(ctx, tx, formerMark+f.Reader, f.Source)
}

// inherit gives a flow's stage the former feed that it succeeds, unless it has a feed by now.
func (f Feed) inherit(ctx context.Context, tx database.Tx) error {
	feeds, err := selectEvenFormerFeeds(ctx, tx, `source = $1`, f.Source)
	if err != nil {
		return err
	}
	if former, exists := f.predecessorAmong(feeds); exists {
		return execAll(ctx, tx, []any{former.id, f.Reader},
			`UPDATE feed SET reader = $2 WHERE feed = $1 AND EXISTS (SELECT 1 FROM stage WHERE flow || '.' || name = $2)`)
	}
	return nil
}

// predecessorAmong takes all the feeds of f's source. It finds none where it would
// have to guess, as f would then sweep the records of a stage that is yet to return.
func (f Feed) predecessorAmong(feeds []Feed) (former Feed, exists bool) {
	var namesakes []Feed
	if slices.ContainsFunc(feeds, func(other Feed) bool { return other.Reader == f.Reader }) {
		return former, false
	}
	for _, other := range feeds {
		switch reader, isSetAside := strings.CutPrefix(other.Reader, formerMark); {
		case !isSetAside:
		case reader == f.Reader || len(feeds) == 1:
			return other, true
		case stageOf(reader) == stageOf(f.Reader):
			namesakes = append(namesakes, other)
		}
	}
	if len(namesakes) != 1 {
		return former, false
	}
	return namesakes[0], true
}

func stageOf(reader string) string {
	_, name, _ := strings.Cut(reader, ".")
	return name
}
