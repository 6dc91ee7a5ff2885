// Package fileuri converts between local paths and file: URIs, and tells which paths are hidden.
package fileuri

import (
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
)

// Of returns the URI of an absolute path.
func Of(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// Path returns the clean, absolute path that a URI names, if that is a local file's.
func Path(uri string) (string, bool) {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" || !strings.HasPrefix(u.Path, "/") {
		return "", false
	}
	if filepath.VolumeName(u.Path[1:]) != "" {
		u.Path = u.Path[1:]
	}
	return filepath.Clean(filepath.FromSlash(u.Path)), true
}

// mountFolder matches those in which Kubernetes keeps every file of a ConfigMap.
var mountFolder = regexp.MustCompile(`/\.\.(data|[\d_.]+)/`)

// IsHidden reports whether any name in a relative path starts with a dot, as
// .. does, and a project's .env, .git and .harvest.
func IsHidden(relative string) bool {
	return relative != "." && strings.Contains(mountFolder.ReplaceAllString("/"+filepath.ToSlash(relative)+"/", "/"), "/.")
}
