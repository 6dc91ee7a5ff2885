package enrich

import (
	"errors"
	"fmt"
	"mime"
	"strings"
	"time"
	"unicode/utf8"

	"harvest/pkg/queue"
	"harvest/pkg/transform/internal/query"
	"harvest/pkg/xmltree"
)

// reply is what the API said of one address.
type reply struct {
	status      int
	contentType string
	body        []byte
	fetched     time.Time
}

// isNewerThan is false of nil.
func (r *reply) isNewerThan(age time.Duration) bool { return r != nil && time.Since(r.fetched) < age }

// content is a reply's body, as text and, if it is JSON or XML, as that.
type content struct {
	text   string
	value  any
	isJSON bool
	xml    *xmltree.Document
}

func (r *reply) content() (c content, err error) {
	body := r.body
	_, params, _ := mime.ParseMediaType(r.contentType)
	label := params["charset"]
	if label != "" {
		encoding := xmltree.LookupEncoding(label)
		if encoding == nil {
			return c, fmt.Errorf("the reply is in the unknown encoding %.100s", label)
		}
		var fault int
		if body, fault = xmltree.Decode(encoding, body); fault >= 0 {
			return c, fmt.Errorf("the reply has bytes that are not valid %s, which it says it is in", label)
		}
	}
	c.text = strings.TrimPrefix(string(body), "\uFEFF")
	switch queue.Format(r.contentType) {
	case "json":
		c.value, err = query.Decode(body)
		c.isJSON = true
	case "xml":
		if label != "" {
			c.xml, err = xmltree.ParseString(c.text, xmltree.Options{})
		} else {
			c.xml, err = xmltree.Parse(body, xmltree.Options{})
		}
	default:
		if !utf8.Valid(body) {
			err = errors.New("it is not text")
		}
	}
	if err != nil {
		return c, fmt.Errorf("the reply is no %.100s: %w", r.contentType, err)
	}
	return c, nil
}
