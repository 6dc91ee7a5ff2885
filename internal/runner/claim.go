package runner

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"harvest/internal/guard"
	"harvest/pkg/stage"
)

// claim keeps two sinks from loading one source into one target, where each
// would take the other's documents for leftovers.
func (s *Stage) claim(claims *sync.Map, target any) error {
	type claim struct {
		target any
		source string
	}
	for _, source := range s.Wiring.Sources {
		if first, _ := claims.LoadOrStore(claim{target, source}, s.Name); first != s.Name {
			return fmt.Errorf("stage %s loads the records of %s into the same target; give each its own, "+
				"or let one sink read both inputs with a list in from. A copied folder is the same target until its .harvest-target is deleted", first, source)
		}
	}
	return nil
}

const lookTime = 5 * time.Second

// claimEarly stops a run before either of two such sinks has written. If one
// target is a copy of the other, the registry could not say later which has what.
func claimEarly(ctx context.Context, stages []*Stage) error {
	ctx, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	var claims sync.Map
	for _, s := range stages {
		sink, canLook := s.opened.(stage.Previewer)
		if !canLook || !slices.ContainsFunc(stages, func(other *Stage) bool { return other != s && other.Kind.Name == s.Kind.Name }) {
			continue
		}
		// A sink that cannot tell now makes its claim when it has found its target.
		identity, _ := guard.Call(func() (string, error) {
			target, isNew, err := sink.Look(ctx)
			if isNew || err != nil {
				return "", err
			}
			return target.Identity, nil
		})
		if identity == "" {
			continue
		} else if err := s.claim(&claims, identity); err != nil {
			return fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	return nil
}
