package xdm

import "slices"

// Type is the type of an item. AnyItem, AnyAtomic, Numeric and Notation occur
// only in sequence types.
type Type uint8

// The types. Related ones are adjacent, so that a family is a range.
const (
	Absent Type = iota // the type of the zero Item
	Node
	lazyNode // see LazyDocument

	UntypedAtomic
	AnyURI
	String
	NormalizedString
	Token
	Language
	NMTOKEN
	Name
	NCName
	ID
	IDREF
	ENTITY

	Double
	Float
	Decimal
	Integer
	NonPositiveInteger
	NegativeInteger
	Long
	Int
	Short
	Byte
	NonNegativeInteger
	PositiveInteger
	UnsignedLong
	UnsignedInt
	UnsignedShort
	UnsignedByte

	// In the order of temporal.Kind.
	DateTime
	Date
	Time
	GYearMonth
	GYear
	GMonthDay
	GDay
	GMonth

	// In the order of temporal.DurationKind.
	Duration
	YearMonthDuration
	DayTimeDuration

	Boolean
	HexBinary
	Base64Binary
	QNameType
	Notation
	Numeric
	AnyAtomic
	AnyItem
)

var types = [...]struct {
	name string
	base Type
}{
	Absent:             {"nothing", AnyItem},
	Node:               {"node()", AnyItem},
	UntypedAtomic:      {"untypedAtomic", AnyAtomic},
	AnyURI:             {"anyURI", AnyAtomic},
	String:             {"string", AnyAtomic},
	NormalizedString:   {"normalizedString", String},
	Token:              {"token", NormalizedString},
	Language:           {"language", Token},
	NMTOKEN:            {"NMTOKEN", Token},
	Name:               {"Name", Token},
	NCName:             {"NCName", Name},
	ID:                 {"ID", NCName},
	IDREF:              {"IDREF", NCName},
	ENTITY:             {"ENTITY", NCName},
	Double:             {"double", Numeric},
	Float:              {"float", Numeric},
	Decimal:            {"decimal", Numeric},
	Integer:            {"integer", Decimal},
	NonPositiveInteger: {"nonPositiveInteger", Integer},
	NegativeInteger:    {"negativeInteger", NonPositiveInteger},
	Long:               {"long", Integer},
	Int:                {"int", Long},
	Short:              {"short", Int},
	Byte:               {"byte", Short},
	NonNegativeInteger: {"nonNegativeInteger", Integer},
	PositiveInteger:    {"positiveInteger", NonNegativeInteger},
	UnsignedLong:       {"unsignedLong", NonNegativeInteger},
	UnsignedInt:        {"unsignedInt", UnsignedLong},
	UnsignedShort:      {"unsignedShort", UnsignedInt},
	UnsignedByte:       {"unsignedByte", UnsignedShort},
	DateTime:           {"dateTime", AnyAtomic},
	Date:               {"date", AnyAtomic},
	Time:               {"time", AnyAtomic},
	GYearMonth:         {"gYearMonth", AnyAtomic},
	GYear:              {"gYear", AnyAtomic},
	GMonthDay:          {"gMonthDay", AnyAtomic},
	GDay:               {"gDay", AnyAtomic},
	GMonth:             {"gMonth", AnyAtomic},
	Duration:           {"duration", AnyAtomic},
	YearMonthDuration:  {"yearMonthDuration", Duration},
	DayTimeDuration:    {"dayTimeDuration", Duration},
	Boolean:            {"boolean", AnyAtomic},
	HexBinary:          {"hexBinary", AnyAtomic},
	Base64Binary:       {"base64Binary", AnyAtomic},
	QNameType:          {"QName", AnyAtomic},
	Notation:           {"NOTATION", AnyAtomic},
	Numeric:            {"numeric", AnyAtomic},
	AnyAtomic:          {"anyAtomicType", AnyItem},
	AnyItem:            {"item()", AnyItem},
}

func (t Type) String() string {
	if t.IsAtomic() {
		return "xs:" + types[t].name
	}
	return types[t].name
}

// AtomicType finds a built-in atomic type by name.
func AtomicType(name QName) (Type, bool) {
	if name.URI == SchemaNamespace {
		for t := UntypedAtomic; t <= AnyAtomic; t++ {
			if types[t].name == name.Local {
				return t, true
			}
		}
	}
	return AnyAtomic, false
}

// IsSchemaType reports whether name is any built-in type, atomic or not.
func IsSchemaType(name QName) bool {
	_, atomic := AtomicType(name)
	return atomic || name.URI == SchemaNamespace &&
		slices.Contains([]string{"anyType", "anySimpleType", "untyped", "NMTOKENS", "IDREFS", "ENTITIES"}, name.Local)
}

// Is reports whether t is the other type or derives from it.
func (t Type) Is(other Type) bool {
	for t != other && t != AnyItem {
		t = types[t].base
	}
	return t == other
}

// Common returns the most specific type that includes both.
func (t Type) Common(other Type) Type {
	for !other.Is(t) {
		t = types[t].base
	}
	return t
}

// IsAtomic reports whether t is an atomic type.
func (t Type) IsAtomic() bool { return UntypedAtomic <= t && t <= AnyAtomic }

// IsText reports whether t is xs:untypedAtomic, xs:anyURI or a kind of xs:string.
func (t Type) IsText() bool { return UntypedAtomic <= t && t <= ENTITY }

// IsNumeric reports whether t is a numeric type.
func (t Type) IsNumeric() bool { return Double <= t && t <= UnsignedByte || t == Numeric }

// IsInteger reports whether t is a kind of xs:integer.
func (t Type) IsInteger() bool { return Integer <= t && t <= UnsignedByte }

// IsMoment reports whether t is one of the types for dates and times.
func (t Type) IsMoment() bool { return DateTime <= t && t <= GMonth }

// IsDuration reports whether t is a kind of xs:duration.
func (t Type) IsDuration() bool { return Duration <= t && t <= DayTimeDuration }
