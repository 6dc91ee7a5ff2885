package disco

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"harvest/internal/rdf"
	"harvest/pkg/outage"
	"harvest/pkg/stage"
)

const (
	// maxMoves bounds the chase of a lineage that someone else keeps updating.
	maxMoves = 3
	// depositsPerWrite is how many a thread makes between two commits of the
	// registry, or more if RMap is quick. After a kill, those are looked up.
	depositsPerWrite = 16
	// closingTime bounds the last look for late deposits.
	closingTime = 10 * time.Second
)

// rmapSink deposits in RMap. A change's Ref is the id of the DiSCO's last
// known version.
type rmapSink struct {
	*api
	reader  reader
	guard   *guard
	doubts  *doubts
	delay   stage.Delay
	threads int
	log     *slog.Logger
}

func openRMap(settings Settings, in reader, env stage.Env) (stage.Sink, error) {
	server, err := newAPI(settings, env.Threads)
	if err != nil {
		return nil, err
	}
	agent := strings.TrimSpace(settings.Agent)
	if err := rdf.CheckIRI(agent); agent != "" && err != nil {
		return nil, fmt.Errorf("rmap-agent must be an id such as rmap:abc123: %w", err)
	}
	return &rmapSink{
		api: server, reader: in, guard: &guard{api: server, opened: time.Now(), agent: agent},
		doubts: newDoubts(settings.SettleTime), delay: settings.Delay, threads: env.Threads, log: env.Log,
	}, nil
}

// Close implements io.Closer.
func (s *rmapSink) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closingTime)
	defer cancel()
	if err := s.sweep(ctx, time.Now().Add(longestFlight)); err != nil {
		s.log.Warn("could not check that no deposit was made after it had been given up; harvest registry verify would find one", "cause", err)
	}
	s.transport.CloseIdleConnections()
	return nil
}

// Target gives no identity, as RMap has none to ask for.
func (s *rmapSink) Target(ctx context.Context) (stage.Target, error) {
	target := stage.Target{Address: s.client.Base.String(), MaxChanges: changesPerWrite(depositsPerWrite, s.delay), Overlaps: true}
	return target, s.sweep(ctx, time.Now())
}

func (s *rmapSink) Write(ctx context.Context, changes []stage.Change) ([]stage.Result, error) {
	begun := 0
	results, err := writeEach(ctx, changes, s.delay, func(ctx context.Context, change stage.Change) (string, error) {
		begun++
		return s.write(ctx, change)
	})
	for _, change := range changes[begun:] {
		s.doubts.noteFailure(change, nil)
	}
	return results, err
}

func (s *rmapSink) write(ctx context.Context, change stage.Change) (ref string, err error) {
	if change.Op == stage.Delete {
		err = s.retire(ctx, change.Ref)
	} else if ref, err = s.deposit(ctx, change); err == nil {
		s.guard.noteDeposit(ref)
	}
	if outage.Is(err) {
		s.doubts.noteFailure(change, err)
	}
	return ref, err
}

// deposit makes the record the next version of its DiSCO, or a new one if
// there is nothing to update. It returns the new id.
func (s *rmapSink) deposit(ctx context.Context, change stage.Change) (id string, err error) {
	d, err := s.reader.read(change.Record)
	if err != nil {
		return "", err
	}
	ref, body := change.Ref, d.marked(change)
	if ref != "" {
		if id, err = s.succeed(ctx, ref, d.contentType, body); !errors.Is(err, errGone) {
			return id, err
		}
		s.log.Info("the DiSCO is inactive or unknown to RMap; adding a new one", "id", change.Record.ID, "disco", ref)
	}
	if ref, err = s.guard.admit(ctx, change, aggregatedIn(d.graph, d.node), s.doubts.abandonedOf(change.Record.ID)); err != nil {
		return "", err
	}
	if ref != "" {
		if id, err = s.succeed(ctx, ref, d.contentType, body); !errors.Is(err, errGone) {
			return id, err
		}
	}
	return s.create(ctx, d.contentType, body)
}

// succeed adds a version to the lineage of ref.
func (s *rmapSink) succeed(ctx context.Context, ref, contentType string, body []byte) (id string, err error) {
	err = s.onLatest(ctx, ref, func(latest string) error {
		id, err = s.update(ctx, latest, contentType, body)
		return err
	})
	return id, err
}

// retire leaves no active version of ref.
func (s *rmapSink) retire(ctx context.Context, ref string) error {
	if ref == "" {
		return nil
	}
	err := s.onLatest(ctx, ref, func(latest string) error { return s.inactivate(ctx, latest) })
	if errors.Is(err, errGone) {
		return nil
	}
	return err
}

// onLatest calls try with ref and, if that has been superseded, with its successor.
func (s *rmapSink) onLatest(ctx context.Context, ref string, try func(latest string) error) error {
	for range maxMoves {
		err := try(ref)
		if !errors.Is(err, errSuperseded) {
			return err
		}
		if ref, err = s.latest(ctx, ref); err != nil {
			return err
		}
	}
	return outage.Mark(fmt.Errorf("something else keeps updating the DiSCO %s", ref))
}
