package archive

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// glob is the part of a files value that follows its fixed base.
// It has the shell's meaning: **/ also matches no folder at all.
type glob string

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[{") }

// splitGlob takes the longest leading folder that exists as the fixed base, so
// that a flow may lie in a folder with brackets in its name.
func splitGlob(given string) (base string, rest glob, err error) {
	base = filepath.Dir(given)
	for parent := filepath.Dir(base); parent != base; base, parent = parent, filepath.Dir(parent) {
		if info, err := os.Stat(base); err == nil && info.IsDir() {
			break
		}
	}
	pattern, err := filepath.Rel(base, given)
	if err != nil {
		return "", "", err
	}
	if pattern = filepath.ToSlash(pattern); !doublestar.ValidatePattern(pattern) {
		return "", "", fmt.Errorf("%s: no such file, and not a valid glob", given)
	}
	return base, glob(pattern), nil
}

func (g glob) matches(name string) bool { return doublestar.MatchUnvalidated(string(g), name) }

// mayMatchUnder reports whether the folder is worth entering.
func (g glob) mayMatchUnder(folder string) bool {
	pattern := string(g)
	for name := range strings.SplitSeq(folder, "/") {
		segment, rest, hasRest := strings.Cut(pattern, "/")
		if segment == "**" || strings.Contains(segment, "{") && hasRest {
			return true
		}
		if !hasRest || !doublestar.MatchUnvalidated(segment, name) {
			return false
		}
		pattern = rest
	}
	return true
}

// filter is the filter setting, as a doublestar pattern. Empty keeps everything.
type filter string

// newFilter reads Java's kind of glob, in which ** is any text: **.zip matches
// at every level, and **/*.zip only below the top.
func newFilter(setting string) (filter, error) {
	if !doublestar.ValidatePattern(setting) {
		return "", fmt.Errorf("filter: %q is not a valid glob", setting)
	}
	return filter(strings.ReplaceAll(setting, "**", "{*,*/**/*}")), nil
}

func (f filter) keeps(name string) bool {
	return f == "" || doublestar.MatchUnvalidated(string(f), name)
}
