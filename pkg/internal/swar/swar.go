// Package swar looks at eight bytes at a time, as the lanes of one word.
//
// A mask marks lanes by their high bit. Masks may be combined with |, and only
// their first marked lane is to be trusted.
package swar

import "math/bits"

// Ones has 1 in every lane, and HighBits has 0x80.
const (
	Ones     = 0x0101010101010101
	HighBits = 0x80 * Ones
)

// Load returns the first eight bytes of s. It compiles to a single load.
func Load(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// Below marks the lanes that are less than c, which is at most 0x80.
func Below(w uint64, c byte) uint64 { return (w - uint64(c)*Ones) &^ w & HighBits }

// Equal marks the lanes that are c.
func Equal(w uint64, c byte) uint64 { return Below(w^(uint64(c)*Ones), 1) }

// First returns the first marked lane, or 8 if there is none.
func First(mask uint64) int { return bits.TrailingZeros64(mask) >> 3 }

// ASCIIPrefix returns the number of ASCII bytes at the start of s.
func ASCIIPrefix(s string) int {
	i := 0
	for ; i+8 <= len(s); i += 8 {
		if mask := Load(s[i:i+8]) & HighBits; mask != 0 {
			return i + First(mask)
		}
	}
	for i < len(s) && s[i] < 0x80 {
		i++
	}
	return i
}
