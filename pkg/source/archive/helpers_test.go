package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mholt/archives"

	"harvest/pkg/record"
	"harvest/pkg/source/archive"
	"harvest/pkg/stage"
)

var entryTime = time.Date(2020, 3, 4, 5, 6, 8, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// result is a stage.Output that keeps everything.
type result struct {
	stage.Output
	records, rejects []*record.Record
	causes           []string
	skipped          int
	unchanged        int
	err              error
	// positions is by source and listing, and calls has each Begin, Complete and Sweep.
	positions map[string]string
	calls     []string
}

type listing struct {
	*result
	key string
}

func (r *result) Listing(source, name string) (stage.Listing, error) {
	return listing{r, source + "/" + name}, nil
}

func (r *result) note(call string) error {
	r.calls = append(r.calls, call)
	return nil
}

func (r *result) Stale() int                        { return 0 }
func (r *result) SkipUnchanged()                    { r.unchanged++ }
func (r *result) Flush() error                      { return nil }
func (r *result) Sweep(source string, _ bool) error { return r.note("sweep " + source) }
func (l listing) Begin() error                      { return l.note("begin " + l.key) }
func (l listing) Complete() error                   { return l.note("complete " + l.key) }
func (l listing) Position() string                  { return l.positions[l.key] }

func (listing) Hold([]string) error { return errors.ErrUnsupported }

func (listing) DatesSinceBegin([]string) (map[string]time.Time, error) {
	return nil, errors.ErrUnsupported
}

func (r *result) Sources() (names []string, _ error) {
	for key := range r.positions {
		source, _, _ := strings.Cut(key, "/")
		names = append(names, source)
	}
	return names, nil
}

func (l listing) Reset(position string) error { return l.Save(position) }

func (l listing) Save(position string) error {
	if l.positions != nil {
		l.positions[l.key] = position
	}
	return nil
}

func (r *result) Emit(rec *record.Record) error {
	if rec.Filtered {
		r.skipped++
	} else {
		r.records = append(r.records, rec)
	}
	return rec.Check()
}

func (r *result) Reject(rec *record.Record, cause error) error {
	r.rejects, r.causes = append(r.rejects, rec), append(r.causes, cause.Error())
	return nil
}

func (r *result) Skip() { r.skipped++ }

// want compares the records, each written as "source id body".
func (r *result) want(t *testing.T, records ...string) *result {
	t.Helper()
	var got []string
	for _, rec := range r.records {
		got = append(got, filepath.Base(rec.Source)+" "+rec.ID+" "+string(rec.Body))
	}
	if !slices.Equal(got, records) {
		t.Errorf("records:\n got %q\nwant %q\nerror: %v", got, records, r.err)
	}
	return r
}

func (r *result) wantClean(t *testing.T, skipped int) {
	t.Helper()
	if r.err != nil || len(r.causes) > 0 || r.skipped != skipped {
		t.Errorf("error %v, rejects %q, %d skipped; want only %d skipped", r.err, r.causes, r.skipped, skipped)
	}
}

func (r *result) wantError(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if r.err == nil || !strings.Contains(r.err.Error(), part) {
			t.Errorf("error %v; want one with %q", r.err, part)
		}
	}
}

func (r *result) wantReject(t *testing.T, id, body, cause string) {
	t.Helper()
	if r.err != nil || len(r.rejects) != 1 {
		t.Fatalf("error %v, rejects %q; want one reject", r.err, r.causes)
	}
	if got := r.rejects[0]; got.ID != id || string(got.Body) != body || !strings.Contains(r.causes[0], cause) {
		t.Errorf("rejected %s with %d bytes for %q; want %s for %q", got.ID, len(got.Body), r.causes[0], id, cause)
	}
}

func openSource(t testing.TB, settings archive.Settings) stage.Source {
	t.Helper()
	return openIn(t, settings, stage.Env{})
}

func openIn(t testing.TB, settings archive.Settings, env stage.Env) stage.Source {
	t.Helper()
	env.Log = slog.New(slog.DiscardHandler)
	env.Outages.Log = env.Log
	source, err := archive.Kind().Open(t.Context(), &settings, env)
	must(t, err)
	return source.(stage.Source)
}

func extractWith(t testing.TB, settings archive.Settings) *result {
	t.Helper()
	out := new(result)
	out.err = openSource(t, settings).Read(t.Context(), out)
	return out
}

func extract(t testing.TB, files ...string) *result {
	t.Helper()
	return extractWith(t, archive.Settings{Files: files})
}

func extractOne(t *testing.T, name, content string) *result {
	t.Helper()
	inFolder(t, name, content)
	return extract(t, name)
}

// inFolder moves to a new folder called "in" that has these names and contents.
func inFolder(t *testing.T, files ...string) {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "in")
	must(t, os.Mkdir(folder, 0o777))
	t.Chdir(folder)
	write(t, files...)
}

func write(t testing.TB, files ...string) {
	t.Helper()
	for file := range slices.Chunk(files, 2) {
		must(t, os.MkdirAll(filepath.Dir(file[0]), 0o777))
		must(t, os.WriteFile(file[0], []byte(file[1]), 0o666))
	}
}

// zipOf takes names and contents in turn, as tarOf does.
func zipOf(t testing.TB, entries ...string) string { return zipWith(t, zip.Deflate, entries...) }

func zipWith(t testing.TB, method uint16, entries ...string) string {
	t.Helper()
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	for entry := range slices.Chunk(entries, 2) {
		content, err := w.CreateHeader(&zip.FileHeader{Name: entry[0], Method: method, Modified: entryTime})
		must(t, err)
		_, err = io.WriteString(content, entry[1])
		must(t, err)
	}
	must(t, w.Close())
	return buffer.String()
}

func tarOf(t testing.TB, entries ...string) string {
	t.Helper()
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	for entry := range slices.Chunk(entries, 2) {
		must(t, w.WriteHeader(&tar.Header{Name: entry[0], Size: int64(len(entry[1])), ModTime: entryTime}))
		_, err := io.WriteString(w, entry[1])
		must(t, err)
	}
	must(t, w.Close())
	return buffer.String()
}

func compressed(t testing.TB, format archives.Compressor, content string) string {
	t.Helper()
	var buffer bytes.Buffer
	w, err := format.OpenWriter(&buffer)
	must(t, err)
	_, err = io.WriteString(w, content)
	must(t, err)
	must(t, w.Close())
	return buffer.String()
}

func gzipped(t testing.TB, content string) string { return compressed(t, archives.Gz{}, content) }
