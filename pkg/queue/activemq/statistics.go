package activemq

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"

	"harvest/pkg/queue"
)

const (
	replyQueue   = "/temp-queue/statistics"
	endOfReplies = "rmap.harvest.end"
)

var errNoStatistics = errors.New("the broker has no statistics plugin")

// Queues asks the broker's statistics plugin. Without one it counts by
// browsing, and reports no consumers.
func (b *Broker) Queues(ctx context.Context, pattern string) ([]queue.Info, error) {
	if err := queue.CheckPattern(pattern); err != nil {
		return nil, err
	}
	infos, err := b.askStatistics(ctx, pattern)
	if errors.Is(err, errNoStatistics) {
		b.noteNoStatistics()
		return b.countByBrowsing(ctx, pattern)
	}
	return infos, err
}

func (b *Broker) prepareStatistics(ctx context.Context, c *conn) error {
	subscribe := frame.New(frame.SUBSCRIBE, frame.Id, "0", frame.Destination, replyQueue, "transformation", "jms-map-xml")
	if err := c.write(subscribe); err != nil {
		c.fail(err)
		return c.failure()
	}
	// Without the plugin, a question sent to a queue would stay there; a topic drops it.
	replies, err := ask(ctx, c, "/topic/ActiveMQ.Statistics.Broker")
	b.hasStatistics = len(replies) > 0
	return err
}

func (b *Broker) askStatistics(ctx context.Context, pattern string) ([]queue.Info, error) {
	var latest census
	missing := false
	err := b.statistics.use(ctx, func(c *conn) (err error) {
		if missing = !b.hasStatistics; missing {
			return nil
		}
		// The broker reads its queues one by one, so a message on the move can
		// be missed in both. Nothing moved if two counts saw the same enqueues.
		for previous := int64(-1); ; previous = latest.enqueued {
			if latest, err = takeCensus(ctx, c, pattern); err != nil || latest.depth > 0 || latest.enqueued == previous {
				return err
			}
		}
	})
	if missing {
		return nil, errNoStatistics
	}
	return latest.queues, err
}

// census is one reading of some queues, with totals.
type census struct {
	queues          []queue.Info
	depth, enqueued int64
}

func takeCensus(ctx context.Context, c *conn, pattern string) (census, error) {
	replies, err := ask(ctx, c, queuePrefix+"ActiveMQ.Statistics.Destination."+pattern)
	if err != nil {
		return census{}, err
	}
	var all census
	for _, reply := range replies {
		info, enqueued, err := parseStatistics(reply)
		if err != nil {
			return census{}, fmt.Errorf("reading ActiveMQ's statistics: %w", err)
		}
		if isListed(pattern, info.Name) {
			all.queues = append(all.queues, info)
			all.depth += info.Depth
			all.enqueued += enqueued
		}
	}
	sortByName(all.queues)
	return all, nil
}

// ask returns the plugin's replies to one question. They are all queued by the
// time the broker reads our next frame, so a message to ourselves marks their
// end, or their absence, with no guess at how long to wait.
func ask(ctx context.Context, c *conn, destination string) ([][]byte, error) {
	err := c.request(ctx,
		frame.New(frame.SEND, frame.Destination, destination, "reply-to", replyQueue),
		frame.New(frame.SEND, frame.Destination, replyQueue, frame.ContentLength, "0", endOfReplies, "true"))
	if err != nil {
		return nil, err
	}
	var replies [][]byte
	for {
		reply, err := c.reply(ctx)
		if err != nil {
			return nil, err
		}
		if reply.Header.Get(endOfReplies) != "" {
			return replies, nil
		}
		replies = append(replies, reply.Body)
	}
}

// parseStatistics reads <map><entry><string>size</string><long>3</long></entry>…
func parseStatistics(reply []byte) (info queue.Info, enqueued int64, err error) {
	var table struct {
		Entries []struct {
			KeyAndValue []string `xml:",any"`
		} `xml:"entry"`
	}
	if err := xml.Unmarshal(reply, &table); err != nil {
		return queue.Info{}, 0, err
	}
	values := make(map[string]string, len(table.Entries))
	for _, entry := range table.Entries {
		if len(entry.KeyAndValue) == 2 {
			values[entry.KeyAndValue[0]] = entry.KeyAndValue[1]
		}
	}
	depth, depthErr := strconv.ParseInt(values["size"], 10, 64)
	consumers, consumersErr := strconv.Atoi(values["consumerCount"])
	enqueued, enqueuedErr := strconv.ParseInt(values["enqueueCount"], 10, 64)
	info = queue.Info{Name: strings.TrimPrefix(values["destinationName"], "queue://"), Depth: max(depth, 0), Consumers: consumers}
	return info, enqueued, errors.Join(depthErr, consumersErr, enqueuedErr)
}

// isListed leaves out the broker's own queues, though not its dead letters,
// and the wildcards of which other clients have made queues.
func isListed(pattern, name string) bool {
	return queue.Match(pattern, name) && !queue.IsWildcard(name) &&
		!strings.HasPrefix(name, "ActiveMQ.Advisory.") && !strings.HasPrefix(name, "ActiveMQ.Statistics.")
}

func sortByName(infos []queue.Info) {
	slices.SortFunc(infos, func(a, b queue.Info) int { return strings.Compare(a.Name, b.Name) })
}
