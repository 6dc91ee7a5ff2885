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
	in     *bufio.Reader
	number int
	// end is why no more will be read.
	end error
}

// NewReader returns a Reader of in.
func NewReader(in io.Reader) *Reader {
	const buffer = 256 << 10
	decoded := transform.NewReader(bufio.NewReaderSize(in, buffer), unicode.BOMOverride(transform.Nop))
	return &Reader{in: bufio.NewReaderSize(decoded, buffer)}
}

// Read returns the next record, or io.EOF. A line that does not parse comes
// back as an Unreadable record; an error ends the input.
func (r *Reader) Read() (*Record, error) {
	for r.end == nil {
		var text []byte
		if text, r.end = r.nextLine(); len(text) == 0 {
			continue
		}
		r.number++
		if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))); len(text) == 0 {
			continue
		}
		parsed, err := ParseLine(text)
		if err != nil {
			return Unreadable(bytes.Clone(text), fmt.Errorf("not in the line format: %w", err)), nil
		}
		return parsed, nil
	}
	return nil, r.end
}

// nextLine may return a last line together with an error. It gathers a long
// line in pieces, as a buffer that doubled would take up to four times the memory.
func (r *Reader) nextLine() ([]byte, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := r.in.ReadSlice('\n')
		switch size += len(piece); {
		case size > MaxLine:
			return nil, fmt.Errorf("line %d is longer than the limit of %d MiB", r.number+1, MaxLine>>20)
		case errors.Is(err, bufio.ErrBufferFull):
			pieces = append(pieces, bytes.Clone(piece))
		case pieces == nil:
			return piece, err
		default:
			return bytes.Join(append(pieces, piece), nil), err
		}
	}
}

// LineNumber returns the number, from 1, of the line last read.
func (r *Reader) LineNumber() int { return r.number }
