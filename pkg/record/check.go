package record

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// The limits on a record, in bytes unless named otherwise. They are the same
// on every transport, and lie under what ActiveMQ and PostgreSQL's indexes take.
const (
	MaxBody        = 64 << 20
	MaxID          = 2048
	MaxSource      = 255
	MaxHeaderName  = 255
	MaxHeaderValue = 3072
	MaxHeaderCount = 200
)

// Check reports why no stage can take r: it was unreadable, or is past a limit.
func (r *Record) Check() error {
	if cause, ok := r.Headers[headerUnreadable]; ok {
		return errors.New(cause)
	}
	if len(r.Body) > MaxBody {
		return fmt.Errorf("the body has %d bytes; the limit is %d MiB", len(r.Body), MaxBody>>20)
	}
	if !isWritableDate(r.Date) {
		return fmt.Errorf("the date's year is %d; the limit is 9999", r.Date.Year())
	}
	if len(r.Headers) > MaxHeaderCount {
		return fmt.Errorf("there are %d headers; the limit is %d", len(r.Headers), MaxHeaderCount)
	}
	for name, value := range r.Headers {
		if err := checkHeader(name, value); err != nil {
			return err
		}
	}
	return errors.Join(
		checkText("the id", r.ID, MaxID),
		checkText("the origin", r.Origin, MaxID),
		checkText("the source's name", r.Source, MaxSource),
		checkText("the content type", r.ContentType, MaxHeaderValue),
		checkText("the part", string(r.Part), MaxHeaderValue),
	)
}

func checkHeader(name, value string) error {
	if name == "" {
		return errors.New("a header has no name")
	}
	if err := checkText("a header's name", name, MaxHeaderName); err != nil {
		return err
	}
	var scratch Record
	isField, err := scratch.setField(name, value)
	switch {
	case !isField:
		err = checkText("its value", value, MaxHeaderValue)
	case err == nil:
		err = errors.New("it has a field of its own in a record")
	}
	if err != nil {
		return fmt.Errorf("header %s: %w", name, err)
	}
	return nil
}

func checkText(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return fmt.Errorf("%s has %d bytes; the limit is %d", what, len(text), limit)
	case !utf8.ValidString(text):
		return fmt.Errorf("%s is not UTF-8", what)
	case strings.IndexByte(text, 0) >= 0:
		return fmt.Errorf("%s holds a NUL character", what)
	}
	return nil
}
