package activemq

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"harvest/pkg/outage"
)

type timing struct {
	// connect bounds one attempt on one broker.
	connect time.Duration
	// beat is the interval of heart-beats, both ways.
	beat time.Duration
	// silence is how long either side may go unheard.
	silence time.Duration
	// stall is how long a living broker may leave a request unanswered.
	stall time.Duration
}

// dialer makes connections, and knows those that are open.
type dialer struct {
	endpoints []endpoint
	tls       *tls.Config
	log       *slog.Logger
	timing    timing

	mu sync.Mutex
	// current is the endpoint that answered last, and is tried first.
	current int
	open    map[*conn]struct{}
	closed  bool
}

// dial tries each endpoint once.
func (d *dialer) dial(ctx context.Context) (*conn, error) {
	d.mu.Lock()
	first, closed := d.current, d.closed
	d.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	var causes []string
	for i := range d.endpoints {
		index := (first + i) % len(d.endpoints)
		c, err := d.connect(ctx, d.endpoints[index])
		if err == nil {
			return c, d.adopt(c, index)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		causes = append(causes, fmt.Sprintf("ActiveMQ at %s: %v", d.endpoints[index].hostPort, err))
	}
	return nil, outage.Mark(errors.New(strings.Join(causes, "; ")))
}

func (d *dialer) connect(ctx context.Context, to endpoint) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, d.timing.connect)
	defer cancel()
	dial := new(net.Dialer).DialContext
	if to.secure {
		dial = (&tls.Dialer{Config: d.tls}).DialContext
	}
	socket, err := dial(ctx, "tcp", to.hostPort)
	if err != nil {
		return nil, err
	}
	c := newConn(socket, to.hostPort, d.timing)
	stop := context.AfterFunc(ctx, func() { c.end(ctx.Err()) })
	err = c.logIn(to)
	if !stop() {
		err = fmt.Errorf("no STOMP greeting within %s", d.timing.connect)
	}
	if err != nil {
		c.end(err)
		return nil, err
	}
	return c, nil
}

// adopt sets a connection running.
func (d *dialer) adopt(c *conn, index int) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		c.end(errClosed)
		return errClosed
	}
	if index != d.current {
		d.log.Warn("failing over", "from", d.endpoints[d.current].hostPort, "to", c.peer)
		d.current = index
	}
	d.open[c] = struct{}{}
	go c.beat()
	go func() {
		c.read()
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.open, c)
	}()
	return nil
}

func (d *dialer) close() {
	d.mu.Lock()
	d.closed = true
	open := slices.Collect(maps.Keys(d.open))
	d.mu.Unlock()
	var closing sync.WaitGroup
	for _, c := range open {
		closing.Go(c.close)
	}
	closing.Wait()
}
