// Package access decides what a stylesheet may read, and reads it. Every
// include, lookup document and text file comes through a Policy.
package access

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"

	"harvest/pkg/internal/fileuri"
)

var (
	// ErrForbidden marks an address that the policy does not allow.
	ErrForbidden = errors.New("not allowed")
	// ErrPrivate marks a file that is in the stylesheet's folder, but is not on offer.
	ErrPrivate = errors.New("not read")
	// ErrTooLarge marks a resource that is over the policy's size limit.
	ErrTooLarge = errors.New("too large")
)

// Policy lists what may be read. It is safe for concurrent use, but for Mention.
type Policy struct {
	places   []place
	home     home
	prefixes []*url.URL
	maxBytes int64
	client   *http.Client
}

// A place is a file or folder at or under which files may be read.
type place struct {
	path   string // absolute, with symbolic links followed
	isHome bool
}

// New allows the files at or under paths, those that the stylesheet's folder
// offers, and the URLs at or under prefixes. folder is absolute, or empty. What
// is hidden below it or one of the paths stays forbidden, unless another names it.
func New(folder string, paths, prefixes []string, maxBytes int64) (*Policy, error) {
	p := &Policy{home: home{folder: folder, mentioned: map[string]bool{}}, maxBytes: maxBytes}
	names := slices.Clone(paths)
	if folder != "" {
		names = append(names, folder)
	}
	for i, name := range names {
		given, err := filepath.Abs(name)
		if err != nil {
			return nil, err
		}
		resolved, err := filepath.EvalSymlinks(given)
		if err != nil {
			return nil, fmt.Errorf("allowed path: %w", err)
		}
		p.places = append(p.places, place{resolved, i == len(paths)})
	}
	for _, prefix := range prefixes {
		u, err := url.Parse(prefix)
		if err != nil || !isWeb(u) || u.Host == "" {
			return nil, fmt.Errorf("allowed URL %q does not begin like https://example.org/", prefix)
		}
		p.prefixes = append(p.prefixes, u)
	}
	p.client = &http.Client{Timeout: fetchTimeout, CheckRedirect: p.checkRedirect}
	return p, nil
}

// Read returns the content at an absolute URI, if the policy allows it.
func (p *Policy) Read(ctx context.Context, uri string) ([]byte, error) {
	if name, ok := fileuri.Path(uri); ok {
		resolved, err := p.allowFile(name, p.home.offers(name))
		if err != nil {
			return nil, err
		}
		return p.ReadTrusted(resolved)
	}
	u, err := url.Parse(uri)
	if err != nil {
		return nil, err
	}
	if err := p.allowURL(u); err != nil {
		return nil, err
	}
	return p.fetch(ctx, u)
}

// List returns the file: URIs of the files in a local folder whose names match
// a pattern of [path.Match], in order of name. Hidden ones are passed over, and
// each of the others is checked when it is read.
func (p *Policy) List(folder, pattern string) ([]string, error) {
	resolved, err := p.allowFile(folder, true)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(resolved)
	if err != nil {
		return nil, err
	}
	var uris []string
	for _, entry := range entries {
		if matched, err := path.Match(pattern, entry.Name()); err != nil {
			return nil, fmt.Errorf("%q: %w", pattern, err)
		} else if matched && !entry.IsDir() && !fileuri.IsHidden(entry.Name()) {
			uris = append(uris, fileuri.Of(filepath.Join(folder, entry.Name())))
		}
	}
	return uris, nil
}

// ReadTrusted reads a file that the operator named, wherever it lies.
func (p *Policy) ReadTrusted(name string) ([]byte, error) {
	// Opening a named pipe would wait for a writer.
	if info, err := os.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return p.readAll(file)
}

// Forbids reports whether the policy refuses a local file, which need not exist.
func (p *Policy) Forbids(name string) bool {
	_, err := p.allowFile(name, p.home.offers(name))
	return errors.Is(err, ErrForbidden) || errors.Is(err, ErrPrivate)
}

// allowFile returns the real path of a file. Where it is hidden or outside, a missing
// file is refused as an existing one is, so that a record cannot learn which exist.
func (p *Policy) allowFile(name string, isOffered bool) (string, error) {
	resolved, err := filepath.EvalSymlinks(name)
	missing := errors.Is(err, fs.ErrNotExist)
	if missing {
		resolved = resolveMissing(name)
	}
	fault := "is not under the stylesheet's folder or an allowed path (allow-path)"
	for _, place := range p.places {
		switch below, err := filepath.Rel(place.path, resolved); {
		case err != nil || !filepath.IsLocal(below):
		case fileuri.IsHidden(below):
			fault = fmt.Sprintf("may be private, since a name in %s starts with a dot; to read it, name it or its hidden folder in allow-path", below)
		case place.isHome && !isOffered: // It is the last place.
			return "", notOffered(name)
		case missing:
			return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
		default:
			return resolved, nil
		}
	}
	return "", fmt.Errorf("%w: %s %s", ErrForbidden, name, fault)
}

// resolveMissing follows the links in the part of name that exists. It returns
// "" if one of them dangles.
func resolveMissing(name string) string {
	rest := ""
	for ; name != filepath.Dir(name); name = filepath.Dir(name) {
		if _, err := os.Lstat(name); err == nil {
			break
		}
		rest = filepath.Join(filepath.Base(name), rest)
	}
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil {
		return ""
	}
	return filepath.Join(resolved, rest)
}

func (p *Policy) readAll(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, p.maxBytes+1))
	if err == nil && int64(len(content)) > p.maxBytes {
		return nil, fmt.Errorf("%w: over the limit of %d bytes for one file", ErrTooLarge, p.maxBytes)
	}
	return content, err
}
