package files

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"regexp"
	"strconv"

	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// logBuffer holds the start of any line, up to the end of the longest id.
const logBuffer = 256 << 10

// entry is one line of the log. What identifies it comes first, so that a
// search need not decode bodies.
type entry struct {
	Op      stage.Op `json:"op"`
	Attempt int64    `json:"attempt"`
	record.Line
}

const entryOpening = `{"op":"`

var entryStart = regexp.MustCompile(`^\{"op":"\w+","attempt":(\d+),"id":("(?:[^"\\]|\\.)*")`)

// entryKey has the id too, as attempts are unique only within one registry.
type entryKey struct {
	attempt int64
	id      string
}

func writeEntries(out *bufio.Writer, changes []stage.Change) error {
	for _, change := range changes {
		line := change.Record.Line()
		line.Deleted = change.Op == stage.Delete
		if err := record.WriteLine(out, entry{Op: change.Op, Attempt: change.Attempt, Line: line}); err != nil {
			return err
		}
	}
	return out.Flush()
}

func parseEntryKey(line []byte) (key entryKey, ok bool) {
	match := entryStart.FindSubmatch(line)
	if match == nil {
		return key, false
	}
	var err error
	key.attempt, err = strconv.ParseInt(string(match[1]), 10, 64)
	return key, err == nil && json.Unmarshal(match[2], &key.id) == nil
}

// isTornEntry reports whether a line without an end is one that a kill cut
// short, or that a power cut left as zeros.
func isTornEntry(start []byte) bool {
	start, _, _ = bytes.Cut(start, []byte{0})
	return bytes.HasPrefix([]byte(entryOpening), start[:min(len(start), len(entryOpening))])
}

// scanLog visits the whole entries from offset on. It returns the end of the
// last whole line, and the start of whatever follows that.
func scanLog(log io.ReaderAt, offset int64, visit func(entryKey)) (end int64, unfinished []byte, err error) {
	lines := bufio.NewReaderSize(io.NewSectionReader(log, offset, math.MaxInt64-offset), logBuffer)
	var opening []byte
	for {
		piece, err := lines.ReadSlice('\n')
		key, isEntry := parseEntryKey(piece)
		opening = append(opening[:0], piece[:min(len(piece), len(entryOpening))]...)
		length := int64(len(piece))
		for errors.Is(err, bufio.ErrBufferFull) {
			piece, err = lines.ReadSlice('\n')
			length += int64(len(piece))
		}
		if errors.Is(err, io.EOF) {
			return offset, opening, nil
		}
		if err != nil {
			return 0, nil, err
		}
		offset += length
		if isEntry {
			visit(key)
		}
	}
}
