// Package xpsyntax parses XPath into a tree of expressions whose names are
// resolved. It reads XPath 2.0 and the everyday additions of 3.x.
package xpsyntax

import "harvest/pkg/internal/xdm"

// Op is the kind of an expression.
type Op uint8

// The kinds of expression, each with the fields of Expr that it uses.
const (
	Literal        Op = iota // Value
	Variable                 // Name
	ContextItem              // .
	Root                     // a leading /
	Step                     // Axis, Test; Args are the predicates
	Path                     // Args[0]/Args[1]
	Filter                   // Args[0][Args[1]]
	SimpleMap                // Args[0] ! Args[1]
	Call                     // Name(Args...)
	Sequence                 // (Args...), which may be empty
	Range                    // Args[0] to Args[1]
	For                      // for $Name in Args[0] return Args[1]
	Let                      // let $Name := Args[0] return Args[1]
	Some                     // some $Name in Args[0] satisfies Args[1]
	Every                    // every $Name in Args[0] satisfies Args[1]
	If                       // if (Args[0]) then Args[1] else Args[2]
	Or                       // Args[0] or Args[1]
	And                      // Args[0] and Args[1]
	GeneralCompare           // Args[0] Comparison Args[1], spelt = != < ...
	ValueCompare             // the same, spelt eq ne lt ...
	NodeCompare              // the same, spelt is << >>
	Arithmetic               // Args[0] Operator Args[1]
	Negate                   // -Args[0]
	Plus                     // +Args[0]
	Union                    // Args[0] | Args[1]
	Intersect                // Args[0] intersect Args[1]
	Except                   // Args[0] except Args[1]
	InstanceOf               // Args[0] instance of Type
	Treat                    // Args[0] treat as Type
	Castable                 // Args[0] castable as Type
	Cast                     // Args[0] cast as Type
	MapLiteral               // map{Args[0]: Args[1], Args[2]: Args[3], ...}
)

// Expr is one node of the syntax tree. The || operator is a Call of fn:concat,
// => is an ordinary Call, and // is a Step with DoubleSlash set.
type Expr struct {
	Op         Op
	Args       []*Expr
	Value      xdm.Item
	Name       xdm.QName
	Axis       Axis
	Test       xdm.NodeTest
	Type       xdm.SequenceType
	Comparison xdm.Comparison
	Operator   xdm.Operator

	// Parenthesised, DoubleSlash and NoAxis record spellings that XSLT's patterns
	// treat differently from their equivalents.
	Parenthesised bool
	DoubleSlash   bool
	NoAxis        bool

	height int
}

// Walk calls visit for e and, if that returns true, for the expressions in it.
func (e *Expr) Walk(visit func(*Expr) bool) {
	if visit(e) {
		for _, arg := range e.Args {
			arg.Walk(visit)
		}
	}
}

// IsCall reports whether e calls the standard function of that name and arity.
func (e *Expr) IsCall(local string, arity int) bool {
	return e.Op == Call && len(e.Args) == arity && e.Name.Is(xdm.FunctionNamespace, local)
}

// Axis is the direction of a step.
type Axis uint8

// The axes, forward ones first.
const (
	Child Axis = iota
	Attribute
	Self
	Descendant
	DescendantOrSelf
	FollowingSibling
	Following
	Namespace
	Parent
	Ancestor
	AncestorOrSelf
	PrecedingSibling
	Preceding
)

var axisNames = [...]string{
	"child", "attribute", "self", "descendant", "descendant-or-self", "following-sibling", "following",
	"namespace", "parent", "ancestor", "ancestor-or-self", "preceding-sibling", "preceding",
}

func (a Axis) String() string { return axisNames[a] }

// Reverse reports whether positions on the axis count against document order.
func (a Axis) Reverse() bool { return a >= Parent }
