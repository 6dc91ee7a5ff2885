package xmltree

import "harvest/pkg/internal/swar"

// skipOrdinaryASCII moves i over printable ASCII, tabs and line feeds. It may
// stop early near the end.
func skipOrdinaryASCII(s string, i int) int {
	for rest := s[i:]; len(rest) >= 16; rest = rest[16:] {
		if first, second := unusual(swar.Load(rest)), unusual(swar.Load(rest[8:])); first != 0 {
			return i + swar.First(first)
		} else if second != 0 {
			return i + 8 + swar.First(second)
		}
		i += 16
	}
	return i
}

func unusual(w uint64) uint64 {
	// Adding 0x80-c to an ASCII lane sets its high bit if it is at least c.
	ordinary := (w + (0x80-' ')*swar.Ones) | (w+(0x80-'\t')*swar.Ones)&^(w+(0x80-'\n'-1)*swar.Ones)
	return (w | ^ordinary) & swar.HighBits
}

// skipCharData moves i to the next '<', '&' or ']', or to the end.
func skipCharData(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		w := swar.Load(s[i : i+8])
		if mask := swar.Equal(w, '<') | swar.Equal(w, '&') | swar.Equal(w, ']'); mask != 0 {
			return i + swar.First(mask)
		}
	}
	for i < len(s) && s[i] != '<' && s[i] != '&' && s[i] != ']' {
		i++
	}
	return i
}

// skipAttributeData moves i to the next quote, '<', '&', tab or line end, or
// to the end.
func skipAttributeData(s string, i int, quote byte) int {
	for ; i+8 <= len(s); i += 8 {
		w := swar.Load(s[i : i+8])
		if mask := swar.Equal(w, quote) | swar.Equal(w, '<') | swar.Equal(w, '&') | swar.Below(w, ' '); mask != 0 {
			return i + swar.First(mask)
		}
	}
	for i < len(s) && s[i] != quote && s[i] != '<' && s[i] != '&' && s[i] >= ' ' {
		i++
	}
	return i
}

// nameEnds marks the bytes that may follow a name in a tag, and some more that
// are no part of one: those before '-', the slash, and those from '<' to '?'.
func nameEnds(w uint64) uint64 {
	return swar.Below(w, '-') | swar.Equal(w, '/') | swar.Equal(w|3*swar.Ones, '?')
}

// A nameKey is the first sixteen bytes of a name, padded with zeros. As no name
// holds a zero, it is the whole of any shorter name.
type nameKey struct{ first, second uint64 }

func (k nameKey) hash() uint64 { return (k.first + k.second*31) * 0x9E3779B97F4A7C15 >> 32 }

// keyOf returns the key of what may be a name at the start of s, which has at
// least sixteen bytes, and how many bytes the key covers.
func keyOf(s string) (nameKey, int) {
	first, second := swar.Load(s), swar.Load(s[8:])
	if mask := nameEnds(first); mask != 0 {
		return nameKey{first & before(mask), 0}, swar.First(mask)
	}
	if mask := nameEnds(second); mask != 0 {
		return nameKey{first, second & before(mask)}, 8 + swar.First(mask)
	}
	return nameKey{first, second}, 16
}

// before returns all the bits of the lanes before the first that mask marks.
func before(mask uint64) uint64 { return (mask&-mask)>>7 - 1 }
