package rejects

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"harvest/pkg/record"
	"harvest/pkg/registry"
)

// particular matches what differs between records that have the same problem.
// Its first group is what only looks so: an error code, or an HTTP status.
var particular = regexp.MustCompile(`(\b[A-Z]{4}\d{4}\b|\b[1-5]\d\d [A-Z][a-z]+|\bUTF-\d+)` +
	`|"(?:[^"\\]|\\.)*"?|\B'[^']*'|“[^”]*”|‘[^’]*’|` + "`[^`]*`" + `|<[^<>]*>|\{.*\}|\[[^\]]*\]|&[\w.#-]+;` +
	`|\b(?:[a-z][a-z0-9+.-]*://|(?:urn|oai|doi|file|info|ark|hdl):)\S*[^\s.,:;)]` +
	`|[\pL_]*\d(?:[\pL\d_]|[-+.:/]\d)*`)

const maxPattern = 300

// Pattern returns a reject's cause without its ids, numbers and quoted values.
// Of several lines it keeps the first.
func Pattern(r *record.Record) string {
	cause, _, _ := strings.Cut(strings.TrimSpace(r.Headers[record.HeaderException]), "\n")
	if cause == "" {
		return "no cause is given"
	} else if registry.IsClash(cause) {
		return clashPattern
	}
	words := strings.Fields(cause)
	for i, word := range words {
		if bare := strings.TrimRight(word, ":,;"); bare != "" && (bare == r.ID || bare == r.Origin) && len(bare) > 2 {
			words[i] = "…" + word[len(bare):]
		}
	}
	cause = strings.Join(words, " ")
	var pattern strings.Builder
	at := 0
	for _, match := range particular.FindAllStringSubmatchIndex(cause, -1) {
		if match[2] < 0 {
			pattern.WriteString(cause[at:match[0]] + blank(cause[match[0]:match[1]]))
			at = match[1]
		}
	}
	pattern.WriteString(cause[at:])
	return strings.ToValidUTF8(pattern.String()[:min(pattern.Len(), maxPattern)], "")
}

func blank(value string) string {
	switch value[0] {
	case '"', '\'':
		return `"…"`
	case '<':
		return "<…>"
	}
	return "…"
}

// keyOfCause is what users type, and is stored: it must not change.
func keyOfCause(pattern string) string {
	sum := sha256.Sum256([]byte(pattern))
	return hex.EncodeToString(sum[:4])
}
