package record_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"harvest/pkg/record"
)

func manyHeaders(count int) map[string]string {
	headers := make(map[string]string)
	for i := range count {
		headers[fmt.Sprint("h", i)] = "v"
	}
	return headers
}

func TestCheckLimits(t *testing.T) {
	text := func(size int) string { return strings.Repeat("x", size) }
	for _, c := range []struct {
		limit int
		with  func(size int) record.Record
	}{
		{record.MaxBody, func(n int) record.Record { return record.Record{Body: make([]byte, n)} }},
		{record.MaxID, func(n int) record.Record { return record.Record{ID: text(n)} }},
		{record.MaxID, func(n int) record.Record { return record.Record{Lineage: record.Lineage{Origin: text(n)}} }},
		{record.MaxSource, func(n int) record.Record { return record.Record{Lineage: record.Lineage{Source: text(n)}} }},
		{record.MaxHeaderCount, func(n int) record.Record { return record.Record{Headers: manyHeaders(n)} }},
		{record.MaxHeaderName, func(n int) record.Record { return record.Record{Headers: map[string]string{text(n): ""}} }},
		{record.MaxHeaderValue, func(n int) record.Record { return record.Record{Headers: map[string]string{"k": text(n)}} }},
		{9999, func(n int) record.Record { return record.Record{Date: time.Date(n, 1, 1, 0, 0, 0, 0, time.UTC)} }},
	} {
		at, past := c.with(c.limit), c.with(c.limit+1)
		if err := at.Check(); err != nil {
			t.Errorf("at the limit of %d: %v", c.limit, err)
		}
		if err := past.Check(); err == nil || !strings.Contains(err.Error(), "the limit is") {
			t.Errorf("past the limit of %d: %v", c.limit, err)
		}
	}
}

func TestCheckText(t *testing.T) {
	for want, r := range map[string]*record.Record{
		"not UTF-8":        {ID: "\xff"},
		"NUL":              {ContentType: "a\x00"},
		"no name":          {Headers: map[string]string{"": "v"}},
		"field of its own": {Headers: map[string]string{record.HeaderID: "a"}},
		"the cause":        record.Unreadable(nil, errors.New("the cause")),
	} {
		if err := r.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRejectionCanBeUndone(t *testing.T) {
	original := &record.Record{ID: "a", Headers: map[string]string{"k": "v"}, Body: []byte("\xff")}
	reject := original.Rejected(errors.New("why"), "stage", "queue")
	want := map[string]string{
		"k": "v", record.HeaderException: "why", record.HeaderExceptionStage: "stage", record.HeaderExceptionQueue: "queue",
	}
	replayed := *reject
	replayed.ClearRejection()
	if !reflect.DeepEqual(reject.Headers, want) || reject.Line().Error != "why" {
		t.Errorf("the reject has %v", reject.Headers)
	}
	if !reflect.DeepEqual(&replayed, original) || len(original.Headers) != 1 {
		t.Errorf("replayed as %+v, from %+v", replayed, original)
	}
}

func TestRejectedFitsAnyBroker(t *testing.T) {
	long := "\x00\xffx" + strings.Repeat("é", 5000)
	r := record.Record{ID: long, ContentType: long, Headers: manyHeaders(500)}
	r.Source, r.Origin, r.Part, r.Headers[long] = long, long, record.Part(long), long
	reject := r.Rejected(errors.New(long), "stage", "queue")
	if len(reject.Headers) > record.MaxHeaderCount+3 {
		t.Errorf("%d headers", len(reject.Headers))
	}
	for name, value := range reject.Wire() {
		if len(name) > record.MaxHeaderName || len(value) > record.MaxHeaderValue ||
			!utf8.ValidString(name+value) || strings.Contains(name+value, "\x00") {
			t.Errorf("header %.30q is %.30q, of %d bytes", name, value, len(value))
		}
	}
}

func TestIDs(t *testing.T) {
	derived := record.Record{ID: "a", Lineage: record.Lineage{Origin: "o"}}
	for _, c := range [][2]string{
		{record.ContentID(nil), "urn:sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
		{record.ChildID("urn:a", "b"), "urn:a#b"},
		{record.ChildID("urn:a#b", "c#d"), "urn:a#b%23c%23d"},
		{derived.OriginID(), "o"},
		{(&record.Record{ID: "a"}).OriginID(), "a"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestVersionOrder(t *testing.T) {
	rising := []record.Version{{}, {AsOf: -5, Stamp: 9}, {AsOf: 0, Stamp: 1}, {AsOf: 1, Stamp: 8}, {AsOf: 1, Stamp: 9}, {AsOf: 2, Stamp: 1}}
	for i, v := range rising {
		for j, w := range rising {
			if v.Before(w) != (i < j) {
				t.Errorf("%v before %v: %t", v, w, v.Before(w))
			}
		}
	}
}

func TestParts(t *testing.T) {
	want := []record.Step{{Index: 2, Count: 3}, {Index: 1, Count: 2}}
	part := record.Part("").Then(want[0].Part()).Then("").Then(want[1].Part())
	if steps, err := part.Steps(); part != "2/3.1/2" || err != nil || !slices.Equal(steps, want) {
		t.Errorf("%s has steps %v, %v", part, steps, err)
	}
	for _, bad := range []record.Part{"1", "0/1", "2/1", "1/2.", "a/b", "1/2/3"} {
		if _, err := bad.Steps(); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
