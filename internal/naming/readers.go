package naming

import (
	"context"
	"slices"
	"strings"

	"harvest/internal/originals"
)

// FlowsOfSources lists the flows that read or make any of these sources.
func (s Stores) FlowsOfSources(ctx context.Context, sources ...string) ([]string, error) {
	return s.flowsWithSource(ctx, func(source string) bool { return slices.Contains(sources, source) })
}

// FlowsOfPlaces takes flows, and stages or subflows as flow.stage. It lists their flows, and any
// other that reads a source which is called after one of their stages, and so is renamed with it.
func (s Stores) FlowsOfPlaces(ctx context.Context, places ...string) ([]string, error) {
	names, err := s.flowsWithSource(ctx, func(source string) bool {
		return slices.ContainsFunc(places, func(place string) bool { return strings.HasPrefix(source+".", place+".") })
	})
	for _, place := range places {
		flow, _, _ := strings.Cut(place, ".")
		names = append(names, flow)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (s Stores) flowsWithSource(ctx context.Context, isWanted func(source string) bool) (names []string, err error) {
	flows, err := s.flows(ctx)
	if err != nil {
		return nil, err
	}
	// A flow that has only run in parts may have no names stored but these.
	stored, err := s.Originals.StageNames(ctx)
	if err != nil {
		return nil, err
	}
	for name, stages := range stored {
		f := flows[name]
		for _, stage := range stages {
			f.Stages = append(f.Stages, Stage{Name: stage})
		}
		flows[name] = f
	}
	feeds, err := s.Originals.Feeds(ctx, "", "")
	if err != nil {
		return nil, err
	}
	isReader := make(map[string]bool)
	for _, feed := range feeds {
		isReader[feed.Reader] = isReader[feed.Reader] || isWanted(feed.Source)
	}
	for name, f := range flows {
		// A window has no feed, nor has a source that is yet to read anything.
		if slices.ContainsFunc(f.Stages, func(stage Stage) bool {
			return isReader[qualified(name, stage.Name)] || isWanted(qualified(name, stage.Name)) || isWanted(stage.SourceName)
		}) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

func (s Stores) sharedSources(ctx context.Context, f Flow, v Vanished) (shared []string, err error) {
	place := map[string]string{KindSource: v.reader, KindFlow: v.Name, KindStage: qualified(f.Name, v.Name)}[v.Kind]
	feeds, err := s.Originals.Feeds(ctx, "", "")
	for _, source := range v.Sources {
		isAnother := func(feed originals.Feed) bool {
			return feed.Source == source && !strings.HasPrefix(feed.Reader+".", place+".")
		}
		if slices.ContainsFunc(feeds, isAnother) || slices.ContainsFunc(f.Stages, func(stage Stage) bool { return stage.SourceName == source }) {
			shared = append(shared, source)
		}
	}
	return shared, err
}
