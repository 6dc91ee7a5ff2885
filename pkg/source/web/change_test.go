package web

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"harvest/internal/tally"
)

func TestFollowsASiteThroughItsChanges(t *testing.T) {
	r := newRig(t)
	r.page("/", "hub", "/broken", "mailto:a@b")
	r.pages("/hub", "/a", "/b", "/c", "/d", "/e")
	r.run(0).holds("/ /hub /a /b /c /d /e").equal("counts", r.counts, tally.Counts{Passed: 7, Outputs: 7, Filtered: 1})

	r.run(0).makes().equal("counts", r.counts, tally.Counts{Unchanged: 7, Filtered: 1})
	for _, request := range r.taken() {
		_, isRecord := r.target[request.RequestURI]
		r.equal(request.RequestURI+" is conditional", request.Header.Get("If-None-Match") != "", isRecord)
	}

	// All this is behind two pages that answer 304.
	r.page("/a", "/new")
	r.page("/new")
	r.status("/b", http.StatusGone)
	r.file("/c", "text/html", `<meta name=robots content=noindex>`)
	r.status("/d", http.StatusMovedPermanently, "Location", "d2")
	r.page("/d2")
	r.handle("/e", nil)
	r.run(0).makes("add /d2", "add /new", "delete /b", "delete /c", "delete /d", "delete /e", "update /a")
	r.run(0).makes()

	r.page("/a")
	r.page("/b")
	r.run(0).makes("add /b", "update /a")
	r.page("/new", "/")
	r.run(0).makes("update /new")
	r.handle("/new", nil)
	r.run(0).makes("delete /new")
}

func TestLastModifiedIsTrustedOnlyOnceItsSecondIsOver(t *testing.T) {
	r := newRig(t)
	moment := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	serve := func(text string, age time.Duration) {
		r.handle("/", func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("Date", moment.Add(age).Format(http.TimeFormat))
			http.ServeContent(w, request, "a.html", moment, strings.NewReader(text))
		})
	}
	serve("one", 0)
	r.run(0)
	serve("two", time.Second)
	r.run(0).makes("update /")
	serve("hidden by the 304", time.Hour)
	r.run(0).makes()
	r.set("full", true).run(0).makes("update /")
}

func TestASiteThatAnswers404ToEverythingWipesNothing(t *testing.T) {
	r := newRig(t)
	r.pages("/", numbered(12)...)
	r.run(0)
	r.status("*", http.StatusNotFound)
	r.run(1).makes().logs("harvest confirm")
	r.page("/") // The others are found again though nothing links to them.
	r.handle("*", nil)
	r.run(0).makes("update /")
	r.status("*", http.StatusNotFound)
	r.run(1).command("confirm", "f.web")
	r.run(0).holds("")
}

func TestTrialsAndRunsHeedEachOthersPauses(t *testing.T) {
	r := newRig(t)
	trial := []string{"--limit", "2"}
	for _, order := range [][2][]string{{nil, trial}, {trial, nil}, {trial, trial}} {
		r.status("/", http.StatusTooManyRequests, "Retry-After", "86400")
		r.run(1, order[0]...).logs("asks for a pause of 24h")
		r.page("/")
		r.run(1, order[1]...).logs("asked not to be visited before").equal("requests within the pause", r.asked(), "")
		r.set("full", true).run(0, trial...).run(0).set("full", nil)
	}
}

func TestOutagesDeleteNothing(t *testing.T) {
	r := newRig(t)
	r.page("/", "/hub")
	r.pages("/hub", "/a", "/b")
	r.run(0)
	for _, c := range []struct {
		cause string
		start func()
	}{
		{"robots.txt: the server answered 500", func() { r.status("*", http.StatusInternalServerError) }},
		{"robots.txt: no reply", func() { r.handle("*", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }) }},
		{"asks for a pause of 24h", func() { r.handle("*", nil); r.status("/", http.StatusTooManyRequests, "Retry-After", "86400") }},
	} {
		c.start()
		r.run(1, "--give-up-after", "50ms").makes().logs(c.cause).equal("counts", r.counts, tally.Counts{Unchanged: 4})
		r.equal("a page was asked for", strings.Contains(r.asked(), "/hub"), false)
	}
	r.page("/", "/hub")
	r.run(1).makes().logs("asked not to be visited before").equal("requests within the pause", r.asked(), "")
	r.set("full", true).run(0).makes().set("full", nil)

	// One page that always fails keeps its record, and hides none.
	r.status("/hub", http.StatusServiceUnavailable)
	r.page("/a", "/")
	r.run(1, "--give-up-after", "50ms").makes("update /a")
	r.status("/hub", http.StatusInternalServerError)
	r.handle("/b", nil)
	r.run(3).makes("delete /b").equal("tries", strings.Count(r.asked(), "/hub"), 3).rejects("/hub: after 3 tries: the server answered 500")
	r.status("/hub", http.StatusForbidden)
	r.run(3).makes()
	r.handle("/hub", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") })
	r.run(3).makes().rejects("half a reply")
	r.file("/hub", "text/html", "")
	r.run(3).makes().rejects("an empty page")
}

func TestRedirects(t *testing.T) {
	r := newRig(t)
	r.pages("/", "/mended", "/moved", "/loop", "/long", "/away")
	r.run(0)
	r.status("/mended", http.StatusFound, "Location", "/")
	r.status("/moved", http.StatusPermanentRedirect, "Location", "/via")
	r.status("/via", http.StatusMovedPermanently, "Location", "/new")
	r.status("/new", http.StatusInternalServerError)
	r.status("/loop", http.StatusMovedPermanently, "Location", "/loop2")
	r.status("/loop2", http.StatusMovedPermanently, "Location", "/loop")
	r.status("/away", http.StatusMovedPermanently, "Location", serveAt(t, "127.0.0.2").URL)
	for i := range 20 {
		r.status("/long"+strings.Repeat("g", i), http.StatusMovedPermanently, "Location", "/long"+strings.Repeat("g", i+1))
	}
	r.run(3).makes("delete /away").rejects("10 redirects")
	r.page("/new")
	r.run(3).makes("add /new", "delete /moved")
}

func TestChangedSettings(t *testing.T) {
	r := newRig(t)
	r.pages("/", "/a", "/b")
	r.file("/a", "text/html", `<meta name=citation_title content=A>`)
	r.run(0).equal("the page", r.target["/a"].Body, `<meta name=citation_title content=A>`)
	r.set("emit", "xhtml").run(0).makes("update /", "update /a", "update /b")
	r.equal("XHTML", r.target["/b"].Body, `<html xmlns="http://www.w3.org/1999/xhtml"><head/><body>/b</body></html>`)
	r.set("emit", "metadata").run(0).makes("delete /", "delete /b", "update /a")
	r.equal("metadata", r.target["/a"].Body, `{"url":"`+r.URL+`/a","citation":{"title":["A"]}}`)
	r.set("emit", nil).set("keep-url", []string{"/[ab]$"}).run(0).holds("/a /b")
	r.set("keep-url", nil).set("exclude", []string{"/a$"}).run(0).holds("/ /b")
	r.set("exclude", nil).set("depth", 0).run(0).holds("/").equal("requests", r.asked(), "/ /robots.txt")
	r.set("depth", nil).run(0).holds("/ /a /b")
	r.set("seeds", []string{r.URL + "/b"}).run(0).holds("/b")
}

func TestOriginalsThatAreNotKeptAreFetchedAgain(t *testing.T) {
	r := newRig(t)
	r.pages("/", "/a")
	r.set("keep-originals", false).run(0)
	r.page("/")
	r.run(0).run(0, "--force").equal("counts", r.counts, tally.Counts{Passed: 2, Outputs: 2}).holds("/ /a")
}

func TestLimitsAndStopsDeleteNothingAndResume(t *testing.T) {
	r := newRig(t)
	r.pages("/", numbered(8)...)
	r.run(0, "--limit", "2").equal("a trial", len(r.target), 2)
	r.set("max-pages", 5).run(0).equal("first part", r.counts.Passed, 5).logs("max-pages")
	r.run(0).equal("second part", r.counts.Passed, 4).equal("records", len(r.target), 9)

	r.handle("/0", nil)
	r.run(0).makes().run(0, "--limit", "2").makes()
	stop := make(chan struct{})
	signal := sync.OnceFunc(func() { close(stop) })
	r.handle("*", func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/robots.txt" {
			signal()
			<-request.Context().Done()
		}
	})
	r.set("lease", "1h").runUntil(stop, new(transcript), 1).makes()
	r.handle("*", nil)
	r.run(0).makes("delete /0").equal("the rest", r.counts.Unchanged, 3)
}

func TestRenamedAndForgottenSources(t *testing.T) {
	r := newRig(t)
	r.pages("/", "/a")
	r.set("source-name", "old").run(0)
	r.command("registry", "rename", "source", "old", "new")
	r.set("source-name", "new").run(0).makes().equal("counts", r.counts, tally.Counts{Unchanged: 2})
	r.command("registry", "forget", "--source", "new", "--yes")
	r.run(0).equal("counts", fmt.Sprint(r.counts.Passed, r.counts.Unchanged), "2 0")
}

func TestMergedCrawlsMissNoChange(t *testing.T) {
	r := newRig(t)
	r.pages("/", "/a", "/b")
	r.page("/c")
	r.set("source-name", "s").run(0)
	// Only the twin sees this change, which is undone before the next run.
	r.handle("/a", func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if fmt.Fprint(w, "/a"); request.UserAgent() == "twin" {
			fmt.Fprint(w, html("", "/c"))
		}
	})
	r.twin = maps.Clone(r.settings)
	r.twin["user-agent"] = "twin"
	r.run(0).makes("add /c", "update /a")
	r.twin = nil
	r.command("registry", "rename", "stage", "twin", "web")
	r.handle("/b", nil)
	r.run(0).makes("delete /b", "update /a").holds("/ /a /c").run(0).makes()
}

func TestAPageThatChangesBackAfterATrialIsSent(t *testing.T) {
	r := newRig(t)
	r.page("/")
	r.run(0)
	r.file("/", "text/html", "changed")
	r.run(0, "--limit", "1").makes("update /")
	r.page("/")
	r.run(0).makes("update /").run(0).makes()
}

func TestAPageThatChangesBackAfterABrokenRunIsSent(t *testing.T) {
	r := newRig(t)
	r.page("/")
	r.run(0)
	r.file("/", "text/html", "changed")
	// The run breaks off between queueing the page and storing it.
	r.execute(`CREATE TRIGGER broken BEFORE UPDATE ON web_page WHEN new.digest <> old.digest BEGIN SELECT raise(ABORT, 'broken'); END`)
	r.run(1).makes("update /").execute(`DROP TRIGGER broken`)
	r.page("/")
	r.run(0).makes("update /").run(0).makes()
}

func TestASmallSiteAmongLargeOnesIsNotWipedOut(t *testing.T) {
	r, small := newRig(t), serveAt(t, "127.0.0.2")
	r.pages("/", numbered(100)...)
	small.pages("/", numbered(10)...)
	r.set("seeds", []string{r.URL, small.URL}).set("id-prefix", "x://y/").run(0)
	small.status("*", http.StatusNotFound)
	r.run(1).makes().logs("11 of the 11 records of "+small.URL).command("confirm", "f.web")
	r.run(0).equal("records", len(r.target), 101)
}

func TestAConfirmationForOneSiteDoesNotCoverAnother(t *testing.T) {
	r, first, second := newRig(t), serveAt(t, "127.0.0.2"), serveAt(t, "127.0.0.3")
	r.pages("/", numbered(150)...)
	first.pages("/", numbered(10)...)
	second.pages("/", numbered(10)...)
	r.set("seeds", []string{r.URL, first.URL, second.URL}).run(0)
	first.status("*", http.StatusNotFound)
	r.run(1).command("confirm", "f.web")
	first.handle("*", nil)
	second.status("*", http.StatusNotFound)
	r.run(1).makes().logs("11 of the 11 records of " + second.URL)
}

func TestIgnoringAParameterSweepsTheAddressesThatHadIt(t *testing.T) {
	r := newRig(t)
	r.page("/", "/a", "/a?ref=home", "/b?ref=home", "/c?ref=home")
	for path := range strings.FieldsSeq("/a /b /a?ref=home /b?ref=home /c?ref=home") {
		r.page(path)
	}
	r.run(0).holds("/ /a /a?ref=home /b?ref=home /c?ref=home")
	r.page("/", "/a", "/a?ref=home", "/c?ref=home")
	r.status("/c", http.StatusForbidden)
	r.set("ignore-param", []string{"ref"}).run(0).holds("/ /a /b /c?ref=home")
}

func TestATrialOfASettingIsUndoneWithIt(t *testing.T) {
	r := newRig(t)
	r.pages("/", "/a")
	r.run(0).holds("/ /a")
	r.set("emit", "xhtml").run(0, "--limit", "5").makes("update /", "update /a")
	r.set("emit", nil).run(0).makes("update /", "update /a")
}
