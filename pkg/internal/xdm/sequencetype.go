package xdm

// Occurrence is the set of lengths that a sequence may have.
type Occurrence uint8

// The lengths, and the sets of them that XPath can spell.
const (
	Zero Occurrence = 1 << iota
	One
	Many

	ZeroOrOne  = Zero | One
	OneOrMore  = One | Many
	ZeroOrMore = Zero | One | Many
)

// OccurrenceOf classifies a length.
func OccurrenceOf(length int) Occurrence { return 1 << min(length, 2) }

// SequenceType is a declared or inferred type of a sequence.
type SequenceType struct {
	Type Type
	// Test narrows the type Node; nil means any node.
	Test   *NodeTest
	Occurs Occurrence
}

// Times returns the type of sequences of t with the given lengths.
func (t Type) Times(o Occurrence) SequenceType { return SequenceType{Type: t, Occurs: o} }

// One returns the type of exactly one t.
func (t Type) One() SequenceType { return t.Times(One) }

// Optional returns the type t?.
func (t Type) Optional() SequenceType { return t.Times(ZeroOrOne) }

// Star returns the type t*.
func (t Type) Star() SequenceType { return t.Times(ZeroOrMore) }

// Times returns s with other lengths.
func (s SequenceType) Times(o Occurrence) SequenceType {
	s.Occurs = o
	return s
}

// AtMostOne reports whether sequences of the type never have several items.
func (s SequenceType) AtMostOne() bool { return s.Occurs&Many == 0 }

// Matches reports whether seq is an instance of the type.
func (s SequenceType) Matches(seq Sequence) bool {
	if s.Occurs&OccurrenceOf(len(seq)) == 0 {
		return false
	}
	for i := 0; i < len(seq) && s.Type != AnyItem; i++ {
		if !s.MatchesItem(seq[i]) {
			return false
		}
	}
	return true
}

// MatchesItem reports whether an item is an instance of the item type.
func (s SequenceType) MatchesItem(it Item) bool {
	return it.Type().Is(s.Type) && (s.Test == nil || s.Test.Matches(it.Node()))
}

// ItemsAre reports whether every item of the type is known to match other's item type.
func (s SequenceType) ItemsAre(other SequenceType) bool {
	return s.Occurs == Zero || s.Type.Is(other.Type) && (other.Test == nil || other.Test.Includes(s.Test))
}

// Union returns a type that includes both.
func (s SequenceType) Union(other SequenceType) SequenceType {
	occurs := s.Occurs | other.Occurs
	switch {
	case other.ItemsAre(s):
		return s.Times(occurs)
	case s.ItemsAre(other):
		return other.Times(occurs)
	}
	return s.Type.Common(other.Type).Times(occurs)
}

func (s SequenceType) String() string {
	name := s.Type.String()
	if s.Test != nil {
		name = s.Test.String()
	}
	switch s.Occurs {
	case Zero:
		return "empty-sequence()"
	case One:
		return name
	case ZeroOrOne:
		return name + "?"
	case OneOrMore, Many:
		return name + "+"
	}
	return name + "*"
}

// Promote applies to an atomic value the casts and promotions that the function
// conversion rules allow (XPath 2.0, 3.1.5). It returns others unchanged.
func Promote(it Item, to Type) (Item, error) {
	switch from := it.typ; {
	case from == to || to == AnyAtomic:
		return it, nil
	case from == UntypedAtomic && to != QNameType && to != Notation,
		from == AnyURI && to == String,
		to == Double && from.IsNumeric(),
		to == Float && from.Is(Decimal):
		return Cast(it, to)
	}
	return it, nil
}
