package xmltree

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"harvest/pkg/xmltree/internal/charset"
)

// LookupEncoding returns the encoding that the parser knows by that name, or nil.
func LookupEncoding(name string) encoding.Encoding { return charset.Lookup(name) }

// Decode converts text to UTF-8. fault is where in the result the first bytes
// that are not valid in enc have been replaced, or -1.
func Decode(enc encoding.Encoding, in []byte) (out []byte, fault int) {
	out, err := enc.NewDecoder().Bytes(in)
	if err != nil {
		return nil, 0
	}
	// U+FFFD marks a fault, unless the input really spelt that character.
	if fault = bytes.IndexRune(out, utf8.RuneError); fault >= 0 {
		if back, err := enc.NewEncoder().Bytes(out); err == nil && bytes.Equal(back, in) {
			return out, -1
		}
	}
	return out, fault
}
