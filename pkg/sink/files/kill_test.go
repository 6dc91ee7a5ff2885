package files

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/sink/internal/sinktest"
	"harvest/pkg/stage"
)

const (
	writers       = 2
	writerBatches = 12
	writerBatch   = 20
	// writerJob holds a child process's number and settings.
	writerJob = "FILES_TEST_WRITER"
)

type job struct {
	Writer   int
	Settings Settings
}

var writerBody = strings.Repeat("0123456789", 2000)

// Two processes write at once, and are killed over and over.
func TestKilledWriters(t *testing.T) {
	if text := os.Getenv(writerJob); text != "" {
		var work job
		sinktest.Must(t, json.Unmarshal([]byte(text), &work))
		work.run(t)
		return
	}
	const total = writers * writerBatches * writerBatch

	t.Run("out-dir", func(t *testing.T) {
		dir := t.TempDir()
		wantWholeFiles := func() {
			for name, content := range visibleFiles(t, dir) {
				if content != writerBody {
					t.Fatalf("%s has %d bytes", name, len(content))
				}
			}
		}
		killAndFinish(t, Settings{OutDir: dir}, wantWholeFiles)
		wantNothingStaged(t, dir)
		if got := len(visibleFiles(t, dir)); got != total {
			t.Errorf("there are %d files, want %d", got, total)
		}
	})

	t.Run("out-file", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "log")
		killAndFinish(t, Settings{OutFile: path}, func() {})
		seen := map[string]bool{}
		for line := range strings.Lines(readFile(t, path)) {
			var got entry
			if err := json.Unmarshal([]byte(line), &got); err != nil || seen[got.ID] || got.Body != writerBody {
				t.Fatalf("a line is damaged or doubled: %.80s: %v", line, err)
			}
			seen[got.ID] = true
		}
		if len(seen) != total {
			t.Errorf("there are %d lines, want %d", len(seen), total)
		}
	})
}

// run writes every batch from the start, as a loader would that had lost every result.
func (j job) run(t *testing.T) {
	d := sinktest.Open(t, Kind(), &j.Settings)
	d.Identity()
	for batch := range writerBatches {
		var changes, missing []stage.Change
		for i := range writerBatch {
			attempt := int64((batch*writerBatch+i)*writers + j.Writer + 1)
			r := &record.Record{ID: fmt.Sprint(attempt), Body: []byte(writerBody)}
			changes = append(changes, stage.Change{Op: stage.Add, Attempt: attempt, Record: r})
		}
		if _, ok := d.Sink.(stage.Finder); !ok {
			missing = changes
		} else {
			for i, found := range d.Find(changes...) {
				if !found.Made {
					missing = append(missing, changes[i])
				}
			}
		}
		if len(missing) > 0 {
			fmt.Println("writing")
			d.Make(missing...)
		}
	}
}

func killAndFinish(t *testing.T, settings Settings, afterRound func()) {
	const kills = 5
	d := sinktest.Open(t, Kind(), &settings)
	identity := d.Identity()
	random := rand.New(rand.NewPCG(3, 4))
	for round := range kills + 1 {
		var children []*exec.Cmd
		for writer := range writers {
			children = append(children, startWriter(t, job{Writer: writer, Settings: settings}))
			if child := children[writer]; round < kills {
				time.AfterFunc(time.Duration(random.IntN(5000))*time.Microsecond, func() { _ = child.Process.Kill() })
			}
		}
		for _, child := range children {
			if err := child.Wait(); err != nil && round == kills {
				t.Fatalf("a writer failed: %v", err)
			}
		}
		afterRound()
	}
	if d.Identity() != identity {
		t.Error("the kills made a new target")
	}
}

// startWriter returns when the child is about to write, or has ended.
func startWriter(t *testing.T, work job) *exec.Cmd {
	text, err := json.Marshal(work)
	sinktest.Must(t, err)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKilledWriters$")
	child.Env = append(os.Environ(), writerJob+"="+string(text))
	output, err := child.StdoutPipe()
	sinktest.Must(t, err)
	sinktest.Must(t, child.Start())
	bufio.NewScanner(output).Scan()
	return child
}
