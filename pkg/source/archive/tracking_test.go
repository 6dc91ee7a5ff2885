package archive_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"harvest/pkg/record"
	"harvest/pkg/source/archive"
	"harvest/pkg/stage"
)

// nightly is the stage f.s of a flow, which remembers its positions.
type nightly struct {
	archive.Settings
	sourceName string
	positions  map[string]string
}

func newNightly(settings archive.Settings) *nightly {
	return &nightly{Settings: settings, sourceName: "f.s", positions: map[string]string{}}
}

func (n *nightly) open(t testing.TB) stage.Source {
	return openIn(t, n.Settings, stage.Env{Name: "f.s", SourceName: n.sourceName, IsSourceNamed: n.sourceName != "f.s"})
}

func (n *nightly) run(t testing.TB) *result {
	t.Helper()
	out := &result{positions: n.positions}
	out.err = n.open(t).Read(t.Context(), out)
	return out
}

func (r *result) wantUnchanged(t *testing.T, files int) *result {
	t.Helper()
	if r.unchanged != files {
		t.Errorf("%d files are unchanged, not %d; error %v", r.unchanged, files, r.err)
	}
	return r
}

func (r *result) wantCalls(t *testing.T, calls ...string) *result {
	t.Helper()
	if !slices.Equal(r.calls, calls) {
		t.Errorf("calls:\n got %q\nwant %q\nerror %v", r.calls, calls, r.err)
	}
	return r
}

func TestUnchangedFilesAreSkippedAndCounted(t *testing.T) {
	inFolder(t, "a.xml", "1", "b.xml.gz", gzipped(t, "2"), "x/d.tgz", gzipped(t, tarOf(t, "e", "3")), "y/d.tgz", gzipped(t, tarOf(t, "f", "4")))
	n := newNightly(archive.Settings{Files: []string{"a.xml", "b.xml.gz", "x", "y"}})
	all := []string{"file:a.xml 1", "file:b.xml 2", "file:e 3", "file:f 4"}
	n.run(t).wantLines(t, all...).wantUnchanged(t, 0)
	write(t, "b.xml.gz", gzipped(t, "2"))
	n.run(t).wantLines(t).wantUnchanged(t, 4)

	// Neither its size nor its date shows this change.
	before, err := os.Stat("a.xml")
	must(t, err)
	write(t, "a.xml", "5")
	must(t, os.Chtimes("a.xml", before.ModTime(), before.ModTime()))
	n.run(t).wantLines(t, "file:a.xml 5").wantUnchanged(t, 3)

	n.Grep = "3"
	n.run(t).wantLines(t, "file:e 3").wantUnchanged(t, 0)
}

func TestAFailedFileIsReadAgain(t *testing.T) {
	const good = "<s><r i='1'>a</r></s>"
	inFolder(t, "d.xml", good)
	n := newNightly(splitBy("r", "@i"))
	n.run(t)
	write(t, "d.xml", "<s><r i='1'>b</r><r")
	for range 2 {
		n.run(t).wantLines(t, "1 <r i='1'>b</r>").wantError(t, "truncated")
	}
	write(t, "d.xml", good)
	n.run(t).wantLines(t, "1 <r i='1'>a</r>")
}

func TestLaterFilesOverrideAChangedEarlierOne(t *testing.T) {
	inFolder(t, "1.csv", "id,v\na,1\nb,1\n", "2.csv", "id,v\na,2\nb,gone\nc,2\n", "3.csv", "id,v\nd,3\n")
	longAgo := time.Now().Add(-time.Hour)
	must(t, os.Chtimes("2.csv", longAgo, longAgo))
	n := newNightly(splitBy("csv", "id"))
	n.DeletePath = "v=gone"
	n.run(t)
	write(t, "1.csv", "id,v\na,9\nb,9\n")
	got := n.run(t).wantLines(t, `a {"id":"a","v":"9"}`, `b {"id":"b","v":"9"}`, `a {"id":"a","v":"2"}`, "-b").wantUnchanged(t, 1)
	if !slices.IsSortedFunc(got.records, func(a, b *record.Record) int { return a.Date.Compare(b.Date) }) {
		t.Error("a later file is dated before an earlier one, so its records would be stale")
	}
	n.run(t).wantUnchanged(t, 3)
	must(t, os.Remove("1.csv"))
	n.run(t).wantUnchanged(t, 2)
}

func TestArchivesOfOneSourceOverrideInOrder(t *testing.T) {
	inFolder(t, "1.zip", zipOf(t, "a", "1"), "2.zip", zipOf(t, "a", "2", "b", "2"))
	n := newNightly(archive.Settings{Files: []string{"."}})
	n.sourceName = "given"
	n.run(t)
	write(t, "1.zip", zipOf(t, "a", "9"))
	n.run(t).wantLines(t, "file:a 9", "file:a 2")
}

// dyingOutput ends the run after some records.
type dyingOutput struct {
	*result
	left *int
}

func (d dyingOutput) Listing(source, name string) (stage.Listing, error) {
	return dyingListing{listing{d.result, source + "/" + name}, d.left}, nil
}

type dyingListing struct {
	listing
	left *int
}

func (d dyingListing) Emit(r *record.Record) error {
	if *d.left--; *d.left < 0 {
		return context.Canceled
	}
	return d.listing.Emit(r)
}

// Whatever was edited, and wherever runs died, a whole run leaves each id as the last file that has it says.
func TestRunsConvergeOnNameOrder(t *testing.T) {
	inFolder(t)
	rapid.Check(t, func(rt *rapid.T) {
		n, target, files := newNightly(splitBy("csv", "id")), map[string]string{}, make([]map[string]int, 3)
		run := func(records int) error {
			out := dyingOutput{&result{positions: n.positions}, &records}
			err := n.open(t).Read(t.Context(), out)
			for _, r := range out.records {
				target[r.ID] = string(r.Body)
			}
			return err
		}
		edit := func(i int) {
			text := "id,v\n"
			for _, id := range slices.Sorted(maps.Keys(files[i])) {
				text += fmt.Sprintf("%s,%d.%d\n", id, i, files[i][id])
			}
			write(t, fmt.Sprint(i, ".csv"), text)
		}
		for i := range files {
			files[i] = map[string]int{}
			edit(i)
		}
		for range rapid.IntRange(1, 6).Draw(rt, "nights") {
			i := rapid.IntRange(0, len(files)-1).Draw(rt, "file")
			files[i][rapid.SampledFrom([]string{"a", "b"}).Draw(rt, "id")] = rapid.IntRange(0, 1).Draw(rt, "value")
			edit(i)
			if err := run(rapid.IntRange(0, 4).Draw(rt, "dies after")); !errors.Is(err, context.Canceled) {
				must(t, err)
			}
		}
		must(t, run(100))
		want := map[string]string{}
		for i, file := range files {
			for id, value := range file {
				want[id] = fmt.Sprintf(`{"id":"%s","v":"%d.%d"}`, id, i, value)
			}
		}
		if !maps.Equal(target, want) {
			rt.Fatalf("got %q; want %q", target, want)
		}
	})
}

func TestWholeSource(t *testing.T) {
	inFolder(t, "a.xml", "1", "d.zip", zipOf(t, "e", "2"))
	n := newNightly(archive.Settings{Files: []string{"."}, WholeSource: true})
	n.run(t).wantCalls(t, "begin f.s/a.xml", "complete f.s/a.xml", "begin d.zip/d.zip", "complete d.zip/d.zip", "sweep d.zip", "sweep f.s")
	must(t, os.Remove("d.zip"))
	n.run(t).wantUnchanged(t, 1).wantCalls(t, "sweep d.zip", "sweep f.s")
}

func TestDoubtfulInputIsNeverSwept(t *testing.T) {
	const good = "<s><r i='1'/></s>"
	for name, files := range map[string][]string{
		"no files":         nil,
		"no records":       {"a.xml", "<s/>"},
		"an empty file":    {"a.xml", good, "b.xml", ""},
		"a cut file":       {"a.xml", good, "b.xml", "<s>"},
		"an error page":    {"a.xml", good, "b.xml", "<html><body/></html>"},
		"a nameless fault": {"a.xml", "<s><r i='1'/><r i='2'>&</r></s>"},
	} {
		inFolder(t, files...)
		n := newNightly(splitBy("r", "@i"))
		n.WholeSource = true
		for range 2 {
			got := n.run(t)
			if strings.Contains(strings.Join(got.calls, " "), "sweep") || got.err == nil && len(got.rejects) == 0 {
				t.Errorf("%s: calls %q, error %v", name, got.calls, got.err)
			}
		}
	}
}

func TestWholeSourceSweepsAnArchiveThatWentBeforeItWasSet(t *testing.T) {
	inFolder(t, "old.zip", zipOf(t, "a", "1"), "new.zip", zipOf(t, "b", "2"))
	n := newNightly(archive.Settings{Files: []string{"."}})
	n.run(t)
	must(t, os.Remove("old.zip"))
	n.WholeSource = true
	n.run(t).wantCalls(t, "begin new.zip/new.zip", "complete new.zip/new.zip", "sweep new.zip", "sweep old.zip")
}

func TestAnEditedDTDMakesFilesBeReadAgain(t *testing.T) {
	inFolder(t, "d.xml", `<!DOCTYPE s SYSTEM "s.dtd"><s><r k='1'>&own;</r></s>`,
		"dtd/s.dtd", `<!ENTITY % names SYSTEM "more/names.ent">%names;`, "dtd/more/names.ent", `<!ENTITY own "old">`,
		"catalog", `<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog"><system systemId="s.dtd" uri="dtd/s.dtd"/></catalog>`)
	n := newNightly(splitBy("r", "@k"))
	n.Files, n.Catalog = []string{"d.xml"}, "catalog"
	n.run(t).wantLines(t, `1 <r k="1">old</r>`)
	n.run(t).wantUnchanged(t, 1)
	write(t, "dtd/more/names.ent", `<!ENTITY own "new">`)
	n.run(t).wantLines(t, `1 <r k="1">new</r>`)
}
