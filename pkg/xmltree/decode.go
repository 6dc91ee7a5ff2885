package xmltree

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"harvest/pkg/internal/swar"
	"harvest/pkg/xmltree/internal/charset"
)

// A signature is what the first bytes say of the encoding (XML 1.0, appendix F).
type signature struct {
	start string
	mark  bool // start is a byte order mark
	width int  // of a code unit
	order binary.ByteOrder
}

var signatures = [...]signature{
	{"\xEF\xBB\xBF", true, 1, nil},
	{"\x00\x00\xFE\xFF", true, 4, binary.BigEndian},
	{"\xFF\xFE\x00\x00", true, 4, binary.LittleEndian},
	{"\xFE\xFF", true, 2, binary.BigEndian},
	{"\xFF\xFE", true, 2, binary.LittleEndian},
	{"\x00\x00\x00<", false, 4, binary.BigEndian},
	{"<\x00\x00\x00", false, 4, binary.LittleEndian},
	{"\x00<\x00?", false, 2, binary.BigEndian},
	{"<\x00?\x00", false, 2, binary.LittleEndian},
}

const ebcdicStart = "\x4C\x6F\xA7\x94"

func signatureOf(raw string, decoded bool) signature {
	for _, candidate := range &signatures {
		if strings.HasPrefix(raw, candidate.start) && (!decoded || candidate.width == 1) {
			return candidate
		}
	}
	return signature{width: 1}
}

// decodeRune reads a character of UTF-16 or UTF-32, which may not be valid.
func (sig signature) decodeRune(in []byte) (r rune, size int) {
	if sig.width == 4 {
		return rune(sig.order.Uint32(in)), 4
	}
	if r = rune(sig.order.Uint16(in)); utf16.IsSurrogate(r) && len(in) >= 4 {
		if pair := utf16.DecodeRune(r, rune(sig.order.Uint16(in[2:]))); pair != utf8.RuneError {
			return pair, 4
		}
	}
	return r, 2
}

// load makes raw the text of the current input: in UTF-8, with line ends
// normalised, every character checked, and the XML declaration read. If decoded
// is set, raw is UTF-8 whatever it declares.
func (s *scanner) load(raw string, decoded bool) {
	s.checkSize(raw)
	sig := signatureOf(raw, decoded)
	if sig.mark {
		raw = raw[len(sig.start):]
	}
	s.src = raw
	ebcdic := !decoded && strings.HasPrefix(raw, ebcdicStart)
	if sig.width > 1 {
		s.decodeWide(raw, sig)
	} else if ebcdic {
		s.decodeWith(raw, charmap.CodePage037, "EBCDIC")
	}

	name := s.xmlDeclaration()
	switch width := unitWidth(name); {
	case decoded, name == "" && !ebcdic:
	case width != sig.width, sig.width == 1 && sig.mark && !charset.IsUTF8(name):
		s.failf("the document declares the encoding %s, but its first bytes show another", name)
	case width == 1 && !charset.IsUTF8(name):
		enc := charset.Lookup(name)
		if enc == nil {
			s.failf("the encoding %q is not supported", name)
		}
		declaration := s.src[:s.pos]
		if s.decodeWith(raw, enc, name); !strings.HasPrefix(s.src, declaration) {
			s.pos = 0
			s.failf("the document declares the encoding %s, but its first bytes show another", name)
		}
	}
	s.checkSize(s.src)
	if hasReturns := s.checkChars(); hasReturns {
		s.pos -= strings.Count(s.src[:s.pos], "\r\n")
		s.src = normalizeLineEnds(s.src)
	}
}

func (s *scanner) checkSize(text string) {
	if len(text) > s.limits.Size {
		s.fail(&LimitError{"size", s.limits.Size})
	}
}

// unitWidth returns the size of a code unit in the named encoding.
func unitWidth(name string) int {
	if name == "" || charset.IsUTF8(name) {
		return 1
	}
	switch strings.ToUpper(name) {
	case "UTF-16", "UTF16", "UTF-16BE", "UTF-16LE", "ISO-10646-UCS-2", "UCS-2", "UNICODE":
		return 2
	case "UTF-32", "UTF-32BE", "UTF-32LE", "ISO-10646-UCS-4", "UCS-4":
		return 4
	}
	return 1
}

// decodeWide decodes UTF-16 and UTF-32. The decoders of x/text would hide
// faults behind U+FFFD, which in these encodings is also a proper character.
func (s *scanner) decodeWide(raw string, sig signature) {
	in, out := []byte(raw), make([]byte, 0, len(raw)/sig.width)
	for len(in) >= sig.width {
		r, size := sig.decodeRune(in)
		if !utf8.ValidRune(r) {
			break
		}
		in, out = in[size:], utf8.AppendRune(out, r)
	}
	s.src = frozen(out)
	if len(in) > 0 {
		s.pos = len(s.src)
		s.failf("bytes that are not valid UTF-%d", 8*sig.width)
	}
}

func (s *scanner) decodeWith(raw string, enc encoding.Encoding, name string) {
	if table, ok := enc.(*charmap.Charmap); ok && keepsASCII(table) {
		s.decodeBytes(raw, table, name)
		return
	}
	out, fault := Decode(enc, []byte(raw))
	if s.src = frozen(out); fault >= 0 {
		s.pos = fault
		s.failf("bytes that are not valid %s", name)
	}
}

func keepsASCII(table *charmap.Charmap) bool {
	for c := range byte(utf8.RuneSelf) {
		if table.DecodeByte(c) != rune(c) {
			return false
		}
	}
	return true
}

// decodeBytes decodes an extension of ASCII such as ISO-8859-1. Most of such
// text needs no change, and often all of it.
func (s *scanner) decodeBytes(raw string, table *charmap.Charmap, name string) {
	n := swar.ASCIIPrefix(raw)
	if s.src = raw; n == len(raw) {
		return
	}
	out := make([]byte, 0, len(raw)+len(raw)/16)
	for ; n < len(raw); n = swar.ASCIIPrefix(raw) {
		r := table.DecodeByte(raw[n])
		if out = append(out, raw[:n]...); r == utf8.RuneError {
			s.src, s.pos = frozen(out), len(out)
			s.failf("bytes that are not valid %s", name)
		}
		out, raw = utf8.AppendRune(out, r), raw[n+1:]
	}
	s.src = frozen(append(out, raw...))
}

// xmlDeclaration reads the XML declaration, or the text declaration of an
// external entity, if there is one. It returns the encoding named there.
func (s *scanner) xmlDeclaration() (encodingName string) {
	if len(s.src) < 6 || !isSpace(s.src[5]) || !s.accept("<?xml") {
		return ""
	}
	inEntity := len(s.outer) > 0
	version, ok := s.pseudoAttribute("version")
	if digits, is1 := strings.CutPrefix(version, "1."); ok && (!is1 || digits == "" || strings.Trim(digits, "0123456789") != "") {
		s.failf("XML version %q is not supported", version)
	} else if !ok && !inEntity {
		s.failf("the XML declaration must start with the version")
	}
	if !inEntity {
		s.version = version
	} else if ok && version != "1.0" && version != s.version {
		s.failf("an XML 1.0 document cannot use an entity of version %s", version)
	}
	encodingName, ok = s.pseudoAttribute("encoding")
	if ok && !isEncodingName(encodingName) {
		s.failf("%q is not the name of an encoding", encodingName)
	} else if !ok && inEntity {
		s.failf("the text declaration must give the encoding")
	}
	if !inEntity {
		value, ok := s.pseudoAttribute("standalone")
		if s.standalone = value == "yes"; ok && !s.standalone && value != "no" {
			s.failf(`standalone must be "yes" or "no"`)
		}
	}
	s.skipSpace()
	s.expect("?>")
	return encodingName
}

func (s *scanner) pseudoAttribute(name string) (value string, ok bool) {
	start := s.pos
	if !s.skipSpace() || !s.accept(name) {
		s.pos = start
		return "", false
	}
	s.equals()
	return s.quoted(), true
}

func isEncodingName(name string) bool {
	for i := range len(name) {
		c := name[i]
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (i == 0 || strings.IndexByte("0123456789._-", c) < 0) {
			return false
		}
	}
	return name != ""
}

// checkChars fails unless the input is UTF-8 and holds only characters that
// XML allows, which spares every later step that care. It reports whether there
// are carriage returns.
func (s *scanner) checkChars() (hasReturns bool) {
	src := s.src
	for i := 0; ; {
		i = skipOrdinaryASCII(src, i)
		for more := true; more; more = i < len(src) && src[i] >= utf8.RuneSelf {
			if i == len(src) {
				return hasReturns
			}
			r, size := utf8.DecodeRuneInString(src[i:])
			if r == utf8.RuneError && size == 1 {
				s.pos = i
				s.failf("byte 0x%02X is not valid UTF-8", src[i])
			} else if !IsChar(r) {
				s.pos = i
				s.failf("XML does not allow the character %U", r)
			}
			hasReturns = hasReturns || r == '\r'
			i += size
		}
	}
}

func normalizeLineEnds(text string) string {
	out := make([]byte, 0, len(text))
	for {
		line, rest, found := strings.Cut(text, "\r")
		if out = append(out, line...); !found {
			return frozen(out)
		}
		out = append(out, '\n')
		text = strings.TrimPrefix(rest, "\n")
	}
}
