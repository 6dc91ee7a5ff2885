package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	"harvest/internal/frontier"
	"harvest/pkg/record"
	"harvest/pkg/source/web/internal/reach"
)

// fetcher makes visits, any number at once. It writes nothing durable.
type fetcher struct {
	*source
	client       *reach.Client
	sites        *otter.Cache[string, *site]
	privateHosts *otter.Cache[string, bool]
	troubles     troubles
	traps        traps
	noticed      sync.Map
}

func newFetcher(s *source) *fetcher {
	return &fetcher{source: s, client: reach.NewClient(s.network), sites: newSiteCache(),
		privateHosts: otter.Must(&otter.Options[string, bool]{MaximumSize: 100_000, ExpiryCalculator: otter.ExpiryWriting[string, bool](time.Hour)}),
		troubles: troubles{patience: s.env.Outages.Patience, rest: s.Rest, staysUp: s.IsEndless(), log: s.env.Log,
			servers: make(map[string]*trouble), unreached: make(map[string]error)}}
}

// notice logs the first address of each host to which something has happened in a pass.
func (f *fetcher) notice(what, address string) {
	if _, isRepeat := f.noticed.LoadOrStore([2]string{what, hostOf(address)}, true); !isRepeat {
		f.env.Log.Warn(what, "first", address)
	}
}

// visit is one lease, and what comes of it.
type visit struct {
	*fetcher
	lease   frontier.Lease
	pass    int64
	edition int64
	trail   trail
	// page starts as it is stored, and ends as it is to be.
	page page
	// trusted is the stored page, if its validators count.
	trusted *page
	pauses  pauses
	// site is nil until the page may be asked for.
	site *site

	outcome frontier.Outcome
	next    []next
	// record is to be emitted or, with a rejection, to be rejected.
	record    *record.Record
	rejection error
	// isPage says that it counts towards max-pages, and isList that it is no input at all.
	isPage, isList bool
	// pausedOrigin has asked for a pause that the frontier does not keep.
	pausedOrigin string
	pauseEnds    time.Time
}

// isOver reports whether the URL is done with, for this pass.
func (v *visit) isOver() bool {
	return v.outcome.Verdict == frontier.Fetched || v.outcome.Verdict == frontier.Skipped
}

func (v *visit) run(ctx context.Context) {
	v.outcome, v.isList = frontier.Outcome{ID: v.lease.ID, Verdict: frontier.Skipped}, v.trail.has(listed)
	v.page.failed = 0
	if parseTrail(v.page.trail).has(wasPublic) && !v.Full {
		v.trail.marks |= wasPublic // A name that now leads inside is no more to be trusted than a link.
	}
	address, err := url.Parse(v.page.url)
	if _, unclean := v.clean(v.page.url); cmp.Or(unclean, err) != nil {
		v.reject(cmp.Or(unclean, err))
		return
	}
	if v.page.hasRecord() && !v.keeps(v.page.url) {
		v.page.lapse()
	}
	if v.site = v.consult(ctx, address); v.site != nil {
		v.fetch(ctx, address)
	}
	if !v.isOver() {
		return
	}
	links := unpackLinks(v.page.links)
	if v.next = v.follow(ctx, v.page.url, v.trail, links); v.page.state == moved && len(v.next) == 0 {
		v.page.state = lapsed
	}
	if l, redirects := soleRedirect(links); redirects {
		if len(v.next) == 0 && v.trail.has(atStart) && v.page.state == plain && v.rejection == nil {
			v.reject(fmt.Errorf("it redirects to %s, which is out of bounds; give that as the seed", hostOf(l.address)))
		}
	} else if v.site != nil && v.trail.has(atStart) && !v.isList && v.Depth >= deepest {
		v.next = append(v.next, v.sitemaps(ctx, address, v.trail, v.site)...)
	}
}

func (v *visit) mayBePrivate() bool { return v.trail.has(inside) && !v.trail.has(wasPublic) }

// consult returns what robots.txt says, or nil if the page cannot be asked for now.
func (v *visit) consult(ctx context.Context, address *url.URL) *site {
	origin := originOf(address)
	if cause := v.troubles.whyGivenUp(origin); cause != nil {
		v.leave(cause)
		return nil
	} else if ends := v.pauses[origin]; time.Now().Before(ends) {
		cause := fmt.Errorf("it has asked not to be visited before %s", ends.UTC().Format(time.RFC3339))
		v.await(origin, cause, time.Until(ends), true)
		return nil
	}
	s, isKnown := v.sites.GetIfPresent(origin)
	if isKnown = isKnown && (s.isPublic || v.mayBePrivate()); !isKnown {
		var r *reply
		var err error
		v.outcome.Verdict = frontier.Fetched
		if s, r, err = v.readRobots(ctx, address, v.mayBePrivate()); err != nil {
			v.sitOut(ctx, origin, fmt.Errorf("robots.txt: %w", err), r, true)
			return nil
		}
		v.sites.Set(origin, s)
		v.outcome.Took = r.took
	}
	if v.outcome.CrawlDelay = &s.Delay; s.isPublic {
		v.trail.marks |= wasPublic
	}
	if !isKnown && (v.Delay > 0 || s.Delay > 0) { // The request for robots.txt has its gap too.
		v.outcome.Verdict = frontier.Release
		return nil
	}
	return s
}

func (v *visit) fetch(ctx context.Context, address *url.URL) {
	if !v.site.Allows(address) {
		if v.trail.has(atStart) && v.page.state == plain {
			v.reject(errors.New("robots.txt forbids it"))
		}
		v.page.forget()
		return
	}
	q := query{address: address, mayBePrivate: v.mayBePrivate(), wants: v.wants}
	if v.page.edition != v.edition {
		v.page.etag, v.page.modified, v.page.digest = "", "", ""
	}
	if v.isAtDefaultDepth() { // Its stored links do not say which are sequels.
		v.page.etag, v.page.modified = "", ""
	}
	q.etag, q.modified, v.outcome.Verdict = v.page.etag, v.page.modified, frontier.Fetched
	r, err := v.get(ctx, q)
	if err == nil {
		r, err = v.acceptSession(ctx, v.page.url, q, r)
	}
	origin := originOf(address)
	if err != nil {
		v.retry(ctx, origin, err, nil)
		return
	}
	if v.outcome.Took = r.took; !r.isPrivate {
		v.trail.marks |= wasPublic
	}
	switch {
	case r.Status == http.StatusTooManyRequests, r.Status == http.StatusServiceUnavailable:
		v.sitOut(ctx, origin, errors.New(r.String()), r, false)
	case r.Status >= http.StatusInternalServerError, r.Status == http.StatusRequestTimeout:
		v.retry(ctx, origin, errors.New(r.String()), r)
	default:
		v.troubles.end(origin)
		v.interpret(ctx, r, q.etag != "" || q.modified != "")
	}
}

// acceptSession follows a redirect that only adds a session id, since the frontier would take it for a loop.
func (v *visit) acceptSession(ctx context.Context, address string, q query, r *reply) (*reply, error) {
	reference, _ := r.location()
	if reference == "" {
		return r, nil
	}
	target, err := resolve(q.address, reference)
	if same, _ := v.locate(q.address, reference); err != nil || same != address || target.String() == address {
		return r, nil
	}
	q.address, q.mayBePrivate = new(*q.address), q.mayBePrivate && r.isPrivate
	q.address.Path, q.address.RawPath, q.address.RawQuery = target.Path, target.RawPath, target.RawQuery
	if !v.site.Allows(q.address) {
		return r, nil
	}
	return v.getAfterGap(ctx, q)
}

// getAfterGap is for a further request under one lease.
func (v *visit) getAfterGap(ctx context.Context, q query) (*reply, error) {
	if err := pause(ctx, max(time.Duration(v.Delay), v.site.Delay, 2*v.outcome.Took)); err != nil {
		return nil, err
	}
	return v.get(ctx, q)
}

// reject sends the address to the error queue. Its record stays, and its old links are followed.
func (v *visit) reject(cause error) {
	if v.page.failed = 1; !v.trail.has(guessed) {
		v.record, v.rejection = &record.Record{ID: v.page.url}, fmt.Errorf("%s: %w", v.page.url, cause)
	}
}

// leave is reject for an outage. The next pass comes to the address again, unless it came through the API.
func (v *visit) leave(cause error) {
	if v.page.failed = 1; v.lease.Note == "" {
		v.reject(cause)
	}
}

// sitOut is for an outage, which costs the URL no try.
func (v *visit) sitOut(ctx context.Context, origin string, cause error, r *reply, isWhole bool) {
	var asked time.Duration
	if r != nil {
		if asked = r.RetryAfter(); asked > 0 {
			cause = fmt.Errorf("%w, and asks for a pause of %s", cause, asked)
			asked = min(asked, longestPause)
		}
	}
	switch {
	case ctx.Err() != nil:
		v.outcome.Verdict = frontier.Release
	case errors.Is(cause, reach.ErrPrivate) && v.trail.has(inside):
		v.reject(errors.New("its host had a public address, and now has a private one; if that is right, run once with full"))
	case errors.Is(cause, reach.ErrPrivate):
		v.reject(reach.ErrPrivate)
	default:
		if v.await(origin, cause, asked, isWhole); v.outcome.Rest < asked {
			v.pausedOrigin, v.pauseEnds = origin, time.Now().Add(asked)
		}
	}
}

// await gives the URL back until its server has rested, or leaves it if that would take too long.
func (v *visit) await(origin string, cause error, asked time.Duration, isWhole bool) {
	var triesAgain bool
	if v.outcome.Rest, triesAgain = v.troubles.wait(origin, cause, asked, isWhole); triesAgain {
		v.outcome.Verdict = frontier.Release
	} else {
		v.leave(cause)
	}
}

// retry is for a failure that may be the page's or the server's. The next visit
// asks for robots.txt first, and if that fails too it is an outage.
func (v *visit) retry(ctx context.Context, origin string, cause error, r *reply) {
	if ctx.Err() != nil || errors.Is(cause, reach.ErrPrivate) {
		v.sitOut(ctx, origin, cause, nil, false)
		return
	}
	v.sites.Invalidate(origin)
	if r != nil {
		v.outcome.Rest = min(r.RetryAfter(), maxCrawlDelay)
	}
	if v.lease.Try >= v.Tries || v.trail.has(guessed) {
		v.troubles.lose(origin, cause)
		v.reject(fmt.Errorf("after %d tries: %w", v.lease.Try, cause))
		return
	}
	rest := v.Rest
	if r != nil && r.Status == http.StatusInternalServerError { // Most often one page is at fault.
		rest = min(rest, time.Second)
	}
	v.outcome.Verdict, v.outcome.Cause, v.outcome.Rest = frontier.Retry, cause.Error(), max(rest, v.outcome.Rest)
}
