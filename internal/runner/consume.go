package runner

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"harvest/internal/loader"
	"harvest/pkg/outage"
	"harvest/pkg/queue"
)

// handler is a transform or a sink as the consuming loop sees it. It waits out
// its own outages, and is called from one goroutine at a time.
type handler interface {
	// handle may use aside, unless it is nil, to let the next batch begin before
	// this one has ended. At most two are under way.
	handle(ctx context.Context, messages []queue.Message, aside loader.Aside) (settlement, error)
	// idle is called now and then while a stage that stays up has no input.
	idle(ctx context.Context) error
}

const (
	// batchTime is how long a batch should take, so that a slow stage still
	// acknowledges often and stops promptly.
	batchTime = time.Second
	// idleAfter is how long a stage waits for input before it counts as idle.
	idleAfter = 2 * time.Second
	// emptyCheckAfter is the same for a stage that is to end with its input.
	emptyCheckAfter = 2 * time.Millisecond
)

// consume feeds the stage's input to h, connecting again after each outage.
func (r *run) consume(ctx context.Context, h handler, connections int) error {
	waiter := outage.Waiter{Policy: r.outages}
	for {
		s := &session{run: r, handler: h}
		err := s.connect(ctx, connections)
		if err == nil {
			return nil
		}
		if s.hasWorked.Load() {
			waiter.Recovered()
		}
		if err := waiter.Wait(r.intake, err); err != nil {
			return err
		}
	}
}

// session lasts until the input ends or one of its pipelines fails.
type session struct {
	*run
	handling  sync.Mutex
	handler   handler
	hasWorked atomic.Bool
}

func (s *session) connect(ctx context.Context, connections int) error {
	intact, fail := context.WithCancel(ctx)
	defer fail()
	var pipelines errgroup.Group
	for _, input := range slices.Repeat(s.Wiring.Inputs(), connections) {
		pipelines.Go(func() error {
			err := (&pipeline{session: s, input: input}).flow(ctx, intact)
			if err == nil || s.intake.Err() != nil {
				return err
			}
			// The first to fail ends the others, and speaks for them.
			if intact.Err() != nil {
				return nil
			}
			fail()
			return err
		})
	}
	return pipelines.Wait()
}

// handle calls letNext if the next batch need not wait for this one's end.
func (s *session) handle(ctx context.Context, messages []queue.Message, letNext func()) (settled settlement, took time.Duration, err error) {
	s.handling.Lock()
	defer s.handling.Unlock()
	if len(messages) == 0 {
		return settlement{}, 0, s.handler.idle(ctx)
	}
	began := time.Now()
	var aside loader.Aside
	// With several inputs, one could be idle while another's batch is aside.
	if len(s.Wiring.Borrowed) == 0 {
		aside = func(isDecided bool, wait func()) {
			if isDecided {
				letNext()
			}
			s.handling.Unlock()
			defer s.handling.Lock()
			wait()
		}
	}
	if settled, err = s.handler.handle(ctx, messages, aside); err == nil {
		err = s.noteRejects(ctx, s.rejectsOf(messages, settled))
	}
	return settled, time.Since(began), err
}
