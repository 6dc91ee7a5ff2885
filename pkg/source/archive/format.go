package archive

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/mholt/archives"
)

// format is a kind of container. It is told by a signature that text cannot
// have; archives.Identify also guesses, and takes some text for Brotli or zlib.
type format struct {
	name       string
	signatures []string
	extensions []string
	// decompressor is set for the formats that hold one stream.
	decompressor archives.Decompressor
}

// maxWindow bounds the memory that a Zstandard stream may ask for.
const maxWindow = 128 << 20

var (
	zipFormat = &format{
		name:       "zip",
		signatures: []string{localSignature, endSignature, descriptorSignature + localSignature},
		extensions: []string{".zip", ".jar"},
	}
	tarFormat = &format{
		name:       "tar",
		extensions: []string{".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst"},
	}
	bzip2Format = &format{name: "bzip2", extensions: []string{".bz2"}, decompressor: archives.Bz2{}}
	xzFormat    = &format{"xz", []string{"\xfd7zXZ\x00"}, []string{".xz"}, archives.Xz{}}
	zstdFormat  = &format{
		"Zstandard", []string{"\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}, []string{".zst"},
		archives.Zstd{DecoderOptions: []zstd.DOption{zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)}},
	}

	formats = []*format{
		zipFormat, tarFormat, bzip2Format, xzFormat, zstdFormat,
		{"gzip", []string{"\x1f\x8b"}, []string{".gz"}, archives.Gz{}},
		{"LZ4", []string{"\x04\x22\x4d\x18"}, []string{".lz4"}, archives.Lz4{}},
		{"lzip", []string{"LZIP\x01"}, []string{".lz"}, archives.Lzip{}},
		// These are known only so that they are not taken for records.
		{name: "7z", signatures: []string{"7z\xbc\xaf\x27\x1c"}, extensions: []string{".7z"}},
		{name: "RAR", signatures: []string{"Rar!\x1a\x07"}, extensions: []string{".rar"}},
		{name: "compress (.Z)", signatures: []string{"\x1f\x9d"}},
		{name: "ar", signatures: []string{"!<arch>\n"}},
		{name: "cpio", extensions: []string{".cpio"}},
	}
)

// tarBlock is the size of a tar header, and all that detect needs.
const tarBlock = 512

// detect returns the format of the content that starts with head, or nil.
func detect(name string, head []byte) *format {
	// A tar starts with a file's name, which may look like any signature.
	if isTarHeader(head) {
		return tarFormat
	}
	for _, f := range formats {
		for _, signature := range f.signatures {
			if hasAt(head, 0, signature) {
				return f
			}
		}
	}
	switch {
	case hasAt(head, 0, "BZh") && (hasAt(head, 4, "1AY&SY") || hasAt(head, 4, "\x17\x72\x45\x38\x50\x90")):
		return bzip2Format
	case len(head) >= tarBlock && isZero(head[:tarBlock]) && formatByName(name) == tarFormat:
		// An empty tar is nothing but zeros.
		return tarFormat
	}
	return nil
}

func hasAt(data []byte, offset int, text string) bool {
	return len(data) >= offset+len(text) && string(data[offset:offset+len(text)]) == text
}

func isZero(data []byte) bool { return bytes.Count(data, []byte{0}) == len(data) }

// isTarHeader goes by the checksum, since the oldest tars have no signature.
func isTarHeader(head []byte) bool {
	if len(head) < tarBlock {
		return false
	}
	field := head[148:156]
	if bytes.IndexByte(field, 0) < 0 {
		return hasAt(head, 257, "ustar\x00")
	}
	stated, err := strconv.ParseUint(string(bytes.Trim(field, " \x00")), 8, 32)
	sum := uint64(len(field)) * ' '
	for _, c := range slices.Concat(head[:148], head[156:tarBlock]) {
		sum += uint64(c)
	}
	return err == nil && stated == sum
}

// formatByName returns the format that a name promises, or nil.
func formatByName(name string) *format {
	extension := strings.ToLower(path.Ext(name))
	for _, f := range formats {
		if slices.Contains(f.extensions, extension) {
			return f
		}
	}
	return nil
}

// decompressedName drops the extension that the compression added.
func decompressedName(name string) string {
	if f := formatByName(name); f != nil && f.decompressor != nil {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// looksLikeRecord tells XML or JSON under an archive's name, as a browser
// leaves after unpacking a download, from damage or a server's error page.
func looksLikeRecord(head []byte) bool {
	start := bytes.ToLower(bytes.TrimLeft(head[:min(len(head), tarBlock)], "\uFEFF \t\r\n"))
	return len(start) > 0 && strings.IndexByte("<{[", start[0]) >= 0 &&
		!bytes.Contains(start, []byte("<html")) && !bytes.Contains(start, []byte("<!doctype html"))
}
