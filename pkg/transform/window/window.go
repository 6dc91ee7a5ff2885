// Package window is the transform-window stage: counts, sums and averages by
// key over time windows.
//
// Each record's share of a window is stored with its version, and the totals
// change in the same transaction. So a record may come any number of times and
// in any order, and no window is held only in memory.
package window

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// Settings configures the stage.
type Settings struct {
	Window    string        `setting:"window,required" help:"the length of a window: day, week, month, year, or a part of a day such as 15m or 1h"`
	TimeZone  string        `setting:"time-zone" help:"the zone whose calendar the windows follow, such as Europe/Berlin"`
	KeyPath   string        `setting:"key-path" help:"what to group by: XPath from the record's element, keys such as a.b or jq in JSON, or header:NAME"`
	ValuePath string        `setting:"value-path" help:"the number to sum and average, written like key-path"`
	TimePath  string        `setting:"time-path" help:"the record's time, written like key-path; by default its date"`
	SendEvery time.Duration `setting:"send-every" help:"how often changed windows are sent before the input ends; by default 10s in a stage that stays up, and otherwise never"`
	KeepFor   string        `setting:"keep-for" help:"how long after its end a window can still change, such as 720h, or forever; a stage that stays up must be told"`
}

const contentType = "application/json"

// Kind returns the transform-window stage.
func Kind() stage.Kind {
	return stage.NewTransform(stage.Spec{
		Name:        "transform-window",
		Summary:     "Count, sum and average records by key over time windows",
		Tag:         "window",
		ContentType: contentType,
		Aggregates:  true,
	}, Settings{TimeZone: "UTC"}, func(_ context.Context, settings Settings, env stage.Env) (stage.Transform, error) {
		return open(settings, env)
	})
}

// The values of keepFor that are no duration.
const (
	unstated time.Duration = 0
	forever  time.Duration = -1
)

type windows struct {
	calendar           calendar
	key, value, time   *path
	sendEvery, keepFor time.Duration
	// settings is a digest of those that decide a record's share.
	settings string
	threads  int
	log      *slog.Logger
	clock    func() time.Time

	place                stage.Place
	stage                int64
	firstName            string
	lastSent, lastForgot time.Time
	hasWarnedOfRecount   bool
}

var _ stage.Aggregator = (*windows)(nil)

func open(s Settings, env stage.Env) (*windows, error) {
	w := &windows{sendEvery: s.SendEvery, threads: max(env.Threads, 1), log: env.Log, clock: time.Now, firstName: env.Name}
	var problems [6]error
	w.calendar, problems[0] = newCalendar(s.Window, s.TimeZone)
	w.key, problems[1] = newPath("key-path", s.KeyPath)
	w.value, problems[2] = newPath("value-path", s.ValuePath)
	w.time, problems[3] = newPath("time-path", s.TimePath)
	w.keepFor, problems[4] = parseKeepFor(s.KeepFor)
	if s.SendEvery < 0 {
		problems[5] = errors.New("send-every must not be negative")
	}
	w.settings = digest(fmt.Sprintf("%d %d %q", w.calendar.unit, w.calendar.length, []string{s.TimeZone, s.KeyPath, s.ValuePath, s.TimePath}))
	return w, errors.Join(problems[:]...)
}

func parseKeepFor(text string) (time.Duration, error) {
	switch text {
	case "":
		return unstated, nil
	case "forever":
		return forever, nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("keep-for: %q is neither a duration such as 720h nor forever", text)
	}
	return duration, nil
}

// Transform gives the windows that in would make by itself.
func (w *windows) Transform(ctx context.Context, in *record.Record) ([]*record.Record, error) {
	s, err := w.measure(ctx, in)
	if err != nil {
		return nil, err
	}
	differences, err := changes{s: {times: 1}}.byTotal()
	if err != nil {
		return nil, err
	}
	var results []*record.Record
	for _, key := range differences.sortedKeys() {
		d := differences[key]
		result, err := w.result(&totalRow{totalKey: key, id: w.idOf(key), records: d.records, amounts: d.amounts, total: plain(&d.total)})
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}
