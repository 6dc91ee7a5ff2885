package xmltree_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"harvest/pkg/xmltree"
)

// addSeeds adds the inputs of the unit tests and, while fuzzing, those of the
// W3C suite if it is at hand.
func addSeeds(f *testing.F) {
	for _, c := range slices.Concat(wellFormed, illFormed) {
		f.Add([]byte(c.in))
	}
	if flag.Lookup("test.fuzz").Value.String() == "" || os.Getenv("HARVEST_TEST_SUITES") == "" {
		return
	}
	for _, c := range suiteCases(f) {
		if data, _, err := readFileURI("", caseFile(c, "URI")); err == nil && len(data) < 2000 {
			f.Add(data)
		}
	}
}

// describe lists all that the data model says of the nodes of a tree.
func describe(root xmltree.Node) string {
	var out []byte
	for n := root; !n.IsZero(); n = n.Next() {
		parent := -1
		if n != root {
			parent, _ = n.Parent().Position()
		}
		namespaces := n.Namespaces()
		slices.SortFunc(namespaces, func(a, b xmltree.Namespace) int { return strings.Compare(a.Prefix, b.Prefix) })
		out = fmt.Appendf(out, "%d %s %s %s %q", parent, n.Kind(), n.QName(), n.Name(), namespaces)
		if n.FirstChild().IsZero() {
			out = fmt.Appendf(out, " %q", n.StringValue())
		}
		for a := range n.Attributes() {
			out = fmt.Appendf(out, " %s %s=%q", a.QName(), a.Name(), a.StringValue())
		}
		out = append(out, '\n')
	}
	return string(out)
}

var fuzzLimits = xmltree.Limits{Depth: 100, Expansion: 10_000}

// FuzzRoundTrip checks that whatever parses comes back the same through a
// Builder and through the serialiser. The part of the input after a form feed
// is served as every external entity.
func FuzzRoundTrip(f *testing.F) {
	addSeeds(f)
	f.Add([]byte("<!DOCTYPE a SYSTEM 'd'><a>&e;</a>\f<!ENTITY % k 'INCLUDE'><![%k;[<!ENTITY e '%k;'>]]><![IGNORE[<![]]>]]>"))
	f.Add([]byte("<!DOCTYPE a [<!ENTITY e SYSTEM 'e'>]><a>&e;</a>\f<?xml encoding='latin1'?> <?p?><b/>"))
	f.Fuzz(func(t *testing.T, data []byte) {
		opts := xmltree.Options{Limits: fuzzLimits, Lines: true, URI: "test:/doc"}
		data, external, found := bytes.Cut(data, []byte("\f"))
		if found {
			opts.Resolver = func(string, string) ([]byte, string, error) { return external, "", nil }
		}
		doc, err := xmltree.Parse(data, opts)
		if err != nil {
			if e, ok := errors.AsType[*xmltree.ParseError](err); !ok || e.Line < 1 || e.Column < 1 {
				t.Fatalf("an error with no place: %v", err)
			}
			return
		}
		want := describe(doc.Root())
		var b xmltree.Builder
		b.BeginDocument("")
		check(t, "copying", b.Copy(doc.Root(), true), nil)
		check(t, "built", describe(b.Finish()), want)

		all := func(xmltree.Name) bool { return true }
		opts.StripSpace = all
		check(t, "stripped", describe(xmltree.StripSpace(doc.Root(), all)), describe(parse(t, string(data), opts).Root()))

		// Only an entity can put a carriage return in a comment or processing
		// instruction, where no reference can stand for it.
		if text := xml(t, doc.Root()); !strings.Contains(text, "\r") {
			check(t, "serialised", describe(parse(t, text, xmltree.Options{}).Root()), want)
		}
	})
}
