package runner

import (
	"fmt"
	"slices"

	"harvest/pkg/stage"
)

// Clash says why an opened source may not feed a sink together with one of others. all has every stage of its flow.
func (s *Stage) Clash(others, all []*Stage) error {
	own, mayClash := s.opened.(stage.Clasher)
	for i := 0; mayClash && i < len(others); i++ {
		other, isSource := others[i].opened.(stage.Source)
		if !isSource || s.Source.IDPrefix != others[i].Source.IDPrefix {
			continue
		}
		cause := own.Clash(other)
		for j := 0; cause != nil && j < len(all); j++ {
			if sink := all[j]; sink.Kind.Role == stage.RoleSink &&
				slices.Contains(sink.Wiring.Owners, s.Name) && slices.Contains(sink.Wiring.Owners, others[i].Name) {
				return fmt.Errorf("it and %s would replace each other's documents in %s: %w", others[i].Name, sink.Name, cause)
			}
		}
	}
	return nil
}
