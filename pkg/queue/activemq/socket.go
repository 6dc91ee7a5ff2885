package activemq

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"time"
)

// timedSocket fails when the broker stops moving, however long a frame is.
type timedSocket struct {
	socket net.Conn
	timing timing
}

func (s timedSocket) Read(p []byte) (int, error) {
	if err := s.socket.SetReadDeadline(time.Now().Add(s.timing.silence)); err != nil {
		return 0, err
	}
	n, err := s.socket.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("no heart-beat for %s", s.timing.silence)
	}
	return n, err
}

func (s timedSocket) Write(p []byte) (int, error) {
	written := 0
	for chunk := range slices.Chunk(p, socketBuffer) {
		if err := s.socket.SetWriteDeadline(time.Now().Add(s.timing.stall)); err != nil {
			return written, err
		}
		n, err := s.socket.Write(chunk)
		written += n
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return written, stalled(s.timing.stall)
		}
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func stalled(wait time.Duration) error {
	return fmt.Errorf("it has been stalled for %s; its store or memory may be full", wait)
}
