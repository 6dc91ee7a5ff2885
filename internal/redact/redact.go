// Package redact takes out of a text known secrets, and the parts of its addresses
// that may be secret. A key can have any name, so a query is not trusted.
package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Hidden stands where a value was.
const Hidden = "hidden"

var (
	// A password may hold a ?. An @ is in the query only after what looks like host:port?name=.
	login = regexp.MustCompile(`(://)[^/\s?]*(?:\?[^/\s=]*|:\d*[^\d/\s?][^/\s@]*)?@`)
	query = regexp.MustCompile(`(://[^\s?"]*)\?([^\s"]*)`)
)

// Addresses leaves out the login and the query of each.
func Addresses(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return query.ReplaceAllString(login.ReplaceAllString(text, "$1"), "$1")
}

// Values is Addresses, but keeps the names in a query.
func Values(text string) string {
	return markValues(login.ReplaceAllString(text, "$1"), Hidden, nil)
}

func markValues(text, mark string, spared []string) string {
	return query.ReplaceAllStringFunc(text, func(address string) string {
		address, rest, _ := strings.Cut(address, "?")
		pairs := strings.Split(rest, "&")
		for i, pair := range pairs {
			if name, value, isPair := strings.Cut(pair, "="); value != "" && !slices.Contains(spared, name) {
				pairs[i] = name + "=" + mark
			} else if !isPair && name != "" {
				pairs[i] = mark
			}
		}
		return address + "?" + strings.Join(pairs, "&")
	})
}

// Secrets returns what blots each of them out of a text. The longest go first,
// or one that starts another would bare the rest.
func Secrets(secrets []string) *strings.Replacer { return Masking(secrets, "***") }

// Masking is Secrets with a mask of the caller's.
func Masking(secrets []string, mask string) *strings.Replacer {
	var pairs []string
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		if secret != "" {
			pairs = append(pairs, secret, mask)
		}
	}
	return strings.NewReplacer(pairs...)
}
