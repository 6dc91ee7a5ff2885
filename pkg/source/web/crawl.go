package web

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"harvest/internal/frontier"
	"harvest/internal/originals"
	"harvest/pkg/database"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

const listingName = "web"

// crawl is one process's part in a crawl. One goroutine uses it, and starts the visits.
type crawl struct {
	*fetcher
	out      stage.Output
	listing  stage.Listing
	frontier *frontier.Frontier
	store    *store
	// lasting is for a trial, whose store is temporary though its records are real.
	lasting *store
	leases  leases

	edition int64
	// firstPass is the one that this run is to see through.
	firstPass int64
	// hasHistory says that a pass has ended before.
	hasHistory bool
	// scheduled has the depth of some of the addresses that the pass has had, to spare the frontier.
	scheduled     map[string]int
	scheduledPass int64
	// pages counts towards max-pages.
	pages int
	// A process that stays up has nothing to begin or end before nextLook, while lookedPass lasts.
	nextLook   time.Time
	lookedPass int64
}

// Read implements stage.Source.
func (s *source) Read(ctx context.Context, out stage.Output) error {
	if chooser, chooses := out.(stage.Chooser); chooses && !chooser.Wants(s.sourceName()) {
		return nil
	}
	c := &crawl{fetcher: newFetcher(s), out: out}
	defer c.client.Close()
	if err := c.openListing(); err != nil {
		return err
	}
	if keeper, keeps := c.listing.(stage.Keeper); keeps && keeper.Feed() != 0 {
		return c.runOn(ctx, s.env.Database(), keeper.Feed())
	} else if s.IsEndless() {
		return errors.New("listen needs a database, and a run without limit, or what is scheduled would be lost")
	}
	if db := s.env.Database(); db != nil {
		session, err := db.NewSession()
		if err != nil {
			return err
		}
		defer session.Close()
		c.lasting = &store{session, trialFeed, s.env.Outages}
	}
	db, err := database.OpenScratch(ctx)
	if err != nil {
		return err
	}
	return errors.Join(c.runOn(ctx, db, trialFeed), db.Close())
}

// openListing reads the listing afresh, since another process may have marked it.
func (c *crawl) openListing() (err error) {
	c.listing, err = c.out.Listing(c.sourceName(), listingName)
	return err
}

func (c *crawl) runOn(ctx context.Context, db *database.DB, feed int64) error {
	session, err := db.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	c.store = &store{session, feed, c.env.Outages}
	err = c.retry(ctx, func(ctx context.Context) (err error) {
		c.frontier, err = frontier.Open(ctx, db, originals.FrontierOf(feed), frontier.Options{
			Delay: time.Duration(c.Delay), Lease: c.Lease, Rest: c.Rest, Tries: c.Tries, RevisitShallower: c.Depth < deepest})
		return err
	})
	if err != nil {
		return err
	}
	defer c.frontier.Close()
	if !c.IsEndless() {
		return errors.Join(c.fetch(ctx), c.troubles.report())
	}
	group, serving := errgroup.WithContext(ctx)
	group.Go(func() error { return c.server.Serve(serving, c.frontier.Handler(c.env.Log), c.env.Log) })
	group.Go(func() error {
		if c.NoFetch {
			return c.watch(serving)
		}
		return c.fetch(serving)
	})
	if err := group.Wait(); ctx.Err() == nil || !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// retry sits out the database's outages. The end of ctx ends only the waiting.
func (c *crawl) retry(ctx context.Context, try func(context.Context) error) error {
	return c.env.Outages.Retry(ctx, func() error { return try(context.WithoutCancel(ctx)) })
}

func (c *crawl) schedule(ctx context.Context, entries []frontier.Entry) error {
	return c.retry(ctx, func(ctx context.Context) error {
		_, err := c.frontier.Schedule(ctx, entries...)
		return err
	})
}

func (c *crawl) status(ctx context.Context) (status frontier.Status, err error) {
	err = c.retry(ctx, func(ctx context.Context) error {
		status, err = c.frontier.Status(ctx)
		return err
	})
	return status, err
}

// poll is how soon a process learns of what others have done.
const poll = 200 * time.Millisecond

// watch is all that there is to do while others fetch.
func (c *crawl) watch(ctx context.Context) error {
	for err := c.schedule(ctx, c.seedEntries()); ; err = pause(ctx, poll) {
		var status frontier.Status
		if err == nil {
			status, err = c.status(ctx)
		}
		if err == nil && status.Failures > 0 {
			err = c.rejectFailures(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// rejectFailures puts the URLs whose leases have run out too often in the error queue.
func (c *crawl) rejectFailures(ctx context.Context) error {
	return c.retry(ctx, func(ctx context.Context) error {
		return c.frontier.HandOver(ctx, func(failures []frontier.Failure) error {
			for _, failure := range failures {
				address := withoutUser(failure.URL)
				r := &record.Record{ID: address, Lineage: record.Lineage{Source: c.sourceName()}}
				if err := c.out.Reject(r, fmt.Errorf("%s: after %d tries: %s", address, failure.Tries, failure.Cause)); err != nil {
					return err
				}
			}
			return c.out.Flush()
		})
	})
}
