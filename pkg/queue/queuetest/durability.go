package queuetest

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"harvest/pkg/outage"
	"harvest/pkg/queue"
)

// forward returns messages bound for the queue "out".
func (f *fixture) forward(messages []queue.Message) []queue.Message {
	return f.messages("out", idsOf(messages)...)
}

func testUnacknowledgedReturn(f *fixture) {
	ids := numbered("", 20)
	f.send("in", ids...)
	consumer := f.consume("in")
	batches := f.hold(consumer, 9, 3)
	f.must(batches[0].Commit(f.ctx, nil))
	f.must(consumer.Close())

	returned := f.drain("in")
	f.wantIDs("after Close", returned, ids[len(batches[0].Messages):]...)
	for i, first := range messagesOf(batches[1:]) {
		if i < len(returned) && !returned[i].Arrived.Equal(first.Arrived) {
			f.Errorf("message %s arrived at %s, and again at %s", first.Record.ID, first.Arrived, returned[i].Arrived)
		}
	}
}

// A commit must acknowledge its own messages, in every queue, and no later ones.
func testOutstandingBatchesAcrossQueues(f *fixture) {
	queues := []string{"in.a", "in.b", "in.c"}
	consumer := f.consume("in.>")
	for _, id := range numbered("-", 8) {
		for _, name := range queues {
			f.send(name, name+id)
		}
	}
	batches := f.hold(consumer, 20, 4)
	committed := batches[:len(batches)/2]
	for _, batch := range committed {
		f.must(batch.Commit(f.ctx, f.forward(batch.Messages)))
	}
	f.must(consumer.Close())

	done := idsOf(messagesOf(committed))
	f.wantIDs("out", f.drain("out"), done...)
	for _, name := range queues {
		left := slices.DeleteFunc(numbered(name+"-", 8), func(id string) bool { return slices.Contains(done, id) })
		f.wantIDs(name, f.drain(name), left...)
	}
}

func testFailedCommitDoesNothing(f *fixture) {
	f.send("in", "a")
	consumer := f.consume("in")
	outputs := append(f.messages("out", "good"), f.messages("not a name", "bad")...)
	if err := f.receive(consumer, roomy).Commit(f.ctx, outputs); err == nil || outage.Is(err) {
		f.Errorf("Commit to a bad name: got %v, want a refusal that is no outage", err)
	}
	f.must(consumer.Close())
	f.wantIDs("in", f.drain("in"), "a")
	f.wantIDs("out", f.drain("out"))
}

func testRestart(f *fixture) {
	ids := numbered("", 20)
	f.send("in", ids...)
	consumer := f.consume("in")
	batches := f.hold(consumer, 10, 5)
	done := len(batches[0].Messages)
	f.must(batches[0].Commit(f.ctx, f.forward(batches[0].Messages)))

	if f.transport.Restart != nil {
		f.transport.Restart(f.T)
		if err := batches[1].Commit(f.ctx, f.forward(batches[1].Messages)); !outage.Is(err) {
			f.Errorf("Commit across a restart: got %v, want an outage", err)
		}
		_ = consumer.Close() // It has failed already.
		f.retry(func() error { return f.broker.Send(f.ctx, f.messages("other", "the same client works again")) })
	} else {
		f.must(consumer.Close())
	}
	f.must(f.broker.Close())
	f.broker = f.open()

	if f.transport.Can&Browsable != 0 {
		f.wantDepths("in", map[string]int64{"in": int64(len(ids) - done)})
	}
	returned := f.drain("in")
	f.wantIDs("in", returned, ids[done:]...)
	f.wantIDs("out", f.drain("out"), ids[:done]...)
	if first := batches[1].Messages[0]; len(returned) > 0 && !returned[0].Arrived.Equal(first.Arrived) {
		f.Errorf("a message arrived at %s, and again at %s", first.Arrived, returned[0].Arrived)
	}
}

// Three clients relay one queue, and keep abandoning batches as they go.
func testCompetingConsumers(f *fixture) {
	ids := numbered("", 1500)
	f.send("in", ids...)
	working, finish := context.WithCancel(f.ctx)
	defer finish()
	var relayed atomic.Int64
	shift := func(broker queue.Broker) error {
		consumer, err := broker.Consume(f.ctx, f.name("in"))
		if err != nil {
			return err
		}
		defer func() { _ = consumer.Close() }()
		for left := 5; ; left-- {
			batch, err := consumer.Receive(working, queue.Limit{Messages: 40, Bytes: roomy.Bytes})
			if err != nil || left == 0 {
				return err
			}
			if err := batch.Commit(f.ctx, f.forward(batch.Messages)); err != nil {
				return err
			}
			if relayed.Add(int64(len(batch.Messages))) >= int64(len(ids)) {
				finish()
			}
		}
	}
	var workers sync.WaitGroup
	for range 3 {
		broker := f.open()
		workers.Go(func() {
			for working.Err() == nil {
				if err := shift(broker); err != nil && working.Err() == nil {
					f.Error(err)
					finish()
				}
			}
		})
	}
	workers.Wait()
	slices.Sort(ids)
	f.wantIDs("out", sortedByID(f.drain("out")), ids...)
	f.wantIDs("in", f.drain("in"))
}
