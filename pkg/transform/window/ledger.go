package window

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"

	"harvest/pkg/record"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

// ledger is one transaction's work on the shares. It follows the registry's
// rules: a newer version of an id replaces its share at once, and what only
// older versions of an origin yielded goes when a newer one is complete.
type ledger struct {
	*turn
	shares  shareSet
	changes changes
}

func newLedger(t *turn) *ledger {
	return &ledger{turn: t, shares: shareSet{Table: shareTable}, changes: changes{}}
}

// entry is a record as the ledger sees it. A deletion has the zero share.
type entry struct {
	shareKey
	share
	version    record.Version
	part       record.Part
	isFiltered bool
}

var errRivalShares = errors.New("another part of the same record has this id, and another time, key or value; give each its own id")

// load reads the rows for keys, and their heads.
func (l *ledger) load(ctx context.Context, keys []shareKey) error {
	wanted := make([][]any, 0, len(keys))
	isWanted := make(map[shareKey]bool, len(keys))
	for _, key := range keys {
		for _, k := range [...]shareKey{key, key.head()} {
			if !isWanted[k] {
				isWanted[k] = true
				wanted = append(wanted, []any{&l.stage, &k.source, &k.origin, &k.id})
			}
		}
	}
	found, err := l.shares.Load(ctx, l.tx, sharesByKey, wanted)
	for _, row := range found {
		if row.parts != "" {
			err = errors.Join(err, json.Unmarshal([]byte(row.parts), &row.incomplete))
		}
	}
	return err
}

// countsFrom reports whether key has a share in a window that starts at start or later.
func (l *ledger) countsFrom(key shareKey, start int64) bool {
	row := l.shares.Get(key)
	return row != nil && row.keys != "" && row.start >= start
}

// hasHad reports whether version is the last one of key's origin, sent again with a new stamp.
func (l *ledger) hasHad(key shareKey, version record.Version) bool {
	head := l.shares.Get(key.head())
	return head != nil && head.complete.AsOf == version.AsOf && head.complete.Stamp < version.Stamp
}

// edit returns the row for key, which will be written.
func (l *ledger) edit(key shareKey) *shareRow {
	row := l.shares.Get(key)
	if row == nil {
		row = &shareRow{stage: l.stage, shareKey: key, neededUntil: noHorizon}
	}
	l.shares.Put(row)
	return row
}

// enter returns nil, stage.ErrStale or the cause of a rejection.
func (l *ledger) enter(e entry) error {
	if head := l.shares.Get(e.head()); head != nil && e.version.Before(head.complete) {
		return stage.ErrStale
	}
	steps, err := e.part.Steps()
	if err != nil {
		return err
	}
	var outcome error
	if e.keys != "" {
		if outcome = l.place(e); errors.Is(outcome, errRivalShares) {
			return outcome
		}
	}
	head := l.edit(e.head())
	if e.keys == "" {
		// A deletion has no window, and must outlast the copies that it overrules.
		head.neededUntil = max(head.neededUntil, l.now.UnixMilli())
		head.isFiltered = head.isFiltered || e.isFiltered
	}
	if head.complete.Before(e.version) && (len(steps) == 0 || head.partsOf(e.version.String()).Add(steps)) {
		head.complete, head.hasAdvanced = e.version, true
	}
	return outcome
}

func (r *shareRow) partsOf(version string) registry.Parts {
	if r.incomplete == nil {
		r.incomplete = make(map[string]registry.Parts)
	}
	if r.incomplete[version] == nil {
		r.incomplete[version] = registry.Parts{}
	}
	return r.incomplete[version]
}

// place counts a share in place of the last one with its id. An equal share
// with a newer version makes its windows due too: it may be on its way to a
// target that has been rebuilt.
func (l *ledger) place(e entry) error {
	switch last := l.shares.Get(e.shareKey); {
	case last == nil || last.keys == "" || last.version.Before(e.version):
	case last.version != e.version:
		return stage.ErrStale
	case last.share == e.share:
		return nil
	case last.part != string(e.part):
		return errRivalShares
	}
	row, head := l.edit(e.shareKey), l.edit(e.head())
	l.changes.take(row.share, false)
	l.changes.add(e.share)
	row.share, row.version, row.part = e.share, e.version, string(e.part)
	row.neededUntil = max(row.neededUntil, e.start)
	if row != head {
		head.hasOthers, head.neededUntil = 1, max(head.neededUntil, e.start)
	}
	return nil
}

// close takes back what has been superseded, and writes shares and totals.
func (l *ledger) close(ctx context.Context) error {
	var origins [][]any
	for row := range l.shares.All {
		if row.hasAdvanced && row.hasOthers != 0 && l.shares.IsStored(row.shareKey) {
			origins = append(origins, row.Fields()[:len(sharesByOrigin.By)])
		}
	}
	if _, err := l.shares.Load(ctx, l.tx, sharesByOrigin, origins); err != nil {
		return err
	}
	for row := range l.shares.All {
		head := cmp.Or(l.shares.Get(row.head()), row)
		if row.keys != "" && row.version.Before(head.complete) {
			l.changes.take(row.share, head.isFiltered)
			if row.share = (share{}); row == head {
				l.shares.Put(row)
			} else {
				l.shares.Remove(row)
			}
		}
		if err := row.encodeParts(); err != nil {
			return err
		}
	}
	if err := l.shares.Flush(ctx, l.tx); err != nil {
		return err
	}
	return l.changes.apply(ctx, l.turn)
}

func (r *shareRow) encodeParts() error {
	maps.DeleteFunc(r.incomplete, func(text string, _ registry.Parts) bool {
		version, err := record.ParseVersion(text)
		return err != nil || !r.complete.Before(version)
	})
	if r.parts = ""; len(r.incomplete) == 0 {
		return nil
	}
	text, err := json.Marshal(r.incomplete)
	r.parts = string(text)
	return err
}
