// Package xsl is the transform-xsl stage: it runs each record through an XSLT
// stylesheet, and makes a record of each result.
package xsl

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/stage"
	"harvest/pkg/xmltree"
	"harvest/pkg/xslt"
)

// Settings configures the stage.
type Settings struct {
	File       string            `setting:"xslt-file,required,path" help:"the stylesheet"`
	Params     map[string]string `setting:"param,live" help:"a stylesheet parameter, as name=value; it overrides a header of that name"`
	Tables     map[string]string `setting:"table,live,json" help:"a lookup table, as name=JSON, which the stylesheet has as document('table:name')"`
	IDBase     string            `setting:"id-base" help:"an absolute URI that is put before the relative href of a result document, to make its id"`
	AllowPaths []string          `setting:"allow-path,path" help:"files and folders that the stylesheet may read, besides the tables in its own folder"`
	AllowURLs  []string          `setting:"allow-url" help:"http and https addresses at or under which the stylesheet may read"`
	Catalog    string            `setting:"catalog,path" help:"an OASIS XML catalog, which maps addresses and DTDs to local files"`
}

// Kind returns the transform-xsl stage.
func Kind() stage.Kind {
	return stage.NewTransform(stage.Spec{
		Name:        "transform-xsl",
		Summary:     "Transform XML records with an XSLT stylesheet",
		Tag:         "xsl",
		ContentType: "application/vnd.rmap-project.disco+rdf+xml",
		Reads:       "rmap.harvest.xml.>",
		Accepts:     []string{"xml"},
	}, Settings{}, func(_ context.Context, settings Settings, env stage.Env) (stage.Transform, error) {
		return open(settings, xslt.Limits{}, env.Log)
	})
}

type transform struct {
	stylesheet *xslt.Stylesheet
	// named has the files that the settings name.
	named []string
	// folder is the stylesheet's, as an absolute path.
	folder string
	params parameters
	idBase string
	log    *slog.Logger
	calls  sync.Pool

	warnOfDiscard, warnOfEncoding sync.Once
}

func open(settings Settings, limits xslt.Limits, log *slog.Logger) (stage.Transform, error) {
	if _, err := url.Parse(settings.IDBase); err != nil || settings.IDBase != "" && !isAbsolute(settings.IDBase) {
		return nil, fmt.Errorf("id-base: %q is not an absolute URI such as https://example.org/records/", settings.IDBase)
	}
	folder, err := filepath.Abs(filepath.Dir(settings.File))
	if err != nil {
		return nil, fmt.Errorf("xslt-file: %w", err)
	}
	t := &transform{named: []string{settings.File}, folder: folder, idBase: settings.IDBase, log: log}
	t.calls.New = t.newCall
	if err := t.compile(settings, limits); err != nil {
		return nil, err
	}
	if t.params, err = newParameters(t.stylesheet.Params(), settings.Params, log); err != nil {
		return nil, err
	}
	if err := t.stylesheet.CheckParams(t.params.fixed); err != nil {
		return nil, fmt.Errorf("param: %w", t.explain(err))
	}
	return t, nil
}

func (t *transform) compile(settings Settings, limits xslt.Limits) error {
	source, err := os.ReadFile(settings.File)
	if err != nil {
		return fmt.Errorf("xslt-file: %w", err)
	}
	options := xslt.Options{AllowPaths: settings.AllowPaths, AllowURLs: settings.AllowURLs, Tables: settings.Tables, Limits: limits}
	if settings.Catalog != "" {
		if options.Catalog, err = xmltree.LoadCatalog(settings.Catalog); err != nil {
			return fmt.Errorf("catalog: %w", err)
		}
		t.named = append(t.named, options.Catalog.Files()...)
	}
	if t.stylesheet, err = xslt.Compile(source, settings.File, options); err != nil {
		return fmt.Errorf("compiling %s: %w", settings.File, t.explain(err))
	}
	return nil
}

// Files implements stage.FileReader.
func (t *transform) Files() []string { return append(t.stylesheet.Dependencies(), t.named...) }

// A call holds what differs between records. Calls are pooled, so that a
// record needs no map or closure of its own.
type call struct {
	id       string
	messages int
	run      xslt.Run
}

// maxMessages is how many of one record's messages are logged.
const maxMessages = 100

func (t *transform) newCall() any {
	c := new(call)
	c.run.Params = t.params.newValues()
	c.run.Message = func(m xslt.Message) {
		if c.messages++; c.messages <= maxMessages {
			t.log.Info("xsl:message", "id", c.id, "text", strings.TrimSpace(m.Text))
		}
	}
	return c
}

func (t *transform) Transform(ctx context.Context, in *record.Record) ([]*record.Record, error) {
	// To the engine, a nil body would mean a run with no input.
	if len(in.Body) == 0 {
		return nil, errEmpty
	}
	c := t.calls.Get().(*call)
	c.id, c.messages = in.ID, 0
	// Otherwise a crosswalk that stamps today's date would update every record every night.
	if c.run.Now = (time.Time{}); in.Harvested != 0 {
		c.run.Now = time.UnixMilli(in.Harvested).UTC()
	}
	t.params.fill(c.run.Params, in)
	result, err := t.stylesheet.Transform(ctx, in.Body, c.run)
	if c.messages > maxMessages {
		t.log.Warn("too many messages from xsl:message to log", "id", in.ID, "omitted", c.messages-maxMessages)
	}
	t.calls.Put(c)
	if err != nil {
		return nil, t.explain(err)
	}
	return t.records(in, result)
}
