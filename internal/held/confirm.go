package held

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"

	"harvest/internal/originals"
	"harvest/pkg/database"
	"harvest/pkg/registry"
)

// Confirm lets all the held removals of a source go ahead, and returns their number.
func (d Desk) Confirm(ctx context.Context, source string) (int64, error) {
	filtered, err := d.Registry.Confirm(ctx, registry.EveryTarget, source)
	if err != nil {
		return 0, err
	}
	vanished, err := d.Originals.Confirm(ctx, source)
	return filtered + vanished, err
}

// Digest is the same for the same ids, in any order.
type Digest uint64

// Add takes an id that it has not had.
func (d *Digest) Add(id string) {
	sum := sha256.Sum256([]byte(id))
	*d += Digest(binary.BigEndian.Uint64(sum[:]))
}

// Seen is what somebody was shown of one source.
type Seen struct {
	Source   string
	Removals []Removal
	// IDs is the digest of all that Each gave for them.
	IDs Digest
}

// ErrChanged says that what is held is not what was Seen.
var ErrChanged = errors.New("what is held has changed since you looked, so nothing was confirmed; look at it again")

// ConfirmSeen is Confirm, unless that would cover anything else than was seen.
// It compares what it has confirmed before it commits.
func (d Desk) ConfirmSeen(ctx context.Context, seen Seen) (count int64, err error) {
	var unmarked Digest
	for _, r := range seen.Removals {
		// A sweep is confirmed by naming its list, so no statement below gives its ids.
		if r.Reader != "" || r.IsConfirmed {
			if err := d.Each(ctx, r, func(id string) error { unmarked.Add(id); return nil }); err != nil {
				return 0, err
			}
		}
	}
	err = d.Registry.Transact(ctx, func(tx database.Tx) error {
		ids, isAsSeen := unmarked, true
		filtered, err := registry.ConfirmEach(ctx, tx, registry.EveryTarget, seen.Source, ids.Add)
		if err != nil {
			return err
		}
		vanished, err := originals.ConfirmEach(ctx, tx, seen.Source, func(s originals.HeldSweep) {
			isAsSeen = isAsSeen && slices.ContainsFunc(seen.Removals, func(r Removal) bool { return r.sweep.Feed == s.Feed && r.sweep.List == s.List })
		})
		if count = filtered + vanished; err == nil && (ids != seen.IDs || !isAsSeen) {
			return ErrChanged
		}
		return err
	})
	if errors.Is(err, ErrChanged) {
		return 0, ErrChanged
	}
	return count, err
}
