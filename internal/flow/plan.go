package flow

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"harvest/internal/config"
	"harvest/internal/runner"
	"harvest/internal/yamldoc"
	"harvest/pkg/stage"
)

// Plan is a flow's stages, set and wired as far as its mistakes allow.
type Plan struct {
	*Flow
	// Stages are in the file's order, with those of a subflow in its place.
	// None may be run while Problems finds a mistake.
	Stages []*runner.Stage

	kinds    map[string]stage.Kind
	top      *scope
	nodes    []*node
	nodeOf   map[*runner.Stage]*node
	problems yamldoc.Problems
	// subflows has each file that has been parsed, or why it could not be.
	subflows map[string]parsed
	members  int
}

// Plan makes new stages each time that it is called.
func (f *Flow) Plan(kinds []stage.Kind) *Plan {
	p := &Plan{Flow: f, kinds: make(map[string]stage.Kind), nodeOf: make(map[*runner.Stage]*node),
		problems: slices.Clone(f.problems), subflows: make(map[string]parsed)}
	for _, kind := range kinds {
		p.kinds[kind.Name] = kind
	}
	p.top = &scope{document: f.document(&p.problems)}
	if p.enterTop() {
		p.wire()
	}
	for _, n := range p.nodes {
		p.Stages, p.nodeOf[n.Stage] = append(p.Stages, n.Stage), n
	}
	p.keepPrivate()
	return p
}

// Problems lists the mistakes and warnings. What depends on the machine, such
// as a variable that is not set, counts only for the stages that are needed.
func (p *Plan) Problems(needed []*runner.Stage) yamldoc.Problems {
	all := slices.Clone(p.problems)
	for _, s := range needed {
		all = append(all, p.nodeOf[s].local...)
	}
	return all
}

// StoreProblems lists what keeps this machine from finding the flow's queues and database.
func (p *Plan) StoreProblems() yamldoc.Problems { return slices.Clone(p.local) }

// Open opens those of stages whose settings could be read, and lists what they
// find wrong, such as a stylesheet that does not compile. Close them afterwards.
// It is for trying them: they keep the live settings that Tried names.
func (p *Plan) Open(ctx context.Context, stages []*runner.Stage, env stage.Env) yamldoc.Problems {
	ready, problems := p.giveLiveValues(ctx, stages)
	return append(problems, p.OpenToRun(ctx, ready, env)...)
}

// OpenToRun is Open for stages that are to run, which get their live settings then.
func (p *Plan) OpenToRun(ctx context.Context, stages []*runner.Stage, env stage.Env) (problems yamldoc.Problems) {
	for i, s := range stages {
		if n := p.nodeOf[s]; n.canOpen {
			err := s.Open(ctx, env)
			if err == nil {
				err = s.Clash(stages[:i], p.Stages)
			}
			if err != nil {
				problems.Add(n.placeOf(err), "stage %s: %v", n.ownName, err)
			}
		}
	}
	return problems
}

// Files lists the flow's file, its subflows, and the paths in the settings of stages.
func (p *Plan) Files(stages []*runner.Stage) []string {
	files := append(slices.Collect(maps.Keys(p.subflows)), p.path)
	for _, s := range stages {
		for _, paths := range p.nodeOf[s].paths {
			files = append(files, paths...)
		}
	}
	return files
}

// Find returns the stage called name, or all the stages of a subflow.
func (p *Plan) Find(name string) (found []*runner.Stage, err error) {
	var names []string
	for _, s := range p.Stages {
		if names = append(names, s.Name); s.Name == name || strings.HasPrefix(s.Name, name+".") {
			found = append(found, s)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("the flow has no stage %s%s", name, config.Suggest(name, names))
	}
	return found, nil
}

// WithRole returns the stages that have role.
func (p *Plan) WithRole(role stage.Role) []*runner.Stage {
	return slices.DeleteFunc(slices.Clone(p.Stages), func(s *runner.Stage) bool { return s.Kind.Role != role })
}

// Part returns the named stages and subflows, to run without the rest. A stage
// that is fed from elsewhere cannot know when its input has ended. So it stays
// up, with all that it feeds, unless it is to drain.
func (p *Plan) Part(names []string, drain bool) ([]*runner.Stage, error) {
	isHere := make(map[*runner.Stage]bool)
	for _, name := range names {
		found, err := p.Find(name)
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			isHere[s] = true
		}
	}
	for _, n := range p.upstreamFirst() {
		n.Wiring.StaysUp = !drain && isHere[n.Stage] && (len(n.Wiring.Borrowed) > 0 ||
			slices.ContainsFunc(n.Wiring.After, func(feeder *runner.Stage) bool { return !isHere[feeder] || feeder.Wiring.StaysUp }))
	}
	return slices.DeleteFunc(slices.Clone(p.Stages), func(s *runner.Stage) bool { return !isHere[s] }), nil
}

// Link is one way that records take. From or To is nil for a queue outside the flow.
type Link struct {
	From *runner.Stage
	// Output is empty for the main one.
	Output string
	Queue  string
	To     *runner.Stage
	// Formats are the tags of what goes this way.
	Formats []string
}

// Links lists the ways between stages, those out of a stage after those into it.
// Error queues are not among them.
func (p *Plan) Links() (links []Link) {
	for _, n := range p.upstreamFirst() {
		for _, pattern := range n.Wiring.Borrowed {
			links = append(links, Link{Queue: pattern, To: n.Stage, Formats: []string{anyFormat}})
		}
		for _, e := range n.edges {
			link := Link{From: n.Stage, Output: e.Output, Queue: e.Queue, Formats: n.out(e.Output).formats}
			if e.reader != nil {
				link.To = e.reader.Stage
			}
			if !e.Hollow {
				links = append(links, link)
			}
		}
	}
	return links
}

func (p *Plan) upstreamFirst() []*node {
	return slices.SortedStableFunc(slices.Values(p.nodes), func(a, b *node) int { return a.rank - b.rank })
}
