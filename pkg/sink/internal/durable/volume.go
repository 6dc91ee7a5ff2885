package durable

import (
	"errors"
	"os"
)

// A sync of the whole file system also waits for other programs' writes, so
// it pays only for more files than this.
const fewFiles = 8

// Volume syncs many files of one file system at once, where the system can.
type Volume struct{ dir *os.File }

// OpenVolume returns the Volume that holds dir. Open it before writing: Linux
// reports only the disk errors that came after.
func OpenVolume(dir string) (*Volume, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	return &Volume{dir: file}, nil
}

// Close releases the Volume.
func (v *Volume) Close() error { return v.dir.Close() }

// SyncFiles makes the content of the files durable.
func (v *Volume) SyncFiles(paths []string) error { return v.sync(paths, syncFile) }

// SyncDirs makes the names in the directories durable.
func (v *Volume) SyncDirs(paths []string) error { return v.sync(paths, SyncDir) }

func (v *Volume) sync(paths []string, syncOne func(string) error) error {
	if len(paths) > fewFiles {
		if err := syncFileSystem(v.dir); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	for _, path := range paths {
		if err := syncOne(path); err != nil {
			return err
		}
	}
	return nil
}
