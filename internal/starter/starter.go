// Package starter writes a small working project, for harvest init.
package starter

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"

	"harvest/examples"
	"harvest/internal/flow"
	"harvest/pkg/queue"
)

//go:embed *.tmpl
var templates embed.FS

// Project is what its user has asked for.
type Project struct {
	Dir string
	// Provider is nil for a project that reads sample records.
	Provider *Provider
	// SearchURL, if set, puts a search index in place of a folder of files. Index defaults to the flow's name.
	SearchURL, Index string
}

// File is one file of a project.
type File struct {
	// Path has forward slashes, and is relative to the project's folder.
	Path    string
	Content []byte
	// IsPrivate keeps other users from reading it.
	IsPrivate bool
	// IsOptional says that a file of the user's own may stand in its place.
	IsOptional bool
}

// filling is what the templates see.
type filling struct {
	Project
	Name, Prefix, Crosswalk string
}

// Files returns the project's files, the flow first.
func (p Project) Files() ([]File, error) {
	f := filling{Project: p, Name: nameOf(p.Dir), Crosswalk: dublinCore.crosswalk}
	if p.Provider != nil {
		f.Prefix, f.Crosswalk = p.Provider.chooseFormat()
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	f.Index = cmp.Or(f.Index, f.Name)
	written, err := f.fill("flow.yaml", "flow.test.yaml")
	if err != nil {
		return nil, err
	}
	var patterns []string
	if f.Crosswalk != "" {
		patterns = append(patterns, f.Crosswalk, "crosswalks/json.xsl", "crosswalks/record.xsl")
	}
	if p.Provider == nil {
		patterns = append(patterns, "demo/records/*")
	}
	copied, err := fromExamples(patterns)
	files, ignored := slices.Concat(written, copied), "/.harvest/\n/out/\n"
	if p.Provider != nil && p.Provider.IsPrivate() {
		files = append(files, File{Path: "oai-url.txt", Content: []byte(p.Provider.Address + "\n"), IsPrivate: true})
		ignored += "/oai-url.txt\n"
	}
	// Somebody's own .gitignore would let a private file into their repository.
	return append(files, File{Path: ".gitignore", Content: []byte(ignored), IsOptional: !files[len(files)-1].IsPrivate}), err
}

func (f filling) check() error {
	if f.SearchURL == "" {
		if f.Index != "" {
			return errors.New("--index needs --es-url")
		}
		return nil
	}
	address, err := url.Parse(f.SearchURL)
	switch {
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "":
		return errors.New("--es-url must be an address that starts with http:// or https://")
	case strings.ContainsAny(f.SearchURL, "@?#"):
		return errors.New("--es-url goes into the flow, so leave out any login or query; a run takes HARVEST_ES_USERNAME and HARVEST_ES_PASSWORD")
	case f.Crosswalk == "":
		return fmt.Errorf("%q is neither Dublin Core nor MARC, so a search index needs a stylesheet of yours; leave out --es-url to start with files", f.Prefix)
	}
	return nil
}

func (f filling) fill(names ...string) (files []File, _ error) {
	parsed, err := template.New("").Funcs(template.FuncMap{"quote": quote, "comment": comment}).ParseFS(templates, "*.tmpl")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		var text bytes.Buffer
		if err := parsed.ExecuteTemplate(&text, name+".tmpl", f); err != nil {
			return nil, err
		}
		files = append(files, File{Path: name, Content: text.Bytes()})
	}
	return files, nil
}

func fromExamples(patterns []string) (files []File, _ error) {
	for _, pattern := range patterns {
		paths, err := fs.Glob(examples.Files, pattern)
		if err != nil {
			return nil, err
		}
		for _, from := range paths {
			content, err := examples.Files.ReadFile(from)
			if err != nil {
				return nil, err
			}
			files = append(files, File{Path: path.Join(path.Base(path.Dir(from)), path.Base(from)), Content: content})
		}
	}
	return files, nil
}

// nameOf makes of a folder's name one that suits a queue and an index.
func nameOf(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(dir)), func(r rune) bool { return r == '_' || r == '-' || queue.CheckSegment(string(r)) != nil })
	return cmp.Or(strings.Join(words, "-"), "flow")
}

// quote writes text as a value of a flow. Go's escapes are all YAML's too.
func quote(text string) string { return strconv.Quote(flow.Literal(text)) }

// comment keeps a provider's words short and on their line.
func comment(text string) string {
	const longest = 100
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	return string(runes[:min(len(runes), longest)])
}
