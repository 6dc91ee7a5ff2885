package originals

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"

	"harvest/pkg/database"
	"harvest/pkg/record"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

// Sweep describes the search for a feed's records that no listing holds.
type Sweep struct {
	Feed Feed
	// RunBegan is a stamp from the start of the run.
	RunBegan int64
	// Retire drops the listings that have not been touched since then.
	Retire bool
	// Whole disregards what other readers of the source hold.
	Whole bool
	// IDPrefix is what the ids have before those that the source gave.
	IDPrefix string
	// Send returns once the deletions are durably queued.
	Send func([]*record.Record) error
}

// HeldError says that a sweep would remove too much of a source.
type HeldError struct {
	Source string
	// Site, if it is set, is the part of a crawl that the counts are of.
	Site           string
	Vanished, Live int64
}

func (e HeldError) Error() string {
	of := fmt.Sprintf("source %q", e.Source)
	if e.Site != "" {
		of = e.Site + " in " + of
	}
	return fmt.Sprintf("%d of the %d records of %s have vanished, which is more than %d%%, so they have not been removed; "+
		"if that is intended, run: harvest confirm %q", e.Vanished, e.Live, of, 100/registry.RemovableShare, e.Source)
}

// loss is what has vanished from a feed or a site, and how much of that has been confirmed.
type loss struct {
	HeldError
	confirmed int64
}

// isTooMany judges the loss as if what is confirmed had gone already.
func (l loss) isTooMany() bool {
	unconfirmed := l.Vanished - l.confirmed
	return unconfirmed > registry.RemovableCount && unconfirmed*registry.RemovableShare > l.Live-l.confirmed
}

// sweeper is a Sweep under way.
type sweeper struct {
	Sweep
	store         *Store
	isDue         bool
	isCrawl       bool
	confirmedList int64
	own           passes
	others        map[int64]passes
	// hasSpared says that a record is left only because another reader holds it.
	hasSpared bool
}

// passes gives, by key, the stamp from which each listing holds records.
type passes map[string]int64

// Sweep deletes what has vanished, or returns a HeldError.
func (s *Store) Sweep(ctx context.Context, sweep Sweep) error {
	w := &sweeper{Sweep: sweep, store: s}
	if err := s.transact(ctx, func(tx database.Tx) error { return w.prepare(ctx, tx) }); err != nil || !w.isDue {
		return err
	}
	whole := loss{HeldError: HeldError{Source: sweep.Feed.Source}}
	var sites siteLosses
	err := w.eachPage(ctx, func(page, vanished []*row) error {
		isConfirmed, err := w.confirmedAmong(ctx, vanished)
		if err != nil {
			return err
		}
		whole.Vanished += int64(len(vanished))
		whole.confirmed += int64(len(isConfirmed))
		if w.isCrawl {
			sites.add(w.IDPrefix, vanished, isConfirmed)
		}
		return w.prune(ctx, page)
	})
	if err == nil && whole.Vanished > registry.RemovableCount {
		err = s.view(ctx, func(tx database.Tx) error {
			return tx.QueryRowContext(ctx, `SELECT `+liveInFeed+` FROM feed WHERE feed = $1`, w.Feed.id).Scan(&whole.Live)
		})
	}
	worst := whole
	for i := 0; i < len(sites) && err == nil && !worst.isTooMany(); i++ {
		worst, err = w.measure(ctx, sites[i])
	}
	if err != nil {
		return err
	}
	if worst.isTooMany() {
		return cmp.Or(w.hold(ctx, whole), error(worst.HeldError))
	}
	if whole.Vanished > 0 {
		if err := w.eachPage(ctx, func(_, vanished []*row) error { return w.remove(ctx, vanished) }); err != nil {
			return err
		}
	}
	stillDue := 0
	if w.hasSpared {
		stillDue = 1
	}
	return w.conclude(ctx, `held = 0, held_list = 0, confirmed = 0, confirmed_list = 0, sweep_due = $2`, stillDue)
}

func (w *sweeper) prepare(ctx context.Context, tx database.Tx) (err error) {
	if w.Retire {
		isGone := `touched < $2`
		if w.Whole {
			isGone = fmt.Sprintf(`(touched < $2 OR touched = %d)`, inherited)
		}
		err = execAll(ctx, tx, []any{w.Feed.id, w.RunBegan},
			`UPDATE feed SET sweep_due = 1 WHERE feed = $1 AND EXISTS (SELECT 1 FROM listing WHERE feed = $1 AND `+isGone+`)`,
			`DELETE FROM listing WHERE feed = $1 AND `+isGone)
	}
	if err == nil {
		err = tx.QueryRowContext(ctx, `SELECT sweep_due = 1, confirmed_list, EXISTS (SELECT 1 FROM web_crawl WHERE feed = $1) FROM feed WHERE feed = $1`,
			w.Feed.id).Scan(&w.isDue, &w.confirmedList, &w.isCrawl)
	}
	if err != nil || !w.isDue {
		return err
	}
	return w.readHolders(ctx, tx)
}

func (w *sweeper) readHolders(ctx context.Context, tx database.Tx) (err error) {
	if w.own, err = readPasses(ctx, tx, w.Feed, nil); err != nil || w.Whole {
		return err
	}
	siblings, err := w.Feed.neighbours(ctx, tx)
	if err != nil {
		return err
	}
	w.others = make(map[int64]passes)
	for _, sibling := range siblings {
		// Of a listing that both have, ours has just been read.
		if w.others[sibling.id], err = readPasses(ctx, tx, sibling, w.own); err != nil {
			return err
		}
	}
	return nil
}

// readPasses leaves out the age, which has no records and is never complete.
func readPasses(ctx context.Context, tx database.Tx, feed Feed, except passes) (passes, error) {
	found := passes{anyListing: math.MaxInt64}
	return found, tx.Each(ctx, func(rows *sql.Rows) error {
		var name string
		var complete int64
		err := rows.Scan(&name, &complete)
		if _, isExcepted := except[keyOf(name)]; !isExcepted {
			found[keyOf(name)], found[anyListing] = complete, min(found[anyListing], complete)
		}
		return err
	}, `SELECT name, complete FROM listing WHERE feed = $1 AND name <> $2`, feed.id, stage.AgeListing)
}

// holding tests a holder. A listing that is not stored holds what it has had
// since this run began, as another process may be reading it for the first time.
func (w *sweeper) holding(listings passes) func(key string, seen int64) bool {
	return func(key string, seen int64) bool {
		if since, exists := listings[key]; exists {
			return seen >= since
		}
		return seen > w.RunBegan
	}
}

// eachPage visits the feed's live rows, and those among them that nothing
// holds. It passes over rows sent since the last pass began, unless they are crowded.
func (w *sweeper) eachPage(ctx context.Context, visit func(page, vanished []*row) error) error {
	lastPass := w.RunBegan
	for key, began := range w.own {
		if key != anyListing {
			lastPass = max(lastPass, began)
		}
	}
	suspect := fmt.Sprintf("state = 0 AND (as_of < %d OR length(holders) - length(replace(holders, ':', '')) >= %d)", lastPass, maxHolders/2)
	for after := ""; ; {
		var page, vanished []*row
		err := w.store.view(ctx, func(tx database.Tx) (err error) {
			if page, err = rowsAfter(ctx, tx, w.Feed, after, suspect); err == nil {
				vanished, err = w.unheld(ctx, tx, page)
			}
			return err
		})
		if err != nil || len(page) == 0 {
			return err
		}
		if err := visit(page, vanished); err != nil {
			return err
		}
		after = page[len(page)-1].origin
	}
}

func (w *sweeper) unheld(ctx context.Context, tx database.Tx, page []*row) ([]*row, error) {
	unheld := slices.DeleteFunc(slices.Clone(page), func(r *row) bool { return r.holders.keeping(w.holding(w.own)) != "" })
	var keys []rowKey
	for _, r := range unheld {
		for feed := range w.others {
			keys = append(keys, rowKey{feed, r.origin})
		}
	}
	theirs, err := loadRows(ctx, tx, keys)
	spared := make(map[string]bool)
	for r := range theirs.All {
		if r.holders.keeping(w.holding(w.others[r.feed])) != "" {
			spared[r.origin], w.hasSpared = true, true
		}
	}
	return slices.DeleteFunc(unheld, func(r *row) bool { return spared[r.origin] }), err
}

// prune drops the past holders of rows that are running out of room for them.
func (w *sweeper) prune(ctx context.Context, page []*row) error {
	crowded := slices.DeleteFunc(slices.Clone(page), func(r *row) bool { return r.holders.count() < maxHolders/2 })
	return w.change(ctx, crowded, func(r *row, _ *packer) { r.holders = r.holders.keeping(w.holding(w.own)) })
}

// remove queues the deletions before it drops the originals, so that a kill
// between the two only repeats them.
func (w *sweeper) remove(ctx context.Context, vanished []*row) error {
	if len(vanished) == 0 {
		return nil
	}
	// Just after the copy that vanished, so that any later reading of it wins.
	deletions := make([]*record.Record, len(vanished))
	stamp, err := w.store.Now(ctx)
	for i, r := range vanished {
		deletions[i] = r.deletion(w.Feed.Source, record.Version{AsOf: max(r.asOf+1, w.RunBegan), Stamp: stamp})
	}
	if err == nil {
		err = w.Send(deletions)
	}
	if err != nil {
		return err
	}
	return w.change(ctx, vanished, func(r *row, p *packer) {
		p.bury(r, deleted)
		r.asOf = max(r.asOf+1, w.RunBegan)
	})
}

// change edits those of the rows that have not been sent again since they were read.
func (w *sweeper) change(ctx context.Context, read []*row, edit func(*row, *packer)) error {
	if len(read) == 0 {
		return nil
	}
	keys := make([]rowKey, len(read))
	for i, r := range read {
		keys[i] = r.rowKey
	}
	return w.store.exclusive(ctx, 0, func(tx database.Tx, _ int64) error {
		rows, err := loadRows(ctx, tx, keys)
		if err != nil {
			return err
		}
		packer := newPacker()
		for _, before := range read {
			if r := rows.Get(before.rowKey); r != nil && r.asOf == before.asOf {
				edit(r, packer)
				rows.Put(r)
			}
		}
		if err := packer.flush(ctx, tx); err != nil {
			return err
		}
		return rows.Flush(ctx, tx)
	})
}
