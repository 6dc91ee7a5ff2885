// Package outage tells a service that is away from a record that is bad, and
// waits for the service to come back.
package outage

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

type outageError struct {
	error
	pause time.Duration
}

func (e outageError) Unwrap() error { return e.error }

// Mark says that err is no record's fault and may pass: the work is held and
// tried again. Mark(nil) is nil.
func Mark(err error) error {
	if Is(err) {
		return err
	}
	return MarkFor(err, 0)
}

// MarkFor is Mark for a service that has asked for a pause, as Retry-After does.
func MarkFor(err error, pause time.Duration) error {
	if err == nil {
		return nil
	}
	return outageError{error: err, pause: pause}
}

// Is reports whether err was marked.
func Is(err error) bool {
	var marked outageError
	return errors.As(err, &marked)
}

// Policy says how to sit out an outage.
type Policy struct {
	// Patience is how long an outage may last; zero means for ever.
	Patience time.Duration
	Log      *slog.Logger
}

// Retry calls try until it returns anything but an outage.
// Cancelling ctx ends only the waiting, not a call under way.
func (p Policy) Retry(ctx context.Context, try func() error) error {
	waiter := Waiter{Policy: p}
	for {
		err := try()
		if err == nil {
			waiter.Recovered()
			return nil
		}
		if err = waiter.Wait(ctx, err); err != nil {
			return err
		}
	}
}

// Waiter backs off through one outage after another.
type Waiter struct {
	Policy
	pauses     *backoff.ExponentialBackOff
	began      time.Time
	lastLogged time.Time
}

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 5 * time.Second
	logEvery     = 30 * time.Second
)

// Wait pauses and returns nil if the work that failed with err should be tried
// again. Otherwise it returns an error that is no longer marked.
func (w *Waiter) Wait(ctx context.Context, err error) error {
	var marked outageError
	if !errors.As(err, &marked) {
		return err
	}
	if w.pauses == nil {
		w.pauses = backoff.NewExponentialBackOff()
		w.pauses.InitialInterval, w.pauses.MaxInterval = firstPause, longestPause
		w.began = time.Now()
	}
	pause := w.pauses.NextBackOff()
	if w.Patience > 0 {
		left := w.Patience - time.Since(w.began)
		if left <= marked.pause {
			return fmt.Errorf("gave up (give-up-after is %s): %s", w.Patience, err.Error())
		}
		pause = min(pause, left)
	}
	if time.Since(w.lastLogged) >= logEvery {
		w.lastLogged = time.Now()
		w.Log.Warn("holding the work and trying again", "cause", err)
	}
	select {
	case <-time.After(max(pause, marked.pause)):
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w while waiting: %s", ctx.Err(), err.Error())
	}
}

// Recovered ends the present outage, if there is one.
func (w *Waiter) Recovered() {
	if w.pauses != nil && !w.lastLogged.Before(w.began) {
		w.Log.Info("working again", "after", time.Since(w.began).Round(time.Millisecond))
	}
	w.pauses = nil
}
