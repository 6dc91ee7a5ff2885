package rejects

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"harvest/internal/services"
	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/queue/sqlite"
	"harvest/pkg/record"
)

const errorQueue = "rmap.harvest.error.xml.a"

type fixture struct {
	*testing.T
	Desk
}

func newFixture(t *testing.T) fixture {
	f, dir := fixture{T: t}, t.TempDir()
	broker, err := sqlite.Open(t.Context(), filepath.Join(dir, "queues.db"))
	f.check(err)
	f.DB, err = database.Open(t.Context(), filepath.Join(dir, "registry.db"))
	f.check(err)
	f.Session, err = f.DB.NewSession()
	f.check(err)
	f.Broker = broker
	t.Cleanup(func() { f.check(errors.Join(f.Session.Close(), f.DB.Close(), broker.Close())) })
	return f
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func emptyEntry(source, cause string, version record.Version) queue.Message {
	r := &record.Record{ID: "file:1.xml", Lineage: record.Lineage{Source: source, Version: version}}
	return queue.Message{Queue: errorQueue, Record: r.Rejected(errors.New(cause), "dump", "")}
}

func (f fixture) rejectAsSource(messages ...queue.Message) {
	_, err := Note(f.Context(), f.Session, Batch{Place: "dump", Rejected: messages, IsOfSource: true})
	f.check(errors.Join(err, f.Broker.Send(f.Context(), messages)))
}

func (f fixture) wantAfterTidying(want int) {
	f.Helper()
	_, err := f.Tidy(f.Context(), errorQueue)
	queued, listed := 0, 0
	f.check(errors.Join(err,
		f.Broker.Browse(f.Context(), errorQueue, func(queue.Message) error { queued++; return nil }),
		f.Each(f.Context(), Selection{}, func(Reject) error { listed++; return nil })))
	if queued != want || listed != want {
		f.Fatalf("%d rejects are queued and %d listed, not %d", queued, listed, want)
	}
}

// shared is a broker on which a rival takes one message after the count.
type shared struct{ queue.Broker }

func (b shared) Queues(ctx context.Context, pattern string) ([]queue.Info, error) {
	queues, err := b.Broker.Queues(ctx, pattern)
	for i := range queues {
		queues[i].Depth++
	}
	return queues, err
}

func TestAPassKeepsWhatItHasPutBackItself(t *testing.T) {
	for _, version := range []record.Version{{}, {AsOf: 1, Stamp: 1}} {
		f := newFixture(t)
		f.rejectAsSource(emptyEntry("a", "it is empty", version))
		f.Broker = shared{f.Broker}
		f.wantAfterTidying(1)
	}
}

func TestOnlyTrueCopiesAreDropped(t *testing.T) {
	f := newFixture(t)
	for range 2 {
		f.rejectAsSource(emptyEntry("a", "it is empty", record.Version{}), emptyEntry("b", "it is empty", record.Version{}),
			emptyEntry("b", "it is encrypted", record.Version{}))
	}
	f.wantAfterTidying(3)
}

func TestAnOlderOriginalDoesNotSupersedeARejectFoundInItsQueue(t *testing.T) {
	f := newFixture(t)
	f.check(f.Broker.Send(t.Context(), []queue.Message{emptyEntry("a", "it is empty", record.Version{})}))
	f.wantAfterTidying(1)
	for want, asOf := range []int64{1 << 60, 1} {
		f.check(f.Broker.Send(t.Context(), []queue.Message{emptyEntry("a", "it is empty", record.Version{})}))
		_, err := f.Refresh(t.Context(), errorQueue)
		f.check(err)
		sent := emptyEntry("a", "", record.Version{AsOf: asOf, Stamp: 1 << 60}).Record
		_, err = Note(t.Context(), f.Session, Batch{Place: "dump", Handled: []Handled{{sent, errorQueue}}})
		f.check(err)
		f.wantAfterTidying(want)
	}
}

func TestARenamedSourcesRejectCanStillBePutBack(t *testing.T) {
	f := newFixture(t)
	f.rejectAsSource(emptyEntry("a", "it is empty", record.Version{}))
	f.check(f.DB.Overhaul(t.Context(), func(tx database.Tx) error { return RenameSource(t.Context(), tx, "a", "b") }))
	relabelled := emptyEntry("b", "it is empty", record.Version{})
	f.check(f.Each(t.Context(), Selection{}, func(r Reject) error {
		if r.Ticket() != ticketOf(relabelled) {
			t.Errorf("the ticket is %+v", r.Ticket())
		}
		return nil
	}))
	rows, err := f.adopt(t.Context(), []queue.Message{relabelled})
	if f.check(err); rows.Get(keyOf(relabelled)).place != "dump" {
		t.Error("the reject has lost its row")
	}
}

func TestADiscardSparesWhatCameAfterTheQuestion(t *testing.T) {
	f := newFixture(t)
	f.rejectAsSource(emptyEntry("a", "it is empty", record.Version{}))
	asked, err := f.Pin(f.Context(), Selection{}, nil)
	f.check(err)
	f.rejectAsSource(emptyEntry("b", "it is empty", record.Version{}))
	reports, err := f.Discard(f.Context(), asked.Selection)
	if f.check(err); asked.Rejects != 1 || len(reports) != 1 || reports[0].Taken != 1 {
		t.Errorf("asked about %d, and discarded %+v", asked.Rejects, reports)
	}
	f.wantAfterTidying(1)
}

type busyStage struct{ services.Member }

func (busyStage) Report() (services.Status, services.Answer, bool) {
	return services.Status{State: services.Running}, services.Answer{}, false
}

func TestARejectOnItsWayKeepsItsNote(t *testing.T) {
	f := newFixture(t)
	roster, err := services.NewRoster(f.DB, slog.New(slog.DiscardHandler))
	f.check(err)
	roster.Add(services.Service{Job: "dump"}, busyStage{})
	roster.Start()
	defer roster.Close()
	f.rejectAsSource(emptyEntry("a", "it is empty", record.Version{}))
	coming, lost := emptyEntry("b", "it is empty", record.Version{}), emptyEntry("c", "it is empty", record.Version{})
	_, err = Note(f.Context(), f.Session, Batch{Place: "dump", Rejected: []queue.Message{coming, lost}})
	f.check(err)
	age := func(by time.Duration) {
		f.check(f.Session.Transact(f.Context(), func(tx database.Tx) error {
			_, err := tx.ExecContext(f.Context(), `UPDATE reject SET noted = $1`, time.Now().Add(-by).UnixMicro())
			return err
		}))
	}
	for listed := []services.Service(nil); len(listed) == 0; time.Sleep(20 * time.Millisecond) {
		listed, err = services.List(f.Context(), f.Session)
		f.check(err)
	}
	age(2 * unlisted)
	_, err = f.Refresh(f.Context(), AllErrors)
	f.check(err)
	_, err = f.Tidy(f.Context(), AllErrors)
	f.check(errors.Join(err, f.Broker.Send(f.Context(), []queue.Message{coming})))
	rows, err := f.adopt(f.Context(), []queue.Message{coming})
	if f.check(err); rows.Get(keyOf(coming)).place != "dump" {
		t.Error("the reject has lost its note")
	}

	age(2 * longestWay)
	_, err = f.Refresh(f.Context(), AllErrors)
	f.check(err)
	f.wantCountsAndPagesTrue(2)
}
