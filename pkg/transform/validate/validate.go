// Package validate is the validate-xml stage: it checks each record against XML
// Schema, Schematron or both, and passes it on unchanged.
package validate

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/stage"
	"harvest/pkg/transform/internal/fallback"
	"harvest/pkg/transform/internal/schematron"
	"harvest/pkg/transform/internal/xsd"
	"harvest/pkg/xmltree"
	"harvest/pkg/xslt"
)

// Settings configures the stage.
type Settings struct {
	XSD        string          `setting:"xsd-file,path" help:"an XML Schema"`
	Schematron string          `setting:"schematron-file,path" help:"an ISO Schematron schema"`
	Phase      string          `setting:"phase,live" help:"the Schematron phase, or #ALL; by default the schema's own choice"`
	IfInvalid  fallback.Choice `setting:"if-invalid,live" help:"reject an invalid record, pass it with warnings, or filter it out"`
	AllowPaths []string        `setting:"allow-path,path" help:"files and folders that Schematron's tests may read, besides the tables in its own folder"`
	Catalog    string          `setting:"catalog,path" help:"an OASIS XML catalog, which maps addresses and DTDs to local files"`
	TimeLimit  time.Duration   `setting:"time-limit" help:"how long one record may take"`
}

// Kind returns the validate-xml stage.
func Kind() stage.Kind {
	return stage.NewTransform(stage.Spec{
		Name:     "validate-xml",
		Summary:  "Check XML records against XML Schema and Schematron",
		Tag:      "valid",
		Accepts:  []string{"xml", "disco"},
		Provides: []string{"validated"},
	}, Settings{IfInvalid: fallback.Reject, TimeLimit: time.Minute}, open)
}

type transform struct {
	// Either schema may be nil.
	xsd        *xsd.Schema
	xsdName    string
	schematron *schematron.Schema
	catalog    *xmltree.Catalog
	ifInvalid  fallback.Choice
	timeLimit  time.Duration
	tooSlow    error
}

func open(_ context.Context, settings Settings, _ stage.Env) (_ stage.Transform, err error) {
	if settings.XSD == "" && settings.Schematron == "" {
		return nil, errors.New("give xsd-file, schematron-file or both")
	}
	if settings.Phase != "" && settings.Schematron == "" {
		return nil, errors.New("phase needs schematron-file")
	}
	if settings.TimeLimit == 0 {
		return nil, errors.New("time-limit must be more than 0s")
	}
	t := &transform{ifInvalid: settings.IfInvalid, xsdName: filepath.Base(settings.XSD), timeLimit: settings.TimeLimit,
		tooSlow: fmt.Errorf("validation takes longer than time-limit, which is %s", settings.TimeLimit)}
	if settings.Catalog != "" {
		if t.catalog, err = xmltree.LoadCatalog(settings.Catalog); err != nil {
			return nil, fmt.Errorf("catalog: %w", err)
		}
	}
	if settings.Schematron != "" {
		options := xslt.Options{AllowPaths: settings.AllowPaths, Catalog: t.catalog}
		if t.schematron, err = schematron.Load(settings.Schematron, settings.Phase, options); err != nil {
			return nil, fmt.Errorf("schematron-file: %w", err)
		}
	}
	if settings.XSD != "" {
		if t.xsd, err = xsd.Load(settings.XSD, t.catalog); err != nil {
			return nil, fmt.Errorf("xsd-file: %w", err)
		}
	}
	return t, nil
}

func (t *transform) Transform(ctx context.Context, in *record.Record) ([]*record.Record, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, t.timeLimit, t.tooSlow)
	defer cancel()
	var failures, warnings findings
	if t.xsd != nil {
		problems, count, err := t.xsd.Validate(ctx, in.Body)
		if err != nil {
			return nil, explain(err)
		}
		for _, problem := range problems {
			failures.add(problem.Line, t.xsdName, problem.Message)
		}
		failures.count = count
	}
	// Rules tend to assume what the XSD ensures.
	if t.schematron != nil && failures.count == 0 {
		if err := t.applyRules(ctx, in.Body, &failures, &warnings); err != nil {
			return nil, explain(err)
		}
	}
	switch {
	case failures.count > 0 && warnings.count > 0:
		return t.ifInvalid.Apply(in, fmt.Errorf("invalid: %s; warnings: %s", &failures, &warnings))
	case failures.count > 0:
		return t.ifInvalid.Apply(in, fmt.Errorf("invalid: %s", &failures))
	case warnings.count > 0:
		return fallback.Pass.Apply(in, errors.New(warnings.String()))
	}
	return []*record.Record{{Body: in.Body}}, nil
}

var parsers = sync.Pool{New: func() any { return new(xmltree.Parser) }}

func (t *transform) applyRules(ctx context.Context, body []byte, failures, warnings *findings) error {
	parser := parsers.Get().(*xmltree.Parser)
	defer parsers.Put(parser)
	options := xmltree.Options{Lines: true}
	if t.catalog != nil {
		options.Resolver = t.catalog.Resolve
	}
	doc, err := parser.Parse(body, options)
	if err != nil {
		return err
	}
	defer parser.Recycle(doc)
	return t.schematron.Validate(ctx, doc, func(found schematron.Finding) {
		if found.IsWarning {
			warnings.add(found.Line, found.Rule, found.Message)
		} else {
			failures.add(found.Line, found.Rule, found.Message)
		}
	})
}

func explain(err error) error {
	if _, isMalformed := errors.AsType[*xmltree.ParseError](err); isMalformed {
		return fmt.Errorf("the record cannot be read as XML: %w", err)
	}
	return err
}

func (t *transform) Files() (files []string) {
	if t.xsd != nil {
		files = append(files, t.xsd.Files()...)
	}
	if t.schematron != nil {
		files = append(files, t.schematron.Files()...)
	}
	if t.catalog != nil {
		files = append(files, t.catalog.Files()...)
	}
	return files
}

func (t *transform) Close() error {
	if t.xsd != nil {
		t.xsd.Close()
	}
	return nil
}
