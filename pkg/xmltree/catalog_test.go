package xmltree_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harvest/pkg/xmltree"
)

// loadCatalog writes files into a new folder and loads catalog.xml from it.
// The root element is put around every file named *.xml.
func loadCatalog(t *testing.T, contents map[string]string) (c *xmltree.Catalog, dir string, err error) {
	dir = filepath.Join(t.TempDir(), "with space")
	for name, text := range contents {
		if strings.HasSuffix(name, ".xml") {
			text = `<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">` + text + "</catalog>"
		}
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	c, err = xmltree.LoadCatalog(filepath.Join(dir, "catalog.xml"))
	return c, dir, err
}

func TestCatalogLookup(t *testing.T) {
	c, dir, err := loadCatalog(t, map[string]string{
		"catalog.xml": `<nextCatalog catalog="more/next.xml"/>
			<public publicId="-//A  B//EN" uri="public"/>
			<rewriteURI uriStartString="http://h/" rewritePrefix="short/"/>
			<rewriteSystem systemIdStartString="http://h/long/" rewritePrefix="long/"/>
			<system systemId="http://h/exact" uri="exact"/><system systemId="dblp.dtd" uri="dblp"/>
			<rewriteURI uriStartString="urn:codes" rewritePrefix="codes"/>
			<uriSuffix uriSuffix="/codes.xml" uri="codes"/>
			<delegatePublic publicIdStartString="-//D" catalog="more/next.xml"/>
			<group prefer="system" xml:base="g/"><public publicId="shy" uri="shy"/></group>`,
		"more/next.xml": `<uri name="urn:next" uri="next"/><public publicId="-//D//EN" uri="d"/><nextCatalog catalog="../catalog.xml"/>`,
	})
	if err != nil {
		t.Fatal(err)
	}
	check(t, "files", len(c.Files()), 2)
	for _, q := range []struct{ public, address, want string }{
		{"-//A B//EN", "http://h/exact", "exact"},
		{"-//A\nB//EN", "urn:other", "public"},
		{"", "http://h/a%20b", "short/a b"},
		{"", "http://h/long/a", "long/a"},
		{"", "http://h/../catalog.xml", ""},
		{"", "http://h/%2E%2E%2Fcatalog.xml", ""},
		{"", "http://h/.env", ""},
		{"", "http://h/a/%2Eharvest/b", ""},
		{"", "http://h/..data/a", "short/..data/a"},
		{"", "http://h/..data/../../catalog.xml", ""},
		{"", "urn:codes/../catalog.xml", ""},
		{"", "urn:codes.xml", "codes.xml"},
		{"", "file:///dumps/dblp.dtd", "dblp"},
		{"", "http://other/codes.xml", "codes"},
		{"shy", "", "g/shy"},
		{"shy", "urn:other", ""},
		{"-//D//EN", "urn:other", "more/d"},
		{"", "urn:next", "more/next"},
		{"", "urn:other", ""},
	} {
		path, ok := c.Lookup(q.public, q.address)
		check(t, q.public+" "+q.address, filepath.ToSlash(strings.TrimPrefix(path, dir+string(filepath.Separator))), q.want)
		check(t, "found", ok, q.want != "")
	}
}

func TestCatalogOffersOnlyDTDsAndTheirModules(t *testing.T) {
	c, _, err := loadCatalog(t, map[string]string{
		"catalog.xml":   `<public publicId="A" uri="dtd/a.dtd"/><public publicId="gone" uri="dtd/gone.dtd"/>`,
		"dtd/a.dtd":     `<!ENTITY % m SYSTEM "m/own.ent">%m;`,
		"dtd/m/own.ent": `<!ENTITY own "mine">`,
		"dtd/notes.txt": "private",
		"outside.ent":   "private",
	})
	if err != nil {
		t.Fatal(err)
	}
	doc := parse(t, `<!DOCTYPE a PUBLIC "A" "a.dtd"><a>&own;</a>`, xmltree.Options{Resolver: c.Resolve})
	check(t, "entity from a module", doc.Root().StringValue(), "mine")
	_, uri, _ := c.Resolve("A", "")
	for _, other := range []string{"notes.txt", "../outside.ent", "%2E%2E/outside.ent"} {
		_, _, err := c.Resolve("", strings.TrimSuffix(uri, "a.dtd")+other)
		check(t, other, err, fs.ErrNotExist)
	}
	if _, err := xmltree.ParseString(`<!DOCTYPE a PUBLIC "gone" ""><a/>`, xmltree.Options{Resolver: c.Resolve}); err == nil {
		t.Error("a listed file that is missing was passed over")
	}
}

func TestFaultyCatalogs(t *testing.T) {
	for entry, want := range map[string]string{
		`<uri name="a" uri="https://h/a"/>`: "line 1: uri: https://h/a is not a local file",
		`<system uri="a"/>`:                 "it needs systemId and uri",
		`<sytsem/>`:                         "no such kind of entry",
		`<nextCatalog catalog="gone.xml"/>`: "gone.xml",
	} {
		if _, _, err := loadCatalog(t, map[string]string{"catalog.xml": entry}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", entry, err, want)
		}
	}
}
