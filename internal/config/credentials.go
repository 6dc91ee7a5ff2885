package config

import (
	"regexp"
	"strings"

	"harvest/internal/redact"
)

var (
	separators = regexp.MustCompile(`\PL+`)
	// humps are where a word of camelCase ends, as in apiKey and APIKey.
	humps = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll})`)
	// Most count at the end of a word too, as in wskey and accesstoken.
	credentialWords = regexp.MustCompile(`\b(o?auth|pw|creds?)\b|` +
		`(authori[sz]ation|bearer|cookie|credential|jwt|key|pass|passcode|pwd|secret|token)s?\b`)
	// password counts anywhere, however it is capitalised.
	password   = regexp.MustCompile(`(?i)passw(or)?d|passphrase`)
	plainWords = regexp.MustCompile(`\b((sort|group|grouping|lookup|foreign|cite|citation) ?keys?|key words?|bypass|compass)\b`)
)

// namesCredential errs towards yes, which costs only a preview's old content.
func namesCredential(name string) bool {
	words := separators.ReplaceAllString(humps.ReplaceAllString(name, "$1$3 $2$4"), " ")
	return credentialWords.MatchString(plainWords.ReplaceAllString(strings.ToLower(words), "")) || password.MatchString(name)
}

// withoutCredentials blanks out those that people put in a setting that is no
// secret: in an address, or as a parameter.
func withoutCredentials(value string, isPair bool) string {
	if name, given, _ := strings.Cut(value, "="); isPair && given != "" && namesCredential(name) {
		value = name + "=" + redact.Hidden
	}
	return redact.Values(value)
}
