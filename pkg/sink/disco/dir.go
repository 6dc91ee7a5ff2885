package disco

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"harvest/pkg/sink/internal/folder"
	"harvest/pkg/stage"
)

// A record's subfolder holds its versions, v0001.rdf and on. Beside them is a
// copy of the newest, current.rdf, or else an empty file called inactive.
const (
	versionPrefix = "v"
	currentName   = "current"
	inactiveName  = "inactive"
)

// dirSink keeps DiSCOs as RMap would: no version is ever changed or removed.
type dirSink struct {
	folder *folder.Folder
	delay  stage.Delay
}

func openDir(settings Settings) (stage.Sink, error) {
	dir, err := folder.New(settings.Dir)
	if err != nil {
		return nil, fmt.Errorf("disco-dir: %w", err)
	}
	return dirSink{folder: dir, delay: settings.Delay}, nil
}

func (s dirSink) Target(context.Context) (stage.Target, error) {
	target, err := s.folder.Target()
	if s.delay > 0 {
		target.MaxChanges = 1
	}
	return target, err
}

func (s dirSink) Write(ctx context.Context, changes []stage.Change) ([]stage.Result, error) {
	if err := pause(ctx, s.delay); err != nil {
		return nil, err
	}
	results := make([]stage.Result, len(changes))
	err := s.folder.Update(func(batch *folder.Batch) error {
		for i, change := range changes {
			versions, err := readLineage(batch, folder.Stem(change.Record.ID))
			if err != nil {
				return err
			}
			if results[i], err = versions.plan(change); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// lineage is one record's subfolder.
type lineage struct {
	batch *folder.Batch
	dir   string
	// states are the files that say what is current; a kill can leave two.
	states []string
	// count and newest are the number and the name of the last version.
	count  int
	newest string
}

func readLineage(batch *folder.Batch, dir string) (*lineage, error) {
	entries, err := fs.ReadDir(batch.Files(), dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l := &lineage{batch: batch, dir: dir}
	for _, entry := range entries {
		name := entry.Name()
		base := strings.TrimSuffix(name, path.Ext(name))
		if !slices.Contains(folder.Extensions(), path.Ext(name)) {
			continue
		}
		if base == currentName || name == inactiveName {
			l.states = append(l.states, name)
		} else if digits, ok := strings.CutPrefix(base, versionPrefix); ok {
			if number, err := strconv.Atoi(digits); err == nil && number > l.count {
				l.count, l.newest = number, name
			}
		}
	}
	return l, nil
}

func (l *lineage) plan(change stage.Change) (stage.Result, error) {
	if change.Op == stage.Delete {
		if l.count > 0 {
			l.setState(inactiveName, nil)
		}
		return stage.Result{}, nil
	}
	contentType, cause := mediaType(change.Record)
	if cause != nil {
		return stage.Result{Err: cause}, nil
	}
	body, extension := change.Record.Body, folder.Extension("", contentType)
	repeated, err := l.endsWith(body, extension)
	if err != nil {
		return stage.Result{}, err
	}
	if !repeated {
		l.newest = fmt.Sprintf("%s%04d%s", versionPrefix, l.count+1, extension)
		l.batch.Put(path.Join(l.dir, l.newest), body)
	}
	l.setState(currentName+extension, body)
	return stage.Result{Ref: path.Join(l.dir, l.newest)}, nil
}

// endsWith reports whether the last version is this one, as it is when a write
// comes again after a kill.
func (l *lineage) endsWith(body []byte, extension string) (bool, error) {
	if path.Ext(l.newest) != extension {
		return false, nil
	}
	newest, err := fs.ReadFile(l.batch.Files(), path.Join(l.dir, l.newest))
	return bytes.Equal(newest, body), err
}

func (l *lineage) setState(name string, content []byte) {
	l.batch.Put(path.Join(l.dir, name), content)
	for _, other := range l.states {
		if other != name {
			l.batch.Remove(path.Join(l.dir, other))
		}
	}
}
