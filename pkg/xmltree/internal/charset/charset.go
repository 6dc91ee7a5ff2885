// Package charset finds character encodings by the names that XML uses.
package charset

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
)

// IsUTF8 reports whether name is a spelling of UTF-8.
func IsUTF8(name string) bool {
	return strings.EqualFold(name, "UTF-8") || strings.EqualFold(name, "UTF8")
}

// Lookup returns the encoding with that name, or nil. IANA's names come first,
// because the web's labels read ISO-8859-1 and US-ASCII as windows-1252.
func Lookup(name string) encoding.Encoding {
	switch strings.ToLower(name) {
	case "ascii":
		name = "US-ASCII"
	case "iso8859-1", "iso88591", "iso_8859-1", "latin-1":
		name = "ISO-8859-1"
	}
	if e, err := ianaindex.IANA.Encoding(name); err == nil && e != nil {
		return e
	}
	if e, err := htmlindex.Get(name); err == nil && e != encoding.Replacement {
		return e
	}
	return nil
}
