package runner

import (
	"context"
	"slices"
	"strings"

	"harvest/internal/originals"
)

// succeedOthers is for a feed's first reading. A lone job cannot say that it has
// been retired, or that it has replaced another reader. But one that is given all
// of a named source, with the same ids, must sweep what has vanished in between.
func (o *sourceOutput) succeedOthers(ctx context.Context, feed originals.Feed) error {
	if !o.shaping.IsWhole || o.Source.Name == "" || o.Wiring.OnPipe {
		return nil
	}
	others, err := o.originals.Feeds(ctx, "", feed.Source)
	if err != nil {
		return err
	}
	flows, err := o.originals.StageNames(ctx)
	for i := 0; i < len(others) && err == nil; i++ {
		if others[i] == feed || o.isInFlow() && isStageOf(flows, others[i].Reader) {
			continue
		}
		var shapes []originals.Shape
		shapes, err = o.originals.Shapes(ctx, others[i])
		if err == nil && len(shapes) > 0 && !slices.ContainsFunc(shapes, o.shaping.differsFrom) {
			err = o.originals.Succeed(ctx, feed, others[i])
		}
	}
	return err
}

func isStageOf(flows map[string][]string, reader string) bool {
	flow, name, _ := strings.Cut(reader, ".")
	return slices.Contains(flows[flow], name)
}

func (s shaping) differsFrom(other originals.Shape) bool {
	return other.IDs != s.idsInFlow && other.IDs != s.idsAlone || other.Dates != s.digests.Dates
}
