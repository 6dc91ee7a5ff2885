package record_test

import (
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"harvest/pkg/record"
)

func anyRecord(t *rapid.T) *record.Record {
	text := rapid.String()
	r := &record.Record{
		ID:          text.Draw(t, "id"),
		Deleted:     rapid.Bool().Draw(t, "deleted"),
		ContentType: text.Draw(t, "type"),
		Lineage: record.Lineage{
			Source:   text.Draw(t, "source"),
			Origin:   text.Draw(t, "origin"),
			Version:  rapid.Make[record.Version]().Draw(t, "version"),
			Part:     rapid.SampledFrom([]record.Part{"", "1/1", "2/3.1/2"}).Draw(t, "part"),
			Filtered: rapid.Bool().Draw(t, "filtered"),
		},
	}
	if rapid.Bool().Draw(t, "dated") {
		r.Date = time.UnixMilli(rapid.Int64Range(-6e13, 25e13).Draw(t, "date")).UTC()
	}
	if headers := rapid.MapOf(text, text).Draw(t, "headers"); len(headers) > 0 {
		r.Headers = headers
	}
	bytes := rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) })
	if body := rapid.OneOf(text, bytes).Draw(t, "body"); body != "" {
		r.Body = []byte(body)
	}
	return r
}

func overTheWire(r *record.Record) *record.Record {
	received := &record.Record{Body: r.Body}
	for name, value := range r.Wire() {
		received.SetWire(name, value)
	}
	return received
}

func TestWireRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := anyRecord(t)
		if got := overTheWire(want); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestWireNames(t *testing.T) {
	r := record.Record{
		ID: "a", Date: time.UnixMilli(1500), Deleted: true, ContentType: "t", Headers: map[string]string{"k": "v"},
		Lineage: record.Lineage{Source: "s", Origin: "o", Version: record.Version{AsOf: -1, Stamp: 2}, Part: "1/2", Filtered: true},
	}
	want := map[string]string{
		"rmap.harvest.record.id": "a", "rmap.harvest.record.date": "1500", "rmap.harvest.deleted": "true",
		"Content-Type": "t", "k": "v", "rmap.harvest.source": "s", "rmap.harvest.origin": "o",
		"rmap.harvest.version": "-1.2", "rmap.harvest.part": "1/2", "rmap.harvest.filtered": "true",
	}
	if got := maps.Collect(r.Wire()); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := maps.Collect(new(record.Record).Wire()); len(got) > 0 {
		t.Errorf("an empty record has %v", got)
	}
}

func TestSetWireReadsTheJavaLoadersSpellings(t *testing.T) {
	var got record.Record
	got.SetWire("rmap_DOT_harvest_DOT_record_DOT_id", "a")
	got.SetWire("Content_HYPHEN_Type", "t")
	got.SetWire("rmap_DOT_harvest_DOT_src", "file:x")
	got.SetWire("snake_case", "kept")
	got.SetWire(record.HeaderDate, "1970-01-01T00:00:01Z")
	want := record.Record{
		ID: "a", ContentType: "t", Date: time.Unix(1, 0).UTC(),
		Headers: map[string]string{record.HeaderHarvestSrc: "file:x", "snake_case": "kept"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

var badHeaders = [][2]string{
	{record.HeaderDate, "soon"}, {record.HeaderDate, "999999999999999999"}, {record.HeaderDeleted, "maybe"},
	{record.HeaderFiltered, ""}, {record.HeaderVersion, "1"}, {record.HeaderPart, "3/2"},
}

func TestBadHeaderIsKeptAndFailsCheck(t *testing.T) {
	for _, h := range badHeaders {
		var r record.Record
		r.SetWire(h[0], h[1])
		if err := r.Check(); err == nil || !strings.Contains(err.Error(), h[0]) {
			t.Errorf("%v: Check gave %v", h, err)
		}
		if got := maps.Collect(r.Wire()); !maps.Equal(got, map[string]string{h[0]: h[1]}) {
			t.Errorf("%v went on as %v", h, got)
		}
	}
}

// FuzzSetWire checks that a further hop changes nothing in what was received.
func FuzzSetWire(f *testing.F) {
	for _, h := range badHeaders {
		f.Add(h[0], h[1])
	}
	f.Add("rmap_DOT_harvest_DOT_record_DOT_date", "-5")
	f.Add(record.HeaderVersion, "+1.02")
	f.Fuzz(func(t *testing.T, name, value string) {
		want := new(record.Record)
		want.SetWire(name, value)
		if got := overTheWire(want); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
