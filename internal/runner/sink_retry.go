package runner

import (
	"context"
	"slices"
	"time"

	"harvest/internal/rejects"
	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/registry"
)

// A record that moves to another source may arrive before the first has let go
// of its id, and is then rejected. Nothing would send it again, so the sink does,
// once the id is free. The reject stays open until the sink has had that copy, so
// a kill loses nothing; and one that was discarded or superseded never returns.

// retryShare keeps a sink that stays up from spending more than 1/retryShare of
// its time on clashes that last.
const retryShare = 100

// retryWhileIdle is for a sink that stays up.
func (s *sinker) retryWhileIdle(ctx context.Context) error {
	began := time.Now()
	if began.Before(s.nextRetry) {
		return nil
	}
	_, err := s.retryClashes(ctx, make(map[retry]bool))
	s.nextRetry = began.Add(retryShare * time.Since(began))
	return err
}

// retry is one reject, with one cause.
type retry struct{ queue, handle, cause string }

// retryClashes queues the rejects whose clash is over, except those in made, to which it adds them.
func (s *sinker) retryClashes(ctx context.Context, made map[retry]bool) (hasSent bool, err error) {
	if s.Wiring.OnPipe {
		return false, nil
	}
	before := len(made)
	err = s.outages.Retry(s.intake, func() error {
		return rejects.EachClash(ctx, s.loader.Registry.Session, s.place(), func(page []rejects.Reject) error {
			return s.retryLapsed(ctx, page, made)
		})
	})
	if hasSent = len(made) > before; hasSent {
		s.log.Info("trying rejects again, as the source that had their ids no longer stands in the way", "records", len(made)-before)
	}
	return hasSent, err
}

func (s *sinker) retryLapsed(ctx context.Context, page []rejects.Reject, made map[retry]bool) error {
	var retries []retry
	var messages []queue.Message
	var clashes []registry.Clash
	for _, reject := range page {
		key := retry{reject.Queue, reject.Handle, reject.Cause}
		back, isOurs := s.wayBack(reject)
		if !isOurs || made[key] {
			continue
		}
		// What the sink can no longer make a document of stays a reject.
		if document, err := s.documentOf(back); err == nil {
			retries, messages = append(retries, key), append(messages, back)
			clashes = append(clashes, registry.Clash{Record: document, Cause: reject.Cause})
		}
	}
	lapsed, err := s.loader.Registry.Lapsed(ctx, s.loader.Target().ID, clashes)
	if err != nil || len(lapsed) == 0 {
		return err
	}
	due := make([]queue.Message, len(lapsed))
	for i, at := range lapsed {
		due[i] = messages[at]
	}
	if err := s.Broker.Send(ctx, due); err != nil {
		return err
	}
	for _, at := range lapsed {
		made[retries[at]] = true
	}
	return nil
}

func (s *sinker) wayBack(reject rejects.Reject) (back queue.Message, isOurs bool) {
	input := reject.Record.Headers[record.HeaderExceptionQueue]
	if !slices.ContainsFunc(s.Wiring.Inputs(), func(pattern string) bool { return queue.Match(pattern, input) }) {
		// The index's copy does not follow a rename of the stage.
		input = s.Wiring.Input
	}
	back, hasWay := rejects.SentBack(queue.Message{Record: reject.Record}, input)
	return back, hasWay && s.route(input).Errors == reject.Queue
}
