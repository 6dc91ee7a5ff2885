package queuetest

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"harvest/pkg/outage"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// patience only keeps a broken transport from hanging the suite.
const patience = 2 * time.Minute

var roomy = queue.Limit{Messages: 1000, Bytes: 8 << 20}

// fixture is one test's client and its corner of the queue names.
type fixture struct {
	*testing.T
	transport Transport
	ctx       context.Context
	broker    queue.Broker
	prefix    string
}

func newFixture(t *testing.T, transport Transport) *fixture {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	f := &fixture{T: t, transport: transport, ctx: ctx, prefix: queue.Name("test", rand.Text()) + "."}
	f.broker = f.open()
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) name(rest string) string { return f.prefix + rest }

type closeOnceBroker struct {
	queue.Broker
	close func() error
}

func (b closeOnceBroker) Close() error { return b.close() }

type closeOnceConsumer struct {
	queue.Consumer
	close func() error
}

func (c closeOnceConsumer) Close() error { return c.close() }

func (f *fixture) open() queue.Broker {
	broker := f.transport.Open(f.T)
	once := sync.OnceValue(broker.Close)
	f.Cleanup(func() { _ = once() })
	return closeOnceBroker{broker, once}
}

func (f *fixture) consume(rest string) queue.Consumer {
	f.Helper()
	consumer, err := f.broker.Consume(f.ctx, f.name(rest))
	f.must(err)
	once := sync.OnceValue(consumer.Close)
	f.Cleanup(func() { _ = once() })
	return closeOnceConsumer{consumer, once}
}

// messages returns one message for each id.
func (f *fixture) messages(rest string, ids ...string) []queue.Message {
	messages := make([]queue.Message, len(ids))
	for i, id := range ids {
		messages[i] = queue.Message{Queue: f.name(rest), Record: &record.Record{ID: id, Body: []byte("body of " + id)}}
	}
	return messages
}

func (f *fixture) send(rest string, ids ...string) {
	f.Helper()
	f.must(f.broker.Send(f.ctx, f.messages(rest, ids...)))
}

// feed sends the groups one after another, without waiting for a transport
// that takes a message only when it is read. The result waits for the sends.
func (f *fixture) feed(groups ...[]queue.Message) (wait func()) {
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < len(groups) && err == nil; i++ {
			err = f.broker.Send(f.ctx, groups[i])
		}
		done <- err
	}()
	wait = sync.OnceFunc(func() { f.must(<-done) })
	if f.transport.Can&Durable != 0 {
		wait()
	}
	return wait
}

func (f *fixture) receive(consumer queue.Consumer, limit queue.Limit) queue.Batch {
	f.Helper()
	batch, err := consumer.Receive(f.ctx, limit)
	f.must(err)
	if len(batch.Messages) == 0 {
		f.Fatal("Receive returned an empty batch")
	}
	return batch
}

// hold receives count messages, in batches of at most size, and commits none.
func (f *fixture) hold(consumer queue.Consumer, count, size int) []queue.Batch {
	f.Helper()
	var batches []queue.Batch
	for count > 0 {
		batch := f.receive(consumer, queue.Limit{Messages: min(count, size), Bytes: roomy.Bytes})
		batches = append(batches, batch)
		count -= len(batch.Messages)
	}
	return batches
}

// take receives and acknowledges count messages.
func (f *fixture) take(consumer queue.Consumer, count int) []queue.Message {
	f.Helper()
	var messages []queue.Message
	for len(messages) < count {
		batch := f.receive(consumer, queue.Limit{Messages: count - len(messages), Bytes: roomy.Bytes})
		messages = append(messages, batch.Messages...)
		f.must(batch.Commit(f.ctx, nil))
	}
	return messages
}

// drain takes all that a queue holds. A marker, sent last, shows where that
// ends; no wait could.
func (f *fixture) drain(rest string) []queue.Message {
	f.Helper()
	const marker = "end of the queue"
	f.send(rest, marker)
	consumer := f.consume(rest)
	var messages []queue.Message
	for len(messages) == 0 || messages[len(messages)-1].Record.ID != marker {
		batch := f.receive(consumer, roomy)
		messages = append(messages, batch.Messages...)
		f.must(batch.Commit(f.ctx, nil))
	}
	f.must(consumer.Close())
	return messages[:len(messages)-1]
}

// retry repeats try for as long as it reports an outage.
func (f *fixture) retry(try func() error) {
	f.Helper()
	err := try()
	for ; outage.Is(err) && f.ctx.Err() == nil; err = try() {
		time.Sleep(20 * time.Millisecond)
	}
	f.must(err)
}

func (f *fixture) wantIDs(what string, got []queue.Message, want ...string) {
	f.Helper()
	if !slices.Equal(idsOf(got), want) {
		f.Errorf("%s: got %d messages %.20q, want %d %.20q", what, len(got), head(idsOf(got)), len(want), head(want))
	}
}

func head(ids []string) []string { return ids[:min(len(ids), 30)] }

func idsOf(messages []queue.Message) []string {
	ids := make([]string, len(messages))
	for i, message := range messages {
		ids[i] = message.Record.ID
	}
	return ids
}

func messagesOf(batches []queue.Batch) []queue.Message {
	var messages []queue.Message
	for _, batch := range batches {
		messages = append(messages, batch.Messages...)
	}
	return messages
}

func numbered(prefix string, count int) []string {
	ids := make([]string, count)
	for i := range ids {
		ids[i] = prefix + strconv.Itoa(i)
	}
	return ids
}
