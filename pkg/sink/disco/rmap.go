package disco

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"harvest/pkg/outage"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

const (
	// maxMoves bounds the chase of a lineage that someone else keeps updating.
	maxMoves = 3
	// clockSlack allows for RMap's dates, which are whole seconds.
	clockSlack = 2 * time.Second
)

// rmapSink deposits in RMap. A change's Ref is the id of the DiSCO's last
// known version.
type rmapSink struct {
	*api
	delay stage.Delay
	log   *slog.Logger
}

func openRMap(settings Settings, env stage.Env) (stage.Sink, error) {
	server, err := newAPI(settings, env.Threads)
	if err != nil {
		return nil, err
	}
	return rmapSink{api: server, delay: settings.Delay, log: env.Log}, nil
}

// Target gives no identity, as RMap has none to ask for. It asks for one change
// at a time, so that each new id is in the registry before the next request.
func (s rmapSink) Target(context.Context) (stage.Target, error) {
	return stage.Target{Address: s.client.Base.String(), MaxChanges: 1}, nil
}

func (s rmapSink) Write(ctx context.Context, changes []stage.Change) ([]stage.Result, error) {
	results := make([]stage.Result, len(changes))
	for i, change := range changes {
		results[i].Ref, results[i].Err = s.write(ctx, change)
		// After that, an error for the whole call would lose the ids of new DiSCOs.
		if i == 0 && outage.Is(results[i].Err) {
			return nil, results[i].Err
		}
	}
	return results, nil
}

func (s rmapSink) write(ctx context.Context, change stage.Change) (ref string, err error) {
	if err := pause(ctx, s.delay); err != nil {
		return "", outage.Mark(err)
	}
	if change.Op == stage.Delete {
		return "", s.retire(ctx, change.Ref)
	}
	return s.deposit(ctx, change.Record, change.Ref)
}

// deposit makes r the next version of ref, or a new DiSCO if there is nothing
// to update. It returns the new id.
func (s rmapSink) deposit(ctx context.Context, r *record.Record, ref string) (id string, err error) {
	contentType, err := mediaType(r)
	if err != nil {
		return "", err
	}
	if ref != "" {
		err = s.onLatest(ctx, ref, func(latest string) error {
			id, err = s.update(ctx, latest, contentType, r.Body)
			return err
		})
		if !errors.Is(err, errGone) {
			return id, err
		}
		s.log.Info("the DiSCO is inactive or unknown to RMap; adding a new one", "id", r.ID, "disco", ref)
	}
	return s.create(ctx, contentType, r.Body)
}

// retire leaves no active version of ref.
func (s rmapSink) retire(ctx context.Context, ref string) error {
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
func (s rmapSink) onLatest(ctx context.Context, ref string, try func(latest string) error) error {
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

// Find settles updates. Only our own agent can extend a lineage, and the
// loader has one write to it under way, so an active version that is newer
// than both Ref and the attempt is that attempt's.
//
// Any other attempt counts as not made. That is harmless for an inactivation,
// but a create whose reply was lost is made again, since RMap can find one
// only by an IRI in its content.
func (s rmapSink) Find(ctx context.Context, attempts []stage.Change) ([]stage.Found, error) {
	found := make([]stage.Found, len(attempts))
	for i, attempt := range attempts {
		var err error
		if found[i], err = s.findUpdate(ctx, attempt); err != nil && !errors.Is(err, errGone) {
			return nil, err
		}
	}
	return found, nil
}

func (s rmapSink) findUpdate(ctx context.Context, attempt stage.Change) (stage.Found, error) {
	if attempt.Ref == "" {
		return stage.Found{}, nil
	}
	latest, err := s.latest(ctx, attempt.Ref)
	if err != nil || latest == attempt.Ref {
		return stage.Found{}, err
	}
	// Ages compare even though RMap's clock is not ours.
	age, err := s.activeAge(ctx, latest)
	if err != nil || age-clockSlack > time.Since(time.UnixMicro(attempt.Attempt)) {
		return stage.Found{}, err
	}
	return stage.Found{Made: true, Ref: latest}, nil
}
