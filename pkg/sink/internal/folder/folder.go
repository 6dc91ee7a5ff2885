// Package folder is a directory as a sink's target: its identity, the names
// of records in it, and atomic, durable writes to it.
package folder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"harvest/internal/filename"
	"harvest/pkg/outage"
	"harvest/pkg/sink/internal/durable"
	"harvest/pkg/stage"
)

const (
	// markerName holds the folder's identity.
	markerName = ".harvest-target"
	// workName holds the lock, the files of the batch under way, filledName and each extensionNote.
	workName = ".harvest-work"
	// filledName exists while the folder should hold records. It tells a
	// folder that someone emptied from one that our own deletions did.
	filledName = "filled"

	maxChanges = 1000
)

// Folder is safe for use by several goroutines and processes: they take turns.
// All errors of its methods are outages.
type Folder struct{ root, work string }

// New returns the Folder at path, which need not exist yet.
func New(path string) (*Folder, error) {
	root, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", root)
	}
	return &Folder{root: root, work: filepath.Join(root, workName)}, nil
}

// Target creates the folder if need be. Its identity is new when it has been
// deleted, or emptied of records by anything but an Update.
func (f *Folder) Target() (stage.Target, error) {
	target, isNew, err := f.Look()
	target.MaxChanges, target.Overlaps = maxChanges, true
	// Waiting for the lock would keep the next batch from getting ready during a write.
	if err == nil && !isNew && f.wasFilled() {
		return target, nil
	}
	err = durable.Locked(f.work, func() (err error) {
		target.Identity, err = f.identify()
		return err
	})
	return target, outage.Mark(err)
}

// Update makes the changes that plan lists, in order and durably. Each file
// changes atomically; after a failure, only some may have changed.
func (f *Folder) Update(plan func(*Batch) error) error {
	return outage.Mark(durable.Locked(f.work, func() error {
		if err := f.dropStaged(); err != nil {
			return err
		}
		// Once new files are in, it no longer shows that the folder was emptied.
		if _, err := f.identify(); err != nil {
			return err
		}
		batch := &Batch{folder: f}
		if err := plan(batch); err != nil {
			return err
		}
		if err := batch.commit(); err != nil {
			return errors.Join(err, f.dropStaged())
		}
		return f.noteFilling()
	}))
}

// EachRecord visits the files that are named as records are, and no others.
func (f *Folder) EachRecord(visit func(name string, content []byte) error) error {
	entries, err := os.ReadDir(f.root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return outage.Mark(err)
	}
	for _, entry := range entries {
		if entry.IsDir() || !filename.IsRecord(entry.Name()) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(f.root, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return outage.Mark(err)
		}
		if err := visit(entry.Name(), content); err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) identify() (string, error) {
	identity, filled, err := f.readIdentity()
	if err != nil {
		return "", err
	}
	if identity == "" {
		identity = rand.Text()
		if err := durable.Replace(filepath.Join(f.root, markerName), []byte(identity+"\n"), f.work); err != nil {
			return "", err
		}
	}
	return identity, f.setFilled(filled)
}

func (f *Folder) noteFilling() error {
	filled, err := f.holdsRecords()
	if err != nil {
		return err
	}
	return f.setFilled(filled)
}

func (f *Folder) wasFilled() bool {
	_, err := os.Stat(filepath.Join(f.work, filledName))
	return err == nil
}

func (f *Folder) setFilled(filled bool) error {
	path := filepath.Join(f.work, filledName)
	switch {
	case filled == f.wasFilled():
		return nil
	case filled:
		return durable.Replace(path, nil, f.work)
	default:
		return os.Remove(path)
	}
}

// holdsRecords reads the directory only as far as the first record.
func (f *Folder) holdsRecords() (bool, error) {
	dir, err := os.Open(f.root)
	if err != nil {
		return false, err
	}
	defer dir.Close()
	for {
		names, err := dir.Readdirnames(16)
		switch {
		case slices.ContainsFunc(names, filename.IsRecord):
			return true, nil
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, err
		}
	}
}
