package xslt_test

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"harvest/internal/w3c"
	"harvest/pkg/xslt"
)

// Both engines get the same clock and the same base output URI.
var (
	now       = time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	outputURI = &url.URL{Scheme: "file", Path: "/results/principal"}
	settings  = xslt.Run{Now: now, OutputURI: outputURI.String(), Message: func(xslt.Message) {}}
)

// results holds the documents of one transformation by their URIs or, if it
// failed, only the code and message under the key failure.
type results map[string]string

const failure = "error"

// collect puts the outcome of one of our transformations in the same form.
func collect(result xslt.Result, err error) results {
	if e, ok := errors.AsType[*xslt.Error](err); ok {
		return results{failure: e.Code + " " + e.Error()}
	} else if err != nil {
		return results{failure: err.Error()}
	}
	r := results{}
	for _, d := range append(result.Documents, result.Principal) {
		name := d.Href
		if uri, err := outputURI.Parse(d.Href); err == nil {
			name = strings.Replace(uri.String(), "file:///", "file:/", 1)
		}
		r[name] = string(d.Body)
	}
	return r
}

// same compares two outcomes: failures by their codes, documents as canonical
// XML, and anything else byte for byte.
func same(got, want results) error {
	if got[failure] != "" || want[failure] != "" {
		gotCode, _, _ := strings.Cut(got[failure], " ")
		if wantCode, _, _ := strings.Cut(want[failure], " "); gotCode != wantCode {
			return fmt.Errorf("we fail with %q, Saxon with %q", got[failure], want[failure])
		}
		return nil
	}
	if len(got) != len(want) {
		return fmt.Errorf("we give %d documents, Saxon %d", len(got), len(want))
	}
	for uri, w := range want {
		g, ok := got[uri]
		if !ok {
			return fmt.Errorf("we give no %s", uri)
		}
		if err := w3c.SameText(canonical(g), canonical(w)); err != nil {
			return fmt.Errorf("%s %w", uri, err)
		}
	}
	return nil
}

// generatedID matches what generate-id gives in Saxon and here.
var generatedID = regexp.MustCompile(`d\d+[a-z]\d+([an]\d+)?`)

// blankLines matches lines of only indentation. Of two adjacent text nodes of
// white space in mixed content, Saxon's indenter sometimes drops the first.
var blankLines = regexp.MustCompile(`(\n +)+\n`)

// canonical also numbers generated ids in order, since processors choose their own.
func canonical(body string) string {
	if strings.HasPrefix(strings.TrimSpace(body), "<") {
		if c, err := (w3c.Comparison{}).Canonical(body); err == nil {
			body = blankLines.ReplaceAllString(c, "\n")
		}
	}
	ids := map[string]string{}
	return generatedID.ReplaceAllStringFunc(body, func(id string) string {
		if ids[id] == "" {
			ids[id] = "{id " + strconv.Itoa(len(ids)) + "}"
		}
		return ids[id]
	})
}
