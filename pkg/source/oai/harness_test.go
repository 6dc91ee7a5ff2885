package oai

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standin "harvest/internal/oaistandin"
	"harvest/internal/testenv"
	"harvest/pkg/outage"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

// memory is a stage.Output that keeps positions, holdings and a target between runs.
type memory struct {
	// Output is nil: it stands for the methods that extract-oai never calls.
	stage.Output
	mutex sync.Mutex
	// target has the live records by source and id.
	target   map[[2]string]*record.Record
	listings map[[2]string]*memoryListing
	// These describe the last run.
	sent     []*record.Record
	rejects  []*record.Record
	expected int
	swept    []string
}

type memoryListing struct {
	*memory
	position    string
	held, since map[string]bool
	isSaved     bool
}

func (m *memory) locked(change func()) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	change()
	return nil
}

func (m *memory) Emit(r *record.Record) error {
	if err := r.Check(); err != nil {
		return err
	}
	return m.locked(func() {
		key := [2]string{r.Source, r.ID}
		if !r.Filtered || m.target[key] != nil {
			m.sent = append(m.sent, r)
		}
		if m.target[key] = r; r.Deleted {
			delete(m.target, key)
		}
	})
}

func (m *memory) Reject(r *record.Record, cause error) error {
	return m.locked(func() { m.rejects = append(m.rejects, r.Rejected(cause, "", "")) })
}

func (m *memory) Skip()          {}
func (m *memory) SkipUnchanged() {}
func (m *memory) Flush() error   { return nil }
func (m *memory) Expect(n int)   { _ = m.locked(func() { m.expected += n }) }

func (m *memory) Listing(source, name string) (l stage.Listing, err error) {
	err = m.locked(func() {
		key := [2]string{source, name}
		if m.listings[key] == nil {
			m.listings[key] = &memoryListing{memory: m, held: map[string]bool{}, since: map[string]bool{}}
		}
		l = m.listings[key]
	})
	return l, err
}

func (m *memory) Sweep(source string, whole bool) error {
	m.swept = append(m.swept, fmt.Sprint(source, " ", whole))
	maps.DeleteFunc(m.listings, func(key [2]string, l *memoryListing) bool { return key[0] == source && !l.isSaved })
	maps.DeleteFunc(m.target, func(key [2]string, _ *record.Record) bool {
		for name, l := range m.listings {
			if name[0] == key[0] && l.held[key[1]] {
				return false
			}
		}
		return key[0] == source
	})
	return nil
}

func (l *memoryListing) Position() string { return l.position }

func (l *memoryListing) Reset(position string) error { return l.Save(position) }

func (l *memoryListing) Save(position string) error {
	l.position, l.isSaved = position, true
	return nil
}

func (l *memoryListing) Begin() error {
	l.since = map[string]bool{}
	return nil
}

func (l *memoryListing) Complete() error {
	l.held = maps.Clone(l.since)
	return nil
}

func (l *memoryListing) Hold(ids []string) error {
	for _, id := range ids {
		l.held[id], l.since[id] = true, true
	}
	return nil
}

func (l *memoryListing) DatesSinceBegin(ids []string) (map[string]time.Time, error) {
	dates := make(map[string]time.Time)
	for key, r := range l.target {
		if l.since[key[1]] && slices.Contains(ids, key[1]) {
			dates[key[1]] = r.Date
		}
	}
	return dates, nil
}

func (l *memoryListing) Emit(r *record.Record) error {
	_ = l.Hold([]string{r.ID})
	return l.memory.Emit(r)
}

func (l *memoryListing) Reject(r *record.Record, cause error) error {
	_ = l.Hold([]string{r.ID})
	return l.memory.Reject(r, cause)
}

// rig harvests one stand-in again and again.
type rig struct {
	*testing.T
	*standin.Provider
	*memory
	Settings
	env stage.Env
	log bytes.Buffer
}

func newRig(t *testing.T, records ...standin.Record) *rig {
	t.Parallel()
	r := &rig{T: t, Provider: standin.Start(t, records...), Settings: *Kind().Settings().(*Settings),
		memory: &memory{target: map[[2]string]*record.Record{}, listings: map[[2]string]*memoryListing{}}}
	r.URLs = []string{r.URL}
	r.env = stage.Env{Log: slog.New(slog.NewTextHandler(&r.log, nil)), Outages: outage.Policy{Patience: time.Minute}}
	return r
}

func (r *rig) try() error {
	r.Helper()
	r.sent, r.rejects, r.swept, r.expected = nil, nil, nil, 0
	for _, l := range r.listings {
		l.isSaved = false
	}
	r.log.Reset()
	r.Requests("ListRecords")
	s, err := open(r.Settings, r.env)
	if err != nil {
		return err
	}
	return s.Read(r.Context(), r.memory)
}

func (r *rig) run() *rig {
	r.Helper()
	if err := r.try(); err != nil {
		r.Fatalf("%v\n%s", err, &r.log)
	}
	return r
}

func (r *rig) fails(phrases ...string) *rig {
	r.Helper()
	err := r.try()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			r.Fatalf("got the error %v, want one with %q\n%s", err, phrase, &r.log)
		}
	}
	return r
}

func (r *rig) equal(what string, got, want any) *rig {
	r.Helper()
	if got, want := fmt.Sprint(got), fmt.Sprint(want); got != want {
		r.Fatalf("%s:\n got %.1500s\nwant %.1500s\n%s", what, got, want, &r.log)
	}
	return r
}

func (r *rig) logs(phrase string) *rig {
	r.Helper()
	return r.equal("the log has "+phrase, strings.Contains(r.log.String(), phrase), true)
}

func (r *rig) sends(count int) *rig {
	r.Helper()
	return r.equal("records sent", len(r.sent), count)
}

// holds checks that the target has the records 1 to n, but for some.
func (r *rig) holds(n int, except ...int) *rig {
	r.Helper()
	var got, want []string
	for key := range r.target {
		got = append(got, key[1])
	}
	for i := 1; i <= n; i++ {
		if !slices.Contains(except, i) {
			want = append(want, standin.ID(i))
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	return r.equal("the target", got, want)
}

func (r *rig) record(number int) *record.Record {
	return r.target[[2]string{r.Name, standin.ID(number)}]
}

var title = regexp.MustCompile(`<dc:title>(.*)</dc:title>`)

func (r *rig) title(number int) string { return string(title.FindSubmatch(r.record(number).Body)[1]) }

// asked returns an argument of each ListRecords request of the last run that began a list.
func (r *rig) asked(argument string) (values []string) {
	for _, query := range r.Requests("ListRecords") {
		if !query.Has("resumptionToken") {
			values = append(values, query.Get(argument))
		}
	}
	return values
}

// stopAt runs until that page of a list is asked for, as if the process died there.
func (r *rig) stopAt(page int) *rig {
	r.Helper()
	r.Misbehave(standin.OnPage(page, standin.Status(503, "Retry-After", "86400")))
	defer r.Misbehave()
	return r.fails("gave up")
}
