package loader

import (
	"cmp"
	"context"

	"harvest/internal/guard"
	"harvest/pkg/record"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

// meetCopies looks through a target that is about to take another's place. It
// comes before the registry notes that, so that it is done again after a kill.
func (l *Loader) meetCopies(ctx context.Context, target stage.Target) error {
	inventory, canList := l.Sink.(stage.Inventory)
	if !canList || target.BeganEmpty || l.Shadow != nil {
		return nil
	}
	replaced, exists, err := l.Registry.Predecessor(ctx, target.Address, cmp.Or(target.Identity, target.Address))
	if err != nil || !exists {
		return err
	}
	var copies []registry.Copy
	_, err = guard.Call(func() (any, error) {
		return nil, inventory.Holdings(ctx, nil, func(h stage.Holding) error {
			if (&record.Record{ID: cmp.Or(h.ID, h.Ref)}).Check() == nil {
				copies = append(copies, registry.Copy{Stray: registry.Stray{ID: h.ID, Ref: h.Ref}, Attempt: h.Attempt})
			}
			if len(copies) < clearUpBatch {
				return nil
			}
			defer func() { copies = copies[:0] }()
			return l.Registry.MeetCopies(ctx, replaced, copies)
		})
	})
	if err != nil {
		return sinkFailure(err)
	}
	return l.Registry.MeetCopies(ctx, replaced, copies)
}
