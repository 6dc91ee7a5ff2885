// Package w3c holds what the tests share that run the W3C's XPath and XSLT
// suites: their catalogs, their assertions, a comparison of XML, and the lists
// of known failures.
package w3c

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"harvest/pkg/xmltree"
)

// Element is an element of a catalog. The zero value stands for an absent one,
// and has no attributes, children or text.
type Element struct {
	Node xmltree.Node
	File string // the catalog file that holds it
}

// Exists tells an element from an absent one.
func (e Element) Exists() bool { return !e.Node.IsZero() }

// Name returns the local name.
func (e Element) Name() string { return e.Node.Name().Local() }

// Lookup returns an attribute, and whether it is there.
func (e Element) Lookup(name string) (string, bool) {
	if !e.Exists() {
		return "", false
	}
	return e.Node.AttributeValue(xmltree.NewName("", name))
}

// Attr returns an attribute, or "".
func (e Element) Attr(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Children returns the child elements with one of the names, or all of them.
func (e Element) Children(names ...string) []Element {
	if !e.Exists() {
		return nil
	}
	var children []Element
	for n := range e.Node.Children() {
		if n.Kind() == xmltree.ElementNode && (len(names) == 0 || slices.Contains(names, n.Name().Local())) {
			children = append(children, Element{n, e.File})
		}
	}
	return children
}

// Child returns the first of [Element.Children].
func (e Element) Child(names ...string) Element {
	if children := e.Children(names...); len(children) > 0 {
		return children[0]
	}
	return Element{}
}

// Text returns the string value.
func (e Element) Text() string {
	if !e.Exists() {
		return ""
	}
	return e.Node.StringValue()
}

// Path returns the file that the file attribute names, or "".
func (e Element) Path() string {
	if file := e.Attr("file"); file != "" {
		return filepath.Join(filepath.Dir(e.File), file)
	}
	return ""
}

// Content returns the text of the element's file if it has one, else its own.
func (e Element) Content() (string, error) {
	if e.Path() == "" {
		return e.Text(), nil
	}
	data, err := os.ReadFile(e.Path())
	return string(data), err
}

// Namespaces returns the prefixes in scope, without the default namespace.
func (e Element) Namespaces() map[string]string {
	prefixes := map[string]string{}
	for _, ns := range e.Node.Namespaces() {
		if ns.Prefix != "" {
			prefixes[ns.Prefix] = ns.URI
		}
	}
	return prefixes
}

func readCatalogFile(path string) (Element, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Element{}, err
	}
	doc, err := xmltree.Parse(data, xmltree.Options{URI: path})
	if err != nil {
		return Element{}, err
	}
	return Element{doc.Element(), path}, nil
}

// Case is one test case.
type Case struct {
	Element
	Set, ID      string
	Environment  Element // with a reference followed
	Dependencies []Dependency
}

// Dependency is something that a case needs a processor to have, or to lack.
type Dependency struct {
	Type, Value string
	Satisfied   bool // false if the processor must lack it
}

// Load reads the cases of the suite in dir. A test set that the catalog names
// but the folder lacks is left out, and logged.
func Load(t testing.TB, dir string) []Case {
	t.Helper()
	catalog, err := readCatalogFile(filepath.Join(dir, "catalog.xml"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []Case
	var absent []string
	shared := catalog.Children("environment")
	for _, entry := range catalog.Children("test-set") {
		set, err := readCatalogFile(entry.Path())
		if errors.Is(err, fs.ErrNotExist) {
			absent = append(absent, entry.Attr("name"))
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		environments := map[string]Element{}
		for _, e := range slices.Concat(shared, set.Children("environment")) {
			environments[e.Attr("name")] = e
		}
		inherited := dependencies(set)
		for _, e := range set.Children("test-case") {
			c := Case{Element: e, Set: entry.Attr("name"), ID: e.Attr("name"), Environment: e.Child("environment")}
			if ref := c.Environment.Attr("ref"); ref != "" {
				c.Environment = environments[ref]
			}
			c.Dependencies = inherit(dependencies(e), inherited)
			cases = append(cases, c)
		}
	}
	t.Logf("%d test sets are absent from the folder: %s", len(absent), strings.Join(absent, " "))
	return cases
}

// dependencies reads both the XPath suite's spelling and the XSLT suite's.
func dependencies(e Element) []Dependency {
	var all []Dependency
	for _, d := range slices.Concat(e.Children("dependency"), e.Child("dependencies").Children()) {
		kind, ok := d.Lookup("type")
		if !ok {
			kind = d.Name()
		}
		all = append(all, Dependency{kind, d.Attr("value"), d.Attr("satisfied") != "false"})
	}
	return all
}

// inherit adds a set's dependencies to a case's, whose own spec prevails.
func inherit(own, set []Dependency) []Dependency {
	hasSpec := slices.ContainsFunc(own, func(d Dependency) bool { return d.Type == "spec" })
	for _, d := range set {
		if d.Type != "spec" || !hasSpec {
			own = append(own, d)
		}
	}
	return own
}

// OtherSpec is what [Case.Unmet] says of a case for another language or version.
const OtherSpec = "for another specification"

// Applies reports whether the case is meant for a processor, given a function
// that says what the processor has. A spec is asked about word by word, such as
// "XP20+", and one suffices.
func (c Case) Applies(has func(kind, value string) bool) bool { return c.Unmet(has) == "" }

// Unmet names a dependency that the processor does not meet, or returns "". The
// spec comes before any other.
func (c Case) Unmet(has func(kind, value string) bool) (unmet string) {
	for _, d := range c.Dependencies {
		values := []string{d.Value}
		if d.Type == "spec" {
			values = strings.Fields(d.Value)
		}
		if slices.ContainsFunc(values, func(v string) bool { return has(d.Type, v) }) == d.Satisfied {
			continue
		}
		switch {
		case d.Type == "spec":
			return OtherSpec
		case !d.Satisfied:
			unmet = "needs the lack of a feature"
		case d.Type == "feature":
			unmet = "needs " + d.Value
		default:
			unmet = "needs another " + d.Type
		}
	}
	return unmet
}
