package originals

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"harvest/pkg/database"
	"harvest/pkg/record"
	"harvest/pkg/registry"
)

// Strangers knows the records of the stages of a flow that do not feed some
// stage or target. Unlike Unsupplied it goes by proof, so that a record whose
// origin is not stored is no stranger's.
type Strangers struct {
	store   *Store
	flow    string
	feeders []string
	renames registry.Renames
	// feeds has all the feeds of each source that a stranger reads, and none for
	// an aggregating stranger, which is the source of its results.
	feeds map[string][]Feed
}

// Strangers returns the stages of a flow that are not among feeders, as they are now stored.
func (s *Store) Strangers(ctx context.Context, flow string, feeders []string) (*Strangers, error) {
	found := &Strangers{store: s, flow: flow, feeders: feeders}
	if err := s.view(ctx, func(tx database.Tx) error { return found.read(ctx, tx) }); err != nil {
		return nil, err
	}
	return found, nil
}

func (s *Strangers) read(ctx context.Context, tx database.Tx) error {
	feeds, err := selectFeeds(ctx, tx, `true`)
	if err != nil {
		return err
	}
	bySource := make(map[string][]Feed)
	for _, feed := range feeds {
		bySource[feed.Source] = append(bySource[feed.Source], feed)
	}
	s.feeds = make(map[string][]Feed)
	for _, feed := range feeds {
		if s.include(feed.Reader) {
			s.feeds[feed.Source] = bySource[feed.Source]
		}
	}
	if s.renames, err = registry.ReadRenames(ctx, tx); err != nil {
		return err
	}
	return tx.Each(ctx, func(rows *sql.Rows) error {
		var name string
		err := rows.Scan(&name)
		if s.include(name) && bySource[name] == nil {
			s.feeds[name] = nil
		}
		return err
	}, `SELECT flow || '.' || name FROM stage WHERE flow = $1`, s.flow)
}

func (s *Strangers) include(reader string) bool {
	stage, isOfTheFlow := strings.CutPrefix(reader, s.flow+".")
	return isOfTheFlow && !slices.Contains(s.feeders, stage)
}

// Pick returns those of records that have come of a stranger. It reads the
// database only for sources that a stranger reads.
func (s *Strangers) Pick(ctx context.Context, records []*record.Record) (map[*record.Record]bool, error) {
	isPicked := make(map[*record.Record]bool)
	suspects := make(map[*record.Record][]Feed)
	var keys []rowKey
	for _, r := range records {
		switch feeds, isSuspect := s.feeds[s.renames.SourceOf(r)]; {
		case !isSuspect || r.Check() != nil:
		case len(feeds) == 0:
			isPicked[r] = true
		// Without that date it has come of no original, and its version is not comparable.
		case r.Harvested != 0:
			suspects[r], keys = feeds, appendKeys(keys, feeds, r.OriginID())
		}
	}
	if len(keys) == 0 {
		return isPicked, nil
	}
	return isPicked, s.store.view(ctx, func(tx database.Tx) error {
		rows, err := loadRows(ctx, tx, keys)
		for r, feeds := range suspects {
			if s.haveSent(r, feeds, rows) {
				isPicked[r] = true
			}
		}
		return err
	})
}

// haveSent takes the feeds of r's source. A version that has been replaced is
// a stranger's if no feeder can have sent it.
func (s *Strangers) haveSent(r *record.Record, feeds []Feed, rows *rowSet) bool {
	var strangerMay, feederMay bool
	for _, feed := range feeds {
		switch original := rows.Get(rowKey{feed.id, r.OriginID()}); {
		case original == nil || original.asOf < r.Version.AsOf:
		case original.asOf == r.Version.AsOf:
			return s.include(feed.Reader)
		case s.include(feed.Reader):
			strangerMay = true
		case strings.HasPrefix(feed.Reader, s.flow+"."):
			feederMay = true
		}
	}
	return strangerMay && !feederMay
}
