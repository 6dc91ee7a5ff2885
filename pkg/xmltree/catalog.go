package xmltree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"harvest/pkg/internal/fileuri"
	"harvest/pkg/xmltree/iri"
)

const catalogNamespace = "urn:oasis:names:tc:entity:xmlns:xml:catalog"

// A Catalog maps addresses and public identifiers to local files, as OASIS XML
// Catalogs 1.1 describes. The entries for system identifiers and those for URIs
// serve both purposes. It is safe for concurrent use.
type Catalog struct {
	roots   []*catalogFile
	files   map[string]*catalogFile // by path
	folders []string                // that hold the targets of entries
}

type catalogFile struct {
	entries []catalogEntry
	next    []*catalogFile
}

type catalogEntry struct {
	kind         entryKind
	key, path    string
	delegate     *catalogFile
	preferSystem bool
}

// An entryKind is a way to match. They are tried in this order.
type entryKind uint8

const (
	exactAddress entryKind = iota
	rewriteAddress
	addressSuffix
	delegateAddress
	exactPublic
	delegatePublic
	nextCatalog
)

// entrySyntax gives the kind of a catalog element, and the attributes that hold
// its key and its target.
func entrySyntax(element string) (kind entryKind, key, target string) {
	switch element {
	case "system":
		return exactAddress, "systemId", "uri"
	case "uri":
		return exactAddress, "name", "uri"
	case "rewriteSystem":
		return rewriteAddress, "systemIdStartString", "rewritePrefix"
	case "rewriteURI":
		return rewriteAddress, "uriStartString", "rewritePrefix"
	case "systemSuffix":
		return addressSuffix, "systemIdSuffix", "uri"
	case "uriSuffix":
		return addressSuffix, "uriSuffix", "uri"
	case "delegateSystem":
		return delegateAddress, "systemIdStartString", "catalog"
	case "delegateURI":
		return delegateAddress, "uriStartString", "catalog"
	case "public":
		return exactPublic, "publicId", "uri"
	case "delegatePublic":
		return delegatePublic, "publicIdStartString", "catalog"
	case "nextCatalog":
		return nextCatalog, "catalog", "catalog"
	}
	return 0, "", ""
}

// LoadCatalog reads catalog files, and those that they name. Earlier ones take
// precedence. An entry that points anywhere but to a local file is an error.
func LoadCatalog(paths ...string) (*Catalog, error) {
	c := &Catalog{files: map[string]*catalogFile{}}
	for _, path := range paths {
		file, err := c.load(path)
		if err != nil {
			return nil, fmt.Errorf("catalog: %w", err)
		}
		c.roots = append(c.roots, file)
	}
	slices.Sort(c.folders)
	c.folders = slices.Compact(c.folders)
	return c, nil
}

// Files returns the paths of the catalog files that were read, sorted.
func (c *Catalog) Files() []string { return slices.Sorted(maps.Keys(c.files)) }

func (c *Catalog) load(path string) (*catalogFile, error) {
	path, err := filepath.Abs(path)
	if err != nil || c.files[path] != nil {
		return c.files[path], err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	doc, err := Parse(data, Options{URI: fileuri.Of(path), Lines: true})
	if err != nil {
		return nil, err
	}
	if doc.Element().Name() != NewName(catalogNamespace, "catalog") {
		return nil, fmt.Errorf("%s: the root must be a catalog element in the namespace %s", path, catalogNamespace)
	}
	file := &catalogFile{}
	c.files[path] = file
	return file, c.readGroup(file, doc.Element(), false)
}

func (c *Catalog) readGroup(file *catalogFile, group Node, preferSystem bool) error {
	if prefer, ok := group.AttributeValue(NewName("", "prefer")); ok {
		preferSystem = prefer == "system"
	}
	for n := range group.Children() {
		switch {
		case n.Name().Space() != catalogNamespace:
		case n.Name().Local() == "group":
			if err := c.readGroup(file, n, preferSystem); err != nil {
				return err
			}
		default:
			if err := c.readEntry(file, n, preferSystem); err != nil {
				return fmt.Errorf("%s, line %d: %s: %w", n.doc.URI(), n.Line(), n.Name().Local(), err)
			}
		}
	}
	return nil
}

func (c *Catalog) readEntry(file *catalogFile, n Node, preferSystem bool) (err error) {
	kind, keyName, targetName := entrySyntax(n.Name().Local())
	if keyName == "" {
		return errors.New("there is no such kind of entry")
	}
	key, _ := n.AttributeValue(NewName("", keyName))
	target, _ := n.AttributeValue(NewName("", targetName))
	if key == "" || target == "" {
		return fmt.Errorf("it needs %s", strings.Join(slices.Compact([]string{keyName, targetName}), " and "))
	}
	uri := iri.Resolve(n.BaseURI(), target)
	path, ok := fileuri.Path(uri)
	if !ok {
		return fmt.Errorf("%s is not a local file", target)
	}
	if strings.HasSuffix(uri, "/") {
		path += string(filepath.Separator) // a rewritePrefix is text, to which an address's end is added
	}
	e := catalogEntry{kind: kind, key: key, path: path}
	if kind == exactPublic || kind == delegatePublic {
		e.key, e.preferSystem = normalizePublicID(key), preferSystem
	}
	if targetName != "catalog" {
		c.folders = append(c.folders, filepath.Dir(path))
	} else if e.delegate, err = c.load(path); err != nil {
		return err
	}
	if kind == nextCatalog {
		file.next = append(file.next, e.delegate)
	} else {
		file.entries = append(file.entries, e)
	}
	return nil
}

// Lookup returns the path of the file for a public identifier or an address.
// Either may be empty. An entry for a relative address, such as "dblp.dtd",
// matches that name in any folder.
func (c *Catalog) Lookup(publicID, address string) (path string, ok bool) {
	path, _ = lookupIn(c.roots, catalogQuery{normalizePublicID(publicID), address}, map[catalogVisit]bool{})
	return path, path != ""
}

type catalogQuery struct{ publicID, address string }

type catalogVisit struct {
	file *catalogFile
	catalogQuery
}

// lookupIn reports in final whether the search ends here, with or without a path.
func lookupIn(files []*catalogFile, q catalogQuery, seen map[catalogVisit]bool) (path string, final bool) {
	for _, file := range files {
		if seen[catalogVisit{file, q}] {
			continue
		}
		seen[catalogVisit{file, q}] = true
		if path, final = file.lookup(q, seen); final {
			return path, true
		}
	}
	return "", false
}

func (f *catalogFile) lookup(q catalogQuery, seen map[catalogVisit]bool) (path string, final bool) {
	var matches []catalogEntry
	for _, e := range f.entries {
		if e.matches(q) {
			matches = append(matches, e)
		}
	}
	if len(matches) == 0 {
		return lookupIn(f.next, q, seen)
	}
	slices.SortStableFunc(matches, func(a, b catalogEntry) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), len(b.key)-len(a.key))
	})
	best := matches[0]
	switch best.kind {
	case rewriteAddress:
		rest, err := url.PathUnescape(q.address[len(best.key):])
		_, stem := filepath.Split(best.path) // The catalog's own dot hides nothing.
		if err != nil || fileuri.IsHidden(strings.TrimLeft(stem, ".")+rest) {
			return "", true // it would lead out of the folder, or to something hidden in it
		}
		return filepath.Clean(best.path + rest), true
	case delegateAddress:
		q.publicID = ""
	case delegatePublic:
		q.address = ""
	default:
		return best.path, true
	}
	var delegates []*catalogFile
	for _, e := range matches {
		if e.kind == best.kind {
			delegates = append(delegates, e.delegate)
		}
	}
	path, _ = lookupIn(delegates, q, seen)
	return path, true
}

func (e *catalogEntry) matches(q catalogQuery) bool {
	if e.preferSystem && q.address != "" {
		return false
	}
	switch e.kind {
	case exactAddress:
		return q.address == e.key || !strings.Contains(e.key, ":") && strings.HasSuffix(q.address, "/"+e.key)
	case rewriteAddress, delegateAddress:
		return strings.HasPrefix(q.address, e.key)
	case addressSuffix:
		return strings.HasSuffix(q.address, e.key)
	case exactPublic:
		return q.publicID == e.key
	}
	return strings.HasPrefix(q.publicID, e.key)
}

// Resolve is a [Resolver] that is fit for untrusted documents. It reads the
// files that Lookup gives, and the modules of DTDs: files named *.dtd, *.ent or
// *.mod in or below the folder of an entry's target.
func (c *Catalog) Resolve(publicID, systemID string) (data []byte, uri string, err error) {
	path, listed := c.Lookup(publicID, systemID)
	if !listed {
		if path, _ = fileuri.Path(systemID); !c.holdsModule(path) {
			return nil, "", fs.ErrNotExist
		}
	}
	if data, err = os.ReadFile(path); err != nil {
		// Not wrapped, for a missing file would pass as one that is not on offer.
		return nil, "", errors.New("catalog: " + err.Error())
	}
	return data, fileuri.Of(path), nil
}

func (c *Catalog) holdsModule(path string) bool {
	return slices.Contains([]string{".dtd", ".ent", ".mod"}, strings.ToLower(filepath.Ext(path))) &&
		slices.ContainsFunc(c.folders, func(folder string) bool {
			rel, err := filepath.Rel(folder, path)
			return err == nil && filepath.IsLocal(rel)
		}) && exists(path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
