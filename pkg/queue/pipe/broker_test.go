package pipe_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"harvest/pkg/outage"
	"harvest/pkg/queue"
	"harvest/pkg/queue/pipe"
	"harvest/pkg/queue/queuetest"
	"harvest/pkg/record"
)

var roomy = queue.Limit{Messages: 1000, Bytes: 4 << 20}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func consume(t testing.TB, broker queue.Broker) queue.Consumer {
	t.Helper()
	consumer, err := broker.Consume(t.Context(), "any")
	must(t, err)
	return consumer
}

func TestConformance(t *testing.T) {
	queuetest.Run(t, queuetest.Transport{Open: func(t *testing.T) queue.Broker {
		in, out, err := os.Pipe()
		must(t, err)
		t.Cleanup(func() { must(t, errors.Join(out.Close(), in.Close())) })
		return pipe.New(in, out, io.Discard)
	}})
}

// drain returns the bodies that come, and the error after them.
func drain(t *testing.T, consumer queue.Consumer) (string, error) {
	var bodies []string
	for {
		batch, err := consumer.Receive(t.Context(), roomy)
		if err != nil {
			return strings.Join(bodies, " "), err
		}
		for _, m := range batch.Messages {
			bodies = append(bodies, string(m.Record.Body))
		}
	}
}

func TestInputEndsAfterItsLastLine(t *testing.T) {
	errBroken := errors.New("broken")
	for end, want := range map[error]error{io.EOF: queue.ErrEnded, errBroken: errBroken} {
		in := io.MultiReader(strings.NewReader("{\"body\":\"a\"}\nnonsense\n{\"body\":\"b\"}"), iotest.ErrReader(end))
		bodies, err := drain(t, consume(t, pipe.New(in, nil, nil)))
		if bodies != "a nonsense b" || !errors.Is(err, want) {
			t.Errorf("got %q and %v, want three bodies and %v", bodies, err, want)
		}
	}
}

func TestCloseReturnsWhatWasNotCommitted(t *testing.T) {
	broker := pipe.New(strings.NewReader(`{"body":"a"}`+"\n"+`{"body":"b"}`+"\n"+`{"body":"c"}`), nil, nil)
	first := consume(t, broker)
	a, err := first.Receive(t.Context(), queue.Limit{Messages: 1})
	must(t, err)
	b, err := first.Receive(t.Context(), queue.Limit{Messages: 1})
	must(t, err)
	b.Messages[0].Record.Body = nil
	must(t, a.Commit(t.Context(), nil))
	must(t, first.Close())
	if bodies, _ := drain(t, consume(t, broker)); bodies != "b c" {
		t.Errorf("got %q", bodies)
	}
}

// endless repeats a line and counts the bytes it has given.
type endless struct {
	line []byte
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.line[e.read%len(e.line):])
	e.read += n
	return n, nil
}

func TestReadingAheadIsBounded(t *testing.T) {
	for _, line := range []string{"{}", `{"body":"` + strings.Repeat("x", 100_000) + `"}`} {
		synctest.Test(t, func(t *testing.T) {
			in := &endless{line: []byte(line + "\n")}
			broker := pipe.New(in, nil, nil)
			defer broker.Close()
			_, err := consume(t, broker).Receive(t.Context(), queue.Limit{Messages: 1})
			must(t, err)
			synctest.Wait()
			if lines := in.read / len(in.line); in.read > 5<<20 || lines > 3000 {
				t.Errorf("read %d lines, of %d bytes in all", lines, in.read)
			}
		})
	}
}

func TestRejectsHaveTheirOwnStream(t *testing.T) {
	var out, rejects bytes.Buffer
	good := &record.Record{ID: "a", Body: []byte("<a/>")}
	bad := &record.Record{ID: "b", Headers: map[string]string{record.HeaderException: "why"}}
	must(t, pipe.New(nil, &out, &rejects).Send(t.Context(), []queue.Message{
		{Queue: "rmap.harvest.error.xml.b", Record: bad}, {Queue: "rmap.harvest.xml.a", Record: good},
	}))
	if want := `{"id":"a","body":"<a/>"}` + "\n"; out.String() != want {
		t.Errorf("out: %s", &out)
	}
	want := `{"id":"b","headers":{"rmap.harvest.exception":"why"},"queue":"rmap.harvest.error.xml.b","error":"why"}` + "\n"
	if rejects.String() != want {
		t.Errorf("rejects: %s", &rejects)
	}
}

func TestWriteErrorIsNoOutage(t *testing.T) {
	reader, writer := io.Pipe()
	must(t, reader.Close())
	err := pipe.New(nil, writer, nil).Send(t.Context(), []queue.Message{{Record: &record.Record{}}})
	if !errors.Is(err, io.ErrClosedPipe) || outage.Is(err) {
		t.Errorf("got %v", err)
	}
}

func TestThereAreNoQueuesToLookAt(t *testing.T) {
	broker := pipe.New(nil, nil, nil)
	_, err := broker.Queues(t.Context(), queue.All)
	if !errors.Is(err, pipe.ErrNoQueues) || !errors.Is(broker.Browse(t.Context(), queue.All, nil), pipe.ErrNoQueues) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRelay(b *testing.B) {
	r := &record.Record{
		ID: "urn:a", ContentType: "application/xml", Lineage: record.Lineage{Source: "bench"},
		Body: bytes.Repeat([]byte(`  <field tag="245" lang="de">Über die Gezeiten der Meere</field>`+"\n"), 62),
	}
	var line bytes.Buffer
	must(b, record.WriteLine(&line, r.Line()))
	broker := pipe.New(&endless{line: line.Bytes()}, io.Discard, io.Discard)
	defer broker.Close()
	consumer := consume(b, broker)
	b.SetBytes(int64(len(r.Body)))
	b.ReportAllocs()
	for left := b.N; left > 0; {
		batch, err := consumer.Receive(b.Context(), roomy)
		must(b, err)
		must(b, batch.Commit(b.Context(), batch.Messages))
		left -= len(batch.Messages)
	}
}
