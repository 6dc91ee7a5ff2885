package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"harvest/pkg/source/web/internal/markup"
)

// sounding is what a site has at an address far along a series. Nothing on the pages
// of an archive tells it from a calendar, but only a calendar goes on there.
type sounding struct {
	address string
	// isClear is false if the site did not answer.
	isClear  bool
	likeness markup.Likeness
	links    []link
}

// sound makes no record of what it fetches. What the crawl may not fetch is as good as missing.
func (v *visit) sound(ctx context.Context, address string) sounding {
	s := sounding{address: address, isClear: true}
	target, err := url.Parse(address)
	if err != nil || !v.site.Allows(target) || !v.isIncluded(address) {
		return s
	} else if v.outcome.Rest > 0 {
		return sounding{}
	}
	q := query{address: target, mayBePrivate: v.mayBePrivate(), wants: v.wants}
	r, err := v.getAfterGap(ctx, q)
	if err == nil {
		r, err = v.acceptSession(ctx, address, q, r)
	}
	switch {
	case err != nil:
		return sounding{}
	case r.Status >= http.StatusInternalServerError, r.Status == http.StatusTooManyRequests, r.Status == http.StatusRequestTimeout:
		v.outcome.Rest = min(r.RetryAfter(), maxCrawlDelay)
		return sounding{}
	case !r.isSuccess():
		return s
	}
	p, err := markup.Read(r.Body, r.Header.Get("Content-Type"))
	if err != nil {
		return sounding{}
	}
	s.likeness, s.links = p.Likeness, v.linksOf(p, p.BaseOf(r.address))
	return s
}

func (s sounding) goesOn(way direction) bool {
	return slices.ContainsFunc(s.links, func(l link) bool { return wayBetween(s.address, l.address) == way })
}

// isCalendar is for a date at which a series goes on. It tells numbers from
// months: after /281012 a catalogue has /281013, and a calendar /281101.
func (v *visit) isCalendar(ctx context.Context, far date, way direction) bool {
	return far.joined == 0 || slices.ContainsFunc(v.sound(ctx, far.atTurnOfYear(way).String()).links, func(l link) bool {
		d, isDated := dateIn(l.address)
		return isDated && d.value == far.value+int64(way)
	})
}

// isEndlessCalendar reports whether the site makes pages that say what this one says for any time.
func (v *visit) isEndlessCalendar(ctx context.Context, says kinship, d date, way direction) bool {
	s := v.sound(ctx, d.far(way).String())
	return s.goesOn(way) && kinshipOf(s.address, s.likeness.Words, s.links, true) == says && v.isCalendar(ctx, d.far(way), way)
}

// hasEnd reports whether a link is a step along a series that is known to end.
func (v *visit) hasEnd(ctx context.Context, address string) bool {
	if d, isDated := dateIn(v.page.url); isDated {
		way := wayBetween(v.page.url, address)
		if s := v.sound(ctx, d.far(way).String()); !s.isClear || s.goesOn(way) && v.isCalendar(ctx, d.far(way), way) {
			return false
		}
	}
	s := v.sound(ctx, farNumbered(v.page.url, address))
	return s.isClear && !s.goesOn(forth) && v.linksAgainTo(ctx, address)
}

// linksAgainTo tells a series from numbers that are made up at each request, as
// the time is in ?t=1700000000. Those have no end, though no far page leads further.
func (v *visit) linksAgainTo(ctx context.Context, address string) bool {
	return slices.ContainsFunc(v.sound(ctx, v.page.url).links, func(l link) bool { return l.address == address })
}

func (v *visit) isAtDefaultDepth() bool { return v.Depth == deepest && v.trail.depth == deepest }

// markSequels lets a long series, whose pages lead only to their neighbours, go on past the default depth.
func (v *visit) markSequels(ctx context.Context, links []link) {
	isAsked := make(map[direction]bool)
	for i, l := range links {
		if way := wayBetween(v.page.url, l.address); l.kind == toPage && way != 0 && !isAsked[way] && farNumbered(v.page.url, l.address) != "" {
			if isAsked[way] = true; v.hasEnd(ctx, l.address) {
				links[i].kind = toSequel
			}
		}
	}
}
