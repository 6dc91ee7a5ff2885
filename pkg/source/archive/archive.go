// Package archive is extract-zip, the source that reads records from archives,
// dumps, folders and plain files. It never changes its input.
package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"harvest/pkg/outage"
	"harvest/pkg/source/archive/internal/split"
	"harvest/pkg/stage"
)

// Settings are those of extract-zip.
type Settings struct {
	Files  []string `setting:"files,path,args" help:"archives, folders, plain files, globs and http(s) addresses to read, in name order; - is the standard input"`
	Filter string   `setting:"filter,live" help:"read only the files that match this glob, by their path under a folder, or else as given or by name; * stops at /, and ** does not"`
	Grep   string   `setting:"grep,live" help:"keep only the records that contain this text, ignoring case"`

	Split      []string `setting:"split" help:"cut each file into records: the names of XML elements, or json, json:KEYS, jsonl, csv or tsv"`
	IDPath     string   `setting:"id-path" help:"where a record has its id: XPath from the record's element, keys such as a.b in JSON, or a column"`
	DatePath   string   `setting:"date-path" help:"where a record has its date, written as for id-path"`
	DeletePath string   `setting:"delete-path" help:"what marks a deletion: XPath that is true or selects the deleted ids; else a key or column, or one with a value as in status=deleted"`
	Catalog    string   `setting:"catalog,path" help:"an OASIS XML catalog, which maps addresses and DTDs to local files"`
	Encoding   string   `setting:"encoding" help:"the encoding of JSON, CSV and TSV files with no byte order mark, such as windows-1252 (default UTF-8)"`

	WholeSource bool          `setting:"whole-source" help:"the input is all that the source holds, so delete the records that it lacks"`
	WatchDir    string        `setting:"watch-dir,path" help:"stay up, and read the files that arrive or change in this folder"`
	WatchSettle time.Duration `setting:"watch-settle" help:"how long a file in watch-dir must stay the same before it is read"`
}

// Kind declares extract-zip.
func Kind() stage.Kind {
	return stage.NewSource(stage.Spec{
		Name:        "extract-zip",
		Summary:     "Read records from archives, dumps, folders and plain files",
		Tag:         "zip",
		ContentType: "application/xml",
	}, Settings{WatchSettle: 5 * time.Second}, open)
}

// DefaultContentType implements stage.ContentTyper.
func (s *Settings) DefaultContentType() string {
	if split.SyntaxOf(s.Split...) != split.XML {
		return "application/json"
	}
	return ""
}

type source struct {
	Settings
	filter filter
	// splitter is nil if each file is one record.
	splitter split.Splitter
	// recipe stands for the settings that shape a file's records.
	recipe string
	// name owns the records of plain and split files. If isNamed, it owns all.
	name    string
	isNamed bool
	stdin   io.Reader
	outages outage.Policy
	log     *slog.Logger
}

func open(_ context.Context, settings Settings, env stage.Env) (_ stage.Source, err error) {
	s := &source{
		Settings: settings,
		recipe: fmt.Sprintf("%q %q %t", settings.Split,
			[]string{settings.IDPath, settings.DatePath, settings.DeletePath, settings.Encoding, settings.Grep}, settings.WholeSource),
		name:    env.SourceName,
		isNamed: env.IsSourceNamed,
		stdin:   env.Stdin,
		outages: env.Outages,
		log:     env.Log,
	}
	s.Files = slices.Compact(slices.Sorted(slices.Values(settings.Files)))
	if err := s.checkInput(); err != nil {
		return nil, err
	}
	if s.filter, err = newFilter(settings.Filter); err != nil {
		return nil, err
	}
	s.splitter, err = split.New(split.Settings{Split: s.Split, IDPath: s.IDPath, DatePath: s.DatePath,
		DeletePath: s.DeletePath, Catalog: s.Catalog, Encoding: s.Encoding})
	if err != nil {
		return nil, err
	}
	if s.Catalog != "" {
		digest, err := digestCatalog(s.Catalog)
		if err != nil {
			return nil, err
		}
		s.recipe += " " + digest
	}
	return s, nil
}

func (s *source) checkInput() error {
	switch {
	case len(s.Files) == 0 && s.WatchDir == "":
		return errors.New("give files, the archives, folders or plain files to read; or watch-dir, a folder to watch")
	case len(s.Files) > 0 && s.WatchDir != "":
		return errors.New("give files or watch-dir, not both; watch-dir is the folder itself")
	case s.WholeSource && s.WatchDir != "":
		return errors.New("whole-source cannot go with watch-dir: a drop folder is never complete")
	case s.WatchSettle < 0:
		return errors.New("watch-settle cannot be negative")
	}
	for _, given := range s.Files {
		if isAddress(given) {
			if _, err := parseAddress(given); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsEndless implements stage.Endless.
func (s *source) IsEndless() bool { return s.WatchDir != "" }

// Read implements stage.Source. It goes on after a file or an entry that it
// cannot read, and returns those failures together.
func (s *source) Read(ctx context.Context, out stage.Output) error {
	if s.IsEndless() {
		return s.watch(ctx, out)
	}
	r := newRun(s, out)
	defer r.close()
	r.readAll(ctx)
	if s.WholeSource && !r.isOver(ctx) {
		r.sweep()
	}
	return r.result()
}
