package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine leaves room for the largest body with its JSON escapes.
const MaxLine = 3 * MaxBody

// headerUnreadable holds the cause on a record that stands for unreadable input.
const headerUnreadable = "rmap.harvest.unreadable"

// Unreadable wraps bytes that could not be decoded in a record that fails
// Check with cause, so that they take the way of any other reject.
func Unreadable(raw []byte, cause error) *Record {
	return &Record{Body: raw, Headers: map[string]string{headerUnreadable: cause.Error()}}
}

// Reader reads the line format. It skips blank lines and byte-order marks,
// and reads UTF-16 that starts with one.
type Reader struct {
	lines  *bufio.Scanner
	number int
}

// NewReader returns a Reader of in.
func NewReader(in io.Reader) *Reader {
	const buffer = 256 << 10
	lines := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(in, buffer), unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, buffer), MaxLine)
	lines.Split(splitLines())
	return &Reader{lines: lines}
}

// splitLines is bufio.ScanLines, except that it does not search a long line
// from its start after every read.
func splitLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

// Read returns the next record, or io.EOF. A line that does not parse comes
// back as an Unreadable record; an error ends the input.
func (r *Reader) Read() (*Record, error) {
	for r.lines.Scan() {
		r.number++
		text := bytes.TrimSpace(bytes.TrimPrefix(r.lines.Bytes(), []byte("\uFEFF")))
		if len(text) == 0 {
			continue
		}
		parsed, err := ParseLine(text)
		if err != nil {
			return Unreadable(bytes.Clone(text), fmt.Errorf("not in the line format: %w", err)), nil
		}
		return parsed, nil
	}
	switch err := r.lines.Err(); {
	case err == nil:
		return nil, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than the limit of %d MiB", r.number+1, MaxLine>>20)
	default:
		return nil, err
	}
}

// LineNumber returns the number, from 1, of the line last read.
func (r *Reader) LineNumber() int { return r.number }
