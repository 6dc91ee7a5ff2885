package jsonxml

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"harvest/pkg/internal/errcode"
	"harvest/pkg/internal/xdm"
	"harvest/pkg/xmltree"
)

// ToXML implements fn:json-to-xml, and returns a document node. Repeated keys
// are kept, and a character that XML lacks becomes U+FFFD. It tells grown the
// size of the tree at each value.
func ToXML(text, baseURI string, grown func(size int)) (xmltree.Node, error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	// Reading by token would overlook what follows the value, and any depth.
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return xmltree.Node{}, errcode.New("FOJS0001", "json-to-xml: %v", err)
	}
	r := reader{tokens: json.NewDecoder(strings.NewReader(text)), grown: grown}
	r.tokens.UseNumber()
	r.out.BeginDocument(baseURI)
	if err := r.value(nil); err != nil {
		return xmltree.Node{}, errcode.New("FOJS0001", "json-to-xml: %v", err)
	}
	return r.out.Finish(), nil
}

type reader struct {
	tokens *json.Decoder
	out    xmltree.Builder
	grown  func(size int)
}

// value copies the next value. key is its name in a map, or nil.
func (r *reader) value(key json.Token) error {
	token, err := r.tokens.Token()
	if err != nil {
		return err
	}
	r.grown(r.out.Size())
	kind, text := describe(token)
	r.out.StartElement(xmltree.NewQName("", xdm.FunctionNamespace, kind))
	defer r.out.EndElement()
	if name, ok := key.(string); ok {
		if err := r.out.Attribute(xmltree.NewQName("", "", "key"), xmlChars(name)); err != nil {
			return err
		}
	}
	if _, nested := token.(json.Delim); nested {
		return r.members(kind == "map")
	}
	r.out.Text(text)
	return nil
}

func (r *reader) members(keyed bool) (err error) {
	for r.tokens.More() {
		var key json.Token
		if keyed {
			if key, err = r.tokens.Token(); err != nil {
				return err
			}
		}
		if err = r.value(key); err != nil {
			return err
		}
	}
	_, err = r.tokens.Token() // the closing bracket
	return err
}

func describe(token json.Token) (element, text string) {
	switch v := token.(type) {
	case json.Delim:
		if v == '{' {
			return "map", ""
		}
		return "array", ""
	case string:
		return "string", xmlChars(v)
	case json.Number:
		return "number", v.String()
	case bool:
		return "boolean", strconv.FormatBool(v)
	}
	return "null", ""
}

func xmlChars(s string) string {
	return strings.Map(func(r rune) rune {
		if !xmltree.IsChar(r) {
			return utf8.RuneError
		}
		return r
	}, s)
}
