// Package jsonxml converts between JSON and its XML representation, as
// fn:xml-to-json and fn:json-to-xml do with their default options.
package jsonxml

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"harvest/pkg/internal/errcode"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

// maxDepth bounds the recursion, and what indenting can add to a line.
const maxDepth = 1000

// ToJSON implements fn:xml-to-json for a document or element.
func ToJSON(n xmltree.Node) (string, error) {
	if n.Kind() == xmltree.DocumentNode {
		var top []xmltree.Node
		if err := eachChild(n, func(c xmltree.Node) error { top = append(top, c); return nil }); err != nil {
			return "", err
		}
		if len(top) != 1 {
			return "", errInvalid("the document has %d top elements", len(top))
		}
		n = top[0]
	}
	var w writer
	err := w.value(n, 0)
	return w.String(), err
}

func errInvalid(format string, args ...any) error {
	return errcode.New("FOJS0006", "xml-to-json: "+format, args...)
}

type writer struct{ strings.Builder }

// attributes are those of the representation.
type attributes struct {
	key                         string
	hasKey, escaped, escapedKey bool
}

func readAttributes(n xmltree.Node) (a attributes, err error) {
	for attr := n.FirstAttribute(); !attr.IsZero() && err == nil; attr = attr.NextAttribute() {
		switch name := attr.Name(); {
		case name.Space() != "" && name.Space() != xdm.FunctionNamespace:
		case name.String() == "key":
			a.key, a.hasKey = attr.StringValue(), true
		case name.String() == "escaped":
			a.escaped, err = parseBoolean(attr.StringValue())
		case name.String() == "escaped-key":
			a.escapedKey, err = parseBoolean(attr.StringValue())
		default:
			err = errInvalid("<%s> cannot have the attribute %s", n.QName(), attr.QName())
		}
	}
	return a, err
}

func parseBoolean(s string) (bool, error) {
	b, err := xdm.Cast(xdm.NewUntyped(s), xdm.Boolean)
	if err != nil {
		return false, errInvalid("%.100q is not a boolean", s)
	}
	return b.Truth(), nil
}

// eachChild visits the child elements of a node that may hold no text.
func eachChild(n xmltree.Node, visit func(xmltree.Node) error) error {
	for c := range n.Children() {
		if c.Kind() == xmltree.ElementNode {
			if err := visit(c); err != nil {
				return err
			}
		} else if c.Kind() == xmltree.TextNode && !xmltree.IsWhitespace(c.StringValue()) {
			return errInvalid("the text %.100q is outside any string", c.StringValue())
		}
	}
	return nil
}

func (w *writer) value(n xmltree.Node, depth int) error {
	if n.Kind() != xmltree.ElementNode || n.Name().Space() != xdm.FunctionNamespace {
		return errInvalid("%s %s is not an element in the namespace %s", n.Kind(), n.QName(), xdm.FunctionNamespace)
	}
	if depth > maxDepth {
		return errInvalid("the elements nest deeper than the limit of %d", maxDepth)
	}
	a, err := readAttributes(n)
	if err != nil {
		return err
	}
	switch n.Name().Local() {
	case "map":
		return w.members(n, "{}", map[string]bool{}, depth)
	case "array":
		return w.members(n, "[]", nil, depth)
	}
	for c := range n.Children() {
		if c.Kind() == xmltree.ElementNode {
			return errInvalid("<%s> cannot hold <%s>", n.QName(), c.QName())
		}
	}
	return w.scalar(n.Name().Local(), n.StringValue(), a.escaped)
}

// members writes an array, or a map if keys is there to collect its keys.
func (w *writer) members(n xmltree.Node, brackets string, keys map[string]bool, depth int) error {
	w.WriteByte(brackets[0])
	defer w.WriteByte(brackets[1])
	start := w.Len()
	return eachChild(n, func(c xmltree.Node) error {
		if w.Len() > start {
			w.WriteByte(',')
		}
		if keys != nil {
			if err := w.key(c, keys); err != nil {
				return err
			}
		}
		return w.value(c, depth+1)
	})
}

func (w *writer) key(n xmltree.Node, seen map[string]bool) error {
	a, err := readAttributes(n)
	if err != nil {
		return err
	}
	if !a.hasKey {
		return errInvalid("<%s> is in a map but has no key", n.QName())
	}
	start := w.Len()
	if err := w.text(a.key, a.escapedKey); err != nil {
		return err
	}
	if a.escapedKey {
		if err := json.Unmarshal([]byte(w.String()[start:]), &a.key); err != nil {
			return errInvalid("%v", err)
		}
	}
	if seen[a.key] {
		return errInvalid("a map has the key %.100q twice", a.key)
	}
	seen[a.key] = true
	w.WriteByte(':')
	return nil
}

func (w *writer) scalar(kind, text string, escaped bool) error {
	switch kind {
	case "string":
		return w.text(text, escaped)
	case "number":
		number, err := xdm.Cast(xdm.NewUntyped(text), xdm.Double)
		if err != nil || number.IsNaN() || math.IsInf(number.Number(), 0) {
			return errInvalid("%.100q is not a number", text)
		}
		w.WriteString(number.String())
	case "boolean":
		b, err := parseBoolean(text)
		if err != nil {
			return err
		}
		fmt.Fprint(w, b)
	case "null":
		if !xmltree.IsWhitespace(text) {
			return errInvalid("<null> holds the text %.100q", text)
		}
		w.WriteString("null")
	default:
		return errInvalid("<%s> is not map, array, string, number, boolean or null", kind)
	}
	return nil
}

// The characters that have a short escape, and the letters that stand for them.
const (
	shortEscaped = "\"\\/\b\f\n\r\t"
	shortEscapes = `"\/bfnrt`
)

// text writes a string. If it is escaped already, its escapes are kept.
func (w *writer) text(s string, escaped bool) error {
	w.WriteByte('"')
	from := 0 // of what is not written yet
	for i, r := range s {
		switch {
		case i < from:
		case r == '\\' && escaped:
			n := escapeLength(s[i:])
			if n == 0 {
				return errcode.New("FOJS0007", "xml-to-json: invalid escape at %.10q", s[i:])
			}
			w.WriteString(s[from : i+n])
			from = i + n
		case r < ' ' || r == '"' || r == '\\' || r == '/' || 0x7F <= r && r <= 0x9F:
			w.WriteString(s[from:i])
			from = i + len(string(r))
			if short := strings.IndexRune(shortEscaped, r); short >= 0 {
				w.WriteByte('\\')
				w.WriteByte(shortEscapes[short])
			} else {
				fmt.Fprintf(w, `\u%04X`, r)
			}
		}
	}
	w.WriteString(s[from:])
	w.WriteByte('"')
	return nil
}

// escapeLength measures the escape that s starts with, or returns 0 for a bad one.
func escapeLength(s string) int {
	switch {
	case len(s) >= 2 && strings.IndexByte(shortEscapes, s[1]) >= 0:
		return 2
	case len(s) >= 6 && s[1] == 'u' && strings.Trim(s[2:6], "0123456789abcdefABCDEF") == "":
		return 6
	}
	return 0
}

// Indent spreads the result of [ToJSON] over lines, for the option indent.
func Indent(text string) (string, error) {
	var b bytes.Buffer
	if err := json.Indent(&b, []byte(text), "", "  "); err != nil {
		return "", errInvalid("%v", err)
	}
	return b.String(), nil
}
