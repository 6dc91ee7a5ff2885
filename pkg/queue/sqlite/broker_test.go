package sqlite_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"harvest/pkg/queue"
	"harvest/pkg/queue/queuetest"
	"harvest/pkg/queue/sqlite"
	"harvest/pkg/record"
)

func TestConformance(t *testing.T) {
	path := newPath(t)
	queuetest.Run(t, queuetest.Transport{
		Can: queuetest.Everything,
		Open: func(t *testing.T) queue.Broker {
			broker, err := sqlite.Open(t.Context(), path)
			must(t, err)
			return broker
		},
	})
}

func consume(t *testing.T, broker queue.Broker, pattern string) queue.Consumer {
	t.Helper()
	consumer, err := broker.Consume(t.Context(), pattern)
	must(t, err)
	return consumer
}

func receive(t *testing.T, consumer queue.Consumer, count int) queue.Batch {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	batch, err := consumer.Receive(ctx, queue.Limit{Messages: count, Bytes: 4 << 20})
	must(t, err)
	return batch
}

func wantIDs(t *testing.T, messages []queue.Message, want string) {
	t.Helper()
	var ids []string
	for _, m := range messages {
		ids = append(ids, strings.TrimPrefix(m.Record.ID, "urn:"))
	}
	if got := strings.Join(ids, " "); got != want {
		t.Errorf("got ids %s, want %s", got, want)
	}
}

func browse(t *testing.T, broker queue.Broker, pattern string) (messages []queue.Message) {
	t.Helper()
	must(t, broker.Browse(t.Context(), pattern, func(m queue.Message) error {
		messages = append(messages, m)
		return nil
	}))
	return messages
}

// direct opens the file behind a Broker's back.
func direct(t *testing.T, path string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path+"?_txlock=immediate&_pragma=busy_timeout(10000)")
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func TestConsumersShareOnePack(t *testing.T) {
	broker := openAt(t, newPath(t))
	must(t, broker.Send(t.Context(), randomMessages("q", 7, 10)))
	first, second := consume(t, broker, "q"), consume(t, broker, "q")
	held, done := receive(t, first, 2), receive(t, second, 3)
	wantIDs(t, held.Messages, "0 1")
	wantIDs(t, done.Messages, "2 3 4")
	must(t, done.Commit(t.Context(), nil))
	wantIDs(t, browse(t, broker, "q"), "0 1 5 6")

	must(t, first.Close())
	if held.Commit(t.Context(), nil) == nil || done.Commit(t.Context(), done.Messages) == nil {
		t.Error("a batch was committed after its consumer closed, or twice")
	}
	wantIDs(t, receive(t, second, 10).Messages, "0 1 5 6")
}

func TestBodiesDoNotOverlap(t *testing.T) {
	broker := openAt(t, newPath(t))
	sent := randomMessages("q", 2, 10)
	must(t, broker.Send(t.Context(), sent))
	got := receive(t, consume(t, broker, "q"), 2).Messages
	got[0].Record.Body = append(got[0].Record.Body, make([]byte, 150)...)
	if !slices.Equal(got[1].Record.Body, sent[1].Record.Body) {
		t.Error("appending to one body changed the next")
	}
}

func TestQueuesTakeTurns(t *testing.T) {
	broker := openAt(t, newPath(t))
	for _, name := range []string{"q", "q-other", "q.a", "q.b", "q.é", "r"} {
		must(t, broker.Send(t.Context(), randomMessages(name, 100, 1)))
	}
	consumer := consume(t, broker, "q.>")
	var served []string
	for range 6 {
		served = append(served, receive(t, consumer, 10).Messages[0].Queue)
	}
	if want := []string{"q", "q.a", "q.b", "q.é", "q", "q.a"}; !slices.Equal(served, want) {
		t.Errorf("served %v, want %v", served, want)
	}
}

func TestBrowseEndsThoughVisitSends(t *testing.T) {
	broker := openAt(t, newPath(t))
	must(t, broker.Send(t.Context(), randomMessages("q", 3, 1)))
	must(t, broker.Browse(t.Context(), "q", func(m queue.Message) error {
		return broker.Send(t.Context(), []queue.Message{m})
	}))
	wantIDs(t, browse(t, broker, "q"), "0 1 2 0 1 2")
}

func TestArrivalRisesWhenTheClockGoesBack(t *testing.T) {
	path := newPath(t)
	broker, future := openAt(t, path), time.Now().Add(time.Hour)
	_, err := direct(t, path).Exec(`UPDATE arrival SET latest = ?`, future.UnixMicro())
	must(t, err)
	must(t, broker.Send(t.Context(), randomMessages("q", 1, 1)))
	if got := browse(t, broker, "q")[0].Arrived; !got.After(future) {
		t.Errorf("arrived at %v, before the last arrival at %v", got, future)
	}
}

func TestWaitForTheLockCanBeCancelled(t *testing.T) {
	path := newPath(t)
	broker := openAt(t, path)
	holder, err := direct(t, path).Begin()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := broker.Send(ctx, randomMessages("q", 1, 1)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	must(t, holder.Rollback())
	must(t, broker.Send(t.Context(), randomMessages("q", 2, 1)))
	wantIDs(t, browse(t, broker, "q"), "0 1")
}

func TestConsumerThatLostItsLockFileClaimsNothing(t *testing.T) {
	path := newPath(t)
	broker, other := openAt(t, path), openAt(t, path)
	must(t, broker.Send(t.Context(), randomMessages("q", 2, 1)))
	lost := consume(t, broker, "q")
	batch := receive(t, lost, 1)
	locks, err := filepath.Glob(path + "-locks/[0-9]*")
	must(t, err)
	must(t, os.Remove(locks[0]))

	wantIDs(t, receive(t, consume(t, other, "q"), 1).Messages, "0")
	if _, err := lost.Receive(t.Context(), queue.Limit{}); err == nil || batch.Commit(t.Context(), nil) == nil {
		t.Error("the released consumer could go on")
	}
}

// The bytes of a pack are stored for good: this one must always be readable.
func TestStoredFormat(t *testing.T) {
	path := newPath(t)
	broker, db := openAt(t, path), direct(t, path)
	plain := "\x00\x00\x01a" + "\x05\x1e\x16rmap.harvest.record.id\x02id\x01k\x01v\x04body"
	block := string([]byte{byte(len(plain)), byte(len(plain)-1) << 2}) + plain
	_, err := db.Exec(`
		INSERT INTO pack VALUES (1000, ?);
		INSERT INTO span VALUES ('q', 1000, 1, 0, x'00000004');
		INSERT INTO queue VALUES ('q', 1)`, []byte(block))
	must(t, err)
	consumer := consume(t, broker, "q")
	m := receive(t, consumer, 5).Messages[0]
	if got := fmt.Sprintf("%s %v %s %d", m.Record.ID, m.Record.Headers, m.Record.Body, m.Arrived.UnixMicro()); got != "id map[k:v] body 1005" {
		t.Errorf("got %s", got)
	}
	must(t, consumer.Close())

	_, err = db.Exec(`UPDATE pack SET messages = ?`, []byte(strings.Replace(block, "\x04body", "\x05body", 1)))
	must(t, err)
	if _, err := consume(t, broker, "q").Receive(t.Context(), queue.Limit{}); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a damaged pack gave %v", err)
	}
}

func diskUsed(t *testing.T, path string) (size int64) {
	t.Helper()
	for _, name := range []string{path, path + "-wal"} {
		info, err := os.Stat(name)
		must(t, err)
		size += info.Size()
	}
	return size
}

func TestDiskIsGivenBack(t *testing.T) {
	path := newPath(t)
	broker := openAt(t, path)
	sendMany(t, broker, randomMessages("q", 1000, 4<<10), 5000)
	must(t, broker.Send(t.Context(), []queue.Message{{Queue: "kept", Record: &record.Record{ID: "last"}}}))
	if used := diskUsed(t, path); used < 20e6 {
		t.Fatalf("the backlog takes only %d bytes", used)
	}
	consumer := consume(t, broker, "q")
	for range 5 {
		must(t, receive(t, consumer, 1000).Commit(t.Context(), nil))
	}
	for deadline := time.Now().Add(time.Minute); diskUsed(t, path) > 1<<20; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d bytes are still used", diskUsed(t, path))
		}
	}
	wantIDs(t, browse(t, broker, queue.All), "last")
}
