package activemq

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync"
	"time"

	"github.com/go-stomp/stomp/v3/frame"
)

const (
	// inboxMemory is how many bytes of waiting frames stay in memory.
	inboxMemory = 16 << 20
	// spillFileSize bounds a spill file, which frees no space until all of it is read.
	spillFileSize = 64 << 20
)

// delivery is a MESSAGE frame.
type delivery struct {
	frame *frame.Frame
	size  int
	came  time.Time
	// spill holds the frame while it waits, if memory does not.
	spill *spillFile
}

// inbox holds the frames that have come and are not yet wanted.
//
// The broker limits those by number, not by size. To stop reading would block
// the receipts behind them, so what does not fit in memory waits on disk.
type inbox struct {
	// filled is signalled after each put.
	filled chan struct{}

	mu        sync.Mutex
	waiting   []delivery
	inMemory  int
	spill     *spillFile
	discarded bool
}

func newInbox() *inbox { return &inbox{filled: make(chan struct{}, 1)} }

func (in *inbox) put(f *frame.Frame) error {
	d := delivery{frame: f, size: len(f.Body), came: time.Now()}
	for i := range f.Header.Len() {
		name, value := f.Header.GetAt(i)
		d.size += len(name) + len(value)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case in.discarded:
		return nil
	case in.inMemory == 0 || in.inMemory+d.size <= inboxMemory:
		in.inMemory += d.size
	default:
		if err := in.moveToDisk(&d); err != nil {
			return fmt.Errorf("keeping large messages in a temporary file: %w", err)
		}
	}
	in.waiting = append(in.waiting, d)
	notify(in.filled)
	return nil
}

func (in *inbox) moveToDisk(d *delivery) (err error) {
	if in.spill == nil || in.spill.unread == 0 || in.spill.size >= spillFileSize {
		if in.spill, err = newSpillFile(); err != nil {
			return err
		}
	}
	in.spill.unread++
	in.spill.size += d.size
	f := d.frame
	d.frame, d.spill = nil, in.spill
	if err = in.spill.writer.Write(f); err != nil {
		in.spill.release()
	}
	return err
}

func (in *inbox) take() (d delivery, ok bool, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.waiting) == 0 {
		return delivery{}, false, nil
	}
	d, in.waiting[0] = in.waiting[0], delivery{}
	in.waiting = in.waiting[1:]
	if d.spill == nil {
		in.inMemory -= d.size
		return d, true, nil
	}
	defer d.spill.release()
	if d.frame, err = d.spill.reader.Read(); err != nil {
		return delivery{}, false, fmt.Errorf("reading a message back from a temporary file: %w", err)
	}
	return d, true, nil
}

// discard drops what is waiting, and whatever comes later.
func (in *inbox) discard() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, d := range in.waiting {
		if d.spill != nil {
			d.spill.release()
		}
	}
	in.waiting, in.discarded = nil, true
}

// spillFile is a run of frames in a file that has no name, so that not even
// a kill leaves it behind.
type spillFile struct {
	file         *os.File
	writer       *frame.Writer
	reader       *frame.Reader
	size, unread int
}

func newSpillFile() (*spillFile, error) {
	file, err := os.CreateTemp("", "harvest-inbox-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// At the end of the file, ReadAt reports EOF along with the last bytes,
	// and a buffered reader would remember that after the file has grown.
	reader := growingFile{io.NewSectionReader(file, 0, math.MaxInt64)}
	return &spillFile{file: file, writer: frame.NewWriter(file), reader: frame.NewReader(reader)}, nil
}

func (s *spillFile) release() {
	if s.unread--; s.unread == 0 {
		_ = s.file.Close() // Its content is no longer wanted.
	}
}

type growingFile struct{ io.Reader }

func (g growingFile) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if n > 0 {
		return n, nil
	}
	return 0, err
}
