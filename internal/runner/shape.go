package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"harvest/internal/originals"
	"harvest/pkg/stage"
)

// shaping compares the shape in which a source is read with those in which it
// has been. The zero value is for a source that is not stage.Shaped.
type shaping struct {
	stage.Shape
	digests originals.Shape
	// One of these is digests.IDs.
	idsInFlow, idsAlone string
	// feeds is guarded by sourceOutput.finding.
	feeds map[originals.Feed]*originals.Shape
}

func (r *run) newShaping(source stage.Source) shaping {
	shaped, isShaped := source.(stage.Shaped)
	if !isShaped {
		return shaping{}
	}
	digest := func(texts ...string) string {
		return fmt.Sprintf("%x", xxhash.Sum64String(fmt.Sprintf("%q", texts))>>16)
	}
	s := shaping{Shape: shaped.Shape(), feeds: make(map[originals.Feed]*originals.Shape)}
	s.idsInFlow, s.idsAlone = digest(r.Source.IDPrefix, s.IDs, s.Part), digest(r.Source.IDPrefix, s.IDs)
	if r.isInFlow() {
		s.digests = originals.Shape{IDs: s.idsInFlow, Dates: digest(s.Dates)}
	} else {
		s.digests = originals.Shape{IDs: s.idsAlone, Dates: digest(s.Dates), Place: digest(s.Place)}
	}
	return s
}

// ownsFeeds is false for a lone job that may share its feeds with others.
func (o *sourceOutput) ownsFeeds() bool { return o.isInFlow() || o.shaping.IsWhole }

// shapeOf returns the shape for a feed's listings to store, or refuses to read it.
func (o *sourceOutput) shapeOf(ctx context.Context, feed originals.Feed) (*originals.Shape, error) {
	if known := o.shaping.feeds[feed]; known != nil {
		return known, nil
	}
	now := new(o.shaping.digests)
	if o.shaping.feeds == nil || !o.ownsFeeds() {
		return now, nil
	}
	former, err := o.originals.Shapes(ctx, feed)
	if err == nil && len(former) == 0 {
		err = o.succeedOthers(ctx, feed)
	} else if err == nil {
		err = o.reshape(ctx, feed, now, former)
	}
	if err == nil {
		o.shaping.feeds[feed] = now
	}
	return now, err
}

func (o *sourceOutput) reshape(ctx context.Context, feed originals.Feed, now *originals.Shape, former []originals.Shape) error {
	hasNewIDs := slices.ContainsFunc(former, func(s originals.Shape) bool { return s.IDs != now.IDs })
	hasNewDates := slices.ContainsFunc(former, func(s originals.Shape) bool { return s.Dates != now.Dates })
	if hasNewIDs && (o.shaping.IsWhole || o.shaping.IsSwept) {
		// The sweep may be held, or the run may not get that far.
		now.IDs = originals.MixedIDs
		hasNewIDs = slices.ContainsFunc(former, func(s originals.Shape) bool { return s.IDs != originals.MixedIDs })
	} else if hasNewIDs {
		if err := o.allowNewIDs(ctx, feed); err != nil {
			return err
		}
	}
	if hasNewDates {
		if err := o.forgetDates(ctx, feed); err != nil {
			return err
		}
	}
	if !hasNewIDs && !hasNewDates {
		return nil
	}
	return o.originals.Reshape(ctx, feed, *now)
}

// checkListing judges a shared feed by the listings that this job reads again.
// Its dates stay, since they guard other jobs' records too.
func (o *sourceOutput) checkListing(ctx context.Context, feed originals.Feed, now *originals.Shape, former originals.Shape) error {
	if o.ownsFeeds() || o.shaping.Place == "" || former.Place != now.Place || former.IDs == now.IDs {
		return nil
	} else if !o.shaping.IsSwept {
		return o.allowNewIDs(ctx, feed)
	}
	now.IDs, o.shaping.feeds[feed] = originals.MixedIDs, now
	return nil
}

func (o *sourceOutput) allowNewIDs(ctx context.Context, feed originals.Feed) error {
	// Nothing says that a pipe leads where the last one did.
	if o.Source.KeepOldIDs || o.Wiring.OnPipe {
		return nil
	}
	if hasRecords, err := o.originals.HasRecords(ctx, feed); err != nil || !hasRecords {
		return err
	}
	otherJob := ""
	if !o.isInFlow() {
		otherJob = "\n  if another job read it so: give this one a source-name of its own"
	}
	return fmt.Errorf("the source %q has records that were read with another %s, so reading it now could double them\n"+
		"  if the change is a mistake: undo it\n"+
		"  if the old ids are to go: %s\n"+
		"  if they are to stay, or the ids are the same: give keep-old-ids for one run%s", feed.Source, o.shaping.Settings, o.shaping.HowToSweep, otherJob)
}

// forgetDates keeps dates from being compared with those of another kind.
func (o *sourceOutput) forgetDates(ctx context.Context, feed originals.Feed) error {
	if o.isTrial() {
		return fmt.Errorf("a new date-path drops the dates that guard the source %q against old dumps, which a trial could not undo; run without limit", feed.Source)
	}
	o.log.Info("date-path has changed, so the dates read before no longer count", "source", feed.Source)
	return o.originals.ForgetDates(ctx, feed, o.began)
}

// settleIDs is for when a feed has been swept.
func (o *sourceOutput) settleIDs(ctx context.Context, feed originals.Feed) error {
	o.finding.Lock()
	defer o.finding.Unlock()
	if now := o.shaping.feeds[feed]; now == nil || now.IDs != originals.MixedIDs {
		return nil
	}
	var since int64
	if !o.shaping.IsWhole {
		since = o.began
	}
	return o.originals.SettleIDs(ctx, feed, o.shaping.digests.IDs, since)
}
