package xmltree

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"harvest/pkg/xmltree/internal/charset"
)

// Undecodable is what [NewUTF8Reader] puts for bytes that are not valid in
// their encoding. XML does not allow it, so the part that holds it will not parse.
const Undecodable = '\uFFFF'

// NewUTF8Reader returns the text of a document of any size, without its byte
// order mark, and the name of the encoding that it was converted from. For
// UTF-8 the name is empty, and the bytes are passed on unchecked.
func NewUTF8Reader(document io.Reader) (text io.Reader, from string, err error) {
	const longestDeclaration = 1024
	head, err := io.ReadAll(io.LimitReader(document, longestDeclaration))
	if err != nil {
		return nil, "", err
	}
	sig := signatureOf(string(head), false)
	if sig.mark {
		head = head[len(sig.start):]
	}
	text = io.MultiReader(bytes.NewReader(head), document)
	if sig.width > 1 {
		return transform.NewReader(text, wideDecoder{signature: sig}), fmt.Sprint("UTF-", 8*sig.width), nil
	}
	start := string(head)
	if strings.HasPrefix(start, ebcdicStart) {
		if start, err = charmap.CodePage037.NewDecoder().String(start); err != nil {
			return nil, "", err
		}
	}
	name, err := DeclaredEncoding(start)
	if err != nil || name == "" {
		return text, "", err
	}
	encoding := charset.Lookup(name)
	switch {
	case sig.mark || unitWidth(name) > 1:
		return nil, "", fmt.Errorf("the document declares the encoding %s, but its first bytes show another", name)
	case encoding == nil:
		return nil, "", fmt.Errorf("the encoding %q is not supported", name)
	}
	return transform.NewReader(text, transform.Chain(encoding.NewDecoder(), runes.Map(MarkUndecodable))), name, nil
}

// MarkUndecodable turns what a decoder puts for invalid bytes into [Undecodable].
func MarkUndecodable(r rune) rune {
	if r == utf8.RuneError {
		return Undecodable
	}
	return r
}

// DeclaredEncoding returns the encoding that an XML declaration at the start of
// text names, or "" for UTF-8. Space may come before it. The error is a [*ParseError].
func DeclaredEncoding(text string) (name string, err error) {
	defer catch(&err)
	s := &scanner{input: input{src: strings.TrimLeft(text, " \t\r\n")}}
	if name = s.xmlDeclaration(); charset.IsUTF8(name) {
		return "", nil
	}
	return name, nil
}

// wideDecoder is decodeWide for a stream.
type wideDecoder struct {
	transform.NopResetter
	signature
}

func (w wideDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, _ error) {
	for read < len(src) {
		switch rest := len(src) - read; {
		case rest < 4 && !atEOF:
			return written, read, transform.ErrShortSrc
		case rest < w.width:
			return written, read, io.ErrUnexpectedEOF
		case len(dst)-written < utf8.UTFMax:
			return written, read, transform.ErrShortDst
		}
		r, size := w.decodeRune(src[read:])
		if !utf8.ValidRune(r) {
			r = Undecodable
		}
		written, read = written+utf8.EncodeRune(dst[written:], r), read+size
	}
	return written, read, nil
}
