package activemq

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-stomp/stomp/v3/frame"

	"harvest/pkg/outage"
)

const (
	socketBuffer = 128 << 10
	// farewell bounds the wait for the broker to acknowledge a DISCONNECT.
	farewell = 3 * time.Second
)

// conn is one STOMP session. Any failure ends it, and the broker then rolls
// back its transaction and takes back its unacknowledged messages.
type conn struct {
	socket net.Conn
	peer   string
	timing timing

	reader *frame.Reader
	inbox  *inbox
	// deliveries counts MESSAGE frames, which a receipt may be queued behind.
	deliveries atomic.Int64
	receipts   chan struct{}

	// requesting lets one receipt be awaited at a time.
	requesting sync.Mutex
	writing    sync.Mutex
	buffer     *bufio.Writer
	writer     *frame.Writer

	// life ends with the session; its cause says why.
	life    context.Context
	cancel  context.CancelCauseFunc
	closing atomic.Bool
}

func newConn(socket net.Conn, peer string, timing timing) *conn {
	c := &conn{socket: socket, peer: peer, timing: timing, inbox: newInbox(), receipts: make(chan struct{}, 1)}
	c.life, c.cancel = context.WithCancelCause(context.Background())
	timed := timedSocket{socket, timing}
	c.reader = frame.NewReaderSize(timed, socketBuffer)
	c.buffer = bufio.NewWriterSize(timed, socketBuffer)
	// Hiding the buffer's type keeps the frame writer from flushing it after each frame.
	c.writer = frame.NewWriter(struct{ io.Writer }{c.buffer})
	return c
}

func (c *conn) logIn(to endpoint) error {
	host, _, _ := net.SplitHostPort(to.hostPort)
	// We beat more often than we promise: by default the broker allows no lateness.
	beats := fmt.Sprintf("%d,%d", c.timing.silence.Milliseconds(), c.timing.beat.Milliseconds())
	hello := frame.New(frame.CONNECT, frame.AcceptVersion, "1.2", frame.Host, host, frame.HeartBeat, beats)
	if to.user != "" {
		hello.Header.Add(frame.Login, to.user)
		hello.Header.Add(frame.Passcode, to.password)
	}
	if err := c.write(hello); err != nil {
		return err
	}
	for {
		reply, err := c.reader.Read()
		switch {
		case err != nil:
			return fmt.Errorf("no STOMP greeting (check the port, and whether it needs stomp+ssl): %w", err)
		case reply == nil:
			// The first heart-beat can overtake the greeting.
		case reply.Command == frame.CONNECTED:
			return nil
		default:
			return fmt.Errorf("it refused the login (check the user and password): %s", complaint(reply))
		}
	}
}

// complaint returns what an ERROR frame says, without its stack trace.
func complaint(f *frame.Frame) string {
	line, _, _ := strings.Cut(cmp.Or(f.Header.Get(frame.Message), string(f.Body)), "\n")
	// This can overtake the error of the SEND that doomed the transaction.
	if strings.Contains(line, "rollback only") {
		line += " (it refused a message; its store may be full)"
	}
	return line
}

// read runs until the session ends. It never waits for a consumer, so a
// receipt always gets through.
func (c *conn) read() {
	for c.failure() == nil {
		f, err := c.reader.Read()
		switch {
		case err != nil:
			c.fail(fmt.Errorf("the connection was lost: %w", err))
		case f == nil:
			// A heart-beat.
		case f.Command == frame.MESSAGE:
			c.deliveries.Add(1)
			if err := c.inbox.put(f); err != nil {
				c.fail(err)
			}
		case f.Command == frame.RECEIPT:
			notify(c.receipts)
		default:
			c.fail(errors.New(complaint(f)))
		}
	}
}

func (c *conn) beat() {
	ticker := time.NewTicker(c.timing.beat)
	defer ticker.Stop()
	for {
		select {
		case <-c.life.Done():
			return
		case <-ticker.C:
			if err := c.write(nil); err != nil {
				c.fail(err)
			}
		}
	}
}

// write sends frames in as few packets as it can. A nil frame is a heart-beat.
func (c *conn) write(frames ...*frame.Frame) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	for _, f := range frames {
		if err := c.writer.Write(f); err != nil {
			return err
		}
	}
	return c.buffer.Flush()
}

// request sends frames and waits until the broker has dealt with the last.
// If ctx ends first, so does the session.
func (c *conn) request(ctx context.Context, frames ...*frame.Frame) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { c.fail(errors.New("a request was abandoned")) })()
	c.requesting.Lock()
	defer c.requesting.Unlock()
	frames[len(frames)-1].Header.Set(frame.Receipt, "1")
	if err := c.write(frames...); err != nil {
		c.fail(err)
	} else if c.awaitReceipt() {
		return nil
	}
	return cmp.Or(ctx.Err(), c.failure())
}

func (c *conn) awaitReceipt() bool {
	for {
		deliveries := c.deliveries.Load()
		select {
		case <-c.receipts:
			return true
		case <-c.life.Done():
			// Work that is known to be done must not be repeated.
			return len(c.receipts) > 0
		case <-time.After(c.timing.stall):
			if c.deliveries.Load() == deliveries {
				c.fail(stalled(c.timing.stall))
			}
		}
	}
}

// next waits for a MESSAGE frame. Once the session has ended it returns none,
// since none could be acknowledged.
func (c *conn) next(ctx context.Context) (delivery, error) {
	for {
		if err := cmp.Or(ctx.Err(), c.failure()); err != nil {
			return delivery{}, err
		}
		if d, ok := c.poll(); ok {
			return d, nil
		}
		select {
		case <-c.inbox.filled:
		case <-c.life.Done():
		case <-ctx.Done():
		}
	}
}

// poll returns a MESSAGE frame if one has come.
func (c *conn) poll() (delivery, bool) {
	d, ok, err := c.inbox.take()
	if err != nil {
		c.fail(err)
	}
	return d, ok
}

// reply is next for a frame that the broker owes us.
func (c *conn) reply(ctx context.Context) (*frame.Frame, error) {
	timer := time.AfterFunc(c.timing.stall, func() { c.fail(stalled(c.timing.stall)) })
	defer timer.Stop()
	d, err := c.next(ctx)
	return d.frame, err
}

// failure returns why the session has ended, or nil.
func (c *conn) failure() error { return context.Cause(c.life) }

// fail ends the session with an outage.
func (c *conn) fail(cause error) {
	// The broker hangs up after a DISCONNECT, maybe before close does.
	if c.closing.Load() {
		c.end(errClosed)
		return
	}
	c.end(outage.Mark(fmt.Errorf("ActiveMQ at %s: %w", c.peer, cause)))
}

func (c *conn) end(cause error) {
	c.cancel(cause)
	_ = c.socket.Close() // There is nothing left to flush.
	c.inbox.discard()
}

// close waits briefly for the broker to take back unacknowledged messages, so
// that they are ahead of newer ones for the next consumer.
func (c *conn) close() {
	c.closing.Store(true)
	c.inbox.discard()
	if c.failure() == nil {
		ctx, cancel := context.WithTimeout(context.Background(), farewell)
		defer cancel()
		_ = c.request(ctx, frame.New(frame.DISCONNECT)) // Closing the socket has the same effect.
	}
	c.end(errClosed)
}

func notify(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
