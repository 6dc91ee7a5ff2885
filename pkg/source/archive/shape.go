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
	shape := stage.Shape{Dates: s.DatePath, IsWhole: s.WholeSource, KeepsOldIDs: s.KeepOldIDs}
	switch {
	case s.splitter == nil:
	case s.IDPath == "":
		// The id is a digest of whatever is cut.
		shape.IDs = cut + s.Encoding
	default:
		shape.IDs, shape.Part = fmt.Sprintf("%s %q", split.SyntaxOf(s.Split...), s.IDPath), cut
	}
	var inputs, folders []string
	for _, given := range append(slices.Clip(s.Files), s.WatchDir) {
		if given == stdinName {
			inputs = append(inputs, given)
		} else if given != "" {
			whole, folder := locate(given)
			inputs, folders = append(inputs, whole), append(folders, folder)
		}
	}
	if slices.Sort(folders); len(folders) > 0 {
		shape.Place = fmt.Sprintf("%q", slices.Compact(folders))
	}
	slices.Sort(inputs)
	shape.Input = fmt.Sprintf("%q %q %q %s", inputs, s.Filter, s.name, cut)
	return shape
}

// locate says where an input and its folder are, from any working directory.
// Whoever reads the input reports what is wrong with it.
func locate(given string) (whole, folder string) {
	if isAddress(given) {
		address, _ := parseAddress(given)
		return address.Host + address.RequestURI(), address.Host + path.Dir(address.Path) + "?" + address.RawQuery
	}
	whole, _ = filepath.Abs(given)
	if in, err := resolve(given); err == nil {
		return whole, in.folder
	}
	return whole, filepath.Dir(whole)
}
