package activemq

import (
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-stomp/stomp/v3/frame"
)

// clock gives the time in microseconds, never the same twice.
type clock struct{ last atomic.Int64 }

func (c *clock) next() int64 {
	for {
		last := c.last.Load()
		now := max(time.Now().UnixMicro(), last+1)
		if c.last.CompareAndSwap(last, now) {
			return now
		}
	}
}

const (
	// sequenceCycle leaves the second half of a millisecond for numbers that wrap around.
	sequenceCycle = 500
	// maxStreams bounds memory. Forgetting a stream matters only for the present millisecond.
	maxStreams = 1024
)

// arrivals works out when messages arrived.
//
// Other clients' messages have a timestamp in milliseconds, and an id that ends
// in the sender's sequence number. Taking the microseconds from that number
// keeps their order, and gives a redelivery the same time. The exception is a
// millisecond in which the number wraps around: its later messages are put in
// order by the one before them, if this consumer has seen it.
type arrivals struct{ last map[stream]arrival }

type stream struct{ sender, queue string }

type arrival struct{ millis, sequence, micros int64 }

func (a *arrivals) of(queue string, header *frame.Header) time.Time {
	if text, ours := header.Contains(headerArrived); ours {
		if micros, err := strconv.ParseInt(text, 10, 64); err == nil {
			return time.UnixMicro(micros)
		}
	}
	var this arrival
	// A JMS client may turn timestamps off.
	if this.millis, _ = strconv.ParseInt(header.Get("timestamp"), 10, 64); this.millis <= 0 {
		this.millis = time.Now().UnixMilli()
	}
	id := header.Get(frame.MessageId)
	cut := strings.LastIndexByte(id, ':') + 1
	this.sequence, _ = strconv.ParseInt(id[cut:], 10, 64)
	this.micros = this.sequence % sequenceCycle

	from := stream{sender: id[:cut], queue: queue}
	if last := a.last[from]; last.millis == this.millis && last.sequence < this.sequence {
		this.micros = max(this.micros, min(last.micros+this.sequence-last.sequence, 999))
	}
	if a.last == nil || len(a.last) >= maxStreams {
		a.last = make(map[stream]arrival)
	}
	a.last[from] = this
	return time.UnixMicro(this.millis*1000 + this.micros)
}
