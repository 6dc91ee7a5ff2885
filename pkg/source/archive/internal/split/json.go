package split

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"harvest/pkg/record"
)

type jsonSplitter struct {
	fields   fields
	encoding textEncoding
	byLine   bool
	// within is the keys that lead to the array.
	within []string
	// queries has the ways to read each path: as one key, then as several.
	queries [pathCount][]string
	workers workers[Record]
}

func newJSON(settings Settings) (_ Splitter, err error) {
	word, within, isNested := strings.Cut(settings.Split[0], ":")
	s := &jsonSplitter{fields: newFields(settings), byLine: !strings.EqualFold(word, "json")}
	if isNested {
		if s.within = pathKeys(within); s.byLine || within == "" {
			return nil, errors.New("split: for an array inside an object, write json: and its keys, such as json:message.items")
		}
	}
	for i, path := range s.fields.names {
		if path == "" {
			continue
		}
		keys := pathKeys(path)
		for k, key := range keys {
			keys[k] = gjson.Escape(key)
		}
		s.queries[i] = []string{gjson.Escape(path)}
		if nested := strings.Join(keys, "."); nested != s.queries[i][0] {
			s.queries[i] = append(s.queries[i], nested)
		}
	}
	s.workers = newWorkers(func() finisher[Record] { return s.finish })
	s.encoding, err = newTextEncoding(settings.Encoding)
	return s, err
}

// pathKeys reads a.b[0], also after "." or "$.", or the JSON Pointer /a/b/0.
func pathKeys(path string) []string {
	if pointer, isPointer := strings.CutPrefix(path, "/"); isPointer {
		keys := strings.Split(pointer, "/")
		for i, key := range keys {
			keys[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(key)
		}
		return keys
	}
	return strings.FieldsFunc(strings.TrimPrefix(path, "$."), func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}

func (s *jsonSplitter) Unit() string {
	if s.byLine {
		return "line"
	}
	return "record"
}

func (s *jsonSplitter) Split(ctx context.Context, content io.Reader, visit func(Record) error) error {
	text := s.encoding.open(content)
	next := (&jsonLines{text: text}).next
	if !s.byLine {
		next = newJSONValues(text, s.within).next
	}
	return s.workers.run(ctx, func() (Record, int, error) {
		r, err := next()
		return r, len(r.Body), err
	}, visit)
}

func (s *jsonSplitter) finish(_ context.Context, records []Record, r Record) []Record {
	if r.Err == nil {
		r.Err = s.describe(&r)
	}
	return append(records, r)
}

func (s *jsonSplitter) describe(r *Record) error {
	switch err := s.encoding.check(r.Body); {
	case err != nil:
		return err
	case s.byLine && !json.Valid(r.Body):
		return fmt.Errorf("it is not JSON: %w", json.Unmarshal(r.Body, new(struct{})))
	case s.byLine && r.Body[0] == '[':
		return errors.New("it is an array; to split that, give split json")
	case r.Body[0] != '{':
		return errors.New("it is not a JSON object")
	}
	var values [pathCount]string
	for i, queries := range s.queries {
		for _, query := range queries {
			switch found := gjson.GetBytes(r.Body, query); found.Type {
			case gjson.Null:
				continue
			case gjson.JSON:
				return fmt.Errorf("%s %s gives an object or an array; name one value in it", pathNames[i], s.fields.names[i])
			case gjson.String:
				values[i] = found.Str
			default:
				// A long number would lose digits as a float.
				values[i] = found.Raw
			}
			break
		}
	}
	return s.fields.describe(r, values)
}

// jsonLines cuts a record from each line that is not blank.
type jsonLines struct {
	text *bufio.Reader
	line int
}

func (l *jsonLines) next() (Record, error) {
	for {
		l.line++
		r := Record{Number: l.line}
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var part []byte
			if part, err = l.text.ReadSlice('\n'); r.Err != nil || len(r.Body)+len(part) > record.MaxBody+len("\r\n") {
				r.Body, r.Err = nil, errTooLarge
			} else {
				r.Body = appendDoubling(r.Body, part)
			}
		}
		// RFC 7464 starts each record with 0x1E, and joined files keep their byte order marks.
		r.Body = bytes.TrimLeft(bytes.TrimRight(r.Body, " \t\r\n\x1a"), " \t\x1e\uFEFF")
		isBlank := len(r.Body) == 0 && r.Err == nil
		switch {
		case err == nil && isBlank:
		case l.line == 1 && bytes.HasPrefix(r.Body, []byte("[")) && !json.Valid(r.Body):
			// Its last member may stand alone on a line, and would pass for the only record.
			return r, errors.New("it is one JSON array, not an object on each line; give split json")
		case l.line == 1 && bytes.Contains(r.Body, []byte("}\r{")):
			return r, errors.New("its lines end with a carriage return alone; save it with line feeds")
		case err == nil:
			return r, nil
		case !errors.Is(err, io.EOF) || isBlank:
			return r, err
		case r.Err == nil && !json.Valid(r.Body):
			return r, fmt.Errorf("line %d is not JSON, and has no line feed after it: %w", l.line, io.ErrUnexpectedEOF)
		default:
			return r, nil
		}
	}
}

// appendDoubling leaves less garbage than append does on the way to a huge record.
func appendDoubling(body, part []byte) []byte {
	if size := len(body) + len(part); size > cap(body) && len(body) > 0 {
		body = append(make([]byte, 0, min(2*size, record.MaxBody+textBuffer)), body...)
	}
	return append(body, part...)
}
