package record

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Version orders the copies of one source record. Both numbers are
// microseconds since 1970. The zero value means that none was given.
type Version struct {
	// AsOf is when the source held this content.
	AsOf int64
	// Stamp is when this copy set out.
	Stamp int64
}

// IsZero reports whether no version was given.
func (v Version) IsZero() bool { return v == Version{} }

// Before reports whether v is older than w. The zero version is older than
// any other, even one dated before 1970.
func (v Version) Before(w Version) bool {
	if v.IsZero() || w.IsZero() {
		return !w.IsZero()
	}
	return cmp.Or(cmp.Compare(v.AsOf, w.AsOf), cmp.Compare(v.Stamp, w.Stamp)) < 0
}

// String returns the header's form, "as-of.stamp".
func (v Version) String() string {
	return strconv.FormatInt(v.AsOf, 10) + "." + strconv.FormatInt(v.Stamp, 10)
}

// ParseVersion reads what String writes.
func ParseVersion(text string) (Version, error) {
	first, second, _ := strings.Cut(text, ".")
	asOf, firstErr := strconv.ParseInt(first, 10, 64)
	stamp, secondErr := strconv.ParseInt(second, 10, 64)
	if firstErr != nil || secondErr != nil {
		return Version{}, fmt.Errorf("%q is not two integers joined by a dot", text)
	}
	return Version{AsOf: asOf, Stamp: stamp}, nil
}
