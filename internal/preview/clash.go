package preview

import (
	"context"
	"errors"
	"slices"

	"harvest/pkg/record"
	"harvest/pkg/registry"
)

// maxClashBytes bounds what a forecast keeps to try again. The rest count only as rejected.
const maxClashBytes = 64 << 20

func (f *forecast) keepIfClash(r *record.Record, cause error) {
	if errors.As(cause, new(registry.ClashError)) && !f.stage.HandsOnRejects() && f.clashBytes < maxClashBytes {
		f.clashes, f.clashBytes = append(f.clashes, registry.Clash{Record: r, Cause: cause.Error()}), f.clashBytes+len(r.Body)
	}
}

// retryClashes offers again those whose ids are now free, as the sink would.
func (f *forecast) retryClashes(ctx context.Context) (hasOffered bool, err error) {
	lapsed, err := f.loader.Registry.Lapsed(ctx, f.loader.Target().ID, f.clashes)
	if err != nil {
		return false, err
	}
	offers := make([]offer, len(lapsed))
	for i, at := range lapsed {
		offers[i].Record, f.clashes[at].Record = f.clashes[at].Record, nil
	}
	f.clashes = slices.DeleteFunc(f.clashes, func(c registry.Clash) bool { return c.Record == nil })
	return len(offers) > 0, f.offer(ctx, offers)
}
