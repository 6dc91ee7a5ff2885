package xslt30

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/ianaindex"

	"harvest/internal/w3c"
	"harvest/pkg/xmltree"
	"harvest/pkg/xpath"
	"harvest/pkg/xslt"
)

// A judge checks assertions. Each kind of run happens only if one asks for it.
type judge struct {
	serialised func() *outcome // as the stylesheet says
	tree       func() *outcome // as plain XML
}

func (j judge) check(a w3c.Element) error {
	switch a.Name() {
	case "error", "assert-serialization-error":
		err, code := j.serialised().err, ""
		if e, ok := errors.AsType[*xslt.Error](err); ok {
			code = e.Code
		}
		return w3c.CheckError(a, code, err)
	case "assert-message":
		return checkMessages(a.Child(), j.tree())
	case "assert-warning":
		return errors.New("the processor gives no warnings")
	}
	o := j.tree
	if strings.Contains(a.Name(), "serialization") || a.Name() == "assert-result-document" {
		o = j.serialised
	}
	if err := o().err; err != nil {
		return err
	}
	if a.Name() != "assert-result-document" {
		return checkDocument(a, o().Principal)
	}
	for _, d := range o().Documents {
		if strings.HasSuffix("/"+path.Clean(d.Href), "/"+path.Clean(a.Attr("uri"))) {
			return w3c.Check(a.Child(), func(a w3c.Element) error { return checkDocument(a, d) })
		}
	}
	return fmt.Errorf("there is no result document %s", a.Attr("uri"))
}

func checkMessages(a w3c.Element, o *outcome) error {
	failures := []error{errors.New("no message matches"), o.err}
	for _, m := range o.messages {
		err := w3c.Check(a, func(a w3c.Element) error { return checkDocument(a, xslt.Document{Body: []byte(m.XML)}) })
		if err == nil {
			return nil
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func checkDocument(a w3c.Element, d xslt.Document) error {
	switch a.Name() {
	case "assert-xml":
		return w3c.CheckXML(a, string(d.Body))
	case "assert-serialization":
		return checkSerialisation(a, d)
	case "serialization-matches":
		text := decode(string(d.Body), d.Encoding)
		return holds("matches($text, $pattern, $flags)", nil, xmltree.Node{}, map[string]xpath.Sequence{
			"text": {xpath.String(text)}, "pattern": {xpath.String(a.Text())}, "flags": {xpath.String(a.Attr("flags"))},
		}, fmt.Sprintf("%.1000q does not match %s", text, a.Text()))
	}
	root, err := w3c.ParseFragment(string(d.Body), fileURI(path.Join("/results", d.Href)))
	if err != nil {
		return fmt.Errorf("the result is not XML: %w: %.300q", err, d.Body)
	}
	expression := a.Text()
	switch a.Name() {
	case "assert-string-value":
		return w3c.CheckString(a, root.StringValue(), true)
	case "assert-eq":
		expression = ". = (" + expression + ")"
	case "assert":
	default:
		return fmt.Errorf("unknown assertion %s", a.Name())
	}
	return holds(expression, a.Namespaces(), root, map[string]xpath.Sequence{"result": {xpath.Node(root)}},
		fmt.Sprintf("%s is false of %.1000q", expression, d.Body))
}

// checkSerialisation forgives line ends and, for XML, what any serialiser is
// free to choose.
func checkSerialisation(a w3c.Element, d xslt.Document) error {
	want, err := a.Content()
	if err != nil {
		return err
	}
	tidy := func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")) }
	err = w3c.SameText(tidy(decode(string(d.Body), d.Encoding)), tidy(decode(want, a.Attr("encoding"))))
	if err != nil && a.Attr("method") != "text" && (w3c.Comparison{}).Same(string(d.Body), want) == nil {
		return nil
	}
	return err
}

func decode(body, encoding string) string {
	if e, err := ianaindex.IANA.Encoding(encoding); err == nil && e != nil && !strings.EqualFold(encoding, "UTF-8") {
		if text, err := e.NewDecoder().String(body); err == nil {
			return text
		}
	}
	return body
}

func holds(expression string, namespaces map[string]string, node xmltree.Node, variables map[string]xpath.Sequence, complaint string) error {
	value, err := evaluate("boolean(("+expression+"))", namespaces, node, variables)
	if err == nil && !value[0].Truth() {
		return errors.New(complaint)
	}
	return err
}

func evaluate(expression string, namespaces map[string]string, node xmltree.Node, variables map[string]xpath.Sequence) (xpath.Sequence, error) {
	e, err := xpath.Compile(expression, xpath.Options{Namespaces: namespaces, Variables: slices.Collect(maps.Keys(variables))})
	if err != nil {
		return nil, fmt.Errorf("compiling the catalog's %s: %w", expression, err)
	}
	return e.Evaluate(context.Background(), xpath.Input{Item: xpath.Node(node), Variables: variables})
}
