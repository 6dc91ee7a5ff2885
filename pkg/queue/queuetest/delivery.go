package queuetest

import (
	"context"
	"errors"
	"slices"
	"time"

	"harvest/pkg/queue"
)

func testOrder(f *fixture) {
	ids := numbered("", 2500)
	consumer := f.consume("in")
	wait := f.feed(slices.Collect(slices.Chunk(f.messages("in", ids...), 700))...)
	f.wantIDs("received", f.take(consumer, len(ids)), ids...)
	wait()
}

func testLimit(f *fixture) {
	const size, count = 100, 60
	messages := f.messages("in", numbered("", count)...)
	for _, message := range messages {
		message.Record.Body = []byte(fill("x", size))
	}
	consumer := f.consume("in")
	wait := f.feed(messages)
	limits := []struct {
		queue.Limit
		most int
	}{
		{queue.Limit{Messages: 1, Bytes: 1 << 20}, 1},
		{queue.Limit{Messages: 5, Bytes: 1 << 20}, 5},
		{queue.Limit{Messages: 100, Bytes: 1}, 1},
		{queue.Limit{Messages: 100, Bytes: 2*size + 1}, 3},
	}
	var got []queue.Message
	largest := 0
	for i := 0; len(got) < count; i++ {
		limit := limits[i%len(limits)]
		batch := f.receive(consumer, limit.Limit)
		if len(batch.Messages) > limit.most {
			f.Errorf("%+v gave %d messages, want at most %d", limit.Limit, len(batch.Messages), limit.most)
		}
		got, largest = append(got, batch.Messages...), max(largest, len(batch.Messages))
		f.must(batch.Commit(f.ctx, nil))
	}
	wait()
	f.wantIDs("received", got, idsOf(messages)...)
	if f.transport.Can&Durable != 0 && largest == 1 {
		f.Error("a backlog came one message at a time")
	}
}

func testContextBoundsOnlyTheWait(f *fixture) {
	ended, end := context.WithCancel(f.ctx)
	consumer, err := f.broker.Consume(ended, f.name("in"))
	end()
	f.must(err)
	defer func() { f.must(consumer.Close()) }()

	if _, err := consumer.Receive(ended, roomy); !errors.Is(err, context.Canceled) {
		f.Fatalf("Receive with a cancelled context: %v", err)
	}
	brief, cancel := context.WithTimeout(f.ctx, 20*time.Millisecond)
	defer cancel()
	if _, err := consumer.Receive(brief, roomy); !errors.Is(err, context.DeadlineExceeded) {
		f.Fatalf("Receive past its deadline: %v", err)
	}

	// With messages waiting, an ended context may yield them or not, but loses none.
	wait := f.feed(f.messages("in", "a", "b", "c"))
	got := f.take(consumer, 1)
	if batch, err := consumer.Receive(ended, roomy); err == nil {
		got = append(got, batch.Messages...)
		f.must(batch.Commit(f.ctx, nil))
	} else if !errors.Is(err, context.Canceled) {
		f.Fatal(err)
	}
	f.wantIDs("received", append(got, f.take(consumer, 3-len(got))...), "a", "b", "c")
	wait()
}

func testCommitSendsOutputs(f *fixture) {
	consumer := f.consume("in")
	wait := f.feed(f.messages("in", "a", "b"))
	batches := f.hold(consumer, 2, 1)
	wait()
	committed := make(chan error, 1)
	go func() {
		committed <- errors.Join(
			batches[0].Commit(f.ctx, f.messages("in", "a1", "a2")),
			batches[1].Commit(f.ctx, f.messages("in", "b1")),
		)
	}()
	outputs := f.hold(consumer, 3, 3)
	f.must(<-committed)
	f.wantIDs("outputs", messagesOf(outputs), "a1", "a2", "b1")
}

func testArrivalRises(f *fixture) {
	messages := f.messages("in", numbered("", 1500)...)
	consumer := f.consume("in")
	wait := f.feed(messages[:1200], messages[1200:1201], messages[1201:1202], messages[1202:])
	var last time.Time
	for i, message := range f.take(consumer, len(messages)) {
		if !message.Arrived.Truncate(time.Microsecond).After(last) {
			f.Fatalf("message %d arrived at %s, after one at %s", i, message.Arrived, last)
		}
		last = message.Arrived
	}
	wait()
	if time.Since(last).Abs() > 24*time.Hour {
		f.Errorf("%s is not today", last)
	}
}
