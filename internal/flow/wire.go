package flow

import (
	"maps"
	"slices"

	"harvest/internal/config"
	"harvest/internal/runner"
	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// graph joins the stages of one flow.
type graph struct {
	*Flow
	byName map[string]*node
	// sources lists, sorted, the source stages upstream of each visited stage.
	// It is nil for one whose visit is under way.
	sources map[*node][]string
	formats map[*node]string
	edges   map[*node][]runner.Edge
}

// wire gives each consumer its own queue, and each producer an edge to each.
func (f *Flow) wire(nodes []*node) {
	g := &graph{Flow: f, byName: make(map[string]*node),
		sources: make(map[*node][]string), formats: make(map[*node]string), edges: make(map[*node][]runner.Edge)}
	for _, n := range nodes {
		g.byName[n.Name] = n
	}
	for _, n := range nodes {
		g.checkFrom(n)
	}
	for _, n := range nodes {
		if f.err() == nil {
			g.visit(n)
		}
	}
	if f.err() != nil {
		return
	}
	for _, n := range nodes {
		if n.Kind.Role != stage.RoleSink && len(g.edges[n]) == 0 {
			f.complain(n.at, "no stage reads from %s, so its records would go nowhere", n.Name)
		}
		// Any format: what was queued before a content-type changed is still read.
		n.Wiring.Input = queue.InFlow("*", f.Name, n.Name)
		n.Wiring.SourceName, n.Wiring.Sources = f.Name+"."+n.Name, g.sources[n]
		n.Wiring.Route = func(input string) runner.Route {
			if n.Kind.Role == stage.RoleSource {
				input = queue.InFlow(g.formats[n], f.Name, n.Name)
			}
			return runner.Route{Edges: g.edges[n], Errors: queue.Errors(input)}
		}
	}
}

func (g *graph) checkFrom(n *node) {
	switch isSource := n.Kind.Role == stage.RoleSource; {
	case isSource && len(n.from) > 0:
		g.complain(n.fromAt, "%s is a source, and takes no from", n.Name)
	case !isSource && len(n.from) == 0:
		g.complain(n.fromAt, "stage %s needs from: the stage or stages that it reads", n.Name)
	}
	for i, name := range n.from {
		switch feeder := g.byName[name]; {
		case feeder == nil:
			g.complain(n.fromAt, "there is no stage %s%s", name, config.Suggest(name, slices.Sorted(maps.Keys(g.byName))))
		case feeder.Kind.Role == stage.RoleSink:
			g.complain(n.fromAt, "%s is a sink, and has no output to read", name)
		case slices.Contains(n.from[:i], name):
			g.complain(n.fromAt, "from names %s twice", name)
		}
	}
}

// visit wires n's feeders to it, after their own.
func (g *graph) visit(n *node) {
	if sources, visited := g.sources[n]; visited {
		if sources == nil {
			g.complain(n.fromAt, "stage %s is fed by its own output", n.Name)
		}
		return
	}
	g.sources[n] = nil
	sources := []string{}
	if n.Kind.Role == stage.RoleSource {
		sources = append(sources, n.Name)
	}
	feeders := make([]*node, len(n.from))
	for i, name := range n.from {
		feeders[i] = g.byName[name]
		g.visit(feeders[i])
		sources = append(sources, g.sources[feeders[i]]...)
	}
	for _, feeder := range feeders {
		g.edges[feeder] = append(g.edges[feeder], runner.Edge{
			Queue: queue.InFlow(g.formats[feeder], g.Name, n.Name), Branch: g.branch(n, feeder, feeders)})
		n.Wiring.After = append(n.Wiring.After, feeder.Stage)
	}
	slices.Sort(sources)
	g.sources[n] = slices.Compact(sources)
	if g.formats[n] = queue.Format(n.Output.ContentType); n.Output.ContentType == "" && len(feeders) > 0 {
		g.formats[n] = g.formats[feeders[0]]
	}
}

// branch numbers feeder among those that carry the same sources, so that a
// sink can tell when it has heard from all of them.
func (g *graph) branch(n, feeder *node, feeders []*node) record.Part {
	var step record.Step
	own := g.sources[feeder]
	for _, other := range feeders {
		switch {
		case slices.Equal(g.sources[other], own):
			step.Count++
			if other == feeder {
				step.Index = step.Count
			}
		case feeder.Name < other.Name && slices.ContainsFunc(g.sources[other], func(s string) bool { return slices.Contains(own, s) }):
			g.complain(n.fromAt, "%s and %s share only some of their sources, so %s could not tell when a record is complete",
				feeder.Name, other.Name, n.Name)
		}
	}
	if step.Count == 1 {
		return ""
	}
	return step.Part()
}
