package serial

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"harvest/pkg/xmltree/internal/charset"
)

// An outputCharset is the encoding of the output. Everything is first written
// in UTF-8, with references for what the encoding lacks, and converted last.
type outputCharset struct {
	name      string
	encoding  encoding.Encoding // nil for UTF-8
	partial   bool              // it lacks some characters
	needsMark bool              // its name does not give the byte order
}

func (c *outputCharset) find(name string) error {
	c.name = name
	switch upper := strings.ToUpper(name); {
	case charset.IsUTF8(name):
	case upper == "UTF-16" || upper == "UTF-16BE":
		c.encoding, c.needsMark = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), upper == "UTF-16"
	case upper == "UTF-16LE":
		c.encoding = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case upper == "UTF-32" || upper == "UTF-32BE":
		c.encoding, c.needsMark = utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), upper == "UTF-32"
	case upper == "UTF-32LE":
		c.encoding = utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	default:
		if c.encoding, c.partial = charset.Lookup(name), true; c.encoding == nil {
			return errorf("SESU0007", "the encoding %q is not supported", name)
		}
	}
	return nil
}

// lacks reports whether r, which is not ASCII, cannot be encoded.
func (c *outputCharset) lacks(r rune) bool { return c.partial && !c.encodes(r) }

func (c *outputCharset) encodes(r rune) bool {
	if table, ok := c.encoding.(*charmap.Charmap); ok {
		_, ok = table.EncodeRune(r)
		return ok
	}
	_, err := c.encoding.NewEncoder().Bytes(utf8.AppendRune(nil, r))
	return err == nil
}

// convert re-encodes buf from start on.
func (c *outputCharset) convert(buf []byte, start int) ([]byte, error) {
	if c.encoding == nil {
		return buf, nil
	}
	converted, n, err := transform.Bytes(c.encoding.NewEncoder(), buf[start:])
	if err != nil {
		r, _ := utf8.DecodeRune(buf[start+n:])
		return buf, errorf("SERE0008", "%s has no character %U, and a reference cannot stand there", c.name, r)
	}
	return append(buf[:start], converted...), nil
}
