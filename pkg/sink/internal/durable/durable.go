// Package durable holds the file operations that must survive a kill, a power
// cut or a second process.
package durable

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

// The umask decides who may use what a sink writes.
const (
	FileMode = 0o666
	DirMode  = 0o777
)

// Locked runs work while no other goroutine or process holds the lock of dir,
// which it creates if need be. A lock ends with the process that holds it.
func Locked(dir string, work func() error) error {
	if err := os.MkdirAll(dir, DirMode); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"), flock.SetPermissions(FileMode))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", dir, err)
	}
	return errors.Join(work(), lock.Unlock())
}

// Replace gives path its new content all at once, by way of a file in scratch,
// a directory on the same file system whose lock the caller holds.
func Replace(path string, content []byte, scratch string) error {
	next := filepath.Join(scratch, "next")
	if err := os.WriteFile(next, content, FileMode); err != nil {
		return err
	}
	if err := syncFile(next); err != nil {
		return err
	}
	if err := os.Rename(next, path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes the names in a directory durable.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // It has no such call, and NTFS journals names.
	}
	return syncOpened(os.Open(path))
}

func syncFile(path string) error {
	return syncOpened(os.OpenFile(path, os.O_WRONLY, 0))
}

func syncOpened(file *os.File, err error) error {
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
