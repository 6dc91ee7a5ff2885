package xmltree

import "math/bits"

// The loops here look at eight bytes at a time, as the lanes of one word.

const (
	lanes    = 0x0101010101010101
	highBits = 0x80 * lanes
)

// word compiles to a single load.
func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// below sets the high bit of the first lane that is less than c, and of no
// earlier lane.
func below(w uint64, c byte) uint64 { return (w - uint64(c)*lanes) &^ w }

// equal is like below, for the first lane that is c.
func equal(w uint64, c byte) uint64 { return below(w^(uint64(c)*lanes), 1) }

func firstLane(mask uint64) int { return bits.TrailingZeros64(mask) / 8 }

// skipOrdinaryASCII moves i over printable ASCII, tabs and line feeds. It may
// stop early in the last seven bytes.
func skipOrdinaryASCII(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		// Adding 0x80-c to an ASCII lane sets its high bit if it is at least c.
		w := word(s[i : i+8])
		ordinary := (w + (0x80-' ')*lanes) | (w+(0x80-'\t')*lanes)&^(w+(0x80-'\n'-1)*lanes)
		if mask := (w | ^ordinary) & highBits; mask != 0 {
			return i + firstLane(mask)
		}
	}
	return i
}

// skipCharData moves i to the next '<', '&' or ']', or to the end.
func skipCharData(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		w := word(s[i : i+8])
		if mask := (equal(w, '<') | equal(w, '&') | equal(w, ']')) & highBits; mask != 0 {
			return i + firstLane(mask)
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
		w := word(s[i : i+8])
		if mask := (equal(w, quote) | equal(w, '<') | equal(w, '&') | below(w, ' ')) & highBits; mask != 0 {
			return i + firstLane(mask)
		}
	}
	for i < len(s) && s[i] != quote && s[i] != '<' && s[i] != '&' && s[i] >= ' ' {
		i++
	}
	return i
}
