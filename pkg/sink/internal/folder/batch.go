package folder

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"harvest/pkg/sink/internal/durable"
)

const stagedPrefix = "staged-"

// Batch lists the changes of one Update. Names are relative to the folder,
// with slashes, and start with a Stem.
type Batch struct {
	folder *Folder
	steps  []step
}

type step struct {
	path    string
	remove  bool
	content []byte
	staged  string
}

// Put writes a file, and creates its directory if need be.
func (b *Batch) Put(name string, content []byte) {
	b.steps = append(b.steps, step{path: b.path(name), content: content})
}

// Remove deletes a file or an empty directory, if it is there.
func (b *Batch) Remove(name string) {
	b.steps = append(b.steps, step{path: b.path(name), remove: true})
}

// Files shows the folder as it was before the batch.
func (b *Batch) Files() fs.FS { return os.DirFS(b.folder.root) }

func (b *Batch) path(name string) string {
	return filepath.Join(b.folder.root, filepath.FromSlash(name))
}

func (b *Batch) commit() error {
	volume, err := durable.OpenVolume(b.folder.root)
	if err != nil {
		return err
	}
	defer volume.Close()

	staged, err := b.stage()
	if err != nil {
		return err
	}
	// Content goes to disk first, or a power cut could leave a name without it.
	if err := volume.SyncFiles(staged); err != nil {
		return err
	}
	dirs := map[string]bool{b.folder.root: true}
	for _, step := range b.steps {
		if err := step.apply(dirs); err != nil {
			return err
		}
	}
	return volume.SyncDirs(slices.Collect(maps.Keys(dirs)))
}

// stage writes each new file under a hidden name.
func (b *Batch) stage() ([]string, error) {
	// Deleting the folder deletes its lock, so two batches can overlap after all.
	prefix := filepath.Join(b.folder.work, stagedPrefix+rand.Text()+"-")
	var staged []string
	for i := range b.steps {
		step := &b.steps[i]
		if step.remove {
			continue
		}
		step.staged = prefix + strconv.Itoa(i)
		if err := os.WriteFile(step.staged, step.content, durable.FileMode); err != nil {
			return nil, err
		}
		staged = append(staged, step.staged)
	}
	return staged, nil
}

// apply takes the step, and adds the directory that it changes to dirs.
func (s step) apply(dirs map[string]bool) error {
	dir := filepath.Dir(s.path)
	if s.remove {
		// Most are absent, and looking costs less than os.Remove's two tries.
		if _, err := os.Lstat(s.path); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		dirs[dir] = true
		return os.Remove(s.path)
	}
	if !dirs[dir] {
		if err := os.Mkdir(dir, durable.DirMode); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		dirs[dir] = true
	}
	return os.Rename(s.staged, s.path)
}

// dropStaged deletes what a failed or killed batch left. The caller holds the lock.
func (f *Folder) dropStaged() error {
	entries, err := os.ReadDir(f.work)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), stagedPrefix) {
			continue
		}
		if err := os.Remove(filepath.Join(f.work, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
