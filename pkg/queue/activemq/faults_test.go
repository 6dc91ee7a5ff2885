package activemq

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"harvest/internal/testenv"
	"harvest/pkg/outage"
	"harvest/pkg/queue"
)

// relay moves messages to another queue until something fails, or from is empty.
func relay(ctx context.Context, b *Broker, from, to string) error {
	c, err := b.Consume(ctx, from)
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }()
	for {
		brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		batch, err := c.Receive(brief, queue.Limit{Messages: 50, Bytes: roomy.Bytes})
		cancel()
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			if infos, err := b.Queues(ctx, from); err != nil || infos[0].Depth == 0 {
				return err
			}
			continue
		}
		if err != nil {
			return err
		}
		for i := range batch.Messages {
			batch.Messages[i].Queue = to
		}
		if err := batch.Commit(ctx, batch.Messages); err != nil {
			return err
		}
	}
}

func wantEachOnce(t *testing.T, b *Broker, name string, count int) {
	t.Helper()
	if got := depth(t, b, name); got != count {
		t.Fatalf("%d messages came through, want %d", got, count)
	}
	seen := map[string]bool{}
	for _, message := range take(t, consume(t, b, name), count) {
		seen[message.Record.ID] = true
	}
	if len(seen) != count {
		t.Errorf("%d of the %d messages are distinct", len(seen), count)
	}
}

func TestCutConnectionsLoseAndDoubleNothing(t *testing.T) {
	const count = 2000
	server, from, to := services.ActiveMQ(t), newName(), newName()
	direct, faulty := open(t, server.URL), startProxy(t, hostPort(server))
	must(t, direct.Send(t.Context(), numbered(from, count, 500)))

	b, cuts := open(t, faulty.url), 0
	for ; ; cuts++ {
		faulty.allowance.Store(int64(100 + cuts*7919))
		err := relay(t.Context(), b, from, to)
		if err == nil {
			break
		}
		wantOutage(t, err, "ActiveMQ at 127.0.0.1")
	}
	if cuts < 10 {
		t.Errorf("only %d connections were cut", cuts)
	}
	wantEachOnce(t, direct, to, count)
}

func TestKilledBrokerLosesAndDoublesNothing(t *testing.T) {
	const count = 6000
	server, from, to := testenv.StartActiveMQ(t), newName(), newName()
	b := open(t, server.URL)
	must(t, b.Send(t.Context(), numbered(from, count, 500)))
	for range 2 {
		relayed, failed := depth(t, b, to), make(chan error, 1)
		go func() { failed <- relay(t.Context(), b, from, to) }()
		for relayed < count && depth(t, b, to) == relayed && len(failed) == 0 {
			time.Sleep(time.Millisecond)
		}
		server.Kill()
		if err := <-failed; err != nil {
			wantOutage(t, err, hostPort(server))
		}
		wantOutage(t, b.Send(t.Context(), numbered(from, 1, 1)), hostPort(server))
		server.Start()
		if total := depth(t, b, queue.All); total != count {
			t.Fatalf("just after the restart the queues hold %d messages, want %d", total, count)
		}
	}
	must(t, relay(t.Context(), b, from, to))
	wantEachOnce(t, b, to, count)
}

func TestFailover(t *testing.T) {
	first, second, name := testenv.StartActiveMQ(t), services.ActiveMQ(t), newName()
	b := open(t, "stomp://127.0.0.1:"+testenv.FreePort(t)+","+hostPort(first)+","+second.URL)
	must(t, b.Send(t.Context(), numbered(name, 1, 1)))
	if got := depth(t, open(t, first.URL), name); got != 1 {
		t.Fatalf("the first broker that answers has %d messages, want 1", got)
	}

	first.Kill()
	err := b.Send(t.Context(), numbered(name, 2, 1))
	if outage.Is(err) { // The client may not have noticed the kill yet.
		err = b.Send(t.Context(), numbered(name, 2, 1))
	}
	must(t, err)
	if got := depth(t, open(t, second.URL), name); got != 2 {
		t.Errorf("the next broker has %d messages, want 2", got)
	}
}

func TestUnansweredRequestIsAnOutage(t *testing.T) {
	faulty, name := startProxy(t, hostPort(services.ActiveMQ(t))), newName()
	b := open(t, faulty.url)
	b.dialer.timing.stall = 2 * time.Second
	c := consume(t, b, name)
	must(t, open(t, services.ActiveMQ(t).URL).Send(t.Context(), numbered(name, 1, 1)))
	batch := receive(t, c, roomy)

	faulty.mute.Store(true)
	wantOutage(t, batch.Commit(t.Context(), nil), "stalled")
}

func TestCancellingEndsAnUnansweredSend(t *testing.T) {
	faulty, name := startProxy(t, hostPort(services.ActiveMQ(t))), newName()
	b := open(t, faulty.url)
	must(t, b.Send(t.Context(), numbered(name, 1, 1)))

	faulty.mute.Store(true)
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := b.Send(brief, numbered(name, 1, 1)); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want the context's error", err)
	}
	faulty.mute.Store(false)
	must(t, b.Send(t.Context(), numbered(name, 1, 1)))
	if got := depth(t, b, name); got != 2 {
		t.Errorf("the queue holds %d messages, want 2", got)
	}
}

func TestHeartBeats(t *testing.T) {
	t.Parallel()
	faulty, name := startProxy(t, hostPort(services.ActiveMQ(t))), newName()
	b := open(t, faulty.url)
	b.dialer.timing.beat, b.dialer.timing.silence = 100*time.Millisecond, 2*time.Second
	c := consume(t, b, name)

	// Longer than either side would wait for a silent peer.
	idle, cancel := context.WithTimeout(t.Context(), 5*b.dialer.timing.silence)
	defer cancel()
	if _, err := c.Receive(idle, roomy); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("an idle connection ended: %v", err)
	}

	faulty.deaf.Store(true)
	_, err := c.Receive(t.Context(), roomy)
	wantOutage(t, err, "no heart-beat")
}

func TestFullStoreRefusesWholeTransactions(t *testing.T) {
	t.Parallel()
	server := testenv.StartEditedActiveMQ(t, "100 gb", "4 mb", "<kahaDB ", `<kahaDB journalMaxFileLength="1mb" `)
	b, name := open(t, server.URL), newName()
	batch := numbered(name, 7, 100<<10)
	for sent := 0; sent < 1000; sent += len(batch) {
		if err := b.Send(t.Context(), batch); err != nil {
			wantOutage(t, err, "full")
			if got := depth(t, b, name); got != sent {
				t.Errorf("the queue holds %d messages, but %d were accepted", got, sent)
			}
			// A relay that cannot store its outputs must keep its inputs.
			wantOutage(t, relay(t.Context(), b, name, newName()), "full")
			if got := depth(t, b, queue.All); got != sent {
				t.Errorf("after a refused commit the queues hold %d messages, want %d", got, sent)
			}
			return
		}
	}
	t.Error("the store never filled")
}

func TestUnsendableRecordIsNoOutage(t *testing.T) {
	// Nothing listens here: the refusal must come before any connection.
	b := open(t, "stomp://127.0.0.1:"+testenv.FreePort(t))
	longHeader, longBody := numbered(newName(), 1, 1), numbered(newName(), 1, maxBody+1)
	longHeader[0].Record.ID = strings.Repeat(":", maxHeaderLine/2)
	for _, messages := range [][]queue.Message{longHeader, longBody} {
		if err := b.Send(t.Context(), messages); err == nil || outage.Is(err) || !strings.Contains(err.Error(), "limit") {
			t.Errorf("got %v, want a refusal that names the limit", err)
		}
	}
}

func TestClosedBrokerEndsItsConsumers(t *testing.T) {
	b, name := open(t, services.ActiveMQ(t).URL), newName()
	c := consume(t, b, name)
	must(t, b.Close())
	_, receiveErr := c.Receive(t.Context(), roomy)
	errs := []error{receiveErr, b.Send(t.Context(), numbered(name, 1, 1))}
	if slices.Contains(errs, nil) || slices.ContainsFunc(errs, outage.Is) {
		t.Errorf("got %v, want errors that are no outage", errs)
	}
}
