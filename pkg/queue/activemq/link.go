package activemq

import "context"

// link is a connection that callers take turns on, and that is made again
// once it has failed.
type link struct {
	dialer *dialer
	// prepare, if set, runs on each new connection.
	prepare func(context.Context, *conn) error
	// idle holds the connection, or nil, while nobody is using it.
	idle chan *conn
}

func newLink(dialer *dialer, prepare func(context.Context, *conn) error) *link {
	l := &link{dialer: dialer, prepare: prepare, idle: make(chan *conn, 1)}
	l.idle <- nil
	return l
}

func (l *link) use(ctx context.Context, work func(*conn) error) (err error) {
	var c *conn
	select {
	case c = <-l.idle:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() {
		// Work that broke off may leave replies on their way.
		if err != nil && c != nil {
			c.end(err)
		}
		l.idle <- c
	}()
	if c == nil || c.failure() != nil {
		if c, err = l.dialer.dial(ctx); err != nil {
			return err
		}
		if l.prepare != nil {
			if err = l.prepare(ctx, c); err != nil {
				return err
			}
		}
	}
	return work(c)
}
