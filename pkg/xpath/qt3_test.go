package xpath_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"harvest/internal/testenv"
	"harvest/internal/w3c"
	"harvest/pkg/xmltree"
	"harvest/pkg/xpath"
)

// TestQT3 runs the W3C's XPath suite, each case with and without the rewrites.
func TestQT3(t *testing.T) {
	all := w3c.Load(t, filepath.Join(testenv.Dir(t, "HARVEST_TEST_SUITES"), "qt3tests"))
	version2, version3 := processor("XP20", "XP20+"), processor("XP30+", "XP31", "XP31+")
	chosen := w3c.Select(t, all, func(c w3c.Case) string {
		switch unmet := c.Unmet(version2); {
		case unmet != "" && unmet != w3c.OtherSpec:
			return unmet
		case unmet != "" && !c.Applies(version3):
			return c.Unmet(version3)
		case needsSchema(c):
			return "has input that a schema validates"
		case unmet != "" && !isClaimed(c):
			return "uses other parts of XPath 3"
		}
		return ""
	})
	var xpath2, xpath3 []w3c.Case
	for _, c := range chosen {
		if c.Applies(version2) {
			xpath2 = append(xpath2, c)
		} else {
			xpath3 = append(xpath3, c)
		}
	}
	t.Run("XPath2", func(t *testing.T) { w3c.Run(t, "testdata/qt3-xpath2-failures.txt", xpath2, runBothWays) })
	t.Run("XPath3", func(t *testing.T) { w3c.Run(t, "testdata/qt3-xpath3-failures.txt", xpath3, runBothWays) })
}

// processor answers the suite's questions about a processor of those specifications.
func processor(specs ...string) func(kind, value string) bool {
	has := map[string][]string{
		"spec": specs,
		"feature": {
			"namespace-axis", "infoset-dtd", "xpath-1.0-compatibility", "non_empty_sequence_collection",
			"collection-stability", "non_unicode_codepoint_collation", "serialization", "arbitraryPrecisionDecimal",
			"simple-uca-fallback",
		},
		"xml-version":                {"1.0", "1.0:5+ 1.1"},
		"xsd-version":                {"1.0"},
		"language":                   {"en"},
		"default-language":           {"en"},
		"limits":                     {"year_lt_0"},
		"unicode-normalization-form": {"NFD", "NFKC", "NFKD"},
	}
	return func(kind, value string) bool { return slices.Contains(has[kind], value) }
}

func needsSchema(c w3c.Case) bool {
	return slices.ContainsFunc(c.Environment.Children("source"), func(source w3c.Element) bool {
		return source.Attr("validation") == "strict" || source.Attr("validation") == "lax"
	})
}

// hostFunctions are the functions of XPath 3 that only a stylesheet has here.
var hostFunctions = regexp.MustCompile(`unparsed-text|generate-id`)

// isClaimed reports whether a case keeps to the part of XPath 3 that is
// offered, which is all that the compiler does not refuse as unsupported.
func isClaimed(c w3c.Case) bool {
	text, _ := c.Child("test").Content()
	options := xpath.Options{Namespaces: suiteNamespaces(c)}
	for _, variable := range c.Environment.Children("param", "source") {
		options.Variables = append(options.Variables, variable.Attr("name"), strings.TrimPrefix(variable.Attr("role"), "$"))
	}
	_, err := xpath.Compile(text, options)
	return (err == nil || !strings.Contains(err.Error(), "of XPath 3")) &&
		!hostFunctions.MatchString(text) && !c.Environment.Child("decimal-format").Exists()
}

func suiteNamespaces(c w3c.Case) map[string]string {
	const functions = "http://www.w3.org/2005/xpath-functions"
	namespaces := map[string]string{
		"xsi": "http://www.w3.org/2001/XMLSchema-instance", "err": "http://www.w3.org/2005/xqt-errors",
		"map": functions + "/map", "array": functions + "/array",
	}
	for _, ns := range c.Environment.Children("namespace") {
		namespaces[ns.Attr("prefix")] = ns.Attr("uri")
	}
	return namespaces
}

func runBothWays(c w3c.Case) error {
	if err := runCase(c, false); err != nil {
		return err
	}
	if err := runCase(c, true); err != nil {
		return fmt.Errorf("without rewrites: %w", err)
	}
	return nil
}

// A trial is one run of a case.
type trial struct {
	options xpath.Options
	input   xpath.Input
	value   xpath.Sequence
	err     error
}

func runCase(c w3c.Case, noRewrites bool) error {
	r := &trial{
		options: xpath.Options{Namespaces: suiteNamespaces(c), BaseURI: "file://" + c.File, NoRewrites: noRewrites},
		input:   xpath.Input{Variables: map[string]xpath.Sequence{}, Now: time.Date(2024, 2, 29, 13, 14, 15, 0, time.UTC)},
	}
	r.options.Compatible = slices.Contains(c.Dependencies, w3c.Dependency{Type: "feature", Value: "xpath-1.0-compatibility", Satisfied: true})
	if err := r.setUp(c.Environment); err != nil {
		return fmt.Errorf("environment: %w", err)
	}
	text, err := c.Child("test").Content()
	if err != nil {
		return err
	}
	r.value, r.err = r.evaluate(text)
	if err := w3c.Check(c.Child("result").Child(), r.check); err != nil {
		return fmt.Errorf("%.300s: %w", w3c.NormalizeSpace(text), err)
	}
	return nil
}

// The suite asks for a case-blind collation, and lets the runner supply it.
const (
	suiteCaseBlind = "http://www.w3.org/2010/09/qt-fots-catalog/collation/caseblind"
	caseBlind      = "http://www.w3.org/2005/xpath-functions/collation/html-ascii-case-insensitive"
)

func (r *trial) evaluate(text string) (xpath.Sequence, error) {
	options := r.options
	options.Variables = slices.Collect(maps.Keys(r.input.Variables))
	e, err := xpath.Compile(strings.ReplaceAll(text, suiteCaseBlind, caseBlind), options)
	if err != nil {
		return nil, err
	}
	return e.Evaluate(context.Background(), r.input)
}

func (r *trial) setUp(env w3c.Element) (err error) {
	if uri, ok := env.Child("static-base-uri").Lookup("uri"); ok {
		r.options.BaseURI = strings.TrimPrefix(uri, "#UNDEFINED")
	}
	if collation := env.Child("collation"); collation.Attr("default") == "true" {
		r.options.Collation = collation.Attr("uri")
	}
	for _, source := range env.Children("source") {
		if role := source.Attr("role"); role != "" {
			root, err := sourceDocument(source)
			if err != nil {
				return err
			}
			if role == "." {
				r.input.Item = xpath.Node(root)
			} else {
				r.input.Variables[role[1:]] = xpath.Sequence{xpath.Node(root)}
			}
		}
	}
	r.input.Document = func(uri string) (xmltree.Node, error) {
		sources := env.Children("source")
		for _, c := range env.Children("collection") {
			sources = append(sources, c.Children("source")...)
		}
		for _, source := range sources {
			if uri == source.Attr("uri") || uri == "file://"+source.Path() {
				return sourceDocument(source)
			}
		}
		return xmltree.Node{}, os.ErrNotExist
	}
	r.input.Collection = func(uri string) (xpath.Sequence, error) { return collection(env, uri) }
	for _, param := range env.Children("param") {
		if r.input.Variables[param.Attr("name")], err = r.evaluate(param.Attr("select")); err != nil {
			return err
		}
	}
	return nil
}

func collection(env w3c.Element, uri string) (nodes xpath.Sequence, err error) {
	for _, c := range env.Children("collection") {
		if c.Attr("uri") != uri {
			continue
		}
		for _, source := range c.Children("source") {
			root, err := sourceDocument(source)
			if err != nil {
				return nil, err
			}
			nodes = append(nodes, xpath.Node(root))
		}
		return nodes, nil
	}
	return nil, os.ErrNotExist
}

var sourceDocuments sync.Map

func sourceDocument(source w3c.Element) (xmltree.Node, error) {
	uri := cmp.Or(source.Attr("uri"), "file://"+source.Path())
	parse, _ := sourceDocuments.LoadOrStore(source.Path()+" "+uri, sync.OnceValues(func() (*xmltree.Document, error) {
		data, err := os.ReadFile(source.Path())
		if err != nil {
			return nil, err
		}
		return xmltree.Parse(data, xmltree.Options{URI: uri})
	}))
	doc, err := parse.(func() (*xmltree.Document, error))()
	if err != nil {
		return xmltree.Node{}, err
	}
	return doc.Root(), nil
}

func errorCode(err error) string {
	if e, ok := errors.AsType[*xpath.Error](err); ok {
		return e.Code.Local
	}
	return ""
}

func (r *trial) check(assertion w3c.Element) error {
	if assertion.Name() == "error" {
		code := errorCode(r.err)
		if e, ok := errors.AsType[*xpath.Error](r.err); ok && strings.HasPrefix(assertion.Attr("code"), "Q{") {
			code = "Q{" + e.Code.URI + "}" + code
		}
		return w3c.CheckError(assertion, code, r.err)
	}
	if r.err != nil {
		return r.err
	}
	r.input.Variables["result"] = r.value
	r.options.Compatible = false
	expected := assertion.Text()
	switch assertion.Name() {
	case "assert":
		return r.holds(expected)
	case "assert-true", "assert-false":
		return r.holds("deep-equal($result, " + strings.TrimPrefix(assertion.Name(), "assert-") + "())")
	case "assert-empty":
		return r.holds("empty($result)")
	case "assert-count":
		return r.holds("count($result) eq " + expected)
	case "assert-type":
		return r.holds("$result instance of " + expected)
	case "assert-eq":
		return r.holds("let $e := (" + expected + ") return count($result) eq 1 and ($result = $e or $result ne $result and $e ne $e)")
	case "assert-deep-eq":
		return r.holds("deep-equal($result, (" + expected + "))")
	case "assert-permutation":
		return r.holds("let $e := (" + expected + `) return count($e) eq count($result) and
			(every $x in $e satisfies count($e[deep-equal(., $x)]) eq count($result[deep-equal(., $x)]))`)
	case "assert-string-value":
		return w3c.CheckString(assertion, joined(r.value), false)
	case "assert-xml":
		text, err := r.evaluate("serialize($result)")
		if err != nil {
			return err
		}
		return w3c.CheckXML(assertion, text[0].String())
	}
	return fmt.Errorf("the runner does not know %s", assertion.Name())
}

func (r *trial) holds(condition string) error {
	truth, err := r.evaluate("boolean((" + condition + "))")
	if err != nil {
		return fmt.Errorf("in the assertion: %w", err)
	}
	if truth[0].String() != "true" {
		return fmt.Errorf("got %.200q (%s), of which this is false: %.200s", joined(r.value), r.value.First().Type(), condition)
	}
	return nil
}

func joined(value xpath.Sequence) string {
	texts := make([]string, len(value))
	for i, it := range value {
		texts[i] = it.String()
	}
	return strings.Join(texts, " ")
}
