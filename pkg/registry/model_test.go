package registry_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"harvest/pkg/record"
	"harvest/pkg/registry"
)

// history makes the messages for a few versions of a few records, through two
// merged branches that split, filter and share documents. It returns them with
// what the newest versions yield.
func history(random *rand.Rand) (messages []*record.Record, want documents) {
	want = documents{}
	for _, origin := range []string{"a", "b", "c"} {
		var newest []*record.Record
		for version := range 1 + random.Int64N(4) {
			newest = yield(random, origin, version+1)
			messages = append(messages, newest...)
		}
		for _, r := range newest {
			if !r.Deleted {
				want[r.ID] = string(r.Body)
			}
		}
	}
	for range random.IntN(6) {
		messages = append(messages, messages[random.IntN(len(messages))])
	}
	random.Shuffle(len(messages), func(i, j int) { messages[i], messages[j] = messages[j], messages[i] })
	return messages, want
}

func yield(random *rand.Rand, origin string, version int64) (messages []*record.Record) {
	if random.IntN(5) == 0 {
		return []*record.Record{deletion(origin, version)}
	}
	ids := []string{origin + "#1", origin + "#2", origin + "#3", "shared1", "shared2", "shared3"}
	random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	for branch := range 2 {
		path, count := record.Step{Index: branch + 1, Count: 2}.Part(), random.IntN(3)
		if count == 0 {
			messages = append(messages, filtered(origin, version, path))
		}
		for i := range count {
			id, body := ids[0], "the same for all"
			if ids = ids[1:]; id[1] == '#' {
				body = fmt.Sprint("content", random.IntN(2))
			}
			messages = append(messages, part(origin, version, path.Then(record.Step{Index: i + 1, Count: count}.Part()), id, body))
		}
	}
	return messages
}

// loaderCopy is a sink process that the schedule moves one action at a time.
type loaderCopy struct {
	worker    *registry.Worker
	unacked   []*record.Record
	work      registry.Work
	performed int
}

func TestAnyScheduleLeavesTheNewestVersions(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, address string) {
		opened := open(t, address)
		for seed := range uint64(60) {
			t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 0))
				g := newTarget(t, opened)
				g.options.CanFind = seed%2 == 0
				g.options.MaxWrites = int(seed % 3)
				queued, want := history(random)
				runSchedule(g, random, queued)
				g.confirm("s")
				g.mustHold(want)
			})
		}
	})
}

func runSchedule(g *target, random *rand.Rand, queued []*record.Record) {
	copies := []*loaderCopy{{worker: g.newWorker()}, {worker: g.newWorker()}}
	for turns := 0; len(queued)+len(copies[0].unacked)+len(copies[1].unacked) > 0; turns++ {
		if turns > 20_000 {
			g.t.Fatalf("the schedule does not end")
		}
		switch c := copies[random.IntN(2)]; {
		case len(c.unacked) == 0:
			size := min(len(queued), 1+random.IntN(5))
			c.unacked, queued = queued[:size:size], queued[size:]
			c.work = registry.NewWork(c.unacked)
		case random.IntN(20) == 0: // killed
			check(g.t, c.worker.Close())
			queued = slices.Concat(queued, c.unacked)
			*c = loaderCopy{worker: g.newWorker()}
		case c.performed < len(c.work.Writes):
			g.performUnreliably(random, c.work.Writes[c.performed])
			c.performed++
		case c.work.IsDone():
			c.unacked = nil
		case random.IntN(15) == 0: // the answer to the commit is lost
			g.step(c.worker, c.work)
		default:
			c.work, _ = g.step(c.worker, c.work)
			c.performed = 0
		}
	}
}

func (g *target) performUnreliably(random *rand.Rand, w *registry.Write) {
	_, exists := g.documents[w.Record.ID]
	if g.options.CanFind && w.Action == registry.Add && exists {
		g.t.Fatalf("%s is added twice, after %v", w.Record.ID, g.writes)
	}
	switch random.IntN(12) {
	case 0: // the request is lost
	case 1: // the reply is lost
		g.perform(w)
		w.Outcome = registry.Outcome{}
	default:
		g.perform(w)
	}
}
