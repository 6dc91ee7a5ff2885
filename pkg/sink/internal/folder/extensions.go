package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"harvest/internal/filename"
	"harvest/pkg/sink/internal/durable"
)

// extensionNote begins the name of an empty file for each extension that a record has had.
const extensionNote = "has"

// Extensions returns those that the folder's records may have, so that no
// others need be looked for. It notes that the batch is adding some.
func (b *Batch) Extensions(adding []string) (held []string, err error) {
	noteOf := func(extension string) string { return filepath.Join(b.folder.work, extensionNote+extension) }
	for _, extension := range filename.Extensions() {
		if _, err := os.Stat(noteOf(extension)); !errors.Is(err, fs.ErrNotExist) {
			held = append(held, extension)
		}
	}
	if len(held) == 0 && b.folder.wasFilled() {
		// The records have been parted from their notes.
		return filename.Extensions(), nil
	}
	for _, extension := range filename.Extensions() {
		if slices.Contains(adding, extension) && !slices.Contains(held, extension) {
			if err := durable.Replace(noteOf(extension), nil, b.folder.work); err != nil {
				return nil, err
			}
		}
	}
	return held, nil
}
