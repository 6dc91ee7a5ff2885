package flow

import (
	"slices"

	"harvest/internal/runner"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// When a stage rejects a record, its other outputs say nothing of it, so that
// no sink removes anything. That leaves a gap in each branch that leads from
// them. Where a repair rejoins those branches, it takes their numbers and fills
// the gaps; if the repair fails too, they stay open.

// maxGaps bounds the branches that one repair can stand in for, which double with each diamond.
const maxGaps = 64

// splitRepairs picks the feeds that fill gaps in the others, those of the
// earliest stage first. A second repair of the same rejects is a branch like any other.
func splitRepairs(feeds []feed) (counted, repairs []feed) {
	isOpen := make(map[*node]bool)
	for _, f := range feeds {
		for rejecter := range f.gaps {
			isOpen[rejecter] = true
		}
	}
	for _, f := range feeds {
		if f.repairs == nil || slices.ContainsFunc(f.repairs, func(rejecter *node) bool { return !isOpen[rejecter] }) {
			counted = append(counted, f)
			continue
		}
		repairs = append(repairs, f)
		for _, rejecter := range f.repairs {
			isOpen[rejecter] = false
		}
	}
	slices.SortStableFunc(repairs, func(a, b feed) int { return a.repairs[0].rank - b.repairs[0].rank })
	return counted, repairs
}

func (s *stream) addGaps(gaps map[*node][]record.Part, branch record.Part) {
	for rejecter, branches := range gaps {
		for _, inner := range branches {
			if gap := branch.Then(inner); len(s.gaps[rejecter]) <= maxGaps && !slices.Contains(s.gaps[rejecter], gap) {
				s.gaps[rejecter] = append(s.gaps[rejecter], gap)
			}
		}
	}
}

// fillGaps joins each repair to n, once for each branch that it stands in for.
func (p *Plan) fillGaps(n *node, repairs, counted []feed) {
	complain := func(f feed, rejecter *node) {
		p.problems.Add(n.fromAt(), "%s could not tell which branch the repairs in %s stand in for; "+
			"give %s.rejected a repair of its own, and merge it with nothing before it rejoins", n.ownName, f.port, rejecter.Name)
	}
	for _, f := range repairs {
		gaps := n.in.gaps[f.repairs[0]]
		for _, rejecter := range f.repairs {
			if len(gaps) == 0 || len(gaps) > maxGaps || !slices.Equal(gaps, n.in.gaps[rejecter]) {
				complain(f, rejecter)
				break
			}
		}
		for i, gap := range gaps {
			p.join(n, f, runner.Edge{Branch: gap, Rejoins: true, Hollow: i > 0})
			n.in.addGaps(f.gaps, gap)
		}
	}
	for _, f := range repairs {
		for _, rejecter := range f.rejecters {
			delete(n.in.gaps, rejecter)
		}
	}
	for _, f := range counted {
		// A gap that the feed has itself was reported where it came together.
		if i := slices.IndexFunc(f.rejecters, func(r *node) bool { return n.in.gaps[r] != nil && f.gaps[r] == nil }); i >= 0 {
			complain(f, f.rejecters[i])
		}
	}
}

// pruneRepairs spares a repair the word of every record that needed none, if
// no sink wants it. The stages downstream of n must have been pruned.
func (n *node) pruneRepairs() {
	for _, e := range n.edges {
		reader := e.reader
		e.Rejoins = e.Rejoins || reader.in.repairs != nil && reader.Kind.Role == stage.RoleTransform && reader.queueDest == "" &&
			!slices.ContainsFunc(reader.edges, func(next *edge) bool { return !next.Rejoins })
		if !e.Rejoins || reader.in.repairs == nil {
			continue
		}
		for _, repair := range append(slices.Clone(reader.Wiring.Spared), reader.Stage) {
			if !slices.Contains(n.Wiring.Spared, repair) {
				n.Wiring.Spared = append(n.Wiring.Spared, repair)
			}
		}
	}
}
