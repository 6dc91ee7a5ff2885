// Package enrich is the transform-http stage: it asks a web API about each XML
// or JSON record, and adds the reply to the record.
package enrich

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/stage"
	"harvest/pkg/transform/internal/fallback"
	"harvest/pkg/xmltree"
)

// Settings configures the stage.
type Settings struct {
	URL         string            `setting:"url-template,required" help:"the address to ask, with {id} and other values in its path or query"`
	JQValues    map[string]string `setting:"value-jq" help:"a value for the address, as name=jq, from a JSON record"`
	XPathValues map[string]string `setting:"value-xpath" help:"a value for the address, as name=XPath, from an XML record"`
	Namespaces  map[string]string `setting:"namespace" help:"a prefix for XPath, as prefix=URI"`
	Into        string            `setting:"into" help:"the key or element that gets the reply"`
	IfMissing   fallback.Choice   `setting:"if-missing" help:"reject, pass or filter a record that lacks a value, or that the API does not know"`
	Headers     map[string]string `setting:"request-header" help:"a header for each request, as name=value"`
	Token       string            `setting:"api-token,secret" help:"what {token} stands for in url-template and request-header"`
	AllowURLs   []string          `setting:"allow-url" help:"http and https addresses on other hosts, at or under which a redirect may lead"`
	Rate        Rate              `setting:"rate" help:"the most requests, such as 10/s, 100/m or 5000/h"`
	CacheFor    time.Duration     `setting:"cache-for" help:"how long a reply is used again; 0s is never"`
}

// Kind returns the transform-http stage.
func Kind() stage.Kind {
	return stage.NewTransform(stage.Spec{
		Name:    "transform-http",
		Summary: "Enrich XML or JSON records from a web API",
		Tag:     "http",
		Accepts: []string{"xml", "json", "disco"},
		Threads: 4,
	}, Settings{Into: "enrichment", IfMissing: fallback.Reject, Rate: Rate{10, "s"}, CacheFor: 24 * time.Hour}, open)
}

type transform struct {
	address   *template
	values    *values
	api       *api
	cache     *cache
	into      string
	ifMissing fallback.Choice
	log       *slog.Logger
}

func open(_ context.Context, settings Settings, env stage.Env) (_ stage.Transform, err error) {
	t := &transform{into: settings.Into, ifMissing: settings.IfMissing, log: env.Log}
	if t.into == "" || len(settings.XPathValues) > 0 && !xmltree.IsNCName(t.into) {
		return nil, fmt.Errorf("into: %q is not a name such as crossref", t.into)
	}
	if t.values, err = newValues(settings, env.Dir); err != nil {
		return nil, err
	}
	if t.address, err = parseTemplate(settings.URL, settings.Token, t.values.has); err != nil {
		return nil, fmt.Errorf("url-template: %w", err)
	}
	if t.api, err = newAPI(t.address, settings, env.Threads); err != nil {
		return nil, err
	}
	t.cache = newCache(settings.CacheFor, fmt.Sprint(t.api.header), env.Database)
	return t, nil
}

// missingError says that there is nothing to add to a record.
type missingError struct{ what string }

func (e missingError) Error() string { return e.what }

func (t *transform) Transform(ctx context.Context, in *record.Record) ([]*record.Record, error) {
	body, err := t.enrich(ctx, in)
	if _, isMissing := errors.AsType[missingError](err); isMissing {
		if t.ifMissing == fallback.Reject {
			err = fmt.Errorf("%w; if-missing can pass such records", err)
		}
		return t.ifMissing.Apply(in, err)
	} else if err != nil {
		return nil, err
	}
	return []*record.Record{{Body: body}}, nil
}

func (t *transform) enrich(ctx context.Context, in *record.Record) ([]byte, error) {
	doc, err := t.values.read(in)
	if err != nil {
		return nil, err
	}
	address, err := t.addressOf(ctx, in, doc)
	if err != nil {
		return nil, err
	}
	found, err := t.cache.get(ctx, address, t.fetch)
	if err != nil {
		return nil, err
	}
	// A cached reply, or that there is none, will do until there is a better witness.
	t.api.witness.CompareAndSwap(nil, &address)
	if isAbsent(found.status) {
		return nil, missingError{fmt.Sprintf("%s has nothing for the record (status %d, which is remembered until cache-for has passed)", t.address.origin, found.status)}
	}
	addition, err := found.content()
	if err != nil {
		return nil, err
	}
	return doc.with(t.into, addition)
}

func (t *transform) addressOf(ctx context.Context, in *record.Record, doc document) (string, error) {
	return t.address.fill(func(name string) (string, error) { return t.values.get(ctx, name, in, doc) })
}

func (t *transform) Files() []string { return t.values.files }

func (t *transform) Close() error {
	t.api.transport.CloseIdleConnections()
	return t.cache.close()
}
