package oai

import (
	"fmt"
	"slices"

	"harvest/pkg/stage"
)

// Clash implements stage.Clasher. Two forms of one record would each pass for its newest version.
func (s *source) Clash(with stage.Source) error {
	other, isAlike := with.(*source)
	if !isAlike || s.Prefix == other.Prefix && s.Envelope == other.Envelope || !s.surelyOverlaps(other) {
		return nil
	}
	for _, a := range s.repositories {
		isSame := func(b address) bool { return s.nameOf(a) == other.nameOf(b) && a.key() == b.key() }
		if slices.ContainsFunc(other.repositories, isSame) {
			return fmt.Errorf("both read the records of %s, in different forms; give one of them a source-name of its own", s.nameOf(a))
		}
	}
	return nil
}

func (s *source) surelyOverlaps(other *source) bool {
	if len(s.ExcludeSets)+len(other.ExcludeSets) > 0 || s.limits != other.limits {
		return false
	}
	return len(s.Sets) == 0 || len(other.Sets) == 0 || slices.ContainsFunc(s.Sets, func(spec string) bool { return slices.Contains(other.Sets, spec) })
}
