package window

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"harvest/pkg/database"
	"harvest/pkg/record"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

func TestWhatOneRecordComesTo(t *testing.T) {
	fromJSON := Settings{Window: "day", TimeZone: "America/New_York", KeyPath: ".k", ValuePath: ".v", TimePath: ".t"}
	fromXML := Settings{Window: "month", TimeZone: "UTC", KeyPath: "k | .//dc:subject", ValuePath: "@v", TimePath: "header:when"}
	const xml, dated = `<r xmlns="urn:x" v=" 1.50 "><k>é</k><k> é </k></r>`, `{"t":"2026-03-08",`
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(xml)
	check(t, err)
	for _, c := range []struct {
		settings   Settings
		body, want string
	}{
		{fromJSON, dated + `"k":7,"v":12345678901234567890.123456789}`, `{"start":"2026-03-08T00:00:00-05:00","end":"2026-03-09T00:00:00-04:00",` +
			`"key":"7","count":1,"values":1,"sum":12345678901234567890.123456789,"average":12345678901234567890.0}`},
		{fromJSON, "\ufeff\r\n" + `{"t":"2026-03-08T04:59:59.9Z"}` + "\r\n", `"end":"2026-03-08T00:00:00-05:00","key":null,"count":1}`},
		{fromJSON, `{"t":"2026-03-08 00:30:00","v":"-0"}`, `-04:00","key":null,"count":1,"values":1,"sum":0.0,`},
		{fromXML, xml, `"end":"2026-03-01T00:00:00Z","key":"é","count":1,"values":1,"sum":1.5,`},
		{fromXML, `<r><subject>no</subject><dc:subject xmlns:dc="urn:dc">maps</dc:subject></r>`, `"key":"maps"`},
		{Settings{Window: "1h", KeyPath: "type", ValuePath: "a.b-c"}, `{"type":"book","a":{"b-c":2}}`, `"key":"book","count":1,"values":1,"sum":2.0`},
		{Settings{Window: "1h", KeyPath: "$headers.when"}, `{}`, `"key":"2026-02"`},
		{fromXML, utf16, `"key":"é"`},
		{fromXML, `{}`, "the body is JSON, and this is not jq"},
		{fromJSON, xml, "the body is XML, and this is not XPath"},
		{fromJSON, ``, "neither XML nor JSON"},
		{fromJSON, `{} {}`, "more follows"},
		{fromJSON, `{}`, "time-path finds nothing"},
		{fromJSON, `{"t":"2026"}`, "spans more than one window"},
		{fromJSON, `{"t":1767225600}`, "is not a time"},
		{fromJSON, `{"t":"9999-12-31"}`, "outside the years"},
		{fromJSON, dated + `"v":"1,5"}`, "is not a number"},
		{fromJSON, dated + `"v":"NaN"}`, "is not a number"},
		{fromJSON, dated + `"v":1e9999}`, "more than 100 digits"},
		{fromJSON, dated + `"v":[1,2]}`, "gives 2 values"},
		{fromJSON, dated + `"k":{}}`, "gives an object"},
		{fromJSON, dated + `"k":"\u0000"}`, "NUL"},
		{fromJSON, dated + "\"k\":\"\xe9\"}", "not UTF-8"},
		{fromJSON, dated + `"k":"` + strings.Repeat("k", maxKey+1) + `"}`, "the limit is 1024"},
		{Settings{Window: "1h", KeyPath: "range(1001)"}, `1`, "more than 1000 values"},
	} {
		w, err := open(c.settings, quiet)
		check(t, err)
		results, err := w.Transform(t.Context(), &record.Record{Body: []byte(c.body), Headers: map[string]string{"when": "2026-02"}})
		got := fmt.Sprint(err)
		if len(results) == 1 {
			got = string(results[0].Body)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%.80s\n got %s\nwant %s", c.body, got, c.want)
		}
	}
}

func TestKnownWindows(t *testing.T) {
	for _, c := range [][4]string{
		{"day", "America/Sao_Paulo", "2018-11-04T12:00:00Z", "2018-11-04T01:00:00-02:00 2018-11-05T00:00:00-02:00"},
		{"day", "America/Havana", "2025-11-02T12:00:00Z", "2025-11-02T00:00:00-04:00 2025-11-03T00:00:00-05:00"},
		{"1h", "Europe/Berlin", "2026-10-25T00:30:00Z", "2026-10-25T02:00:00+02:00 2026-10-25T02:00:00+01:00"},
		{"1h", "Asia/Kolkata", "2026-01-01T00:00:00Z", "2026-01-01T05:00:00+05:30 2026-01-01T06:00:00+05:30"},
		{"week", "UTC", "2027-01-03T23:00:00Z", "2026-12-28T00:00:00Z 2027-01-04T00:00:00Z"},
		{"year", "Asia/Tokyo", "1959-12-31T15:00:00Z", "1960-01-01T00:00:00+09:00 1961-01-01T00:00:00+09:00"},
	} {
		calendar, err := newCalendar(c[0], c[1])
		check(t, err)
		at, err := calendar.parse(c[2])
		check(t, err)
		start, end := calendar.around(at)
		equal(t, timeText(start)+" "+timeText(end), c[3])
	}
}

func TestWindowsTileTimeWhereClocksChange(t *testing.T) {
	zones := []string{"America/Sao_Paulo", "America/St_Johns", "America/Havana", "Asia/Amman", "Australia/Lord_Howe", "Pacific/Apia"}
	rapid.Check(t, func(t *rapid.T) {
		c, err := newCalendar(rapid.SampledFrom([]string{"20m", "6h", "day", "week", "month"}).Draw(t, "window"), rapid.SampledFrom(zones).Draw(t, "zone"))
		check(t, err)
		_, change := time.Date(rapid.IntRange(1988, 2015).Draw(t, "year"), rapid.SampledFrom([]time.Month{1, 7, 12}).Draw(t, "month"), 1, 0, 0, 0, 0, c.zone).ZoneBounds()
		for at := change.Add(-26 * time.Hour); at.Before(change.Add(26 * time.Hour)); at = at.Add(37 * time.Minute) {
			start, end := c.around(at)
			same, _ := c.around(start)
			next, _ := c.around(end)
			if at.Before(start) || !at.Before(end) || !same.Equal(start) || !next.Equal(end) {
				t.Fatalf("%v is in %v to %v, whose ends are in those from %v and %v", at, start, end, same, next)
			}
		}
	})
}

func TestOnlyNewStampsSendAWindowAgain(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, _ *database.DB, session *database.Session) {
		w := begin(t, session, newName(), daily)
		var many []*record.Record
		for i := range rowsAtOnce + 1 {
			many = append(many, event(fmt.Sprint(i), 2, 1, fmt.Sprintf(`{"k":%d}`, i)))
		}
		absorb(t, w, many...)
		equal(t, len(target{}.drain(t, w)), len(many))
		equal(t, absorb(t, w, many[0], event("1", 1, 1, `{}`)), []error{nil, stage.ErrStale})
		equal(t, len(target{}.drain(t, w)), 0)
		many[7].Version.Stamp++
		absorb(t, w, many[7])
		equal(t, target{}.drain(t, w), "01/7=1")
	})
}

func TestOtherSettingsStartAgain(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, _ *database.DB, session *database.Session) {
		name, changed := newName(), daily
		changed.ValuePath = ".w"
		old, a := begin(t, session, name, daily), event("a", 1, 1, `{"v":1,"w":2}`)
		absorb(t, old, a, event("b", 1, 1, `{"v":1}`), event("c", 1, 2, `{"v":1}`))
		g := target{}.drain(t, old)

		w := begin(t, session, name, changed)
		absorb(t, w, a)
		equal(t, g.drain(t, w), "01=1,values:1,sum:2.0,average:2.0")
		equal(t, g[w.idOf(totalKey{start: firstDay.AddDate(0, 0, 1).UnixMilli()})].Filtered, true)
		if _, err := old.Absorb(t.Context(), []*record.Record{a}); err == nil {
			t.Fatal("a copy with the old settings goes on")
		}
	})
}

func TestClosedWindowsAreForgottenAndStayClosed(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, _ *database.DB, session *database.Session) {
		name, settings, now := newName(), daily, firstDay.AddDate(0, 0, 1)
		settings.KeepFor = "48h"
		w := begin(t, session, name, settings)
		w.clock = func() time.Time { return now }
		absorb(t, w, event("a", 1, 1, `{}`), event("b", 1, 1, `{}`), event("c", 1, 2, `{}`), event("gone", 1, 1, ""))
		absorb(t, w, event("emptied", 1, 2, `{"k":1}`))
		target{}.drain(t, w)
		absorb(t, w, event("emptied", 2, 2, ""), event("b", 2, 1, `{}`), event("c", 2, 2, `{}`))
		now = now.AddDate(0, 0, 2)
		g := target{}.drain(t, w)
		equal(t, g, "01=2 02=1")
		equal(t, absorb(t, w, event("a", 2, 1, ""), event("d", 1, 2, `{}`)), []error{nil, nil})
		now = now.AddDate(0, 0, 5)
		equal(t, g.drain(t, w), "01=2 02=2")

		var rows int
		check(t, session.View(t.Context(), func(tx database.Tx) error {
			return tx.QueryRowContext(t.Context(), `SELECT (SELECT count(*) FROM window_share) + (SELECT count(*) FROM window_total)`).Scan(&rows)
		}))
		equal(t, rows, 0)
		equal(t, absorb(t, begin(t, session, name, daily), event("late", 1, 1, `{}`)),
			"[it is too late for the window that starts at 2026-01-01T00:00:00Z, which keep-for has closed]")
	})
}

func TestRenamesCountNothingTwice(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db *database.DB, session *database.Session) {
		rename := func(from, to string) {
			check(t, db.Overhaul(t.Context(), func(tx database.Tx) error { return registry.RenameSource(context.Background(), tx, from, to) }))
		}
		fromOther := func(r *record.Record) *record.Record {
			r.Source = "other"
			return r
		}
		w := begin(t, session, "before", daily)
		absorb(t, w, event("both", 2, 1, `{}`), fromOther(event("both", 1, 2, `{}`)), event("own", 1, 1, `{}`),
			event("gone", 2, 1, ""), fromOther(event("gone", 1, 1, `{}`)))
		g := target{}.drain(t, w)
		equal(t, g, "01=3 02=1")

		rename("s", "other")
		rename("before", "after")
		w = begin(t, session, "after", daily)
		absorb(t, w, event("own", 1, 1, `{}`), fromOther(event("both", 3, 1, `{}`)))
		equal(t, g.drain(t, w), "01=2")
		for _, result := range g {
			equal(t, result.Source, "after")
		}
	})
}
