package archive

import (
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"harvest/pkg/record"
)

// isJunk reports whether the path is, or lies in, something that tools leave
// beside records.
func isJunk(name string) bool {
	var base string
	for base = range strings.SplitSeq(strings.ToLower(name), "/") {
		switch base {
		case "__macosx", ".git", ".hg", ".svn", ".harvest", ".harvest-target", ".ds_store", "thumbs.db", "desktop.ini":
			return true
		}
	}
	return strings.HasPrefix(base, "._") || isChecksumFile(base)
}

// isChecksumFile knows dump.gz.md5, dump.sha256sum, SHA256SUMS and md5sums.txt.
func isChecksumFile(lowerBase string) bool {
	name := strings.TrimSuffix(lowerBase, ".txt")
	kind := name[strings.LastIndexByte(name, '.')+1:]
	switch strings.TrimSuffix(strings.TrimSuffix(kind, "sums"), "sum") {
	case "md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sfv":
		return true
	}
	return kind == "checksum" || kind == "checksums"
}

// entryPath returns the path of an entry in the archive at parent, which is
// empty for the outermost.
func entryPath(parent, name string) string {
	if parent == "" {
		return path.Clean(name)
	}
	return parent + "/" + strings.TrimPrefix(path.Clean(name), "/")
}

// escape percent-encodes what java.net.URI refuses after "file:", and # and %.
func escape(name string) string {
	refused := "<>\"{}|\\^`#%"
	if strings.HasPrefix(name, "/") {
		// The URI is hierarchical, and no longer opaque.
		refused += "[]"
	}
	var escaped []byte
	copied := 0
	for i := 0; i < len(name); {
		r, width := utf8.DecodeRuneInString(name[i:])
		if r == utf8.RuneError && width == 1 || unicode.IsControl(r) || unicode.IsSpace(r) || strings.ContainsRune(refused, r) {
			escaped = append(escaped, name[copied:i]...)
			for _, c := range []byte(name[i : i+width]) {
				escaped = fmt.Appendf(escaped, "%%%02X", c)
			}
			copied = i + width
		}
		i += width
	}
	return string(escaped) + name[copied:]
}

// sourceName makes a file's name one that a record can carry.
func sourceName(name string) string {
	if !utf8.ValidString(name) {
		name = escape(name)
	}
	// The end of a long path is what tells it from others.
	return strings.ToValidUTF8(name[max(0, len(name)-record.MaxSource):], "")
}
