package originals

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"harvest/pkg/database"
	"harvest/pkg/record"
)

// Arrival is a record that a source has read.
type Arrival struct {
	Feed   Feed
	Record *record.Record
	// Listing is the one that holds it, or nil.
	Listing *Listing
	// IsRejected says that it is not to be sent. It has not vanished either.
	IsRejected bool
	// IsWithdrawn says that Record is filtered, in place of one that harvest remove keeps out.
	IsWithdrawn bool
	// IsInFlow says that the feed's reader is a stage of a flow.
	IsInFlow bool
}

// Policy says what Admit lets through and keeps.
type Policy struct {
	AllowOlder, KeepCopies bool
}

// Admit stores each arrival and gives it a version newer than any before it.
// It returns a stamp that is older than those versions, and newer than all others.
//
// The version is zero for a record that is not to be sent: one dated before the
// copy last admitted, or a filtered one of which no copy has been admitted.
func (s *Store) Admit(ctx context.Context, arrivals []Arrival, policy Policy) (began int64, err error) {
	digests := make([]string, len(arrivals))
	for i, a := range arrivals {
		digests[i] = digestOf(a.Record)
	}
	err = s.exclusive(ctx, len(arrivals)+1, func(tx database.Tx, first int64) error {
		began = first
		batch := admission{Policy: policy, packer: newPacker()}
		if err := batch.load(ctx, tx, arrivals); err != nil {
			return err
		}
		for i, a := range arrivals {
			batch.admit(a, digests[i], first+1+int64(i))
		}
		if err := batch.packer.flush(ctx, tx); err != nil {
			return err
		}
		for _, r := range batch.unsent {
			if err := noteUnsent(ctx, tx, r.rowKey, r.asOf); err != nil {
				return err
			}
		}
		return batch.rows.Flush(ctx, tx)
	})
	return began, err
}

// admission is one transaction of Admit.
type admission struct {
	Policy
	rows     *rowSet
	packer   *packer
	siblings map[int64][]Feed
	// unsent has the rows that other readers are to send again.
	unsent []*row
}

func (b *admission) load(ctx context.Context, tx database.Tx, arrivals []Arrival) (err error) {
	b.siblings = make(map[int64][]Feed)
	keys := make([]rowKey, 0, len(arrivals))
	for _, a := range arrivals {
		siblings, known := b.siblings[a.Feed.id]
		if !known {
			if siblings, err = a.Feed.siblings(ctx, tx); err != nil {
				return err
			}
			b.siblings[a.Feed.id] = siblings
		}
		keys = appendKeys(append(keys, rowKey{a.Feed.id, a.Record.ID}), siblings, a.Record.ID)
	}
	b.rows, err = loadRows(ctx, tx, keys)
	return err
}

func (b *admission) admit(a Arrival, digest string, stamp int64) {
	r, key := a.Record, rowKey{a.Feed.id, a.Record.ID}
	r.Version = record.Version{}
	own, latest := b.rows.Get(key), b.latest(a)
	isSent := !a.IsRejected && (latest != nil || !r.Filtered || a.IsWithdrawn) && (b.AllowOlder || !isOlder(r, latest))
	if isSent && r.Filtered && !a.IsWithdrawn {
		if keepers := b.keepers(a, own); keepers != nil {
			if own != nil {
				r.Version = record.Version{AsOf: own.asOf, Stamp: stamp}
				b.leaveTo(keepers, own, latest, stamp)
			}
			return
		}
	}
	if own == nil && !isSent {
		return
	} else if own == nil {
		own = &row{rowKey: key}
	}
	b.rows.Put(own)
	if a.Listing != nil {
		own.holders = own.holders.with(a.Listing.key, stamp)
	}
	if !isSent {
		if !a.IsRejected {
			own.lastStale = stamp
		}
		return
	}
	r.Version, own.asOf = record.Version{AsOf: stamp, Stamp: stamp}, stamp
	if !r.Date.IsZero() {
		own.dated, own.isDated = r.Date.UnixMilli(), 1
	}
	switch {
	case a.IsWithdrawn:
		b.packer.bury(own, withdrawn)
	case r.Filtered:
		b.packer.bury(own, filtered)
	case r.Deleted:
		b.packer.bury(own, deleted)
	default:
		b.store(own, r, digest, stamp)
	}
}

// latest returns the row last sent of a record, whichever reader of its source sent it.
func (b *admission) latest(a Arrival) *row {
	latest := b.rows.Get(rowKey{a.Feed.id, a.Record.ID})
	for _, sibling := range b.siblings[a.Feed.id] {
		if other := b.rows.Get(rowKey{sibling.id, a.Record.ID}); other != nil && (latest == nil || other.asOf > latest.asOf) {
			latest = other
		}
	}
	return latest
}

func isOlder(r *record.Record, than *row) bool {
	return than != nil && than.isDated == 1 && !r.Date.IsZero() && r.Date.UnixMilli() < than.dated
}

func (b *admission) store(own *row, r *record.Record, digest string, stamp int64) {
	if own.digest == "" || own.digest[:contentDigits] != digest[:contentDigits] {
		own.harvested = stamp / 1000
	}
	switch isChanged := own.digest != digest; {
	case b.KeepCopies && (isChanged || own.pack == 0):
		b.packer.keep(own, r, stamp)
	case isChanged:
		b.packer.release(own)
	}
	own.state, own.digest, r.Harvested = live, digest, own.harvested
}

func (p *packer) bury(row *row, as state) {
	p.release(row)
	row.end(as)
}

// end is bury for a row that has no copy.
func (r *row) end(as state) { r.state, r.digest, r.holders = as, "", "" }

// contentDigits is how much of a digest stands for the body. The rest stands
// for what is said about it, apart from which harvest it came in.
const contentDigits = 20

func digestOf(r *record.Record) string {
	about := xxhash.Sum64String(r.ContentType) + uint64(r.Date.UnixMilli())
	for name, value := range r.Headers {
		if name != record.HeaderHarvestID && name != record.HeaderHarvestDate {
			about += xxhash.Sum64String(name) * (xxhash.Sum64String(value) | 1)
		}
	}
	content := sha256.Sum256(r.Body)
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(content[:contentDigits*3/4], about)[:21])
}
