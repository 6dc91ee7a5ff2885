package originals

import "strings"

// Several readers may have one record of one source. That one of them filters
// it out must take it from that reader's targets, but not from one that another fills too.

// keepers returns the rows by which other readers still have a filtered arrival.
//
// Where the arrival takes a record away from own, an outdated copy keeps nothing. Its
// reader may never hear of the change, and if it does, it sends the record again.
func (b *admission) keepers(a Arrival, own *row) (kept []*row) {
	isOutdated := func(other *row) bool {
		return own != nil && own.state == live && other.isDated == 1 && other.dated < a.Record.Date.UnixMilli()
	}
	for _, sibling := range b.siblings[a.Feed.id] {
		other := b.rows.Get(rowKey{sibling.id, a.Record.ID})
		if other != nil && other.state == live && !isOutdated(other) && !a.replaces(sibling, other) {
			kept = append(kept, other)
		}
	}
	return kept
}

// replaces reports whether a may be a newer reading of what a reader that has since retired has.
// A stage of the same flow has not retired, and a sweep judges the rest the same way.
func (a Arrival) replaces(sibling Feed, other *row) bool {
	if flow, _, _ := strings.Cut(a.Feed.Reader, "."); a.IsInFlow && strings.HasPrefix(sibling.Reader, flow+".") {
		return false
	}
	return a.Listing == nil || other.holders.keeping(func(key string, _ int64) bool { return key != a.Listing.key }) == ""
}

// leaveTo filters own out as of its last version, which each keeper's is or becomes
// newer than, unless the last that any reader has heard of the record is that it is gone.
func (b *admission) leaveTo(keepers []*row, own, latest *row, stamp int64) {
	for _, keeper := range keepers {
		if own.state == live && latest.state == live && keeper.asOf < own.asOf {
			keeper.asOf = stamp
			b.rows.Put(keeper)
			b.unsent = append(b.unsent, keeper)
		}
	}
	b.packer.bury(own, filtered)
	b.rows.Put(own)
}
