package elastic

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"harvest/pkg/stage"
)

const (
	// maxIDBytes is the server's limit on _id.
	maxIDBytes = 512
	// digestPrefix starts the _id of a document whose own id is in idField.
	digestPrefix = "id-sha256:"
	idField      = "harvest_id"

	jsonSpace = " \t\r\n"
)

// documentID returns the _id for a record's id.
func documentID(id string) string {
	// An id that looks like a digest gets one too, or it could take another's place.
	if len(id) <= maxIDBytes && !strings.HasPrefix(id, digestPrefix) {
		return id
	}
	digest := sha256.Sum256([]byte(id))
	return digestPrefix + hex.EncodeToString(digest[:])
}

// appendAction appends the lines of a bulk request that make one change.
// An error is the record's fault, and leaves lines as it was.
func appendAction(lines []byte, change stage.Change) ([]byte, error) {
	if change.Record.ID == "" {
		return lines, errors.New("the record has no id")
	}
	id := documentID(change.Record.ID)
	if change.Op == stage.Delete {
		return appendHeader(lines, "delete", id, change.Attempt), nil
	}
	source, err := jsonObject(change.Record.Body)
	if err != nil {
		return lines, err
	}
	if id != change.Record.ID {
		source, err = rewrite(source, change.Record.ID)
	} else if bytes.Contains(source, []byte(`"_type"`)) {
		source, err = rewrite(source, "")
	}
	if err != nil {
		return lines, err
	}
	return appendLine(appendHeader(lines, "index", id, change.Attempt), source), nil
}

// appendHeader uses the attempt as the version, so that a request that arrives
// late cannot undo a newer one. With external_gte the same one may come twice.
func appendHeader(lines []byte, action, id string, attempt int64) []byte {
	lines = append(append(append(lines, `{"`...), action...), `":{"_id":`...)
	lines = append(appendString(lines, id), `,"version":`...)
	return append(strconv.AppendInt(lines, attempt, 10), `,"version_type":"external_gte"}}`+"\n"...)
}

// appendLine appends valid JSON as one line. It can break only between tokens.
func appendLine(lines, source []byte) []byte {
	for piece := range bytes.SplitSeq(source, []byte("\n")) {
		lines = append(lines, bytes.Trim(piece, jsonSpace)...)
	}
	return append(lines, '\n')
}

func appendString(to []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // A string cannot fail.
	return append(to, quoted...)
}

// jsonObject returns the one JSON object that body must be.
func jsonObject(body []byte) ([]byte, error) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	source := bytes.Trim(body, jsonSpace)
	switch {
	case len(source) == 0:
		return nil, errors.New("the body is empty; a document must be one JSON object")
	case !utf8.Valid(source):
		return nil, errors.New("the body is not UTF-8; a document must be one JSON object")
	case source[0] != '{':
		return nil, fmt.Errorf("the body starts with %.20q; a document must be one JSON object", source)
	case json.Valid(source):
		return source, nil
	}
	err := json.Unmarshal(body, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("%w, at byte %d", err, syntax.Offset)
	}
	return nil, fmt.Errorf("the body is not one JSON object: %w", err)
}

// rewrite returns the object without the _type of an old export, which servers
// refuse, and with id in idField unless it is empty. The rest keeps its order.
func rewrite(source []byte, id string) ([]byte, error) {
	var members [][]byte
	add := func(name string, value []byte) {
		members = append(members, append(append(appendString(nil, name), ':'), value...))
	}
	if id != "" {
		add(idField, appendString(nil, id))
	}
	decoder := json.NewDecoder(bytes.NewReader(source))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		if name, _ := key.(string); name != "_type" && (id == "" || name != idField) {
			add(name, value)
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}
