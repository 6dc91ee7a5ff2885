package web

import (
	"cmp"
	"context"
	"errors"
	"time"

	"harvest/internal/frontier"
	"harvest/pkg/database"
)

// lapsedFor is how long a page that has lost its record is still asked for, though nothing links to it.
const lapsedFor = 7 * day

// join takes up the pass under way, unless it was begun under other settings.
func (c *crawl) join(ctx context.Context) error {
	return c.store.inTurn(ctx, func(p *progress) error {
		if err := c.openListing(); err != nil {
			return err
		}
		// The runner takes the position away when all has to be sent again.
		isOutdated := c.listing.Position() != c.recipe() || c.Full || p.edition == 0
		if isOutdated || p.scope != c.digest() {
			if err := c.startOver(ctx, p, isOutdated); err != nil {
				return err
			}
		} else if p.phase != between {
			c.env.Log.Info("joining a pass that is under way")
		}
		over := time.Now()
		if c.Full {
			over = over.Add(longestPause)
		}
		if err := c.store.dropPauses(ctx, over); err != nil {
			return err
		}
		status, err := c.status(ctx)
		if c.firstPass = status.Pass; p.phase == between {
			c.firstPass++
		}
		p.worker, c.edition, c.hasHistory = c.store.session.ID(), p.edition, p.finished != 0
		return err
	})
}

func (c *crawl) startOver(ctx context.Context, p *progress, isOutdated bool) error {
	var isShared bool
	err := c.store.view(ctx, func(ctx context.Context, tx database.Tx) (err error) {
		isShared, err = c.store.isAnother(ctx, tx, p.worker)
		return err
	})
	if err != nil {
		return err
	} else if isShared {
		return errors.New("another process is crawling this source; to share the crawl, give the same settings, without full or a pipe")
	}
	// What came through the API is promised, so it is fetched before the next pass begins.
	if !c.IsEndless() && p.phase != between {
		status, err := c.status(ctx)
		if err == nil {
			err = c.retry(ctx, func(ctx context.Context) error {
				_, err := c.frontier.NextPass(ctx, status.Pass)
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	if p.phase, p.scope = between, c.digest(); isOutdated {
		p.edition++
	}
	// The edition must have risen before the position says that all is in order.
	if err := c.store.note(ctx, p, c.store.session.ID()); err != nil {
		return err
	} else if err := c.listing.Save(c.recipe()); err != nil {
		return err
	}
	return c.out.Flush()
}

// advance is for an empty frontier. It takes the crawl to its next phase, and
// reports whether the run is over.
func (c *crawl) advance(ctx context.Context) (isOver bool, err error) {
	err = c.store.inTurn(ctx, func(p *progress) error {
		status, err := c.status(ctx)
		if err != nil || !status.Finished() {
			return err
		}
		due := time.UnixMicro(p.finished).Add(c.RevisitEvery)
		switch {
		case p.phase == following:
			p.phase = revisiting
			return c.revisit(ctx, status.Pass)
		case p.phase == revisiting:
			p.phase, p.finished, c.hasHistory = between, time.Now().UnixMicro(), true
			return c.finish(ctx, status.Pass)
		case status.Pass < c.firstPass || c.IsEndless() && time.Now().After(due):
			return c.begin(ctx, p)
		}
		if isOver = !c.IsEndless(); !isOver {
			c.nextLook, c.lookedPass = due, status.Pass
		}
		return nil
	})
	return isOver, err
}

func (c *crawl) begin(ctx context.Context, p *progress) error {
	if c.IsEndless() {
		_ = c.troubles.report() // Each was logged in its time.
	}
	c.traps.forget()
	c.noticed.Clear()
	// The listing's pass must have begun before any process can emit a page of this one.
	if err := c.markListing(func() error { return c.listing.Begin() }); err != nil {
		return err
	}
	return c.retry(ctx, func(ctx context.Context) error {
		isRenewed, err := c.frontier.Renew(ctx, c.seedEntries()...)
		if isRenewed && err == nil {
			p.phase = following
		}
		return err
	})
}

func (c *crawl) markListing(mark func() error) error {
	if err := c.openListing(); err != nil {
		return err
	} else if err := mark(); err != nil {
		return err
	}
	return c.out.Flush()
}

// isStillWanted is for a page that a pass has not come to.
func (c *crawl) isStillWanted(p *page) bool { return c.isWantedBy(parseTrail(p.trail), p) }

func (c *crawl) isWantedBy(t trail, p *page) bool {
	isRecent := p.state == lapsed && time.Since(time.UnixMicro(p.answered)) < lapsedFor
	if t.has(atFormerHome) || p.state == moved && c.leadsInside(p, t) {
		t.home = hostOf(p.url)
	}
	return (p.hasRecord() || isRecent) && c.isOwn(t) && c.covers(c.presentAddress(p), t)
}

func (c *crawl) leadsInside(p *page, t trail) bool {
	l, redirects := p.redirect()
	return redirects && c.hasHost(hostOf(l.address), t)
}

// presentAddress differs from the page's own once ignore-param names one of its parameters.
func (c *crawl) presentAddress(p *page) string {
	address, _ := c.clean(p.url) // A visit says what is wrong with it.
	return cmp.Or(address, p.url)
}

// revisit schedules the records that nothing has led to. A page that has dropped
// out of a feed, or whose list was out of reach, has not gone until it says so.
func (c *crawl) revisit(ctx context.Context, pass int64) error {
	starts, err := c.newStarts(ctx, pass)
	if err != nil {
		return err
	}
	return c.store.eachLeftOver(ctx, pass, func(pages []*page) error {
		var entries []frontier.Entry
		for _, p := range pages {
			if p.pass == pass {
				continue
			}
			now, isWanted, err := starts.renew(ctx, p)
			if err != nil {
				return err
			} else if isWanted {
				entries = append(entries, now.entry(c.presentAddress(p)))
				p.describe(&entries[len(entries)-1])
			}
		}
		return c.schedule(ctx, entries)
	})
}

// finish lets the sweep delete the records that the pass has neither sent nor held.
func (c *crawl) finish(ctx context.Context, pass int64) error {
	err := c.store.eachLeftOver(ctx, pass, func(pages []*page) error {
		var held []string
		var changed, forgotten []*page
		for _, p := range pages {
			stays, err := c.stays(ctx, p, pass)
			switch {
			case err != nil:
				return err
			case p.hasRecord() && stays:
				held = append(held, p.url)
			case p.state == moved:
				// Where it has moved still matters, if it is a seed that is to be replaced.
				p.lapse()
				changed = append(changed, p)
			case p.hasRecord():
				p.forget()
				changed = append(changed, p)
			case p.state == plain || time.Since(time.UnixMicro(p.answered)) >= lapsedFor:
				forgotten = append(forgotten, p)
			}
		}
		if err := c.hold(held); err != nil {
			return err
		}
		return c.store.save(ctx, changed, forgotten)
	})
	if err != nil {
		return err
	} else if err := c.markListing(func() error { return c.listing.Complete() }); err != nil {
		return err
	}
	return c.out.Sweep(c.sourceName(), false)
}

// stays reports whether a page that is left over keeps its record.
func (c *crawl) stays(ctx context.Context, p *page, pass int64) (bool, error) {
	if address := c.presentAddress(p); p.pass != pass && address != p.url && c.isStillWanted(p) {
		// As after a redirect, it goes once its new address has answered.
		stored, err := c.store.load(ctx, []string{address})
		if err != nil {
			return false, err
		}
		heir := stored.Get(address)
		return heir == nil || heir.pass != pass || heir.failed == 1, nil
	} else if p.pass != pass {
		// Some other fetcher may have had it. Lone runs may each bring some of a source's seeds.
		return c.isStillWanted(p) || c.isLone() && !c.isOwn(parseTrail(p.trail)), nil
	}
	for range maxDetour + 1 {
		l, redirects := p.redirect()
		if !redirects {
			return false, nil
		}
		stored, err := c.store.load(ctx, []string{l.address})
		if err != nil {
			return false, err
		} else if p = stored.Get(l.address); p == nil || p.pass != pass || p.failed == 1 {
			break
		}
	}
	return true, nil
}
