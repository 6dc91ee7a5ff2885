package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"harvest/internal/originals"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// readAndRefill reads the source, and sends again the originals that the
// stages downstream have not had in their present form.
func (o *sourceOutput) readAndRefill(source stage.Source) error {
	defer o.measure()
	switch {
	case o.Reprocess && o.originals == nil:
		return errors.New("there are no originals without a database")
	case o.Reprocess:
		return o.refill(o.resend)
	case o.originals == nil || o.isTrial():
		return o.read(source)
	}
	var err error
	switch {
	case !o.Source.KeepOriginals:
		if err = o.refill(o.startOver); err == nil {
			err = o.readWhileRefilling(source)
		}
		// A lone source knows which sources are its own only once it has read them.
		if !o.isInFlow() && o.Source.Force && o.intake.Err() == nil && o.Flush() == nil {
			err = errors.Join(err, o.resend(o.began))
		}
	case o.refillsMeanwhile():
		if err = o.refill(o.resend); err == nil {
			err = o.readWhileRefilling(source)
		}
	default:
		// Reading comes first, so that nothing is sent twice. That a provider is
		// down is no reason to leave a target empty.
		if err = o.read(source); o.intake.Err() == nil && o.Flush() == nil {
			err = errors.Join(err, o.refill(o.resend))
		}
	}
	if err != nil || o.intake.Err() != nil {
		return err
	}
	return o.compact()
}

func (s *Stage) refillsMeanwhile() bool {
	return s.Wiring.StaysUp && s.isInFlow() && s.Source.KeepOriginals
}

// refillEvery is how often a source that stays up looks for changes downstream.
const refillEvery = time.Second

// readWhileRefilling is for a source that has no next run to catch up in. An
// original that is sent again keeps its age, so it cannot undo a newer one.
func (o *sourceOutput) readWhileRefilling(source stage.Source) error {
	if !o.Wiring.StaysUp {
		return o.read(source)
	}
	group, healthy := errgroup.WithContext(o.intake)
	reading, endReading := context.WithCancel(healthy)
	group.Go(func() error {
		defer endReading()
		return o.readUntil(reading, source)
	})
	group.Go(func() error { return o.refillUntil(reading, func() bool { return false }) })
	return group.Wait()
}

// refillUntil keeps looking for changes downstream, and for mended records.
func (o *sourceOutput) refillUntil(ctx context.Context, isOver func() bool) error {
	for tick := time.Tick(refillEvery); !o.isPartlyChosen() && !isOver(); {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		err := o.sendUnsent()
		if err == nil && o.Source.KeepOriginals {
			err = o.refillFrom(0, o.resend)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// refill calls send, if it is due, for what was last sent before a stamp.
func (o *sourceOutput) refill(send func(before int64) error) error {
	if o.isInFlow() {
		if err := o.awaitDownstream(); err != nil {
			return err
		}
	}
	var forced int64
	if o.Reprocess || o.Source.Force {
		forced = o.began
	}
	if err := o.refillFrom(forced, send); err != nil {
		return err
	}
	return o.sendUnsent()
}

// refillFrom sends what is older than forced too.
func (o *sourceOutput) refillFrom(forced int64, send func(before int64) error) error {
	var due int64
	if o.isInFlow() {
		err := o.retry(func(ctx context.Context) (err error) {
			due, err = o.originals.RefillDue(ctx, o.flow(), o.Name)
			return err
		})
		if err != nil {
			return err
		}
	}
	before := max(due, forced)
	if before == 0 {
		return nil
	}
	if err := send(before); err != nil || due == 0 || o.isTrial() || o.isPartlyChosen() {
		return err
	}
	return o.retry(func(ctx context.Context) error { return o.originals.NoteRefill(ctx, o.flow(), o.Name, due) })
}

// startOver refills without originals: the source is to read everything again,
// but that will not show what has been deleted. The deletions go first, so that
// the refill can be noted and an interrupted reading keeps its positions.
func (o *sourceOutput) startOver(before int64) error {
	if err := o.retry(func(ctx context.Context) error { return o.originals.ForgetPositions(ctx, o.reader()) }); err != nil {
		return err
	}
	return o.resend(before)
}

func (o *sourceOutput) compact() error {
	return o.retry(func(ctx context.Context) error { return o.originals.Compact(ctx, o.reader()) })
}

func (o *sourceOutput) resend(before int64) error {
	var feeds []originals.Feed
	var stamp int64
	err := o.retry(func(ctx context.Context) (err error) {
		if feeds, err = o.originals.Feeds(ctx, o.reader(), ""); err == nil {
			stamp, err = o.originals.Now(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	if o.Reprocess && len(feeds) == 0 {
		return errors.New("it has stored no originals yet; run the flow first")
	}
	feeds = slices.DeleteFunc(feeds, func(f originals.Feed) bool { return !o.isOwn(f) })
	var problems []error
	for _, feed := range feeds {
		problems = append(problems, o.resendFeed(feed, before, stamp))
	}
	return errors.Join(append(problems, o.Flush())...)
}

// isOwn minds that lone sources share their queue's originals: each has only those of the sources that it was given.
func (o *sourceOutput) isOwn(feed originals.Feed) bool {
	o.mutex.Lock()
	isGiven := o.feeds[feed.Source] != nil
	o.mutex.Unlock()
	return o.wants(feed.Source) && (o.isInFlow() || isGiven)
}

func (o *sourceOutput) resendFeed(feed originals.Feed, before, stamp int64) error {
	var hasOlder bool
	err := o.retry(func(ctx context.Context) (err error) {
		hasOlder, err = o.originals.HasOlder(ctx, feed, before)
		return err
	})
	if err != nil || !hasOlder {
		return err
	}
	cursor := o.originals.ReadDeletions(feed, before)
	if o.Source.KeepOriginals || o.Reprocess {
		o.log.Info("sending the originals through again", "source", feed.Source)
		cursor = o.originals.Read(feed, before)
	}
	for {
		var records []*record.Record
		err := o.retry(func(ctx context.Context) (err error) {
			records, err = cursor.Next(ctx)
			return err
		})
		if records = slices.DeleteFunc(records, func(*record.Record) bool { return !o.countTowardsLimit() }); err != nil {
			return err
		} else if len(records) == 0 {
			return o.reportLacking(feed, cursor.Lacking)
		}
		for _, r := range records {
			r.Version.Stamp = stamp
		}
		if err := o.sendStored(records); err != nil {
			return err
		}
	}
}

func (o *sourceOutput) reportLacking(feed originals.Feed, lacking int) error {
	if lacking == 0 {
		return nil
	}
	problem := fmt.Errorf("%d records of source %q were read without keep-originals, so they cannot be sent again", lacking, feed.Source)
	if o.Reprocess {
		return fmt.Errorf("%w; harvest run --force reads them anew", problem)
	}
	o.log.Warn("some records are not in the input any more", "cause", problem)
	return nil
}
