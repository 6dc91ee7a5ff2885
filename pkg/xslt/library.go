package xslt

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"harvest/pkg/internal/fileuri"
	"harvest/pkg/xmltree"
	"harvest/pkg/xslt/internal/access"
)

// A library reads what a stylesheet may read, and keeps lookup files for all
// transformations to share. It is safe for concurrent use.
type library struct {
	policy     *access.Policy
	catalog    *xmltree.Catalog
	limits     Limits
	tables     map[string]table        // by URI
	home       string                  // the URI of the principal module
	stripSpace func(xmltree.Name) bool // nil if nothing is stripped

	mu      sync.Mutex
	files   map[string]bool
	entries map[lookupID]*lookup
	recent  list.List // of the lookups that may be dropped, the last used first
	size    int64     // of those
}

type lookupID struct {
	uri    string
	parsed bool
}

// A lookup is a file that has been read: a document, or the bytes of a text.
type lookup struct {
	lookupID
	load    sync.Mutex
	loaded  bool
	content []byte
	doc     *xmltree.Document

	place *list.Element // in library.recent
	size  int64
}

func (l *library) dependencies() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.files))
}

// dependOn notes the local file, if any, that uri stands for.
func (l *library) dependOn(uri string) {
	if mapped, ok := l.mapped("", uri); ok {
		uri = mapped
	}
	if path, ok := fileuri.Path(uri); ok {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.files[strings.Clone(path)] = true
	}
}

// mention lets transformations read a file that the author has named. Only the
// compiler may call it.
func (l *library) mention(address, base string) {
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	if uri, err := resolveURI(trim(address), base); err == nil {
		l.policy.Mention(uri)
	}
}

// forbids reports whether uri names a local file that read would refuse.
func (l *library) forbids(uri string) bool {
	_, isMapped := l.mapped("", uri)
	path, isLocal := fileuri.Path(uri)
	return !isMapped && isLocal && l.policy.Forbids(path)
}

// mapped returns the file: URI that the catalog gives for an address.
func (l *library) mapped(publicID, uri string) (string, bool) {
	if l.catalog == nil {
		return "", false
	}
	path, ok := l.catalog.Lookup(publicID, uri)
	return fileuri.Of(path), ok
}

func (l *library) read(ctx context.Context, publicID, uri string) (content []byte, err error) {
	if mapped, ok := l.mapped(publicID, uri); ok {
		path, _ := fileuri.Path(mapped)
		uri = mapped
		content, err = l.policy.ReadTrusted(path)
	} else {
		content, err = l.policy.Read(ctx, uri)
	}
	// A missing file that appears later changes the results too.
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		l.dependOn(uri)
	}
	return content, err
}

// trustedOptions parse modules and lookup files, whose DTDs and entities may
// come from anywhere that the stylesheet itself may read.
func (l *library) trustedOptions(ctx context.Context, uri string) xmltree.Options {
	resolve := func(publicID, systemID string) ([]byte, string, error) {
		content, err := l.read(ctx, publicID, systemID)
		if errors.Is(err, access.ErrForbidden) {
			err = fmt.Errorf("%w: %w", err, fs.ErrNotExist)
		}
		return content, systemID, err
	}
	return xmltree.Options{URI: uri, Resolver: resolve, Limits: l.limits.Input}
}

// inputOptions parse a record, which reads nothing but what the catalog offers.
func (l *library) inputOptions(uri string) xmltree.Options {
	options := xmltree.Options{URI: uri, StripSpace: l.stripSpace, Limits: l.limits.Input}
	if l.catalog != nil {
		options.Resolver = l.catalog.Resolve
	}
	return options
}

func (l *library) module(ctx context.Context, uri string) (*xmltree.Document, error) {
	l.policy.Mention(uri)
	content, err := l.read(ctx, "", uri)
	if err != nil {
		return nil, err
	}
	return l.parseModule(ctx, content, uri)
}

func (l *library) parseModule(ctx context.Context, content []byte, uri string) (*xmltree.Document, error) {
	options := l.trustedOptions(ctx, uri)
	resolve := options.Resolver
	options.Lines, options.Resolver = true, func(publicID, systemID string) ([]byte, string, error) {
		l.policy.Mention(systemID)
		return resolve(publicID, systemID)
	}
	return xmltree.Parse(content, options)
}

// get returns a lookup file, reading it if it is not at hand. A failure is not
// remembered. source is the principal module, for document("").
func (l *library) get(ctx context.Context, id lookupID, source []byte) (*lookup, error) {
	l.mu.Lock()
	entry := l.entries[id]
	if entry == nil {
		id.uri = strings.Clone(id.uri) // it may be part of a record
		entry = &lookup{lookupID: id}
		l.entries[id] = entry
	} else if entry.place != nil {
		l.recent.MoveToFront(entry.place)
	}
	l.mu.Unlock()

	entry.load.Lock()
	defer entry.load.Unlock()
	if entry.loaded {
		return entry, nil
	}
	err := l.fill(ctx, entry, source)
	l.settle(entry, err == nil)
	return entry, err
}

func (l *library) fill(ctx context.Context, entry *lookup, source []byte) (err error) {
	if strings.HasPrefix(entry.uri, tableScheme) {
		return l.fillFromTable(entry)
	}
	if entry.content = source; source == nil || entry.uri != l.home {
		if entry.content, err = l.read(ctx, "", entry.uri); err != nil {
			return err
		}
	}
	// Even an empty file takes room, or their number would have no bound.
	entry.size = int64(len(entry.content) + len(entry.uri) + 512)
	if entry.parsed {
		options := l.trustedOptions(ctx, entry.uri)
		options.StripSpace = l.stripSpace
		if entry.doc, err = xmltree.Parse(entry.content, options); err != nil {
			return err
		}
		entry.doc.SortLast()
		entry.size += int64(max(0, entry.doc.Size()-len(entry.content)))
	}
	entry.loaded = true
	return nil
}

// settle files a lookup that was just read, and drops the least used ones
// beyond the limit.
func (l *library) settle(entry *lookup, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries[entry.lookupID] != entry {
		return
	}
	if !ok {
		delete(l.entries, entry.lookupID)
		return
	}
	entry.place = l.recent.PushFront(entry)
	l.size += entry.size
	for l.size > l.limits.Lookups && l.recent.Len() > 1 {
		oldest := l.recent.Back().Value.(*lookup)
		l.unlist(oldest)
		delete(l.entries, oldest.lookupID)
	}
}

func (l *library) unlist(entry *lookup) {
	if entry.place != nil {
		l.recent.Remove(entry.place)
		l.size -= entry.size
		entry.place = nil
	}
}

// keep makes entry the lasting copy of its file, because a value that all
// transformations share may hold its nodes. It fails if there is another copy.
func (l *library) keep(entry *lookup) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if cmp.Or(l.entries[entry.lookupID], entry) != entry {
		return false
	}
	l.unlist(entry)
	l.entries[entry.lookupID] = entry
	return true
}
