package files

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"harvest/pkg/record"
	"harvest/pkg/sink/internal/sinktest"
	"harvest/pkg/stage"
)

func openDirAt(t testing.TB, dir string) *sinktest.Driver {
	return sinktest.Open(t, Kind(), &Settings{OutDir: dir})
}

// visibleFiles returns the content of each file that ls would show.
func visibleFiles(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	sinktest.Must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			files[entry.Name()] = readFile(t, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	sinktest.Must(t, err)
	return string(content)
}

func TestBadSettings(t *testing.T) {
	for want, settings := range map[string]Settings{
		"give out-dir for":   {},
		"not both":           {OutDir: "a", OutFile: "b"},
		"not a folder":       {OutDir: "files.go"},
		"not a regular file": {OutFile: "."},
	} {
		if _, err := sinktest.TryOpen(t, Kind(), &settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// No change has a Ref, as if a kill had hidden every result.
func TestFolderHoldsExactlyTheLiveRecords(t *testing.T) {
	dir := t.TempDir()
	d := openDirAt(t, dir)
	identity := d.Identity()
	ids := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "A", "a.xml", "../a"}), 1, -1, rapid.ID)
	types := rapid.SampledFrom([]string{"", "text/xml", "application/json"})
	names, want := map[string]string{}, map[string]string{}
	rapid.Check(t, func(rt *rapid.T) {
		var changes []stage.Change
		for _, id := range ids.Draw(rt, "ids") {
			op := rapid.SampledFrom([]stage.Op{stage.Add, stage.Update, stage.Delete}).Draw(rt, "op")
			body := rapid.SliceOf(rapid.Byte()).Draw(rt, "body")
			changes = append(changes, d.Change(op, "", record.Record{ID: id, ContentType: types.Draw(rt, "type"), Body: body}))
		}
		for i, result := range d.Write(changes...) {
			r := changes[i].Record
			delete(want, names[r.ID])
			if changes[i].Op != stage.Delete {
				names[r.ID], want[result.Ref] = result.Ref, string(r.Body)
			}
		}
		if got := visibleFiles(t, dir); !maps.Equal(got, want) || d.Identity() != identity {
			rt.Fatalf("the folder holds %q, want %q with the same identity", got, want)
		}
	})
}

func TestRecordChangesItsTypeInAFolderThatLostItsWorkFiles(t *testing.T) {
	dir := t.TempDir()
	d := openDirAt(t, dir)
	put := func(id, contentType string) string {
		return d.Make(d.Change(stage.Add, "", record.Record{ID: id, ContentType: contentType}))
	}
	put("a", "text/xml")
	sinktest.Must(t, os.RemoveAll(filepath.Join(dir, ".harvest-work")))
	want := map[string]string{put("b", "application/json"): "", put("a", "application/json"): ""}
	if got := visibleFiles(t, dir); !maps.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestFilesRestoredWithoutTheirNotesAreReplacedAndDeleted(t *testing.T) {
	backup, dir := t.TempDir(), t.TempDir()
	old, d := openDirAt(t, backup), openDirAt(t, dir)
	asJSON := func(id string) record.Record { return record.Record{ID: id, ContentType: "application/json"} }
	restore := func(id string) (name string) {
		name = old.Make(old.Change(stage.Add, "", record.Record{ID: id, ContentType: "text/xml"}))
		sinktest.Must(t, os.Rename(filepath.Join(backup, name), filepath.Join(dir, name)))
		return name
	}
	inDoubt := d.Change(stage.Update, d.Make(d.Change(stage.Add, "", asJSON("a"))), asJSON("a"))
	inDoubt.IsInDoubt = true
	restore("a")
	want := map[string]string{d.Make(inDoubt): "", d.Make(d.Change(stage.Update, restore("b"), asJSON("b"))): ""}
	d.Make(d.Delete("c", restore("c")))
	if got := visibleFiles(t, dir); !maps.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestFolderIdentity(t *testing.T) {
	remove := func(t *testing.T, path string) { sinktest.Must(t, os.RemoveAll(path)) }
	for name, test := range map[string]struct {
		isNew bool
		act   func(t *testing.T, d *sinktest.Driver, dir, file string)
	}{
		"deleted": {true, func(t *testing.T, _ *sinktest.Driver, dir, _ string) { remove(t, dir) }},
		"emptied": {true, func(t *testing.T, _ *sinktest.Driver, _, file string) { remove(t, file) }},
		"emptied but for a stranger": {true, func(t *testing.T, _ *sinktest.Driver, dir, file string) {
			sinktest.Must(t, os.Rename(file, filepath.Join(dir, "README")))
		}},
		"emptied just before a write": {true, func(t *testing.T, d *sinktest.Driver, _, file string) {
			remove(t, file)
			d.Make(d.Add("b", ""))
		}},
		"emptied by deletions": {false, func(_ *testing.T, d *sinktest.Driver, _, _ string) { d.Make(d.Delete("a", "")) }},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "out")
			d, other := openDirAt(t, dir), openDirAt(t, dir)
			before := d.Identity()
			test.act(t, d, dir, filepath.Join(dir, d.Make(d.Add("a", ""))))
			if after := other.Identity(); (after != before) != test.isNew || d.Identity() != after {
				t.Errorf("the identity went from %s to %s, then %s", before, after, d.Identity())
			}
		})
	}
}

func TestMovedFolderKeepsItsIdentity(t *testing.T) {
	from, to := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
	before := openDirAt(t, from).Identity()
	sinktest.Must(t, os.Rename(from, to))
	if after := openDirAt(t, to).Identity(); after != before {
		t.Errorf("the identity went from %s to %s", before, after)
	}
}

func TestRacingWritersAgreeOnTheIdentity(t *testing.T) {
	for _, settings := range []Settings{{OutDir: filepath.Join(t.TempDir(), "a", "b")}, {OutFile: filepath.Join(t.TempDir(), "a", "b")}} {
		d := sinktest.Open(t, Kind(), &settings)
		targets, errs := make([]stage.Target, 8), make([]error, 8)
		var group sync.WaitGroup
		for i := range targets {
			group.Go(func() { targets[i], errs[i] = d.Sink.Target(t.Context()) })
		}
		group.Wait()
		for i, target := range targets {
			if errs[i] != nil || target.Identity != d.Identity() {
				t.Errorf("got %+v, %v", target, errs[i])
			}
		}
	}
}

func TestFileThatCannotBeWrittenIsAnOutage(t *testing.T) {
	dir := t.TempDir()
	d := openDirAt(t, dir)
	file := filepath.Join(dir, d.Make(d.Add("a", "")))
	sinktest.Must(t, os.Remove(file))
	sinktest.Must(t, os.MkdirAll(filepath.Join(file, "in the way"), 0o700))
	_ = d.Fail(d.Update("a", "", "new"))
	wantNothingStaged(t, dir)
}

func wantNothingStaged(t *testing.T, dir string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(dir, ".harvest-work"))
	sinktest.Must(t, err)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "staged") {
			t.Fatalf("%s was left", entry.Name())
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	const batch = 1000
	body := strings.Repeat("x", 4096)
	for name, settings := range map[string]Settings{"out-dir": {OutDir: b.TempDir()}, "out-file": {OutFile: filepath.Join(b.TempDir(), "log")}} {
		b.Run(name, func(b *testing.B) {
			d, count := sinktest.Open(b, Kind(), &settings), 0
			changes := make([]stage.Change, batch)
			for b.Loop() {
				for i := range changes {
					count++
					changes[i] = d.Add(fmt.Sprint("oai:example.org:", count), body)
				}
				d.Identity()
				d.Make(changes...)
			}
			b.ReportMetric(float64(count)/b.Elapsed().Seconds(), "records/s")
		})
	}
}

func TestHoldingsAreTheRecordsAlone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	d := sinktest.Open(t, Kind(), &Settings{OutDir: dir})
	list := func() (held []string) {
		sinktest.Must(t, d.Sink.(stage.Inventory).Holdings(t.Context(), nil, func(holding stage.Holding) error {
			held = append(held, holding.Ref+" "+string(holding.Body))
			return nil
		}))
		return held
	}
	if held := list(); held != nil {
		t.Errorf("a missing folder holds %q", held)
	}
	ref := d.Make(d.Add("a.xml", "<a/>"))
	writeFile(t, filepath.Join(dir, "notes.txt"), "mine")
	if held := list(); len(held) != 1 || held[0] != ref+" <a/>" {
		t.Errorf("got %q", held)
	}
}
