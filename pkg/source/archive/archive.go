// Package archive is extract-zip, the source that reads records from archives,
// folders and plain files. It never changes its input.
package archive

import (
	"context"
	"log/slog"
	"slices"

	"harvest/pkg/stage"
)

// Settings are those of extract-zip.
type Settings struct {
	Files  []string `setting:"files,required,path,args" help:"archives, folders, plain files and globs to read, in name order"`
	Filter string   `setting:"filter" help:"read only the files that match this glob, by their path under a folder, or else as given or by name; * stops at /, and ** does not"`
	Grep   string   `setting:"grep" help:"keep only the records that contain this text, ignoring case"`
}

// Kind declares extract-zip.
func Kind() stage.Kind {
	return stage.NewSource(stage.Spec{
		Name:        "extract-zip",
		Summary:     "Read records from zip and tar archives, folders and plain files",
		Tag:         "zip",
		ContentType: "application/xml",
	}, Settings{}, open)
}

type source struct {
	files  []string
	filter filter
	grep   string
	name   string
	log    *slog.Logger
}

func open(_ context.Context, settings Settings, env stage.Env) (stage.Source, error) {
	filter, err := newFilter(settings.Filter)
	if err != nil {
		return nil, err
	}
	files := slices.Compact(slices.Sorted(slices.Values(settings.Files)))
	return &source{files: files, filter: filter, grep: settings.Grep, name: env.SourceName, log: env.Log}, nil
}

// Read implements stage.Source. It goes on after a file or an entry that it
// cannot read, and returns those failures together.
func (s *source) Read(ctx context.Context, out stage.Output) error {
	r := newRun(s, out)
	defer r.close()
	return r.readAll(ctx)
}
