package files

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"harvest/internal/filename"
	"harvest/pkg/sink/internal/folder"
	"harvest/pkg/stage"
)

// dirSink keeps each record's body in a file of its own.
type dirSink struct{ folder *folder.Folder }

func openDir(path string) (stage.Sink, error) {
	dir, err := folder.New(path)
	if err != nil {
		return nil, fmt.Errorf("out-dir: %w", err)
	}
	return dirSink{folder: dir}, nil
}

func (s dirSink) Target(context.Context) (stage.Target, error) { return s.folder.Target() }

func (s dirSink) Write(_ context.Context, changes []stage.Change) ([]stage.Result, error) {
	results := make([]stage.Result, len(changes))
	var adding []string
	for _, change := range changes {
		if change.Op != stage.Delete {
			adding = append(adding, filename.Extension(change.Record.ID, change.Record.ContentType))
		}
	}
	err := s.folder.Update(func(batch *folder.Batch) error {
		held, err := batch.Extensions(adding)
		for i, change := range changes {
			results[i].Ref = planFile(batch, change, held)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// Holdings implements stage.Inventory. A file's name is its Ref, and does not give back the id.
func (s dirSink) Holdings(ctx context.Context, _ []string, visit func(stage.Holding) error) error {
	return s.folder.EachRecord(func(name string, content []byte) error {
		return cmp.Or(ctx.Err(), visit(stage.Holding{Ref: name, Body: content}))
	})
}

// planFile returns the name of the record's file, or nothing for a deletion.
func planFile(batch *folder.Batch, change stage.Change, heldExtensions []string) (name string) {
	r := change.Record
	stem := filename.Stem(r.ID)
	if change.Op != stage.Delete {
		name = stem + filename.Extension(r.ID, r.ContentType)
		batch.Put(name, r.Body)
	}
	// Files that were restored from a backup may have come without their notes.
	if known, hasFile := strings.CutPrefix(change.Ref, stem); change.IsInDoubt || hasFile && !slices.Contains(heldExtensions, known) {
		heldExtensions = filename.Extensions()
	}
	// Ref is not enough: a kill may have hidden a write under another type.
	for _, extension := range heldExtensions {
		if other := stem + extension; other != name {
			batch.Remove(other)
		}
	}
	return name
}

var _ stage.Evictor = dirSink{}

// Evict deletes files by name.
func (s dirSink) Evict(_ context.Context, names []string) error {
	return s.folder.Update(func(batch *folder.Batch) error {
		for _, name := range names {
			batch.Remove(name)
		}
		return nil
	})
}
