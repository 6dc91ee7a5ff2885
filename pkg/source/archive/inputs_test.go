package archive_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"harvest/pkg/record"
	"harvest/pkg/source/archive"
	"harvest/pkg/stage"
)

func TestFolderIsReadInNameOrderAndLeftAlone(t *testing.T) {
	inFolder(t, "d/b.zip", zipOf(t, "x", "2"), "d/a.xml", "1", "d/sub/c.xml", "3",
		"d/.git/HEAD", "x", "d/.harvest/queues.db", "x", "d/.harvest-target", "x", "d/b.zip.md5", "x",
		"d/old.zip.done", zipOf(t, "x", "x"))
	for range 2 {
		extract(t, "d/").want(t, "d file:a.xml 1", "b.zip file:x 2", "d file:sub/c.xml 3").wantClean(t, 5)
	}
}

func TestFilesAndGlobs(t *testing.T) {
	inFolder(t, "d/a.xml", "1", "d/sub/b.xml", "2", "d/sub/c.txt", "3", "d/[a].xml", "4", "e[1]/f.xml", "5", "d/a.md5", "x")
	a, b, c, bracket := "d file:a.xml 1", "d file:sub/b.xml 2", "d file:sub/c.txt 3", "d file:[a].xml 4"
	for files, want := range map[string][]string{
		"d/sub/b.xml d/a.xml":   {a, "sub file:b.xml 2"},
		"d/a.xml ./d/a.xml":     {a},
		"d/*.xml":               {bracket, a},
		"d/**/*.xml":            {bracket, a, b},
		"d/*/*.{txt,json}":      {c},
		"d/s*":                  {b, c},
		"d/{sub/b,a}.xml":       {a, b},
		"d/[a].xml":             {bracket},
		"e[1]/*.xml":            {"e[1] file:f.xml 5"},
		"*/sub/b.xml":           {"in file:d/sub/b.xml 2"},
		"d/a.* d/a.xml d/a.md5": {a},
	} {
		t.Run(files, func(t *testing.T) { must(t, extract(t, strings.Fields(files)...).want(t, want...).err) })
	}
	extract(t, "d/*.zip", "d/a.xml", "gone.zip", "d/[").want(t, a).
		wantError(t, "d/*.zip: no file matches", "gone.zip: no such file", "not a valid glob")
}

func TestFilterPicksFilesAsTheJavaLoaderDoes(t *testing.T) {
	inFolder(t, "a.zip", zipOf(t, "x.xml", "1"), "sub/b.zip", zipOf(t, "x.xml", "2"), "sub/sub/c.zip", zipOf(t, "x.xml", "3"))
	a, b, c := "a.zip file:x.xml 1", "b.zip file:x.xml 2", "c.zip file:x.xml 3"
	for filter, want := range map[string][]string{
		"*.zip": {a}, "**/*.zip": {b, c}, "**.zip": {a, b, c}, "sub/**": {b, c}, "*/?.{zip,tar}": {b}, "*.xml": {},
	} {
		t.Run(filter, func(t *testing.T) {
			extractWith(t, archive.Settings{Files: []string{"."}, Filter: filter}).want(t, want...).wantClean(t, 3-len(want))
		})
	}
	extractWith(t, archive.Settings{Files: []string{"a.zip", "sub/b.zip"}, Filter: "sub/*"}).want(t, b).wantClean(t, 1)

	extractWith(t, archive.Settings{Files: []string{"sub/b.zip"}, Filter: "*.zip"}).want(t, b).wantClean(t, 0)
	if _, err := archive.Kind().Open(t.Context(), &archive.Settings{Filter: "["}, stage.Env{}); err == nil {
		t.Error("a bad filter was accepted")
	}
}

func TestGrep(t *testing.T) {
	inFolder(t, "a", "\xff MÜLLER a.c", "b", "Muller abc", "c", "οδός")
	for grep, want := range map[string]string{"müller": "in file:a \xff MÜLLER a.c", "A.C": "in file:a \xff MÜLLER a.c", "ΟΔΌΣ": "in file:c οδός"} {
		extractWith(t, archive.Settings{Files: []string{"."}, Grep: grep}).want(t, want).wantClean(t, 2)
	}
}

func TestLinksAndSpecialFiles(t *testing.T) {
	inFolder(t, "d/a.xml", "1", "elsewhere/b.xml", "2")
	for link, target := range map[string]string{
		"d/loop": ".", "d/self": "self", "d/gone": "nowhere", "d/link.xml": "a.xml", "d/more": "../elsewhere",
		"elsewhere/back": "../d",
	} {
		must(t, os.Symlink(target, link))
	}
	must(t, syscall.Mkfifo("d/fifo", 0o666))
	extract(t, "d").want(t, "d file:a.xml 1", "d file:link.xml 1", "d file:more/b.xml 2").wantClean(t, 5)
	extract(t, "d/fifo").want(t).wantError(t, "not a regular file")
}

func TestOneIDIsNeverGivenTwice(t *testing.T) {
	extractOne(t, "d.zip", zipOf(t, "a", "1", "./a", "2")).want(t, "d.zip file:a 1").wantReject(t, "file:a", "2", "earlier entry")
	extractOne(t, "d.tar", tarOf(t, "a", "1", "a", "1")).want(t, "d.tar file:a 1").wantClean(t, 1)

	inFolder(t, "1/x/a", "1", "2/x/a", "2", "3/a", "3", "3/a.gz", gzipped(t, "4"))
	if both := extract(t, "1/x/a", "2/x").want(t, "x file:a 1", "x file:a 2"); both.records[0].Source == both.records[1].Source {
		t.Errorf("two folders are both the source %s", both.records[0].Source)
	}
	extract(t, "3").want(t, "3 file:a 3").wantReject(t, "file:a", "4", "earlier file")
}

func TestArchivesOfOneNameAreVersions(t *testing.T) {
	inFolder(t, "2025/d.zip", zipOf(t, "a", "1"), "2026/d.zip", zipOf(t, "a", "2"))
	extract(t, ".").want(t, "d.zip file:a 1", "d.zip file:a 2").wantClean(t, 0)
}

// outputFunc is a stage.Output that expects only records, and remembers no position.
type outputFunc struct {
	listing
	emit func(*record.Record) error
}

func (o outputFunc) Emit(r *record.Record) error                { return o.emit(r) }
func (outputFunc) Reject(_ *record.Record, cause error) error   { return cause }
func (outputFunc) Skip()                                        {}
func (outputFunc) SkipUnchanged()                               {}
func (outputFunc) Begin() error                                 { return nil }
func (outputFunc) Complete() error                              { return nil }
func (outputFunc) Position() string                             { return "" }
func (outputFunc) Save(string) error                            { return nil }
func (outputFunc) Reset(string) error                           { return nil }
func (o outputFunc) Listing(_, _ string) (stage.Listing, error) { return o, nil }

func TestReadStopsWithItsRun(t *testing.T) {
	inFolder(t, "a.zip", zipOf(t, "in.tar", tarOf(t, "1", "x", "2", "x"), "3", "x"), "b.xml", "x")
	errOver := errors.New("over")
	for _, want := range []error{errOver, context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		emitted := 0
		err := openSource(t, archive.Settings{Files: []string{"."}}).Read(ctx, outputFunc{emit: func(*record.Record) error {
			if emitted++; errors.Is(want, errOver) {
				return errOver
			}
			cancel()
			return nil
		}})
		cancel()
		if !errors.Is(err, want) || emitted != 1 {
			t.Errorf("got %v after %d records; want %v after 1", err, emitted, want)
		}
	}
}
