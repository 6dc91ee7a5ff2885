package split

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"github.com/goccy/go-json"
)

// tableSplitter makes a JSON object of each row, with the header's names as keys.
type tableSplitter struct {
	fields   fields
	encoding textEncoding
	// separators are the candidates, likeliest first.
	separators string
}

func newTable(settings Settings) (_ Splitter, err error) {
	word, separator, isGiven := strings.Cut(settings.Split[0], ":")
	s := &tableSplitter{fields: newFields(settings), separators: ",;\t|"}
	switch {
	case isGiven && len(separator) != 1:
		return nil, errors.New("split: a separator is one character, as in csv:;")
	case isGiven:
		s.separators = separator
	case strings.EqualFold(word, "tsv"):
		s.separators = "\t"
	}
	s.encoding, err = newTextEncoding(settings.Encoding)
	return s, err
}

func (*tableSplitter) Unit() string { return "line" }

func (s *tableSplitter) Split(ctx context.Context, content io.Reader, visit func(Record) error) error {
	rows := &rowReader{text: s.encoding.open(content)}
	header, err := s.readHeader(rows)
	if err != nil {
		return err
	}
	finish := func(_ context.Context, records []Record, found row) []Record {
		r := Record{Number: found.line, Body: found.raw, Err: found.err}
		if r.Err == nil {
			r.Err = s.convert(&r, header, &found)
		}
		return append(records, r)
	}
	return newWorkers(func() finisher[row] { return finish }).run(ctx, func() (row, int, error) {
		found, err := rows.next()
		// Files that were joined repeat their header.
		for err == nil && bytes.Equal(bytes.TrimPrefix(found.raw, []byte("\uFEFF")), header.raw) && len(header.keys) > 1 {
			found, err = rows.next()
		}
		if err == nil && found.isUnended && found.err == nil && len(found.ends) < len(header.keys) {
			err = fmt.Errorf("line %d has %d of %d cells: %w", found.line, len(found.ends), len(header.keys), io.ErrUnexpectedEOF)
		}
		return found, len(found.raw) + header.size, err
	}, visit)
}

func (s *tableSplitter) convert(r *Record, header *header, found *row) error {
	if err := s.encoding.check(found.raw); err != nil {
		return err
	}
	if width := found.width(); width > len(header.keys) {
		return fmt.Errorf("it has %d cells, but the header on line %d has %d; "+
			"quote any cell that holds the separator, and remove any title above the header", width, header.line, len(header.keys))
	}
	if len(found.ends) == 1 && len(header.keys) > 1 {
		return fmt.Errorf("it has no separator, though the header on line %d has %d cells; take any note or footer out of the file", header.line, len(header.keys))
	}
	body := make([]byte, 0, len(found.raw)+header.size)
	for i, key := range header.keys {
		cell := found.cell(i)
		if header.isSpaced {
			cell = strings.TrimPrefix(cell, " ")
		}
		body = appendJSONString(append(body, key...), cell)
	}
	var values [pathCount]string
	for i, column := range header.columns {
		values[i] = found.cell(column)
	}
	body = append(body, '}')
	r.Body = body
	if err := s.fields.describe(r, values); err != nil || !totalLabel.MatchString(r.ID) {
		return err
	}
	for i := range header.keys {
		if i != header.columns[idPath] && strings.ContainsFunc(found.cell(i), unicode.IsLetter) {
			return nil
		}
	}
	return fmt.Errorf("it looks like a row of totals, with the id %q and no other words; take it out of the file", r.ID)
}

var totalLabel = regexp.MustCompile(`(?i)^((sub|grand)[ -]?)?totals?:?$`)

func appendJSONString(body []byte, text string) []byte {
	// Valid text always has an encoding.
	encoded, _ := json.MarshalWithOption(text, json.DisableHTMLEscape())
	return append(body, encoded...)
}
