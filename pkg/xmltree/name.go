package xmltree

import "unique"

// The two namespaces that Namespaces in XML reserves.
const (
	XMLNamespace   = "http://www.w3.org/XML/1998/namespace"
	XMLNSNamespace = "http://www.w3.org/2000/xmlns/"
)

var (
	xmlBase  = NewName(XMLNamespace, "base")
	xmlID    = NewName(XMLNamespace, "id")
	xmlSpace = NewName(XMLNamespace, "space")
)

// A Name is an expanded name: a namespace URI and a local part. Names are
// interned for the whole process, so == compares one word, and the garbage
// collector frees those no longer in use. The zero Name is the absent name.
type Name struct{ handle unique.Handle[expandedName] }

type expandedName struct {
	space unique.Handle[string] // interned apart, so that a long URI is kept once
	local string
}

// NewName returns the name with that namespace URI, empty for none, and local
// part. It costs a hash look-up, so keep the result where speed matters.
func NewName(space, local string) Name {
	if local == "" && space == "" {
		return Name{}
	}
	return nameIn(unique.Make(space), local)
}

func nameIn(space unique.Handle[string], local string) Name {
	return Name{unique.Make(expandedName{space, local})}
}

// IsZero reports whether n is the absent name.
func (n Name) IsZero() bool { return n == Name{} }

// Space returns the namespace URI.
func (n Name) Space() string {
	if n.IsZero() {
		return ""
	}
	return n.handle.Value().space.Value()
}

// Local returns the local part.
func (n Name) Local() string {
	if n.IsZero() {
		return ""
	}
	return n.handle.Value().local
}

// String returns "Q{uri}local", or the local part alone if there is no URI.
func (n Name) String() string {
	if space := n.Space(); space != "" {
		return "Q{" + space + "}" + n.Local()
	}
	return n.Local()
}

// A QName is a name with the prefix under which it is written.
type QName struct {
	Name
	Prefix string
}

// NewQName returns the name prefix:local in the namespace space.
func NewQName(prefix, space, local string) QName {
	return QName{NewName(space, local), prefix}
}

// String returns the name as it is written: "prefix:local" or "local".
func (q QName) String() string {
	if q.Prefix == "" {
		return q.Local()
	}
	return q.Prefix + ":" + q.Local()
}

// sharesNamespace reports whether two names, neither absent, have the same
// prefix and namespace.
func (q QName) sharesNamespace(other QName) bool {
	return q.handle.Value().space == other.handle.Value().space && q.Prefix == other.Prefix
}

// A Namespace binds a prefix, empty for the default namespace, to a URI. In a
// list of declarations an empty URI undeclares the prefix.
type Namespace struct{ Prefix, URI string }

// An Attribute is a name and a value.
type Attribute struct {
	Name  QName
	Value string
}
