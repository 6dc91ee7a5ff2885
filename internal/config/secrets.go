package config

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Secrets lists the values of the secret settings, for what must be sure to leave them out.
func (set Set) Secrets() (values []string) {
	for _, s := range set {
		if !s.Secret {
			continue
		}
		switch value := s.field.Interface().(type) {
		case string:
			values = append(values, value)
		case []string:
			values = append(values, value...)
		case map[string]string:
			for _, each := range value {
				values = append(values, each)
			}
		}
	}
	return values
}

// readSecret reads UTF-8, or the UTF-16 that Windows PowerShell writes.
func readSecret(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if !utf8.Valid(content) {
		return "", fmt.Errorf("%s is not UTF-8; save it as that", path)
	}
	secret := strings.TrimSpace(string(content))
	// An empty database-file would otherwise mean a new registry, and every record sent again.
	if secret == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	return secret, nil
}

// SecretFiles lists the files that secrets have been read from.
func (set Set) SecretFiles() (paths []string) {
	for _, s := range set {
		if s.file != "" {
			paths = append(paths, s.file)
		}
	}
	return paths
}

// ReachesOut reports whether the settings are for calling a service or running
// a program. Any of them may then hold a credential: in a path, a header or an argument.
func (set Set) ReachesOut() bool {
	return slices.ContainsFunc(set, func(s *Setting) bool { return s.Secret || s.Name == "command" })
}

// Credentials returns the secrets in set, with the settings that name their files.
func (set Set) Credentials() Set {
	return slices.DeleteFunc(slices.Clone(set), func(s *Setting) bool { return !s.Secret && s.fileOf == nil })
}
