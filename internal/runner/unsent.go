package runner

import (
	"context"
	"slices"

	"harvest/internal/originals"
	"harvest/pkg/record"
)

// sendUnsent sends what waits for the source: mended rejects, and records that another reader has left to it.
func (o *sourceOutput) sendUnsent() error {
	if o.isTrial() {
		return nil
	}
	var waiting []originals.Unsent
	err := o.retry(func(ctx context.Context) (err error) {
		waiting, err = o.originals.Unsent(ctx, o.reader())
		return err
	})
	waiting = slices.DeleteFunc(waiting, func(u originals.Unsent) bool { return !o.isOwn(u.Feed) })
	if err != nil || len(waiting) == 0 {
		return err
	}
	var lacksCopies bool
	for _, unsent := range waiting {
		var r *record.Record
		err := o.retry(func(ctx context.Context) (err error) {
			r, err = o.originals.ReadUnsent(ctx, unsent)
			return err
		})
		if err == nil && r != nil && r.Body == nil {
			lacksCopies = true
		} else if err == nil && r != nil {
			err = o.sendStored([]*record.Record{r})
		}
		if err != nil {
			return err
		}
	}
	if err := o.Flush(); err != nil {
		return err
	}
	return o.retry(func(ctx context.Context) error {
		if lacksCopies {
			if err := o.originals.ForgetPositions(ctx, o.reader()); err != nil {
				return err
			}
		}
		return o.originals.NoteSent(ctx, waiting)
	})
}
