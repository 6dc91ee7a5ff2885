package activemq

import "time"

const (
	firstWindow = 32
	maxWindow   = 1000
	// windowTime is about how much work a consumer may keep from the others.
	windowTime = time.Second
)

// window is how many unacknowledged messages the broker sends to a consumer.
// Speed needs a wide one, but a slow consumer with a wide one hoards work that
// a second copy could do. So it starts narrow, and widens for those who keep up.
//
// STOMP fixes the prefetch when subscribing. But ActiveMQ extends it by the
// messages that a transaction acknowledges, and takes that back on commit
// only: an aborted acknowledgement widens the window for good. A broker set to
// usePrefetchExtension="false" keeps it narrow, which costs only speed.
type window struct{ size int }

// widen reports whether the window should grow by the count messages of a
// batch, and notes that it has. held is how many are unacknowledged, and
// waited how long ago the batch's first came.
func (w *window) widen(count, bytes, held int, waited time.Duration) bool {
	inUse := 2*held >= w.size
	fits := (w.size+count)*(bytes/count) <= inboxMemory
	if w.size >= maxWindow || !inUse || !fits || waited > windowTime {
		return false
	}
	w.size += count
	return true
}
