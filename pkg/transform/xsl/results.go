package xsl

import (
	"bytes"
	"fmt"
	"regexp"

	"harvest/pkg/record"
	"harvest/pkg/transform/xsl/internal/engine"
)

var (
	schemePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)
	blankPattern  = regexp.MustCompile(`^\x{FEFF}?(<\?xml\s[^>]*\?>)?\s*$`)
)

func (t *transform) records(in *record.Record, result engine.Result) ([]*record.Record, error) {
	if len(result.Documents) == 0 {
		if isBlank(result.Principal) {
			return nil, nil
		}
		return []*record.Record{{ID: in.ID, Body: result.Principal}}, nil
	}
	if !isBlank(result.Principal) {
		t.warnOfDiscard.Do(func() {
			t.log.Warn("the stylesheet writes result documents, so its principal result is discarded", "id", in.ID)
		})
	}
	var records []*record.Record
	taken := make(map[string]bool, len(result.Documents))
	for _, document := range result.Documents {
		if isBlank(document.Body) {
			continue
		}
		id := t.documentID(in.ID, document.Href)
		if taken[id] {
			return nil, fmt.Errorf("two result documents have the id %s; give each its own href", id)
		}
		taken[id] = true
		records = append(records, &record.Record{ID: id, Body: document.Body})
	}
	return records, nil
}

// documentID joins id-base and href as text. Resolving them as URIs would
// fail on a base such as urn:example: and drop the end of one with no slash.
func (t *transform) documentID(parent, href string) string {
	switch {
	case isAbsolute(href):
		return href
	case t.idBase != "" && href != "":
		return t.idBase + href
	default:
		return record.ChildID(parent, href)
	}
}

func isAbsolute(uri string) bool { return schemePattern.MatchString(uri) }

// isBlank reports whether body is at most an XML declaration and white space.
func isBlank(body []byte) bool {
	if bytes.HasPrefix(body, []byte("\xFF\xFE")) || bytes.HasPrefix(body, []byte("\xFE\xFF")) {
		body = bytes.ReplaceAll(body[2:], []byte{0}, nil) // UTF-16, narrowed
	}
	return blankPattern.Match(body)
}
