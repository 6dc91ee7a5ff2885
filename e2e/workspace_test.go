package e2e

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"harvest/internal/tally"
	"harvest/internal/testbin"
	"harvest/internal/testenv"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

var services testenv.Shared

func TestMain(m *testing.M) {
	defer services.Close()
	testbin.Main(m)
}

// hangLimit ends a test that would otherwise wait for ever.
const hangLimit = 4 * time.Minute

// workspace is a user's folder and environment.
type workspace struct {
	*testing.T
	dir string
	env []string
}

func newWorkspace(t *testing.T) *workspace {
	w := &workspace{T: t, dir: t.TempDir()}
	w.check(os.CopyFS(w.path("crosswalks"), os.DirFS("../examples/crosswalks")))
	return w
}

func (w *workspace) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

// with returns the same folder with more variables set.
func (w *workspace) with(env ...string) *workspace {
	return &workspace{T: w.T, dir: w.dir, env: slices.Concat(w.env, env)}
}

func (w *workspace) write(name, content string) {
	w.check(os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	w.check(os.WriteFile(w.path(name), []byte(content), 0o666))
}

// zip writes an archive whose entries all have the same date.
func (w *workspace) zip(name string, entries map[string]string) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, path := range slices.Sorted(maps.Keys(entries)) {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: path, Modified: time.Date(2026, 1, 2, 3, 4, 6, 0, time.UTC)})
		w.check(err)
		_, err = entry.Write([]byte(entries[path]))
		w.check(err)
	}
	w.check(archive.Close())
	w.write(name, content.String())
}

type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	ended          chan struct{}
}

func (w *workspace) start(stdin string, args ...string) *process {
	ctx, cancel := context.WithTimeout(w.Context(), hangLimit)
	p := &process{Cmd: exec.CommandContext(ctx, args[0], args[1:]...), ended: make(chan struct{})}
	p.Dir, p.Env = w.dir, append(os.Environ(), w.env...)
	p.Stdin, p.Stdout, p.Stderr = strings.NewReader(stdin), &p.stdout, &p.stderr
	w.check(p.Start())
	go func() {
		defer close(p.ended)
		_ = p.Wait() // The state says the same.
	}()
	w.Cleanup(func() {
		cancel()
		p.exitCode()
	})
	return p
}

func (p *process) exitCode() int {
	<-p.ended
	return p.ProcessState.ExitCode()
}

func (w *workspace) mustBeRunning(p *process) {
	w.Helper()
	select {
	case <-p.ended:
		w.Fatalf("%v exited %d\n%s%s", p.Args, p.exitCode(), &p.stderr, &p.stdout)
	default:
	}
}

func (w *workspace) mustExit(p *process, want int) *process {
	w.Helper()
	if got := p.exitCode(); got != want {
		w.Fatalf("%v exited %d, want %d\n%s%s", p.Args, got, want, &p.stderr, &p.stdout)
	}
	return p
}

func (w *workspace) run(wantExit int, args ...string) *process {
	w.Helper()
	return w.mustExit(w.start("", args...), wantExit)
}

func jsonLines[T any](w *workspace, text string) (values []T) {
	w.Helper()
	for line := range strings.Lines(text) {
		var value T
		w.check(json.Unmarshal([]byte(line), &value))
		values = append(values, value)
	}
	return values
}

// counts runs a stage or a flow, and returns its table by stage.
func (w *workspace) counts(wantExit int, args ...string) map[string]tally.Counts {
	w.Helper()
	table := make(map[string]tally.Counts)
	for _, row := range jsonLines[tally.Row](w, w.run(wantExit, append(args, "--json")...).stdout.String()) {
		table[row.Stage] = row.Counts
	}
	return table
}

// depths returns the queues that are not empty.
func (w *workspace) depths(pattern string) map[string]int64 {
	w.Helper()
	depths := make(map[string]int64)
	for _, q := range jsonLines[queue.Info](w, w.run(0, "harvest", "queues", pattern, "--json").stdout.String()) {
		if q.Depth > 0 {
			depths[q.Name] = q.Depth
		}
	}
	return depths
}

func (w *workspace) peek(name string) []record.Line {
	w.Helper()
	return jsonLines[record.Line](w, w.run(0, "harvest", "peek", name, "--json").stdout.String())
}

func (w *workspace) put(name string, lines ...record.Line) {
	w.Helper()
	var text strings.Builder
	for _, line := range lines {
		w.check(record.WriteLine(&text, line))
	}
	w.mustExit(w.start(text.String(), "harvest", "put", name), 0)
}

func (w *workspace) equal(what string, got, want any) {
	w.Helper()
	if got, want := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); got != want {
		w.Fatalf("%s:\n got %.2000s\nwant %.2000s", what, got, want)
	}
}

func (w *workspace) await(what string, isSo func() bool) {
	w.Helper()
	for began := time.Now(); !isSo(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > hangLimit {
			w.Fatalf("still waiting for %s", what)
		}
	}
}
