package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"harvest/internal/originals"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// listing is a stage.Listing.
type listing struct {
	out              *sourceOutput
	source, position string
	feed             originals.Feed
	// terms are stored with each position.
	terms string
	// stored is nil if nothing is remembered. It belongs to the deliverer.
	stored *originals.Listing
	// file is nil unless the listing has a run of its own.
	file *fileRun
}

func (o *sourceOutput) Listing(source, name string) (stage.Listing, error) {
	l := &listing{out: o, source: o.sourceName(source)}
	if err := (&record.Record{Lineage: record.Lineage{Source: l.source}}).Check(); err != nil {
		return nil, err
	}
	if o.originals == nil || !o.wants(l.source) {
		return l, nil
	}
	listings, err := o.listingsOf(l.source)
	if err != nil {
		return nil, err
	}
	o.finding.Lock()
	defer o.finding.Unlock()
	if listings.MayRepeat(name) {
		if err := o.Flush(); err != nil {
			return nil, err
		}
	}
	var counts bool
	err = o.retry(func(ctx context.Context) error {
		shape, err := o.shapeOf(ctx, listings.Feed)
		if err == nil {
			l.stored, err = listings.Find(ctx, name)
		}
		if err != nil {
			return err
		}
		terms, former := originals.ParseTerms(l.stored.Terms)
		err = o.checkListing(ctx, listings.Feed, shape, former)
		l.terms, counts = shape.Terms(o.terms()), terms == o.terms()
		if o.shaping.IsSwept && shape.IDs == originals.MixedIDs && (former.IDs != shape.IDs || l.stored.Position == "") {
			l.stored.Began = o.began // Its last complete pass was under the old ids, so it settles nothing.
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if l.stored.Position == "" {
		// Its records may be sent by a run that saves no position.
		l.stored.Terms = l.terms
	}
	if name == stage.AgeListing {
		counts = !o.Source.AllowOlder
	}
	if l.feed = listings.Feed; counts && !o.Wiring.OnPipe {
		l.position = l.stored.Position
	} else if o.isTrial() && !counts && l.stored.Position != "" && name != stage.AgeListing {
		return l, l.Reset("")
	}
	return l, nil
}

// terms are the settings under which a position was reached. With others, the
// same input would have given other records, or left other originals.
func (o *sourceOutput) terms() string {
	if o.Source.IDPrefix == "" && !o.Source.AllowOlder && o.Source.KeepOriginals && o.Output.ContentType == o.Kind.ContentType {
		return ""
	}
	return fmt.Sprintf("%q %q %t %t", o.Source.IDPrefix, o.Output.ContentType, o.Source.AllowOlder, o.Source.KeepOriginals)
}

func (o *sourceOutput) feedOf(source string) (originals.Feed, error) {
	listings, err := o.listingsOf(source)
	return listings.Feed, err
}

func (o *sourceOutput) listingsOf(source string) (*originals.Listings, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if known := o.feeds[source]; known != nil {
		return known, nil
	}
	listings := &originals.Listings{Store: o.originals}
	err := o.retry(func(ctx context.Context) (err error) {
		listings.Feed, err = o.originals.Feed(ctx, o.reader(), source)
		return err
	})
	if err == nil {
		o.feeds[source] = listings
	}
	return listings, err
}

func (l *listing) Emit(r *record.Record) error { return l.out.add(r, nil, l) }

func (l *listing) Reject(r *record.Record, cause error) error { return l.out.add(r, cause, l) }

func (l *listing) Position() string { return l.position }

func (l *listing) Save(position string) error {
	if l.out.isTrial() {
		return l.out.intake.Err()
	}
	return l.Reset(position)
}

func (l *listing) Reset(position string) error {
	if strings.ToValidUTF8(position, "") != position || strings.ContainsRune(position, 0) {
		return errors.New("a listing's position must be text")
	}
	return l.markEvenInTrial(func(stored *originals.Listing, _ int64) { stored.Position, stored.Terms = position, l.terms })
}

func (l *listing) Begin() error {
	return l.mark(func(stored *originals.Listing, began int64) { stored.Began = began })
}

func (l *listing) Complete() error {
	// A source that was told to stop may have taken that for the end of its input.
	if err := l.out.intake.Err(); err != nil {
		return err
	}
	return l.mark(func(stored *originals.Listing, _ int64) { stored.Complete = stored.Began })
}

func (l *listing) mark(change func(*originals.Listing, int64)) error {
	if l.out.isTrial() {
		return l.out.intake.Err()
	}
	return l.markEvenInTrial(change)
}

func (l *listing) markEvenInTrial(change func(*originals.Listing, int64)) error {
	if l.stored == nil {
		return l.out.intake.Err()
	}
	return l.out.queue(found{listing: l, mark: change}, 0)
}

func (o *sourceOutput) Sources() (names []string, err error) {
	if o.originals == nil {
		return nil, nil
	}
	var feeds []originals.Feed
	err = o.retry(func(ctx context.Context) (err error) {
		feeds, err = o.originals.Feeds(ctx, o.reader(), "")
		return err
	})
	for _, feed := range feeds {
		names = append(names, feed.Source)
	}
	return names, err
}

func (o *sourceOutput) Sweep(source string, whole bool) error {
	source = o.sourceName(source)
	if o.originals == nil {
		o.log.Warn("without a database, records that have vanished are not noticed", "source", source)
	}
	if o.originals == nil || o.isTrial() || !o.wants(source) {
		return nil
	}
	if err := cmp.Or(o.Flush(), o.intake.Err()); err != nil {
		return err
	}
	feed, err := o.feedOf(source)
	if err != nil {
		return err
	}
	sweep := originals.Sweep{Feed: feed, RunBegan: o.began, Retire: whole || o.isInFlow(), Whole: whole,
		IDPrefix: o.Source.IDPrefix, Send: o.sendStoredNow}
	err = o.retry(func(ctx context.Context) error { return o.originals.Sweep(ctx, sweep) })
	if held, isHeld := errors.AsType[originals.HeldError](err); isHeld {
		o.hold(held)
		return nil
	} else if err != nil {
		return err
	}
	return o.retry(func(ctx context.Context) error { return o.settleIDs(ctx, feed) })
}

func (o *sourceOutput) hold(held originals.HeldError) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.Wiring.StaysUp {
		o.log.Warn("some removals are not made", "cause", held)
	} else if !slices.Contains(o.held, error(held)) {
		o.held = append(o.held, held)
	}
}

func (o *sourceOutput) sendStored(records []*record.Record) error {
	for _, r := range records {
		if err := o.queue(found{record: r, isStored: true}, len(r.Body)); err != nil {
			return err
		}
	}
	return nil
}

func (o *sourceOutput) sendStoredNow(records []*record.Record) error {
	if err := o.sendStored(records); err != nil {
		return err
	}
	return o.Flush()
}
