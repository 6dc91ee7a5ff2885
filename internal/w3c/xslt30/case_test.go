package xslt30

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"harvest/internal/w3c"
	"harvest/pkg/xmltree"
	"harvest/pkg/xpath"
	"harvest/pkg/xslt"
)

// An outcome is what one transformation gave.
type outcome struct {
	xslt.Result
	messages []xslt.Message
	err      error
}

// now is within the suite's own time: some cases take a later year for the future.
var now = time.Date(2020, 6, 15, 12, 0, 0, 0, time.UTC)

// asTree makes the principal result parse back into the tree that was written.
var asTree = map[string]string{
	"method": "xml", "version": "1.0", "encoding": "UTF-8", "indent": "no", "omit-xml-declaration": "yes",
	"standalone": "omit", "doctype-system": "", "doctype-public": "", "byte-order-mark": "no",
}

func runCase(ctx context.Context, c w3c.Case, suiteDir string, noRewrites bool) error {
	s := setup{Case: c, test: c.Child("test")}
	sheet, compileErr := s.compile(xslt.Options{
		AllowPaths:  []string{suiteDir},
		Collections: s.collections(),
		Limits:      xslt.Limits{Time: 10 * time.Minute},
		NoRewrites:  noRewrites,
	})
	run := func(output map[string]string) func() *outcome {
		return sync.OnceValue(func() *outcome {
			o := &outcome{err: compileErr}
			if o.err == nil {
				o.Result, o.err = s.transform(ctx, sheet, xslt.Run{
					Now:     now,
					Output:  output,
					Message: func(m xslt.Message) { o.messages = append(o.messages, m) },
				})
			}
			return o
		})
	}
	j := judge{serialised: run(nil), tree: run(asTree)}
	return w3c.Check(c.Child("result"), j.check)
}

// A setup reads from the catalog how to run a case.
type setup struct {
	w3c.Case
	test w3c.Element
}

func (s setup) all(name string) []w3c.Element {
	return slices.Concat(s.test.Children(name), s.Environment.Children(name))
}

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}

func (s setup) collections() map[string][]string {
	collections := map[string][]string{}
	for _, c := range s.all("collection") {
		base, uri := fileURI(filepath.Dir(c.File))+"/", c.Attr("uri")
		if uri != "" {
			uri = base + uri
		}
		collections[uri] = []string{}
		for _, source := range c.Children("source") {
			collections[uri] = append(collections[uri], base+source.Attr("file"))
		}
	}
	return collections
}

func (s setup) compile(o xslt.Options) (*xslt.Stylesheet, error) {
	for _, e := range s.all("stylesheet") {
		if e.Attr("role") != "secondary" {
			return xslt.CompileFile(e.Path(), o)
		}
	}
	source, err := s.source()
	if err != nil {
		return nil, err
	}
	if source.IsZero() {
		return nil, errors.New("the case has no stylesheet")
	}
	return compileAssociated(source, o)
}

// compileAssociated follows a document's xml-stylesheet instruction.
func compileAssociated(source xmltree.Node, o xslt.Options) (*xslt.Stylesheet, error) {
	href, err := evaluate(`replace(string(processing-instruction(xml-stylesheet)[contains(., 'xsl') or contains(., 'xml')][1]),
		'.*href\s*=\s*.([^"'']*).*', '$1', 's')`, nil, source, nil)
	if err != nil {
		return nil, err
	}
	if id, embedded := strings.CutPrefix(href[0].String(), "#"); embedded {
		return xslt.CompileNode(source.Document().ElementByID(id), o)
	}
	return xslt.CompileFile(filepath.Join(filepath.Dir(strings.TrimPrefix(source.Document().URI(), "file://")), href[0].String()), o)
}

// readLocal gives the parser the suite's DTDs and entities, and nothing from the network.
func readLocal(_, systemID string) ([]byte, string, error) {
	u, err := url.Parse(systemID)
	if err != nil || u.Scheme != "file" {
		return nil, "", fs.ErrNotExist
	}
	data, err := os.ReadFile(u.Path)
	return data, systemID, err
}

// source returns the initial context node, if the case has one.
func (s setup) source() (xmltree.Node, error) {
	sources := s.all("source")
	i := slices.IndexFunc(sources, func(e w3c.Element) bool { return e.Attr("role") == "." })
	if i < 0 {
		return xmltree.Node{}, nil
	}
	e := sources[i]
	options := xmltree.Options{URI: fileURI(e.File), Resolver: readLocal}
	var doc *xmltree.Document
	var err error
	if e.Path() == "" && !e.Child("content").Exists() {
		doc, err = xmltree.ParseString("<unused/>", options) // select makes the node
	} else if e.Path() == "" {
		doc, err = xmltree.ParseString(e.Child("content").Text(), options)
	} else if data, readErr := os.ReadFile(e.Path()); readErr != nil {
		err = readErr
	} else {
		options.URI = fileURI(e.Path())
		doc, err = xmltree.Parse(data, options)
	}
	if err != nil {
		return xmltree.Node{}, fmt.Errorf("reading the source: %w", err)
	}
	if e.Attr("select") == "" {
		return doc.Root(), nil
	}
	selected, err := evaluate(e.Attr("select"), e.Namespaces(), doc.Root(), nil)
	if err != nil {
		return xmltree.Node{}, err
	}
	return selected[0].Node(), nil
}

// expandedName spells an element's name attribute as package xslt takes it.
func expandedName(e w3c.Element) string {
	name := e.Attr("name")
	if prefix, local, ok := strings.Cut(name, ":"); ok && !strings.HasPrefix(name, "Q{") {
		return "Q{" + e.Namespaces()[prefix] + "}" + local
	}
	return name
}

func (s setup) transform(ctx context.Context, sheet *xslt.Stylesheet, run xslt.Run) (xslt.Result, error) {
	source, err := s.source()
	if err != nil {
		return xslt.Result{}, err
	}
	for _, entry := range s.test.Children("initial-template", "initial-mode", "initial-function") {
		if entry.Name() == "initial-function" || entry.Attr("select") != "" || entry.Child("param").Exists() {
			return xslt.Result{}, fmt.Errorf("the API cannot start from an %s with arguments", entry.Name())
		}
	}
	run.InitialTemplate = expandedName(s.test.Child("initial-template"))
	run.InitialMode = expandedName(s.test.Child("initial-mode"))
	run.OutputURI = fileURI(filepath.Join(filepath.Dir(s.File), "results", s.ID+".xml"))
	run.Values = map[string]xpath.Sequence{}
	for _, p := range s.all("param") {
		if run.Values[expandedName(p)], err = evaluate(p.Attr("select"), p.Namespaces(), xmltree.Node{}, nil); err != nil {
			return xslt.Result{}, err
		}
	}
	return sheet.TransformNode(ctx, source, run)
}
