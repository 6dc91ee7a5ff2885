package web

import "context"

// starts brings stored trails up to date with where their seeds lead now, as a
// site may have moved since a page was last linked, and its seed been changed to match.
type starts struct {
	*crawl
	// former has, by digest, the seeds that have been taken out and that redirected.
	former map[string]string
	// known has nil for a seed that says nothing of where its site is.
	known map[string]*trail
}

func (c *crawl) newStarts(ctx context.Context, pass int64) (starts, error) {
	s := starts{c, make(map[string]string), make(map[string]*trail)}
	return s, c.store.eachLeftOver(ctx, pass, func(pages []*page) error {
		for _, p := range pages {
			if t := parseTrail(p.trail); !c.isOwn(t) && t.seed == digestOf(p.url) {
				s.former[t.seed] = p.url
			}
		}
		return nil
	})
}

// renew returns t with the present seed and home.
func (s starts) renew(ctx context.Context, t trail) (_ trail, err error) {
	start, isKnown := s.known[t.seed]
	if !isKnown {
		if start, err = s.find(ctx, t.seed); err != nil {
			return t, err
		}
		s.known[t.seed] = start
	}
	if start != nil {
		t.seed, t.home = start.seed, start.home
	}
	return t, nil
}

// find follows a seed's stored redirects. A former one gives way to the seed that it leads to.
func (s starts) find(ctx context.Context, seed string) (*trail, error) {
	at := next{s.seeds[seed], trail{seed: seed, marks: atStart}}
	if at.address == "" {
		at.address = s.former[seed]
	}
	for at.address != "" && at.redirects <= maxDetour {
		if digest := digestOf(at.address); !s.isOwn(at.trail) && s.seeds[digest] != "" {
			at.seed, at.home = digest, ""
		}
		stored, err := s.store.load(ctx, []string{at.address})
		if err != nil {
			return nil, err
		}
		p := stored.Get(at.address)
		if p != nil {
			if l, redirects := p.redirect(); redirects {
				at, _ = s.step(at.address, at.trail, l)
				continue
			}
		}
		if at.home != "" || at.seed != seed || p != nil && (p.hasRecord() || p.links != nil) {
			return &at.trail, nil
		}
		break
	}
	return nil, nil
}
