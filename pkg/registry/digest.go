package registry

import (
	"crypto/sha256"
	"encoding/base64"
	"hash/crc32"
	"strconv"
	"strings"

	"harvest/pkg/record"
)

// A document's digest is that of its body followed by that of its content
// type, unless it starts with one of these.
const (
	// doubtMark goes before the digest of what the target should hold but may not.
	doubtMark = "!"
	// unknownContent is all of it for an imported document.
	unknownContent = "?"
	// dateMark goes before the dates that stand for an imported document's content.
	dateMark = "@"
)

func contentDigest(r *record.Record) string {
	return BodyDigest(r.Body) + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(r.ContentType))), 36)
}

// BodyDigest returns what the registry keeps of a document's bytes.
func BodyDigest(body []byte) string { return digest("", body) }

const digestBytes = 18

// digest is stored: changing it would rewrite every target.
func digest(label string, content []byte) string {
	hash := sha256.New()
	hash.Write(append([]byte(label), 0))
	hash.Write(content)
	return base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:digestBytes])
}

func (d *documentRow) isInDoubt() bool { return strings.HasPrefix(d.digest, doubtMark) }

func (d *documentRow) doubt() {
	if !d.isInDoubt() {
		d.digest = doubtMark + d.digest
	}
}

// isHeldAs reports whether a generation of the target is known to hold d with this digest.
func (d *documentRow) isHeldAs(digest string, generation int64) bool {
	return d.digest == digest && d.writtenTo == generation && !d.isUnsure()
}

// hasContent reports whether digest is what the target should hold as d.
func (d *documentRow) hasContent(digest string) bool {
	return strings.TrimPrefix(d.digest, doubtMark) == digest
}

// bodyDigest is empty if the content is unknown.
func (d *documentRow) bodyDigest() string {
	digest, length := strings.TrimPrefix(d.digest, doubtMark), base64.RawURLEncoding.EncodedLen(digestBytes)
	if len(digest) < length || strings.HasPrefix(digest, dateMark) {
		return ""
	}
	return digest[:length]
}
