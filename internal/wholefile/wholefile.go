// Package wholefile writes a user's file so that it appears whole or not at all.
package wholefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write has fill write a draft, which takes the place of path if that succeeds.
// A file that was there keeps its permissions and the links to it; a new one
// gets mode, less the umask. A link that leads to no file is refused.
func Write(path string, mode fs.FileMode, fill func(draft *os.File) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if target, notLink := os.Readlink(path); notLink == nil {
		return fmt.Errorf("%s is a link to %s, which cannot be reached: %w", path, target, err)
	}
	old, missing := os.Stat(path)
	if missing == nil {
		mode = old.Mode().Perm()
	}
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".harvest-part-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if missing == nil {
		// The umask may have taken some away. A file system that has no permissions may refuse.
		_ = draft.Chmod(mode)
	}
	if err = errors.Join(fill(draft), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
