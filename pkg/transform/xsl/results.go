package xsl

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/ianaindex"

	"harvest/pkg/record"
	"harvest/pkg/xslt"
)

func (t *transform) records(in *record.Record, result xslt.Result) ([]*record.Record, error) {
	if len(result.Documents) == 0 {
		if isBlank(result.Principal) {
			return nil, nil
		}
		return []*record.Record{t.record(in.ID, result.Principal)}, nil
	}
	if !isBlank(result.Principal) {
		t.warnOfDiscard.Do(func() {
			t.log.Warn("the stylesheet writes result documents, so its principal result is discarded", "id", in.ID)
		})
	}
	records := make([]*record.Record, 0, len(result.Documents))
	// The engine has compared the hrefs, but two of them can give one id.
	taken := make(map[string]bool, len(result.Documents))
	for _, document := range result.Documents {
		if isBlank(document) {
			continue
		}
		id := t.documentID(in.ID, document.Href)
		if taken[id] {
			return nil, fmt.Errorf("two result documents have the id %s; give each its own href", id)
		}
		taken[id] = true
		records = append(records, t.record(id, document))
	}
	return records, nil
}

// record keeps the encoding that the stylesheet asked for, which the reader of
// a file may need.
func (t *transform) record(id string, document xslt.Document) *record.Record {
	if hidesEncoding(document) {
		t.warnOfEncoding.Do(func() {
			t.log.Warn("a result is not UTF-8 and has no XML declaration to say so; later stages will misread it",
				"id", id, "encoding", document.Encoding)
		})
	}
	return &record.Record{ID: id, Body: document.Body}
}

func hidesEncoding(document xslt.Document) bool {
	if document.Encoding == "" || strings.EqualFold(document.Encoding, "UTF-8") {
		return false
	}
	if isUTF16(document) {
		return document.Method == "text"
	}
	return !bytes.HasPrefix(document.Body, []byte("<?xml")) && !utf8.Valid(document.Body)
}

func isUTF16(document xslt.Document) bool {
	return strings.EqualFold(document.Encoding[:min(len("UTF-16"), len(document.Encoding))], "UTF-16")
}

// documentID joins id-base and href as text. Resolving them as URIs would
// fail on a base such as urn:example: and drop the end of one with no slash.
func (t *transform) documentID(parent, href string) string {
	switch {
	case isAbsolute(href):
		return href
	case t.idBase != "":
		return t.idBase + href
	default:
		return record.ChildID(parent, href)
	}
}

// isAbsolute reports whether uri begins with a scheme.
func isAbsolute(uri string) bool {
	for i, c := range []byte(uri) {
		switch {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
		case i > 0 && ('0' <= c && c <= '9' || c == '+' || c == '.' || c == '-'):
		default:
			return i > 0 && c == ':'
		}
	}
	return false
}

// isBlank reports whether document is at most an XML declaration and white space.
func isBlank(document xslt.Document) bool {
	body := document.Body
	if isUTF16(document) {
		if encoding, err := ianaindex.IANA.Encoding(document.Encoding); err == nil && encoding != nil {
			body, _ = encoding.NewDecoder().Bytes(body) // it replaces what it cannot decode
		}
	}
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if bytes.HasPrefix(body, []byte("<?xml ")) {
		body = body[bytes.IndexByte(body, '>')+1:]
	}
	return len(bytes.TrimLeft(body, " \t\r\n")) == 0
}
