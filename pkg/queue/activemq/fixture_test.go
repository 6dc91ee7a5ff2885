package activemq

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"testing"
	"time"

	"harvest/internal/testenv"
	"harvest/pkg/outage"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

var services testenv.Shared

func TestMain(m *testing.M) {
	defer services.Close()
	m.Run()
}

var roomy = queue.Limit{Messages: 1000, Bytes: 4 << 20}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, address string) *Broker {
	t.Helper()
	b, err := Open(address, Options{})
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

func newName() string { return queue.Name("test", rand.Text()) }

func hostPort(server *testenv.Service) string {
	return server.URL[strings.LastIndexByte(server.URL, '@')+1:]
}

// numbered returns messages whose ids count from zero.
func numbered(name string, count, size int) []queue.Message {
	body := make([]byte, size)
	messages := make([]queue.Message, count)
	for i := range messages {
		messages[i] = queue.Message{Queue: name, Record: &record.Record{ID: strconv.Itoa(i), Body: body}}
	}
	return messages
}

func consume(t *testing.T, b *Broker, pattern string) *consumer {
	t.Helper()
	c, err := b.Consume(t.Context(), pattern)
	must(t, err)
	return c.(*consumer)
}

func receive(t *testing.T, c queue.Consumer, limit queue.Limit) queue.Batch {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	batch, err := c.Receive(ctx, limit)
	must(t, err)
	return batch
}

// take receives and acknowledges count messages.
func take(t *testing.T, c queue.Consumer, count int) []queue.Message {
	t.Helper()
	var messages []queue.Message
	for len(messages) < count {
		batch := receive(t, c, queue.Limit{Messages: count - len(messages), Bytes: roomy.Bytes})
		messages = append(messages, batch.Messages...)
		must(t, batch.Commit(t.Context(), nil))
	}
	return messages
}

func wantNumbered(t *testing.T, messages []queue.Message) {
	t.Helper()
	for i, message := range messages {
		if message.Record.ID != strconv.Itoa(i) {
			t.Fatalf("message %d has the id %s", i, message.Record.ID)
		}
	}
}

func depth(t *testing.T, b *Broker, pattern string) (total int) {
	t.Helper()
	infos, err := b.Queues(t.Context(), pattern)
	must(t, err)
	for _, info := range infos {
		total += int(info.Depth)
	}
	return total
}

func wantOutage(t *testing.T, err error, text string) {
	t.Helper()
	if !outage.Is(err) || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(text)) {
		t.Fatalf("got %v, want an outage that says %q", err, text)
	}
}
