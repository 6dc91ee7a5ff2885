package history

import (
	"slices"
	"strings"

	"harvest/internal/redact"
)

// maxName keeps a key within what an index can hold.
const maxName = 1000

// storable returns a name that both databases take, without the parts of a URL that may be secret.
func storable(name string) string { return clean(name, maxName) }

func clean(text string, limit int) string {
	text = redact.Addresses(text)
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), limit)], "\x00", "\uFFFD"), "\uFFFD")
}

// Hider leaves secrets out of errors, which a stage from elsewhere may have put there.
func Hider(secrets []string) *strings.Replacer {
	// Shorter ones would garble the text, and the gaps would give them away.
	const shortest = 6
	// clean sees to an address, whose host is worth showing.
	isLeft := func(secret string) bool { return len(secret) < shortest || strings.Contains(secret, "://") }
	return redact.Masking(slices.DeleteFunc(slices.Clone(secrets), isLeft), "(secret)")
}

// Storable returns an error's text as a run would store it: short, and without secrets.
func Storable(err error, secrets []string) string {
	if err == nil {
		return ""
	}
	return clean(Hider(secrets).Replace(err.Error()), maxError)
}
