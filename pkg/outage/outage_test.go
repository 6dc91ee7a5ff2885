package outage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"harvest/pkg/outage"
)

// The times in these tests are those of synctest's clock, which no load can slow.

var (
	errAway = errors.New("away")
	quiet   = slog.New(slog.DiscardHandler)
)

func TestMark(t *testing.T) {
	marked := fmt.Errorf("context: %w", outage.Mark(errAway))
	if !outage.Is(marked) || !errors.Is(marked, errAway) || marked.Error() != "context: away" {
		t.Errorf("got %v", marked)
	}
	if outage.Is(errAway) || outage.Is(nil) || outage.Mark(nil) != nil || outage.MarkFor(nil, time.Second) != nil {
		t.Error("something unmarked counts as an outage")
	}
}

func TestOtherErrorsAreNotRetried(t *testing.T) {
	tries := 0
	err := outage.Policy{Log: quiet}.Retry(t.Context(), func() error { tries++; return errAway })
	if !errors.Is(err, errAway) || tries != 1 {
		t.Errorf("got %v after %d tries", err, tries)
	}
}

func TestRetryBacksOffAndLogsSparingly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		start, tries := time.Now(), 0
		err := outage.Policy{Log: slog.New(slog.NewTextHandler(&log, nil))}.Retry(t.Context(), func() error {
			if tries++; time.Since(start) < 10*time.Minute {
				return outage.Mark(errAway)
			}
			return nil
		})
		if err != nil || tries < 80 || tries > 260 {
			t.Errorf("got %v after %d tries", err, tries)
		}
		warnings := strings.Count(log.String(), "cause=away")
		if warnings < 15 || warnings > 21 || strings.Count(log.String(), "working again") != 1 {
			t.Errorf("logged:\n%s", &log)
		}
	})
}

func TestGivingUp(t *testing.T) {
	for _, c := range []struct {
		name            string
		err             error
		patience, after time.Duration
		want            string
	}{
		{"patience ends", outage.Mark(errAway), time.Minute, time.Minute, "give-up-after is 1m0s"},
		{"one pause fits", outage.Mark(outage.MarkFor(errAway, 40*time.Second)), time.Minute, 40 * time.Second, "gave up"},
		{"no pause fits", outage.MarkFor(errAway, time.Hour), time.Minute, 0, "gave up"},
		{"context ends", outage.Mark(errAway), 0, time.Hour, context.DeadlineExceeded.Error()},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			start := time.Now()
			err := outage.Policy{Patience: c.patience, Log: quiet}.Retry(ctx, func() error { return c.err })
			if text := fmt.Sprint(err); outage.Is(err) || !strings.Contains(text, c.want) || !strings.Contains(text, "away") {
				t.Errorf("%s: got %v", c.name, err)
			}
			if waited := time.Since(start); waited != c.after {
				t.Errorf("%s: gave up after %v, want %v", c.name, waited, c.after)
			}
		})
	}
}

func TestRecoveryRenewsPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waiter := outage.Waiter{Policy: outage.Policy{Patience: time.Minute, Log: quiet}}
		for range 3 {
			if err := waiter.Wait(t.Context(), outage.MarkFor(errAway, 40*time.Second)); err != nil {
				t.Fatal(err)
			}
			waiter.Recovered()
		}
	})
}
