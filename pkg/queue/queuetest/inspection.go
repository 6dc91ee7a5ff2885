package queuetest

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"harvest/pkg/queue"
)

func (f *fixture) browse(rest string) ([]queue.Message, error) {
	var seen []queue.Message
	err := f.broker.Browse(f.ctx, f.name(rest), func(message queue.Message) error {
		seen = append(seen, message)
		return nil
	})
	return seen, err
}

func testBrowse(f *fixture) {
	f.send("in.a", "a1", "a2", "a3")
	f.send("in.b", "b😀")
	f.send("other", "other")

	seen, err := f.browse("in.>")
	f.must(err)
	slices.SortStableFunc(seen, func(a, b queue.Message) int { return strings.Compare(a.Queue, b.Queue) })
	taken := append(f.drain("in.a"), f.drain("in.b")...)
	f.wantIDs("browsed", seen, "a1", "a2", "a3", "b😀")
	f.wantIDs("left after browsing", taken, "a1", "a2", "a3", "b😀")
	for i := range min(len(seen), len(taken)) {
		problem := difference(seen[i].Record, taken[i].Record)
		if problem != "" || seen[i].Queue != taken[i].Queue || !seen[i].Arrived.Equal(taken[i].Arrived) {
			f.Errorf("browsed %+v but received %+v: %s", seen[i], taken[i], problem)
		}
	}

	for _, empty := range []string{"in.>", "in.a", "never", "never.>"} {
		seen, err = f.browse(empty)
		f.must(err)
		f.wantIDs(empty, seen)
	}

	f.send("other", "second")
	enough, visits := errors.New("enough"), 0
	err = f.broker.Browse(f.ctx, f.name("other"), func(queue.Message) error {
		visits++
		return enough
	})
	if !errors.Is(err, enough) || visits != 1 {
		f.Errorf("Browse returned %v after %d visits, want the visitor's error after one", err, visits)
	}
}

func testBrowseAdmitsACut(f *fixture) {
	ids := numbered("", 1500)
	f.send("in", ids...)
	seen, err := f.browse("in")
	if errors.Is(err, queue.ErrBrowseCut) && len(seen) > 0 && len(seen) < len(ids) {
		f.wantIDs("browsed before the cut", seen, ids[:len(seen)]...)
	} else {
		f.must(err)
		f.wantIDs("browsed", seen, ids...)
	}

	infos, err := f.broker.Queues(f.ctx, f.name("in"))
	f.must(err)
	if len(infos) != 1 || infos[0].Depth == 0 || infos[0].Depth != int64(len(ids)) && !infos[0].AtLeast {
		f.Errorf("Queues: got %+v, want a depth of %d or a lower bound", infos, len(ids))
	}
}

// wantDepths checks the queues that are not empty.
func (f *fixture) wantDepths(rest string, want map[string]int64) {
	f.Helper()
	infos, err := f.broker.Queues(f.ctx, f.name(rest))
	f.must(err)
	if !slices.IsSortedFunc(infos, func(a, b queue.Info) int { return strings.Compare(a.Name, b.Name) }) {
		f.Errorf("Queues(%s) is not in order of name: %+v", rest, infos)
	}
	got := map[string]int64{}
	for _, info := range infos {
		if !queue.Match(f.name(rest), info.Name) || queue.IsWildcard(info.Name) {
			f.Errorf("Queues(%s) lists %s", rest, info.Name)
		}
		if info.Depth != 0 {
			got[strings.TrimPrefix(info.Name, f.prefix)] = info.Depth
		}
	}
	if !maps.Equal(got, want) {
		f.Errorf("Queues(%s): got %v, want %v", rest, got, want)
	}
}

func testQueues(f *fixture) {
	f.wantDepths(">", nil)
	f.send("in.b", "b1")
	f.send("in.é", "é1")
	f.send("in", "1", "2", "3")
	f.send("other", "o1", "o2")
	f.wantDepths(">", map[string]int64{"in": 3, "in.b": 1, "in.é": 1, "other": 2})
	f.wantDepths("in.>", map[string]int64{"in": 3, "in.b": 1, "in.é": 1})
	f.wantDepths("in.*", map[string]int64{"in.b": 1, "in.é": 1})
	f.wantDepths("in", map[string]int64{"in": 3})

	// A message counts until it is acknowledged, and its outputs from then on.
	batches := f.hold(f.consume("other.>"), 2, 1)
	f.wantDepths("other.>", map[string]int64{"other": 2})
	f.must(batches[0].Commit(f.ctx, f.messages("in.b", "b2", "b3")))
	f.wantDepths(">", map[string]int64{"in": 3, "in.b": 3, "in.é": 1, "other": 1})
	f.must(batches[1].Commit(f.ctx, nil))
	f.wantDepths("other.>", nil)
}
