package xslt

import (
	"slices"

	"harvest/pkg/internal/xdm"
	"harvest/pkg/internal/xpsyntax"
	"harvest/pkg/xmltree"
)

// A screen rules out most nodes cheaply: only those whose attribute has one of
// the values can match. A MARC crosswalk has scores of rules for datafield
// that differ in @tag, and findRule reads that attribute once for them all.
type screen struct {
	attribute xmltree.Name // zero if there is no screen
	values    []string
}

// rewriteScreen finds a screen in the predicates of a pattern's last step.
func (k *patternCompiler) rewriteScreen(s *xpsyntax.Expr) screen {
	for s.Op == xpsyntax.Path {
		s = s.Args[1]
	}
	if !k.rewrites || k.e.collation != nil || s.Op != xpsyntax.Step {
		return screen{}
	}
	return screenOfAll(s.Args)
}

// screenOfAll returns a screen for conditions that must all hold.
func screenOfAll(conditions []*xpsyntax.Expr) screen {
	for _, condition := range conditions {
		if found := screenOf(condition); !found.attribute.IsZero() {
			return found
		}
	}
	return screen{}
}

func screenOf(s *xpsyntax.Expr) screen {
	switch {
	case s.Op == xpsyntax.And:
		return screenOfAll(s.Args)
	case s.Op == xpsyntax.Or:
		if a, b := screenOf(s.Args[0]), screenOf(s.Args[1]); a.attribute == b.attribute {
			return screen{a.attribute, slices.Concat(a.values, b.values)}
		}
	case s.Op == xpsyntax.GeneralCompare && s.Comparison == xdm.Eq:
		step, value := s.Args[0], s.Args[1]
		if step.Op == xpsyntax.Step && step.Axis == xpsyntax.Attribute && value.Op == xpsyntax.Literal && value.Value.Type().IsText() {
			return screen{step.Test.Name, []string{value.Value.String()}}
		}
	}
	return screen{}
}

// A screener applies screens to one node.
type screener struct {
	attribute xmltree.Name // the last one read
	value     string
}

func (s *screener) passes(n xmltree.Node, by *screen) bool {
	if by.attribute != s.attribute {
		s.attribute = by.attribute
		s.value, _ = n.AttributeValue(by.attribute)
	}
	return slices.Contains(by.values, s.value)
}
