package sqlite_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"harvest/pkg/queue"
	"harvest/pkg/queue/sqlite"
	"harvest/pkg/record"
)

const benchBody = 4 << 10

func openAt(t testing.TB, path string) *sqlite.Broker {
	t.Helper()
	broker, err := sqlite.Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { must(t, broker.Close()) })
	return broker
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "queues.db") }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// randomMessages have bodies that do not compress, which is the slowest case.
func randomMessages(name string, count, size int) []queue.Message {
	random := rand.NewChaCha8([32]byte{})
	messages := make([]queue.Message, count)
	for i := range messages {
		r := &record.Record{ID: fmt.Sprint("urn:", i), ContentType: "application/xml", Body: make([]byte, size)}
		r.Source, r.Version = "bench", record.Version{AsOf: 1, Stamp: int64(i)}
		_, _ = random.Read(r.Body)
		messages[i] = queue.Message{Queue: name, Record: r}
	}
	return messages
}

func sendMany(t testing.TB, broker queue.Broker, batch []queue.Message, count int) {
	t.Helper()
	for ; count > 0; count -= len(batch) {
		must(t, broker.Send(t.Context(), batch[:min(count, len(batch))]))
	}
}

func eachBatchSize(b *testing.B, run func(b *testing.B, size int)) {
	for _, size := range []int{1, 200, 1000} {
		b.Run(fmt.Sprint("batch=", size), func(b *testing.B) {
			b.SetBytes(benchBody)
			run(b, size)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "msgs/s")
		})
	}
}

func BenchmarkSend(b *testing.B) {
	eachBatchSize(b, func(b *testing.B, size int) {
		broker, batch := openAt(b, newPath(b)), randomMessages("in", size, benchBody)
		b.ResetTimer()
		sendMany(b, broker, batch, b.N)
		b.StopTimer()
	})
}

// BenchmarkRelay receives ahead while it commits, as the runner does.
func BenchmarkRelay(b *testing.B) {
	eachBatchSize(b, func(b *testing.B, size int) {
		broker := openAt(b, newPath(b))
		sendMany(b, broker, randomMessages("in", 1000, benchBody), b.N)
		consumer, err := broker.Consume(b.Context(), "in")
		must(b, err)
		b.ResetTimer()
		batches := make(chan queue.Batch, 2)
		go func() {
			defer close(batches)
			for left := b.N; left > 0; {
				batch, err := consumer.Receive(b.Context(), queue.Limit{Messages: size, Bytes: 4 << 20})
				if err != nil {
					b.Error(err)
					return
				}
				left -= len(batch.Messages)
				batches <- batch
			}
		}()
		for batch := range batches {
			for i := range batch.Messages {
				batch.Messages[i].Queue = "out"
			}
			must(b, batch.Commit(b.Context(), batch.Messages))
		}
		b.StopTimer()
	})
}
