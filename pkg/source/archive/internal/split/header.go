package split

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	// sampleRows is how many rows are looked at to find the separator and the header.
	sampleRows = 30
	// maxHeader bounds what is copied into every record, however small.
	maxHeader = 256 << 10
)

// separatorLine is Excel's way to name the separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t -~])"?[,;\t]*[\r\n]`)

// header is the row that names the columns.
type header struct {
	row
	// keys has the JSON that goes before each value, and size is about their sum.
	keys [][]byte
	size int
	// isSpaced says that a space follows each separator, as when a table is typed.
	isSpaced bool
	// columns has the column of each path, or -1.
	columns [pathCount]int
}

// layout is one way to read the start of a table.
type layout struct {
	separator byte
	// header is its line. Rows above it are a title.
	header int
	// hasID says that the header has the id's column.
	hasID bool
	// width is the header's, and agreeing counts the rows below that have as many cells.
	width, agreeing int
}

func (s *tableSplitter) readHeader(rows *rowReader) (*header, error) {
	sample, err := rows.text.Peek(textBuffer)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.IndexByte(sample[:min(len(sample), 64)], 0) >= 0 {
		return nil, errors.New("it is not text, or is UTF-16 with no byte order mark; for that, give encoding utf-16le")
	}
	separators, first := s.separators, 1
	if match := separatorLine.FindSubmatch(sample); match != nil {
		separators, first = string(match[1]), 2
	}
	var layouts []layout
	for _, separator := range []byte(separators) {
		layouts = append(layouts, s.try(sample, separator, first))
	}
	slices.SortStableFunc(layouts, func(a, b layout) int { return slices.Compare(b.merits(), a.merits()) })
	best := layouts[0]
	if len(layouts) > 1 && best.width > 1 && slices.Equal(best.merits(), layouts[1].merits()) {
		return nil, fmt.Errorf("the separator could be %q or %q; give it, as in split csv:%[1]c", best.separator, layouts[1].separator)
	}
	for rows.separator = best.separator; ; {
		found, err := rows.next()
		if errors.Is(err, io.EOF) {
			return nil, ErrEmpty
		}
		if err = cmp.Or(err, found.err); err != nil {
			return nil, err
		}
		if found.line >= best.header {
			return s.newHeader(found)
		}
	}
}

// merits ranks layouts, by the first that differs.
func (l layout) merits() []int {
	rank := 0
	if l.hasID {
		rank += 2
	}
	if l.width > 1 {
		rank++
	}
	return []int{rank, l.agreeing, l.width}
}

// try reads the sample with one separator, from the line first on. The header
// is the first row that names the id's column, or else the first row.
func (s *tableSplitter) try(sample []byte, separator byte, first int) layout {
	l := layout{separator: separator, header: first}
	rows := rowReader{text: bufio.NewReader(bytes.NewReader(sample)), separator: separator}
	for range sampleRows {
		found, err := rows.next()
		hasID := s.fields.names[idPath] != "" && found.columnOf(s.fields.names[idPath]) >= 0
		switch {
		case err != nil:
			return l
		case found.line < first:
		case l.width == 0 || hasID && !l.hasID:
			l = layout{separator: separator, header: found.line, hasID: hasID, width: len(found.ends)}
		case len(found.ends) == l.width:
			l.agreeing++
		}
	}
	return l
}

// columnOf prefers the exact name to one in another case. It is -1 if there is neither.
func (r *row) columnOf(name string) int {
	column := -1
	for i := range r.ends {
		if cell := strings.TrimSpace(r.cell(i)); cell == name {
			return i
		} else if column < 0 && strings.EqualFold(cell, name) {
			column = i
		}
	}
	return column
}

func (s *tableSplitter) newHeader(found row) (*header, error) {
	if err := s.encoding.check(found.raw); err != nil {
		return nil, err
	}
	if len(found.raw) > maxHeader {
		return nil, fmt.Errorf("the header is longer than the limit of %d KiB", maxHeader>>10)
	}
	h := &header{row: found, isSpaced: len(found.ends) > 1 && hasSpaceAt(found.raw, found.ends[0]+1)}
	isTaken := make(map[string]bool)
	for i := range max(found.width(), 1) {
		name := cmp.Or(strings.TrimSpace(found.cell(i)), fmt.Sprint("column", i+1))
		if isTaken[name] {
			return nil, fmt.Errorf("line %d: two columns are called %.60q; rename one", found.line, name)
		}
		key := append(appendJSONString([]byte{"{,"[min(i, 1)]}, name), ':')
		isTaken[name], h.keys, h.size = true, append(h.keys, key), h.size+len(key)+len(`""}`)
	}
	for i, name := range s.fields.names {
		if h.columns[i] = -1; name == "" {
			continue
		}
		if h.columns[i] = found.columnOf(name); h.columns[i] < 0 && len(h.keys) == 1 && len(s.separators) == 1 {
			return nil, fmt.Errorf("%s: the header %.200q has no %q; split csv finds the separator", pathNames[i], found.raw, s.separators)
		} else if h.columns[i] < 0 {
			return nil, fmt.Errorf("%s: there is no column %s in the header %.200q", pathNames[i], name, found.raw)
		}
	}
	return h, nil
}

func hasSpaceAt(raw []byte, offset int32) bool { return bytes.HasPrefix(raw[offset:], []byte{' '}) }
