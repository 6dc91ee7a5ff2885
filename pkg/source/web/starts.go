package web

import (
	"context"
	"slices"
)

// starts brings stored trails up to date with where their seeds lead now, as a
// site may have moved since a page was last linked, and its seed been changed to match.
type starts struct {
	*crawl
	// former has, by digest, the addresses of the seeds that have been taken out.
	former map[string]string
	// known has nil for a seed that says nothing of where its site is.
	known map[string]*start
}

// start is where a seed's redirects end.
type start struct {
	trail
	hosts      []string
	isDetoured bool
}

func (c *crawl) newStarts(ctx context.Context, pass int64) (starts, error) {
	s := starts{c, make(map[string]string), make(map[string]*start)}
	if c.isLone() {
		return s, nil // Other seeds may be those of other runs.
	}
	err := c.store.eachLeftOver(ctx, pass, func(pages []*page) error {
		for _, p := range pages {
			if t := parseTrail(p.trail); !c.isOwn(t) {
				s.former[t.seed] = ""
			}
		}
		return nil
	})
	if err != nil || len(s.former) == 0 {
		return s, err
	}
	const noPass = -1
	return s, c.store.eachLeftOver(ctx, noPass, func(pages []*page) error {
		for _, p := range pages {
			digest := digestOf(p.url)
			if _, isFormer := s.former[digest]; isFormer {
				s.former[digest] = p.url
			}
		}
		return nil
	})
}

// renew returns the trail with which to visit a page that is left over, if it is still wanted.
func (s starts) renew(ctx context.Context, p *page) (_ trail, isWanted bool, err error) {
	was := parseTrail(p.trail)
	if was.seed != "" {
		was.marks &^= atStart // Its seed no longer redirects to it.
	}
	from, isKnown := s.known[was.seed]
	if !isKnown {
		if from, err = s.find(ctx, was.seed); err != nil {
			return was, false, err
		}
		s.known[was.seed] = from
	}
	if from == nil {
		return was, s.isWantedBy(was, p), nil
	}
	was.seed = from.seed
	now := was
	now.home, now.marks = from.home, was.marks&^atFormerHome
	if s.isWantedBy(now, p) && s.hasHost(hostOf(p.url), now) {
		return now, true, nil
	}
	// A page at a former home is asked once more, since it may lead to the present one.
	// It stays while the seed passes by that host, or may only have been led astray.
	if from.isDetoured && from.home == "" {
		now.home = was.home
	}
	if from.isDetoured || slices.Contains(from.hosts, hostOf(p.url)) {
		now.marks |= atFormerHome
	}
	return now, s.isWantedBy(was, p), nil
}

// find follows a seed's stored redirects. A former one gives way to a seed to which it has moved.
func (s starts) find(ctx context.Context, seed string) (*start, error) {
	at, found := next{s.seeds[seed], trail{seed: seed, marks: atStart}}, new(start)
	if at.address == "" {
		at.address = s.former[seed]
	}
	for at.address != "" && at.redirects <= maxDetour {
		if digest := digestOf(at.address); !s.isOwn(at.trail) && s.seeds[digest] != "" {
			at.seed, at.home = digest, ""
		}
		found.trail, found.hosts = at.trail, append(found.hosts, hostOf(at.address))
		stored, err := s.store.load(ctx, []string{at.address})
		if err != nil {
			return nil, err
		}
		p := stored.Get(at.address)
		if p != nil {
			if l, redirects := p.redirect(); redirects {
				at, _ = s.step(at.address, at.trail, l)
				found.isDetoured = found.isDetoured || l.kind == foundAt
				continue
			}
		}
		if at.home != "" || at.seed != seed || p != nil && (p.hasRecord() || p.links != nil) {
			return found, nil
		}
		break
	}
	return nil, nil
}
