// Package xsl is the transform-xsl stage: it runs each record through an XSLT
// stylesheet, and makes a record of each result.
package xsl

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/stage"
	"harvest/pkg/transform/xsl/internal/engine"
)

// timeLimit is how long a stylesheet may work on one record.
const timeLimit = time.Minute

// Settings configures the stage.
type Settings struct {
	File   string            `setting:"xslt-file,required,path" help:"the stylesheet"`
	Params map[string]string `setting:"param" help:"a stylesheet parameter, as name=value; it overrides a header of that name"`
	IDBase string            `setting:"id-base" help:"an absolute URI that is put before the relative href of a result document, to make its id"`
}

// Kind returns the transform-xsl stage.
func Kind() stage.Kind {
	return stage.NewTransform(stage.Spec{
		Name:        "transform-xsl",
		Summary:     "Transform XML records with an XSLT stylesheet",
		Tag:         "xsl",
		ContentType: "application/vnd.rmap-project.disco+rdf+xml",
		Reads:       "rmap.harvest.xml.>",
	}, Settings{}, open)
}

type transform struct {
	// idle holds a compiled copy for each thread: libxml2 writes into an
	// expression while it evaluates it, so threads that share one go wrong.
	idle      chan *engine.Stylesheet
	params    parameters
	idBase    string
	timeLimit time.Duration
	log       *slog.Logger

	warnOfDiscard sync.Once
}

func open(_ context.Context, settings Settings, env stage.Env) (stage.Transform, error) {
	if _, err := url.Parse(settings.IDBase); err != nil || settings.IDBase != "" && !isAbsolute(settings.IDBase) {
		return nil, fmt.Errorf("id-base: %q is not an absolute URI such as https://example.org/records/", settings.IDBase)
	}
	if _, err := os.Stat(settings.File); err != nil {
		return nil, fmt.Errorf("xslt-file: %w", err)
	}
	idle := make(chan *engine.Stylesheet, max(1, env.Threads))
	var declared []string
	for range cap(idle) {
		stylesheet, err := engine.Compile(settings.File)
		if err != nil {
			return nil, fmt.Errorf("compiling %s: %w", settings.File, err)
		}
		declared = stylesheet.Params
		idle <- stylesheet
	}
	params, unused := newParameters(declared, settings.Params)
	for _, name := range unused {
		env.Log.Warn("the stylesheet declares no such parameter", "param", name)
	}
	return &transform{
		idle:      idle,
		params:    params,
		idBase:    settings.IDBase,
		timeLimit: timeLimit,
		log:       env.Log,
	}, nil
}

func (t *transform) Transform(ctx context.Context, in *record.Record) ([]*record.Record, error) {
	stylesheet := <-t.idle
	defer func() { t.idle <- stylesheet }()
	ctx, cancel := context.WithTimeoutCause(ctx, t.timeLimit, tooSlowError(t.timeLimit))
	defer cancel()
	result, err := stylesheet.Apply(ctx, in.Body, t.params.of(in))
	for _, message := range result.Messages {
		t.log.Info("xsl:message", "id", in.ID, "text", strings.TrimSpace(message))
	}
	if err != nil {
		return nil, err
	}
	return t.records(in, result)
}

func (t *transform) Close() error {
	for range cap(t.idle) {
		(<-t.idle).Close()
	}
	return nil
}

type tooSlowError time.Duration

func (e tooSlowError) Error() string {
	return fmt.Sprintf("the stylesheet ran past the limit of %s for one record", time.Duration(e))
}
