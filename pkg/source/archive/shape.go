package archive

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"harvest/pkg/source/archive/internal/split"
	"harvest/pkg/stage"
)

// Shape implements stage.Shaped.
func (s *source) Shape() stage.Shape {
	cut := fmt.Sprintf("%q", slices.Sorted(slices.Values(s.Split)))
	shape := stage.Shape{Dates: s.DatePath, IsWhole: s.WholeSource, Settings: "id-prefix, id-path or split",
		HowToSweep: "give whole-source until a run succeeds, provided that the input is all that the source holds"}
	switch {
	case s.splitter == nil:
	case s.IDPath == "":
		// The id is a digest of whatever is cut.
		shape.IDs = cut + s.Encoding
	default:
		shape.IDs, shape.Part = fmt.Sprintf("%s %q", split.SyntaxOf(s.Split...), s.IDPath), cut
	}
	var folders []string
	for _, given := range append(slices.Clip(s.Files), s.WatchDir) {
		if given != stdinName && given != "" {
			folders = append(folders, folderOf(given))
		}
	}
	if slices.Sort(folders); len(folders) > 0 {
		shape.Place = fmt.Sprintf("%q", slices.Compact(folders))
	}
	return shape
}

// folderOf says where an input is, from any working directory.
// Whoever reads the input reports what is wrong with it.
func folderOf(given string) string {
	if isAddress(given) {
		address, _ := parseAddress(given)
		return address.Host + path.Dir(address.Path) + "?" + address.RawQuery
	}
	if in, err := resolve(given); err == nil {
		return in.folder
	}
	whole, _ := filepath.Abs(given)
	return filepath.Dir(whole)
}
