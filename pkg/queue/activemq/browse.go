package activemq

import (
	"context"
	"errors"
	"slices"

	"github.com/go-stomp/stomp/v3/frame"

	"harvest/pkg/queue"
)

// A browse ends, without saying so, at the broker's maxBrowsePageSize or at the
// queue's memory limit. Lacking statistics, we suspect that of one that reaches
// the default page size, or half of the least limit in common use.
const (
	suspectCount = 400
	suspectBytes = 512 << 10
)

// tally is what a browse showed of one queue.
type tally struct{ count, bytes int64 }

func (t tally) mayBeCut() bool { return t.count >= suspectCount || t.bytes >= suspectBytes }

// Browse shows what the broker will: by default 400 messages of each queue.
func (b *Broker) Browse(ctx context.Context, pattern string, visit func(queue.Message) error) error {
	if err := queue.CheckPattern(pattern); err != nil {
		return err
	}
	before, err := b.askStatistics(ctx, pattern)
	if errors.Is(err, errNoStatistics) {
		return b.browseBlind(ctx, pattern, visit)
	}
	if err != nil {
		return err
	}
	// Going by the list keeps the queues apart, and creates none.
	before = slices.DeleteFunc(before, func(info queue.Info) bool { return info.Depth == 0 })
	cut := false
	for _, info := range before {
		seen, err := b.browse(ctx, info.Name, visit)
		if err != nil {
			return err
		}
		if count := seen[info.Name].count; count < info.Depth && !cut {
			// A consumer may have taken the rest in the meantime.
			after, err := b.askStatistics(ctx, info.Name)
			if err != nil {
				return err
			}
			cut = len(after) > 0 && count < after[0].Depth
		}
	}
	if cut {
		return queue.ErrBrowseCut
	}
	return nil
}

func (b *Broker) browseBlind(ctx context.Context, pattern string, visit func(queue.Message) error) error {
	seen, err := b.browse(ctx, pattern, visit)
	if err != nil {
		return err
	}
	for _, shown := range seen {
		if shown.mayBeCut() {
			return queue.ErrBrowseCut
		}
	}
	return nil
}

func (b *Broker) countByBrowsing(ctx context.Context, pattern string) ([]queue.Info, error) {
	ignore := func(queue.Message) error { return nil }
	seen, err := b.browse(ctx, pattern, ignore)
	if err == nil && len(seen) == 0 {
		// A message on its way between two queues can slip past one browse.
		seen, err = b.browse(ctx, pattern, ignore)
	}
	var infos []queue.Info
	for name, shown := range seen {
		infos = append(infos, queue.Info{Name: name, Depth: shown.count, AtLeast: shown.mayBeCut()})
	}
	sortByName(infos)
	return infos, err
}

func (b *Broker) browse(ctx context.Context, pattern string, visit func(queue.Message) error) (map[string]tally, error) {
	c, err := b.dialer.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer c.close()
	if err := c.write(frame.New(frame.SUBSCRIBE, frame.Id, "0", frame.Destination, queuePrefix+pattern, "browser", "true")); err != nil {
		c.fail(err)
	}
	var decoder decoder
	seen := make(map[string]tally)
	for {
		f, err := c.reply(ctx)
		if err != nil {
			return nil, err
		}
		if f.Header.Get("browser") == "end" && f.Header.Get(frame.MessageId) == "0" {
			return seen, nil
		}
		name := queueOf(f)
		if !isListed(pattern, name) {
			continue
		}
		seen[name] = tally{count: seen[name].count + 1, bytes: seen[name].bytes + int64(len(f.Body))}
		if err := visit(decoder.decode(f)); err != nil {
			return nil, err
		}
	}
}
