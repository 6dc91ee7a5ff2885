package app_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"harvest/pkg/app"
	"harvest/pkg/outage"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

type transformFunc func(*record.Record) ([]*record.Record, error)

func (f transformFunc) Transform(_ context.Context, in *record.Record) ([]*record.Record, error) {
	return f(in)
}

func transformKind(f transformFunc) stage.Kind {
	return stage.NewTransform(stage.Spec{Name: "test"}, struct{}{},
		func(context.Context, struct{}, stage.Env) (stage.Transform, error) { return f, nil })
}

func noEnvironment(string) string { return "" }

// pipe runs kind on pipes, and returns what it passed on and what it rejected.
func pipe(t *testing.T, kind stage.Kind, wantExit int, input string, args ...string) (passed, rejected []*record.Record) {
	t.Helper()
	var stdout, stderr strings.Builder
	args = append(args, "--broker", "-", "--database", filepath.Join(t.TempDir(), "registry.db"))
	process := app.Process{Args: args, Getenv: noEnvironment, Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr}
	if exit := app.Run(t.Context(), process, kind); exit != wantExit {
		t.Fatalf("exit code %d, want %d\n%s", exit, wantExit, &stderr)
	}
	return records(stdout.String()), records(stderr.String())
}

func records(output string) (found []*record.Record) {
	for line := range strings.Lines(output) {
		if r, err := record.ParseLine([]byte(line)); err == nil {
			found = append(found, r)
		}
	}
	return found
}

func numbered(count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, `{"id":"r%d","body":"%[1]d"}`+"\n", i)
	}
	return lines.String()
}

func Example() {
	shout := transformKind(func(in *record.Record) ([]*record.Record, error) {
		return []*record.Record{{Body: []byte(strings.ToUpper(string(in.Body)))}}, nil
	})
	app.Run(context.Background(), app.Process{
		Args:   []string{"--broker", "-"},
		Getenv: noEnvironment,
		Stdin:  strings.NewReader(`{"id":"urn:a","headers":{"rmap.harvest.version":"1.1"},"body":"tides"}`),
		Stdout: os.Stdout,
		Stderr: new(strings.Builder),
	}, shout)
	// Output: {"id":"urn:a","headers":{"rmap.harvest.version":"1.1"},"body":"TIDES"}
}

func TestAPanicRejectsOneRecordAndThreadsKeepTheOrder(t *testing.T) {
	passed, rejected := pipe(t, transformKind(func(in *record.Record) ([]*record.Record, error) {
		if in.ID == "r1234" {
			in.Body = nil
			panic("boom")
		}
		return []*record.Record{in}, nil
	}), 3, numbered(3000), "--threads", "8")

	if len(rejected) != 1 || string(rejected[0].Body) != "1234" || !strings.Contains(rejected[0].Headers[record.HeaderException], "boom") {
		t.Fatalf("rejected %+v", rejected)
	}
	if len(passed) != 2999 {
		t.Fatalf("passed %d", len(passed))
	}
	for i, r := range passed {
		if want := fmt.Sprint("r", i+min(i/1234, 1)); r.ID != want {
			t.Fatalf("got %s, want %s", r.ID, want)
		}
	}
}

// slowReader gives a line at a time, with a pause before each.
type slowReader struct{ left int }

func (r *slowReader) Read(p []byte) (int, error) {
	if r.left--; r.left < 0 {
		return 0, io.EOF
	}
	time.Sleep(100 * time.Millisecond)
	return copy(p, numbered(1)), nil
}

func TestAPauseInAPipeIsNotItsEnd(t *testing.T) {
	var stdout, stderr strings.Builder
	exit := app.Run(t.Context(), app.Process{
		Args: []string{"--broker", "-", "--drain"}, Getenv: noEnvironment, Stdin: &slowReader{3}, Stdout: &stdout, Stderr: &stderr,
	}, transformKind(func(in *record.Record) ([]*record.Record, error) { return []*record.Record{in}, nil }))
	if exit != 0 || len(records(stdout.String())) != 3 {
		t.Fatalf("exit code %d\n%s%s", exit, &stdout, &stderr)
	}
}

func TestATransformsOutageIsWaitedOut(t *testing.T) {
	var calls atomic.Int32
	flaky := transformKind(func(in *record.Record) ([]*record.Record, error) {
		if calls.Add(1) <= 2 {
			return nil, outage.Mark(errors.New("away"))
		}
		return []*record.Record{in}, nil
	})
	if passed, _ := pipe(t, flaky, 0, numbered(1)); len(passed) != 1 {
		t.Fatalf("passed %v", passed)
	}
	calls.Store(-1000)
	if passed, rejected := pipe(t, flaky, 1, numbered(1), "--give-up-after", "1ms"); len(passed)+len(rejected) > 0 {
		t.Fatalf("passed %v, rejected %v", passed, rejected)
	}
}

func TestResultsCarryTheirLineage(t *testing.T) {
	passed, rejected := pipe(t, transformKind(func(in *record.Record) ([]*record.Record, error) {
		return map[string][]*record.Record{
			"two":   {{Body: []byte("x")}, {ID: "urn:own", Headers: map[string]string{"new": "1"}}},
			"clash": {{ID: "same"}, {ID: "same"}},
			"huge":  {{ID: strings.Repeat("x", record.MaxID+1)}},
		}[in.ID], nil
	}), 3, `{"id":"two","date":"2026-01-02","headers":{"old":"1","rmap.harvest.part":"2/3"}}
		{"id":"none","body":"x"}
		{"id":"gone","deleted":true}
		{"id":"clash"}
		{"id":"huge"}
		{"id":"odd","headers":{"rmap.harvest.version":"new"}}
		{"deleted":true}`)

	var got []string
	for _, r := range passed {
		got = append(got, fmt.Sprintf("%s %s %s %v %v %v", r.ID, r.OriginID(), r.Part, r.Deleted, r.Filtered, r.Headers))
	}
	want := `two#1 two 2/3.1/2 false false map[old:1]
urn:own two 2/3.2/2 false false map[new:1 old:1]
none none  true true map[]
gone gone  true false map[]`
	if strings.Join(got, "\n") != want || len(rejected) != 4 {
		t.Fatalf("passed:\n%s\nand rejected %d", strings.Join(got, "\n"), len(rejected))
	}
	if first := passed[0]; first.Version != passed[1].Version || first.Version.AsOf != first.Date.UnixMicro() {
		t.Fatalf("versions %v and %v, dated %v", first.Version, passed[1].Version, first.Date)
	}
}

// touchySink panics at one body and is away for its first write of another.
type touchySink struct {
	mutex     sync.Mutex
	documents map[string]string
	wasAway   bool
	closed    bool
}

func (*touchySink) Target(context.Context) (stage.Target, error) {
	return stage.Target{Address: "memory", MaxChanges: 50}, nil
}

func (s *touchySink) Write(_ context.Context, changes []stage.Change) ([]stage.Result, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	results := make([]stage.Result, len(changes))
	for i, change := range changes {
		switch body := string(change.Record.Body); {
		case body == "170":
			panic("boom")
		case body == "180":
			results[i].Err = errors.New("not wanted")
		case body == "190" && !s.wasAway:
			s.wasAway, results[i].Err = true, outage.Mark(errors.New("busy"))
		default:
			s.documents[change.Record.ID] = body
		}
	}
	return results, nil
}

func (s *touchySink) Close() error {
	s.closed = true
	return nil
}

func TestASinksFaultsCostOnlyTheirRecords(t *testing.T) {
	sink := &touchySink{documents: map[string]string{}}
	kind := stage.NewSink(stage.Spec{Name: "test"}, struct{}{},
		func(context.Context, struct{}, stage.Env) (stage.Sink, error) { return sink, nil })
	_, rejected := pipe(t, kind, 3, numbered(200))

	causes := map[string]string{}
	for _, r := range rejected {
		causes[r.ID], _, _ = strings.Cut(r.Headers[record.HeaderException], "\n")
	}
	if !maps.Equal(causes, map[string]string{"r170": "the stage panicked: boom", "r180": "not wanted"}) {
		t.Fatalf("rejected %v", causes)
	}
	if len(sink.documents) != 198 || !sink.closed {
		t.Fatalf("wrote %d documents; closed is %v", len(sink.documents), sink.closed)
	}
}

type failingSource struct{}

func (failingSource) Read(_ context.Context, out stage.Output) error {
	out.Skip()
	if err := errors.Join(out.Emit(&record.Record{ID: "a"}), out.Emit(&record.Record{ID: "b\x00"})); err != nil {
		return err
	}
	panic("boom")
}

func TestWhatAFailingSourceHasReadIsQueued(t *testing.T) {
	kind := stage.NewSource(stage.Spec{Name: "test"}, struct{}{},
		func(context.Context, struct{}, stage.Env) (stage.Source, error) { return failingSource{}, nil })
	passed, rejected := pipe(t, kind, 1, "", "--id-prefix", "p:")
	if len(passed) != 1 || passed[0].ID != "p:a" || passed[0].Source != "test" || passed[0].Version.IsZero() || len(rejected) != 1 {
		t.Fatalf("passed %+v, rejected %+v", passed, rejected)
	}
}
