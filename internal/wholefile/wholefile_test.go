//go:build unix

package wholefile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harvest/internal/wholefile"
)

func TestAFileKeepsItsPermissionsAndLinks(t *testing.T) {
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		dir := t.TempDir()
		file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
		if err := errors.Join(os.WriteFile(file, []byte("old"), mode), os.Chmod(file, mode), os.Symlink("file", link)); err != nil {
			t.Fatal(err)
		}
		write := func(failure error, want string) {
			t.Helper()
			err := wholefile.Write(link, 0o644, func(draft *os.File) error {
				_, err := draft.WriteString("new")
				return errors.Join(err, failure)
			})
			content, readErr := os.ReadFile(file)
			info, statErr := os.Stat(file)
			entries, listErr := os.ReadDir(dir)
			if err := errors.Join(readErr, statErr, listErr); err != nil {
				t.Fatal(err)
			}
			if !errors.Is(err, failure) || string(content) != want || info.Mode() != mode || len(entries) != 2 {
				t.Errorf("got %v, and %q with %v among %v; want %q with %v", err, content, info.Mode(), entries, want, mode)
			}
		}
		write(errors.New("the disk is full"), "old")
		write(nil, "new")
	}
}

func TestALinkToNoFileIsLeftAlone(t *testing.T) {
	for _, target := range []string{"absent", "unmounted/file", "link"} {
		link := filepath.Join(t.TempDir(), "link")
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
		err := wholefile.Write(link, 0o644, func(*os.File) error { return nil })
		if now, _ := os.Readlink(link); err == nil || !strings.Contains(err.Error(), "is a link to "+target) || now != target {
			t.Errorf("%s: got %v, and a link to %q", target, err, now)
		}
	}
}
