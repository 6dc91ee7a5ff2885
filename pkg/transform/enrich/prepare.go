package enrich

import (
	"context"
	"time"

	"harvest/pkg/record"
)

const (
	// largeRecord is where parsing a record once more costs as much as its own query.
	largeRecord = 8 << 10
	// prepareTime keeps an expression that hangs from doing so twice.
	prepareTime = time.Second
)

// Prepare implements stage.Preparer: it looks a whole batch up in the database.
func (t *transform) Prepare(ctx context.Context, in []*record.Record) {
	// While memory has most of the replies, there is nothing to gain.
	if loads := t.cache.loads.Swap(0); loads*4 <= int64(len(in)) || !t.cache.hasDatabase() {
		return
	}
	_ = t.cache.preload(ctx, t.addresses(ctx, in)) // Each record then makes its own query.
}

// addresses leaves out those that are slow or impossible to work out.
func (t *transform) addresses(ctx context.Context, in []*record.Record) (addresses []string) {
	ctx, cancel := context.WithTimeout(ctx, prepareTime)
	defer cancel()
	for _, r := range in {
		var doc document
		var err error
		if t.values.needBody() {
			if len(r.Body) > largeRecord || ctx.Err() != nil {
				continue
			} else if doc, err = t.values.read(r); err != nil {
				continue
			}
		}
		if address, err := t.addressOf(ctx, r, doc); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
