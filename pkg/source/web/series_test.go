package web

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// series answers for every other address with the HTML that page gives, or with 404 for none.
func (s *server) series(page func(path string) string) {
	s.handle("?", func(w http.ResponseWriter, r *http.Request) {
		text := page(r.URL.RequestURI())
		if text == "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("ETag", `"`+digestOf(text)+`"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	})
}

// days serves a page for each day for which says has words. It leads to the days beside it that have pages.
func (s *server) days(layout string, says func(time.Time) string) {
	s.series(func(path string) string {
		today, err := time.Parse(layout, path)
		if err != nil || says(today) == "" {
			return ""
		}
		text := says(today) + today.Format(": Monday 2 January 2006")
		for _, other := range []time.Time{today.Add(-day), today.Add(day)} {
			if says(other) != "" {
				text = html(text, other.Format(layout))
			}
		}
		return text
	})
}

var lastIssue = time.Date(2010, 5, 31, 0, 0, 0, 0, time.UTC)

// issues gives the days of an archive words, and all others void.
func issues(count int, void string) func(time.Time) string {
	return func(today time.Time) string {
		if today.After(lastIssue) || !today.After(lastIssue.AddDate(0, 0, -count)) {
			return void
		}
		return "The Courier"
	}
}

func (r *rig) cuts(want bool) *rig {
	r.Helper()
	return r.equal("the log says that links are not followed", strings.Contains(r.log, "not followed"), want)
}

func TestNumberedRecordsAreNoCalendar(t *testing.T) {
	for _, first := range []int{200_901, 290_901, 20_100_501} {
		t.Run(strconv.Itoa(first), func(t *testing.T) {
			r := newRig(t)
			r.series(func(path string) string {
				n, err := strconv.Atoi(path[1:])
				if err != nil || n > 50_000_000 {
					return ""
				}
				// The records on either side are there too, but nothing leads to them.
				text := fmt.Sprint("Record ", n)
				if n != first {
					text = html(text, fmt.Sprint("/", n-1))
				}
				if n != first+450 {
					text = html(text, fmt.Sprint("/", n+1))
				}
				return text
			})
			r.set("seeds", []string{fmt.Sprint(r.URL, "/", first)}).run(0).cuts(false).equal("records", len(r.target), 451)
		})
	}
}

var layouts = []string{"/20060102", "/2006/01/02/", "/issue?date=2006-01-02", "/issue?day=2&month=1&year=2006"}

func TestAnArchiveIsWholeAndACalendarEnds(t *testing.T) {
	for _, layout := range layouts {
		t.Run(layout, func(t *testing.T) {
			r := newRig(t)
			r.days(layout, issues(120, ""))
			r.set("seeds", []string{r.URL + lastIssue.Format(layout)}).run(0).cuts(false).equal("records", len(r.target), 120)

			// The site now has the same page for any day, and what it had before must stay.
			r.days(layout, func(time.Time) string { return "Nothing is planned" })
			r.run(0).cuts(true).equal("deletions", strings.Contains(fmt.Sprint(r.changes), "delete"), false)
			r.equal(fmt.Sprint(len(r.target), " records are few"), len(r.target) < 120+maxEmptyDates, true)
			r.run(0).cuts(true).makes()
		})
	}
}

func TestDaysWithoutAnIssueDoNotEndAnArchive(t *testing.T) {
	r := newRig(t)
	r.days(layouts[1], func(today time.Time) string {
		if today.Day()%3 == 0 {
			return "No issue"
		}
		return issues(200, "No issue")(today)
	})
	r.set("seeds", []string{r.URL + lastIssue.Format(layouts[1])}).run(0).cuts(true)
	for back := range 200 {
		path := lastIssue.AddDate(0, 0, -back).Format(layouts[1])
		r.equal(path, r.target[path].ID, r.URL+path)
	}
}

func TestACalendarWithAWeeklyEventEnds(t *testing.T) {
	r := newRig(t)
	r.days(layouts[1], func(today time.Time) string {
		if today.Weekday() == time.Sunday {
			return "Evensong"
		}
		return "Nothing is planned"
	})
	r.set("seeds", []string{r.URL + lastIssue.Format(layouts[1])}).run(0).logs("endless calendar")
	r.equal(fmt.Sprint(len(r.target), " records are few"), len(r.target) < 10*maxEmptyDates, true)
}

func TestACalendarThatCountsEnds(t *testing.T) {
	r := newRig(t)
	r.series(func(path string) string {
		n, err := strconv.Atoi(strings.TrimPrefix(path, "/?week="))
		if err != nil {
			return ""
		}
		return html(fmt.Sprint("Week ", n), fmt.Sprint("?week=", n-1), fmt.Sprint("?week=", n+1))
	})
	r.set("seeds", []string{r.URL + "/?week=0"}).run(0).cuts(true).equal("records", len(r.target), maxEmptyDates+2)
}

func TestSessionIDsAfterADateEnd(t *testing.T) {
	r := newRig(t)
	r.series(func(path string) string {
		if !strings.HasPrefix(path, "/?year=") {
			return ""
		}
		return html("Welcome", "?year=2010&s="+rand.Text())
	})
	r.set("seeds", []string{r.URL + "/?year=2010&s=" + rand.Text()}).run(0).cuts(true).equal("records", len(r.target), maxCopies+1)
}

func TestOnlyASeriesThatEndsGoesPastTheDefaultDepth(t *testing.T) {
	const long = deepest + 20
	numbered := func(last int) func(*rig) string {
		return func(r *rig) string {
			r.series(func(path string) string {
				if n, err := strconv.Atoi(path[1:]); err == nil && n <= last {
					return html(fmt.Sprint("Record ", n), fmt.Sprint("/", n+1))
				}
				return ""
			})
			return "/1"
		}
	}
	for name, c := range map[string]struct {
		serve func(*rig) (seed string)
		want  int
	}{
		"catalogue": {numbered(long), long},
		"counter":   {numbered(1 << 30), deepest + 1},
		"archive":   {func(r *rig) string { r.days(layouts[1], issues(long, "")); return lastIssue.Format(layouts[1]) }, long},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.set("seeds", []string{r.URL + c.serve(r)}).run(0).cuts(c.want < long).equal("records", len(r.target), c.want)
		})
	}
}

func TestLinksThatAreMadeUpAtEachRequestEndAtTheDefaultDepth(t *testing.T) {
	r := newRig(t)
	var clock atomic.Int64
	r.series(func(path string) string {
		// The limit only ends the test if nothing else does.
		if now := clock.Add(1); strings.HasPrefix(path, "/?t=") && now < 3*deepest {
			return html(fmt.Sprint("The time is ", now), fmt.Sprint("?t=", now))
		}
		return ""
	})
	r.set("seeds", []string{r.URL + "/?t=0"}).run(0).equal("records", len(r.target), deepest+1).cuts(true)
}
