package record

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"unicode/utf8"

	"harvest/pkg/internal/swar"
)

// cutBody takes the body out of a line that ends with it, as most do, and
// leaves a short one in its place. The JSON decoder would make several copies
// of it. Whatever is unusual is left to that decoder, by reporting false.
func cutBody(line []byte) (rest, body []byte, ok bool) {
	const key = `"body":`
	before, value, _ := bytes.Cut(line, []byte(key))
	value, opens := bytes.CutPrefix(bytes.TrimLeft(value, " "), []byte(`"`))
	value, closes := bytes.CutSuffix(value, []byte(`"}`))
	if !opens || !closes || len(value) == 0 || bytes.HasSuffix(before, []byte(`\`)) {
		return nil, nil, false
	}
	if body, ok = unquote(value); !ok {
		return nil, nil, false
	}
	return slices.Concat(before, []byte(key+`"-"}`)), body, true
}

// escapes maps the character after a backslash to what it stands for.
var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unquote decodes the inside of a JSON string that has no surrogates.
func unquote(s []byte) ([]byte, bool) {
	out := make([]byte, 0, len(s))
	for {
		n := plainLength(s)
		switch out, s = append(out, s[:n]...), s[n:]; {
		case len(s) == 0:
			return out, true
		case len(s) == 1 || s[0] != '\\':
			return nil, false
		case escapes[s[1]] != 0:
			out, s = append(out, escapes[s[1]]), s[2:]
		case s[1] != 'u' || len(s) < len(`\u0000`):
			return nil, false
		default:
			code, err := strconv.ParseUint(string(s[2:6]), 16, 16)
			if err != nil || !utf8.ValidRune(rune(code)) {
				return nil, false
			}
			out, s = utf8.AppendRune(out, rune(code)), s[6:]
		}
	}
}

// plainLength returns how many bytes at the start of s stand for themselves.
func plainLength(s []byte) int {
	i := 0
	for ; i+8 <= len(s); i += 8 {
		w := binary.LittleEndian.Uint64(s[i:])
		if mask := swar.Equal(w, '"') | swar.Equal(w, '\\') | swar.Below(w, ' '); mask != 0 {
			return i + swar.First(mask)
		}
	}
	for i < len(s) && s[i] != '"' && s[i] != '\\' && s[i] >= ' ' {
		i++
	}
	return i
}
