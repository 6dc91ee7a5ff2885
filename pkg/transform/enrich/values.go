package enrich

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/transform/internal/query"
	"harvest/pkg/xpath"
)

// values finds in a record what its address is made of.
type values struct {
	jq    map[string]*query.Program
	xpath map[string]*xpath.Expr
	files []string
}

func newValues(settings Settings, dir string) (_ *values, err error) {
	if len(settings.JQValues) > 0 && len(settings.XPathValues) > 0 {
		return nil, errors.New("give value-jq for JSON records or value-xpath for XML, not both")
	}
	v := &values{jq: make(map[string]*query.Program), xpath: make(map[string]*xpath.Expr)}
	for name, text := range settings.JQValues {
		if v.jq[name], err = query.Compile(text, query.Options{Name: name, Dir: dir}); err != nil {
			return nil, fmt.Errorf("value-jq: %w", err)
		}
		v.files = append(v.files, v.jq[name].Files()...)
	}
	for name, text := range settings.XPathValues {
		if v.xpath[name], err = xpath.Compile(text, xpath.Options{Namespaces: settings.Namespaces}); err != nil {
			return nil, fmt.Errorf("value-xpath: %s: %w", name, err)
		}
	}
	return v, nil
}

func (v *values) has(name string) bool {
	return name == "id" || v.jq[name] != nil || v.xpath[name] != nil
}

func (v *values) needBody() bool { return len(v.jq)+len(v.xpath) > 0 }

func (v *values) read(in *record.Record) (document, error) {
	if len(v.jq) > 0 || len(v.xpath) == 0 && startsLikeJSON(in.Body) {
		return readJSON(in.Body)
	}
	return readXML(in.Body)
}

// get returns the one value that the record has for name, however often.
func (v *values) get(ctx context.Context, name string, in *record.Record, doc document) (string, error) {
	found, err := v.all(ctx, name, in, doc)
	if err != nil {
		return "", fmt.Errorf("{%s}: %w", name, err)
	}
	for i := range found {
		found[i] = strings.TrimSpace(found[i])
	}
	switch found = slices.Compact(slices.DeleteFunc(found, func(text string) bool { return text == "" })); len(found) {
	case 0:
		return "", missingError{fmt.Sprintf("the record has no value for {%s}", name)}
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("the record has %d values for {%s}; choose one, with first(…) in jq or (…)[1] in XPath", len(found), name)
}

func (v *values) all(ctx context.Context, name string, in *record.Record, doc document) (found []string, _ error) {
	if program := v.jq[name]; program != nil {
		results, err := program.Run(ctx, in, doc.(jsonRecord).object)
		for _, result := range results {
			text, isScalar := query.Text(result)
			if !isScalar && result != nil {
				return nil, errors.New("it is an array or an object, not a string or a number")
			}
			found = append(found, text)
		}
		return found, err
	}
	if expression := v.xpath[name]; expression != nil {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		items, err := expression.Evaluate(ctx, xpath.Input{Item: xpath.Node(doc.(xmlRecord).tree.Root())})
		for _, item := range items {
			found = append(found, item.String())
		}
		return found, err
	}
	return []string{in.ID}, nil
}
