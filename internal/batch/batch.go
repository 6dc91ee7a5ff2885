// Package batch gathers items that come one at a time into batches, and
// delivers each while the next is being gathered.
package batch

import (
	"sync"
	"time"

	"harvest/pkg/queue"
)

// Largest is the size at which brokers and databases stop gaining from more.
var Largest = queue.Limit{Messages: 1000, Bytes: 4 << 20}

// linger is how long a slow producer's items wait for company.
const linger = 100 * time.Millisecond

// Gatherer delivers batches in order, until one delivery fails.
type Gatherer[T any] struct {
	deliver func([]T) error
	full    chan []T
	ended   chan struct{}
	// err may be read once ended is closed.
	err error

	// mutex is held while a full batch is handed over, so that no later item overtakes it.
	mutex sync.Mutex
	items []T
	bytes int
}

// Gather starts a Gatherer, which must be closed.
func Gather[T any](deliver func([]T) error) *Gatherer[T] {
	g := &Gatherer[T]{deliver: deliver, full: make(chan []T), ended: make(chan struct{})}
	go func() {
		defer close(g.ended)
		g.err = g.deliverAll()
	}()
	return g
}

func (g *Gatherer[T]) deliverAll() error {
	for open := true; open; {
		var items []T
		select {
		case items, open = <-g.full:
		case <-time.After(linger):
			if g.mutex.TryLock() {
				items = g.take()
				g.mutex.Unlock()
			}
		}
		if len(items) > 0 {
			if err := g.deliver(items); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *Gatherer[T]) take() []T {
	items := g.items
	g.items, g.bytes = nil, 0
	return items
}

// Add takes an item of the given size. It returns the error of a delivery that failed.
func (g *Gatherer[T]) Add(item T, bytes int) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.items, g.bytes = append(g.items, item), g.bytes+bytes
	if len(g.items) >= Largest.Messages || g.bytes >= Largest.Bytes {
		g.handOver()
	}
	select {
	case <-g.ended:
		return g.err
	default:
		return nil
	}
}

func (g *Gatherer[T]) handOver() {
	select {
	case g.full <- g.take():
	case <-g.ended:
	}
}

// Close delivers what is left.
func (g *Gatherer[T]) Close() error {
	g.mutex.Lock()
	g.handOver()
	close(g.full)
	g.mutex.Unlock()
	<-g.ended
	return g.err
}
