package window

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"harvest/internal/guard"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

const (
	maxKey = 1024
	// timeLimit is how long the paths may take over one record.
	timeLimit = 30 * time.Second
)

var errTimeLimit = fmt.Errorf("the paths took more than the limit of %s", timeLimit)

// Absorb implements stage.Aggregator.
func (w *windows) Absorb(ctx context.Context, batch []*record.Record) ([]error, error) {
	shares, outcomes := w.measureAll(ctx, batch)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	err := w.takeTurn(ctx, func(t *turn) error {
		keys := make([]shareKey, len(batch))
		for i, r := range batch {
			keys[i] = keyOf(r)
			keys[i].source = t.sourceOf(r)
		}
		l := newLedger(t)
		if err := l.load(ctx, keys); err != nil {
			return err
		}
		horizon := w.horizon(t)
		isRefill := false
		for i, r := range batch {
			isRefill = isRefill || isRepeat(r) || l.hasHad(keys[i], r.Version)
			switch {
			case outcomes[i] != nil:
			case !r.Deleted && shares[i].start < horizon && isRepeat(r) && !l.countsFrom(keys[i], horizon):
				outcomes[i] = stage.ErrStale
			case !r.Deleted && shares[i].start < horizon:
				outcomes[i] = fmt.Errorf("it is too late for the window that starts at %s, which keep-for has closed",
					timeText(time.UnixMilli(shares[i].start).In(w.calendar.zone)))
			default:
				outcomes[i] = l.enter(entry{keys[i], shares[i], r.Version, r.Part, r.Filtered})
			}
		}
		if isRefill {
			if err := t.noteRefill(ctx); err != nil {
				return err
			}
		}
		return l.close(ctx)
	})
	return outcomes, err
}

// isRepeat reports whether r's source has sent this content before. Once its
// window is forgotten, the stage itself cannot tell.
func isRepeat(r *record.Record) bool {
	return r.Harvested != 0 && r.Harvested < time.UnixMicro(r.Version.Stamp).UnixMilli()
}

func (w *windows) measureAll(ctx context.Context, batch []*record.Record) ([]share, []error) {
	shares, rejections := make([]share, len(batch)), make([]error, len(batch))
	var workers sync.WaitGroup
	for first := range min(w.threads, len(batch)) {
		workers.Go(func() {
			for i := first; i < len(batch); i += w.threads {
				if !batch[i].Deleted {
					shares[i], rejections[i] = guard.Call(func() (share, error) { return w.measure(ctx, batch[i]) })
				}
			}
		})
	}
	workers.Wait()
	return shares, rejections
}

// measure returns what r adds, and to which window.
func (w *windows) measure(ctx context.Context, r *record.Record) (share, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var s share
	var err error
	in := &subject{Record: r}
	if s.start, err = w.startOf(ctx, in); err == nil {
		if s.keys, err = w.keysOf(ctx, in); err == nil {
			s.amount, err = w.amountOf(ctx, in)
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errTimeLimit
	}
	return s, err
}

func (w *windows) startOf(ctx context.Context, in *subject) (int64, error) {
	at := in.Date
	switch text, err := w.time.one(ctx, in); {
	case err != nil:
		return 0, err
	case text != "":
		if at, err = w.calendar.parse(text); err != nil {
			return 0, fmt.Errorf("time-path: %w", err)
		}
	case w.time != nil:
		return 0, errors.New("time-path finds nothing")
	case !at.IsZero():
	case in.Version.IsZero():
		at = w.clock()
	default:
		// Unlike the clock, this is the same when the record comes again.
		at = time.UnixMicro(in.Version.AsOf)
	}
	start, end := w.calendar.around(at)
	if start.UTC().Year() < 1 || end.Year() > 9999 {
		return 0, fmt.Errorf("the window of %s reaches outside the years 1 to 9999", timeText(at))
	}
	return start.UnixMilli(), nil
}

// keysOf returns a JSON array of distinct keys, in which "" stands for none.
func (w *windows) keysOf(ctx context.Context, in *subject) (string, error) {
	keys, err := w.key.all(ctx, in)
	if err != nil || len(keys) == 0 {
		return `[""]`, err
	}
	for _, key := range keys {
		if len(key) > maxKey {
			return "", fmt.Errorf("key-path: a key has %d bytes; the limit is %d", len(key), maxKey)
		} else if strings.Contains(key, "\x00") {
			return "", fmt.Errorf("key-path: the key %.80q holds a NUL character", key)
		}
	}
	slices.Sort(keys)
	text, err := json.Marshal(slices.Compact(keys))
	return string(text), err
}

func (w *windows) amountOf(ctx context.Context, in *subject) (string, error) {
	text, err := w.value.one(ctx, in)
	if err != nil || text == "" {
		return "", err
	}
	if text, err = parseAmount(text); err != nil {
		return "", fmt.Errorf("value-path: %w", err)
	}
	return text, nil
}
