package registry

import (
	"context"
	"fmt"
	"strings"

	"harvest/pkg/database"
	"harvest/pkg/record"
)

// ClashError rejects a record of Source whose id another source has with other content.
type ClashError struct{ ID, Owner, Source string }

const clashStart, clashMiddle = "the id ", " belongs to source "

func (e ClashError) Error() string {
	return e.ownership() + fmt.Sprintf(", and source %q gives it other content: "+
		"if they are the same source, set source-name to %q; if not, give one an id-prefix", e.Source, e.Owner)
}

func (e ClashError) ownership() string {
	return fmt.Sprintf("%s%s%s%q", clashStart, e.ID, clashMiddle, e.Owner)
}

// IsClash recognises the text of a ClashError, which is all that a reject keeps of it.
func IsClash(cause string) bool {
	return strings.HasPrefix(cause, clashStart) && strings.Contains(cause, clashMiddle)
}

// clashWith returns nil if d is no obstacle to r, whose content has digest.
func (d *documentRow) clashWith(r *record.Record, digest string) *ClashError {
	if d == nil || !d.isOwned() || d.isStray() || d.source == r.Source || d.hasContent(digest) {
		return nil
	}
	return &ClashError{ID: r.ID, Owner: d.source, Source: r.Source}
}

// Clash is a record that was rejected with a ClashError, and the text of that.
type Clash struct {
	*record.Record
	Cause string
}

// Lapsed returns the indexes of the clashes that are worth loading again, as
// the source that they name has let go of the id or now has the same content.
// A record that has been forgotten is not, as nothing would ever remove it.
func (w *Worker) Lapsed(ctx context.Context, target Target, clashes []Clash) (lapsed []int, err error) {
	if len(clashes) == 0 {
		return nil, nil
	}
	ids, owners := make([][]any, len(clashes)), make([][]any, len(clashes))
	for i, c := range clashes {
		ids[i] = []any{(*int64)(&target), &c.ID}
		owners[i] = []any{(*int64)(&target), &c.Source, new(c.OriginID())}
	}
	documents, records := documentSet{Table: documentTable}, recordSet{Table: recordTable}
	err = w.View(ctx, func(tx database.Tx) error {
		_, err := documents.Load(ctx, tx, documentsByID, ids)
		if err == nil {
			_, err = records.Load(ctx, tx, recordsByOwner, owners)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, c := range clashes {
		now := documents.Get(c.ID).clashWith(c.Record, contentDigest(c.Record))
		if isOver := now == nil || !strings.HasPrefix(c.Cause, now.ownership()); isOver && records.Get(ownerOf(c.Record)) != nil {
			lapsed = append(lapsed, i)
		}
	}
	return lapsed, nil
}
