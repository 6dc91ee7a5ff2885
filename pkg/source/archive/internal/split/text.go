package split

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"harvest/pkg/xmltree"
)

const textBuffer = 64 << 10

var errNotUTF8 = errors.New("it is not UTF-8; save the file as UTF-8, or give its encoding, such as windows-1252")

// textEncoding is that of files with no byte order mark.
type textEncoding struct {
	encoding.Encoding
	// legacyName is set if it cannot spell U+FFFD, which then stands for invalid bytes.
	legacyName string
}

func newTextEncoding(name string) (textEncoding, error) {
	named, err := htmlindex.Get(name)
	switch {
	case name == "" || named == unicode.UTF8:
		// Invalid bytes are to reject their record, and not be replaced.
		return textEncoding{Encoding: encoding.Nop}, nil
	case err != nil:
		return textEncoding{}, fmt.Errorf("encoding: %q is not one such as windows-1252 or shift_jis", name)
	}
	if _, err := named.NewEncoder().String(string(utf8.RuneError)); err == nil {
		name = ""
	}
	return textEncoding{named, name}, nil
}

func (e textEncoding) open(content io.Reader) *bufio.Reader {
	var decoder transform.Transformer = e.NewDecoder()
	if e.legacyName != "" {
		decoder = transform.Chain(decoder, runes.Map(xmltree.MarkUndecodable))
	}
	return bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(decoder)), textBuffer)
}

// check takes some of what open has read.
func (e textEncoding) check(text []byte) error {
	switch {
	case !utf8.Valid(text):
		return errNotUTF8
	case e.legacyName != "" && bytes.ContainsRune(text, xmltree.Undecodable):
		return fmt.Errorf("it has bytes that are not valid %s; check encoding", e.legacyName)
	}
	return nil
}
