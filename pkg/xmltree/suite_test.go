package xmltree_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"harvest/internal/testenv"
	"harvest/internal/w3c"
	"harvest/pkg/xmltree"
)

// TestXMLSuite runs the W3C's cases for a parser of XML 1.0, fifth edition,
// that knows namespaces, does not validate and reads no external entities.
func TestXMLSuite(t *testing.T) {
	cases := slices.DeleteFunc(suiteCases(t), needsEntities)
	w3c.Run(t, "testdata/known-failures.txt", cases, func(c w3c.Case) error { return runCase(c, nil) })
}

// TestXMLSuiteWithResolver runs the cases that do need external entities.
func TestXMLSuiteWithResolver(t *testing.T) {
	cases := slices.DeleteFunc(suiteCases(t), func(c w3c.Case) bool { return !needsEntities(c) })
	w3c.Run(t, "testdata/known-failures-external.txt", cases, func(c w3c.Case) error { return runCase(c, readFileURI) })
}

func needsEntities(c w3c.Case) bool { return c.Attr("ENTITIES") != "none" }

func suiteCases(t testing.TB) []w3c.Case {
	path, err := filepath.Abs(filepath.Join(testenv.Dir(t, "HARVEST_TEST_SUITES"), "xmlconf", "xmlconf.xml"))
	if err != nil {
		t.Fatal(err)
	}
	catalog, err := parseFileURI((&url.URL{Scheme: "file", Path: path}).String(), readFileURI)
	if err != nil {
		t.Fatal(err)
	}
	var cases []w3c.Case
	root, test := catalog.Root(), xmltree.NewName("", "TEST")
	for n := root.NextElementWithin(root, test); !n.IsZero(); n = n.NextElementWithin(root, test) {
		e := w3c.Element{Node: n}
		cases = append(cases, w3c.Case{Element: e, Set: e.Attr("TYPE"), ID: e.Attr("ID")})
	}
	return w3c.Select(t, cases, func(c w3c.Case) string {
		allows := func(attribute, value string) bool {
			list, ok := c.Lookup(attribute)
			return !ok || slices.Contains(strings.Fields(list), value)
		}
		switch {
		case !allows("VERSION", "1.0") || strings.HasSuffix(c.Attr("RECOMMENDATION"), "1.1"):
			return "for XML 1.1"
		case !allows("EDITION", "5"):
			return "for an earlier edition"
		case !allows("NAMESPACE", "yes"):
			return "for a parser without namespaces"
		case c.Set == "error":
			return "an error that a parser need not report"
		}
		return ""
	})
}

func readFileURI(_, systemID string) ([]byte, string, error) {
	u, err := url.Parse(systemID)
	if err != nil {
		return nil, "", err
	}
	data, err := os.ReadFile(u.Path)
	return data, systemID, err
}

func parseFileURI(uri string, resolver xmltree.Resolver) (*xmltree.Document, error) {
	data, _, err := readFileURI("", uri)
	if err != nil {
		return nil, err
	}
	return xmltree.Parse(data, xmltree.Options{URI: uri, Resolver: resolver, KeepIgnorableSpace: true})
}

// caseFile returns the URI of the file that an attribute of c names.
func caseFile(c w3c.Case, attribute string) string {
	base := c.Node.BaseURI()
	return base[:strings.LastIndex(base, "/")+1] + c.Attr(attribute)
}

// doctypeOutput matches what a canonical form says of the DTD: its processing
// instructions and notations, which are no part of the XPath data model.
var doctypeOutput = regexp.MustCompile(`(?s)^.*<!DOCTYPE .*?\]>\n`)

func runCase(c w3c.Case, resolver xmltree.Resolver) error {
	doc, err := parseFileURI(caseFile(c, "URI"), resolver)
	if c.Set == "not-wf" {
		if _, refused := errors.AsType[*xmltree.ParseError](err); !refused {
			return errors.Join(errors.New("not refused"), err)
		}
		return nil
	}
	if err != nil || c.Attr("OUTPUT") == "" {
		return err
	}
	want, _, err := readFileURI("", caseFile(c, "OUTPUT"))
	if err != nil {
		return err
	}
	return w3c.SameText(canonical(doc.Root()), string(doctypeOutput.ReplaceAll(want, nil)))
}

var canonicalEscapes = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\t", "&#9;", "\n", "&#10;", "\r", "&#13;")

// canonical returns the form in which the suite gives its expected output.
func canonical(n xmltree.Node) string {
	var content strings.Builder
	for child := range n.Children() {
		content.WriteString(canonical(child))
	}
	switch n.Kind() {
	case xmltree.TextNode:
		return canonicalEscapes.Replace(n.StringValue())
	case xmltree.ProcessingInstructionNode:
		return fmt.Sprintf("<?%s %s?>", n.QName(), n.StringValue())
	case xmltree.ElementNode:
		tag := n.QName().String()
		byName := func(a, b xmltree.Node) int { return strings.Compare(a.QName().String(), b.QName().String()) }
		for _, a := range slices.SortedFunc(n.Attributes(), byName) {
			tag += fmt.Sprintf(` %s="%s"`, a.QName(), canonicalEscapes.Replace(a.StringValue()))
		}
		return fmt.Sprintf("<%s>%s</%s>", tag, &content, n.QName())
	}
	return content.String()
}
