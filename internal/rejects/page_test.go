package rejects

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// wantCountsAndPagesTrue compares them with a reading of every row.
func (f fixture) wantCountsAndPagesTrue(total int) {
	f.Helper()
	var all, paged []string
	counts := make(map[string]int64)
	f.check(f.Each(f.Context(), Selection{}, func(r Reject) error {
		all, counts[r.Key+r.Source] = append(all, r.Handle), counts[r.Key+r.Source]+1
		return nil
	}))
	causes, err := f.Causes(f.Context(), Selection{}, 0)
	f.check(err)
	for _, c := range causes {
		for source, count := range c.Sources {
			if want := counts[c.Key+source]; count != want || want == 0 {
				f.Fatalf("%q of %s counts %d, not %d", c.Pattern, source, count, want)
			}
			delete(counts, c.Key+source)
		}
	}
	for after, hasMore := "", true; hasMore; hasMore = after != "" {
		var page []Reject
		page, after, err = f.Page(f.Context(), Selection{}, after, 4)
		f.check(err)
		for _, r := range page {
			paged = append(paged, r.Handle)
		}
	}
	if len(all) != total || len(counts) > 0 || !slices.Equal(all, paged) {
		f.Fatalf("of %d rejects, %d are listed and %d paged; uncounted: %v", total, len(all), len(paged), counts)
	}
}

func TestCountsAndPagesFollowEveryChange(t *testing.T) {
	f := newFixture(t)
	night := func(causes ...string) (messages []queue.Message) {
		for i := range 30 {
			r := &record.Record{ID: fmt.Sprint("urn:", i), Lineage: record.Lineage{Source: []string{"north", "south"}[i%2]}}
			messages = append(messages, queue.Message{Queue: errorQueue, Record: r.Rejected(errors.New(causes[i%len(causes)]), "dump", "")})
		}
		return messages
	}
	f.rejectAsSource(night("empty", "torn", "blank")...)
	f.wantCountsAndPagesTrue(30)
	again := night("empty", "torn", "smudged")
	_, err := Note(f.Context(), f.Session, Batch{Place: "dump", Rejected: again, IsOfSource: true, Began: time.Now().UnixMicro()})
	f.check(errors.Join(err, f.Broker.Send(f.Context(), again)))
	f.wantCountsAndPagesTrue(30)
	_, err = f.Discard(f.Context(), Selection{Key: keyOfCause("torn")})
	f.check(err)
	f.wantCountsAndPagesTrue(20)

	page, _, err := f.Page(f.Context(), Selection{ID: "urn:3"}, "", 4)
	f.check(err)
	_, err = f.Discard(f.Context(), Selection{Handle: page[0].Handle})
	f.check(err)
	f.wantCountsAndPagesTrue(19)
	if _, err := f.Get(f.Context(), errorQueue, page[0].Handle); !errors.Is(err, ErrGone) {
		t.Errorf("a discarded reject gave %v", err)
	}
	f.check(f.Session.Transact(f.Context(), func(tx database.Tx) error { return RenameSource(f.Context(), tx, "north", "south") }))
	f.wantCountsAndPagesTrue(19)
}

func TestCausesNameLines(t *testing.T) {
	for cause, want := range map[string][]Spot{
		"the record is not well-formed XML: line 3, column 14: the tag is not closed": {{3, 14}},
		"not valid: line 2: [rules.sch:9] no title; line 7: [a] no date":              {{2, 0}, {7, 0}},
		"map.xsl:12: XTMM9000: the deadline 4: passed":                                nil,
	} {
		if got := (Reject{Cause: cause}).Spots(); !slices.Equal(got, want) {
			t.Errorf("%s: got %v", cause, got)
		}
	}
	paths := []string{"/flow/lib/map.xsl", "/flow/map.xsl", "/flow/old/map.xsl"}
	for text, want := range map[string]string{"old/map.xsl": paths[2], "../lib/map.xsl": paths[0], "map.xsl": paths[1], "[map.xsl": paths[1], "remap.xsl": ""} {
		if got := fileEnding(text, paths); got != want {
			t.Errorf("%s is taken for %q", text, got)
		}
	}
}

func TestAWatchLeavesRejectsThatAreOnTheirWay(t *testing.T) {
	f, began := newFixture(t), time.Now()
	var watch Watch
	look := func(after time.Duration, want int) {
		t.Helper()
		_, err := watch.Refresh(f.Context(), f.Desk, AllErrors, began.Add(after))
		f.check(err)
		f.wantCountsAndPagesTrue(want)
	}
	own := []queue.Message{emptyEntry("a", "it is empty", record.Version{})}
	_, err := Note(f.Context(), f.Session, Batch{Place: "dump", Rejected: own})
	f.check(err)
	look(0, 1)
	look(time.Second, 1)
	f.check(f.Broker.Send(f.Context(), append(own, emptyEntry("b", "another program sent it", record.Version{}))))
	look(stillFor, 1)
	look(2*stillFor, 2)
}
