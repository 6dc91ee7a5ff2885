package xmltree

import (
	"strings"
	"unique"
)

// A symbol is a name as it is spelt in tags. It remembers what it last
// resolved to, so that a familiar name costs one look-up and one comparison.
type symbol struct {
	text     string
	local    string
	prefix   *prefixBinding // the default namespace's, if there is no prefix
	declares *prefixBinding // if the name is xmlns or xmlns:*
	plain    bool           // it has no prefix and declares none
	// What the name last meant on an element and on an attribute.
	asElement, asAttribute resolvedName
	lastTag                uint64 // the last start tag to have it as an attribute
}

type resolvedName struct {
	space unique.Handle[string]
	name  Name
	index uint32 // in the name table
}

// A prefixBinding is what a prefix stands for at this point of the scan.
type prefixBinding struct {
	prefix string
	space  unique.Handle[string]
}

// A symbolTable holds the names of a series of documents.
type symbolTable struct {
	recent   [1024]recentSymbol // by the hash of the key, in front of the map
	symbols  map[string]*symbol
	prefixes map[string]*prefixBinding
	spaces   map[string]unique.Handle[string]
	names    nameTable
	bytes    int // held in the maps' keys
}

type recentSymbol struct {
	key    nameKey
	symbol *symbol
}

var noSpace = unique.Make("")

// trim forgets everything once earlier documents have left too much behind.
func (t *symbolTable) trim() {
	const maxKeptBytes = 256 << 10
	if !t.names.stale() && t.bytes <= maxKeptBytes && len(t.symbols)+len(t.spaces) <= maxKeptNames {
		return
	}
	*t = symbolTable{
		symbols:  map[string]*symbol{},
		prefixes: map[string]*prefixBinding{"xml": {"xml", unique.Make(XMLNamespace)}},
		spaces:   map[string]unique.Handle[string]{},
	}
	t.names.reset()
}

// symbol reads the name of an element or attribute.
func (s *scanner) symbol() *symbol {
	rest := s.src[s.pos:]
	if len(rest) < 16 {
		return s.intern(s.name())
	}
	key, n := keyOf(rest)
	whole := n < 16
	if !whole {
		for n < len(rest) && asciiNameChars[rest[n]] {
			n++
		}
	}
	slot := &s.table.recent[(key.hash()+uint64(n))%uint64(len(s.table.recent))]
	if sym := slot.symbol; slot.key == key && sym != nil && (whole || sym.text == rest[:n] && byteAt(rest, n) < 0x80) {
		s.pos += n
		return sym
	}
	sym := s.intern(s.name())
	if len(sym.text) == n {
		*slot = recentSymbol{key, sym}
	}
	return sym
}

func (s *scanner) intern(text string) *symbol {
	if sym := s.table.symbols[text]; sym != nil {
		return sym
	}
	s.countName(text)
	text = strings.Clone(text)
	prefix, local, ok := SplitQName(text)
	if !ok {
		s.failf("%s is not a valid name with namespaces: check its colons", text)
	}
	sym := &symbol{text: text, local: local, prefix: s.table.binding(prefix)}
	if prefix == "xmlns" {
		sym.declares = s.table.binding(local)
	} else if text == "xmlns" {
		sym.declares = sym.prefix
	}
	sym.plain = prefix == "" && sym.declares == nil
	s.table.symbols[text] = sym
	return sym
}

func (s *scanner) countName(text string) {
	t := &s.table
	t.bytes += len(text)
	if len(t.names.list) > maxNames || len(t.symbols)+len(t.spaces) > maxNames {
		s.fail(&LimitError{"distinct names", maxNames})
	}
}

func (t *symbolTable) binding(prefix string) *prefixBinding {
	b := t.prefixes[prefix]
	if b == nil {
		b = &prefixBinding{prefix, noSpace}
		t.prefixes[prefix] = b
	}
	return b
}

// declare binds a prefix until the current element ends.
func (s *scanner) declare(b *prefixBinding, uri string) {
	switch {
	case b.prefix == "xmlns" || uri == XMLNSNamespace:
		s.failf("the prefix xmlns and its namespace cannot be declared")
	case (b.prefix == "xml") != (uri == XMLNamespace):
		s.failf("the prefix xml and the namespace %s belong to each other only", XMLNamespace)
	case b.prefix == "xml":
		return
	case b.prefix != "" && uri == "":
		s.failf("the prefix %s cannot be bound to an empty namespace", b.prefix)
	}
	space, ok := s.table.spaces[uri]
	if !ok {
		s.countName(uri)
		space = unique.Make(uri)
		s.table.spaces[space.Value()] = space
	}
	if space != b.space {
		s.hidden = append(s.hidden, hiddenBinding{b, b.space})
		s.declared = append(s.declared, Namespace{b.prefix, space.Value()})
		b.space = space
	}
}

// A hiddenBinding is what a prefix meant before an open element declared it.
type hiddenBinding struct {
	binding *prefixBinding
	space   unique.Handle[string]
}

func (s *scanner) restoreBindings(keep int) {
	for len(s.hidden) > keep {
		h := s.hidden[len(s.hidden)-1]
		h.binding.space, s.hidden = h.space, s.hidden[:len(s.hidden)-1]
	}
}

// resolve brings one of sym's resolved names up to date.
func (s *scanner) resolve(sym *symbol, r *resolvedName, space unique.Handle[string]) {
	if space == noSpace && sym.prefix.prefix != "" {
		s.pos = s.start
		s.failf("the prefix of %s is not declared", sym.text)
	}
	s.countName("")
	name := nameIn(space, sym.local)
	*r = resolvedName{space, name, s.table.names.index(QName{name, sym.prefix.prefix})}
}
