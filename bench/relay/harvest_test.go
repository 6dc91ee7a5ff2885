package relay

import (
	"context"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"harvest/pkg/queue"
)

// relayWithHarvest does a job the way the runner does, and returns how long it took:
// one consumer, receiving ahead on one goroutine while another commits in order.
func relayWithHarvest(b *testing.B, url string, work job) time.Duration {
	start := time.Now()
	consumer, err := connect(b, url).Consume(b.Context(), work.from)
	must(b, err)
	defer func() { must(b, consumer.Close()) }()

	// With one being received and one being committed, three are outstanding.
	batches := make(chan queue.Batch, 1)
	group, ctx := errgroup.WithContext(b.Context())
	group.Go(func() error { return receive(ctx, consumer, work.count, batches) })
	group.Go(func() error {
		for batch := range batches {
			for i := range batch.Messages {
				batch.Messages[i].Queue = work.to
			}
			if err := batch.Commit(ctx, batch.Messages); err != nil {
				return err
			}
		}
		return nil
	})
	must(b, group.Wait())
	return time.Since(start)
}

func receive(ctx context.Context, consumer queue.Consumer, count int, batches chan<- queue.Batch) error {
	defer close(batches)
	for count > 0 {
		batch, err := consumer.Receive(ctx, queue.Limit{Messages: 1000, Bytes: 4 << 20})
		if err != nil {
			return err
		}
		count -= len(batch.Messages)
		select {
		case batches <- batch:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
