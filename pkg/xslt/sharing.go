package xslt

import "slices"

// sharing says when a global's value, or a key's index of a lookup tree, is the
// same in every run, so that it need be computed only once.
type sharing struct {
	// shareable is set if it depends on neither the input nor the clock.
	shareable bool
	// params are those that it depends on, which must have their defaults.
	params []*global
}

// canShare reports whether the run may use and publish a shared value. Times
// without a zone would compare differently under another implicit timezone.
func (r *run) canShare(s *sharing) bool {
	return s.shareable && r.Zone() == 0 && !slices.ContainsFunc(s.params, r.isSupplied)
}

// rewriteSharedValues finds the global variables and keys that can be shared.
// Lookup tables are among them.
func (c *compiler) rewriteSharedValues() {
	if !c.rewrites {
		return
	}
	candidates := map[*unit]*sharing{}
	var roots []*unit
	for _, g := range c.sheet.globals {
		candidates[&g.unit], roots = &g.sharing, append(roots, &g.unit)
	}
	for _, k := range c.sheet.keys {
		candidates[&k.unit], roots = &k.sharing, append(roots, &k.unit)
	}
	users := map[*unit][]*unit{}
	var perRun []*unit
	for u := range reachable(roots, func(u *unit) []*unit { return u.uses }) {
		for _, used := range u.uses {
			users[used] = append(users[used], u)
		}
		if u.perRun {
			perRun = append(perRun, u)
		}
	}
	usersOf := func(u *unit) []*unit { return users[u] }
	varying := reachable(perRun, usersOf)
	for u, s := range candidates {
		s.shareable = !varying[u]
	}
	for _, g := range c.sheet.globals {
		if !g.isParam {
			continue
		}
		for u := range reachable([]*unit{&g.unit}, usersOf) {
			if s := candidates[u]; s != nil && s.shareable {
				s.params = append(s.params, g)
			}
		}
	}
}

// reachable returns the units that next leads to from the roots, and the roots.
func reachable(roots []*unit, next func(*unit) []*unit) map[*unit]bool {
	seen := map[*unit]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; {
		u := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !seen[u] {
			seen[u], pending = true, append(pending, next(u)...)
		}
	}
	return seen
}
