package web

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"harvest/pkg/stage"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestRobotsSitemapsAndFeeds(t *testing.T) {
	r := newRig(t)
	other := serveAt(t, "127.0.0.2")
	r.file("/robots.txt", "text/plain", "User-agent: *\nDisallow: /secret\nSitemap: "+other.URL+"/index")
	other.file("/index", "text/html", "<sitemapindex><sitemap><loc>"+r.URL+"/one.gz</loc></sitemap><sitemap><loc>"+r.URL+"/two</loc></sitemap></sitemapindex>")
	r.file("/one.gz", "application/octet-stream", gzipped("<urlset><url><loc>/mapped</loc></url><url><loc>"+other.URL+"/foreign</loc></url></urlset>"))
	r.file("/two", "text/plain", r.URL+"/listed\r\n")
	r.file("/", "text/html", html(`<link rel=alternate type=application/rss+xml href=rss><a rel=nofollow href=/no>`, "/secret", "/closed", "/a.pdf", other.URL))
	r.file("/rss", "application/rss+xml", "<rss><channel><item><link>/news</link></item></channel></rss>")
	r.file("/closed", "text/html", html(`<meta name=robots content=nofollow>`, "/no"))
	r.file("/a.pdf", "application/pdf", "%PDF")
	r.pages("/no", "/secret", "/mapped", "/listed", "/news")
	r.run(0).holds("/ /closed /mapped /listed /news")
	r.equal("requests", r.asked(), "/ /a.pdf /closed /listed /mapped /news /one.gz /robots.txt /rss /two")
	r.equal("requests elsewhere", other.asked(), "/index /robots.txt")

	r.file("/rss", "application/rss+xml", "<rss/>")
	r.file("/one.gz", "application/gzip", gzipped("<urlset><url><loc>/mapped</loc></url></urlset>")[:30])
	r.run(3).makes().rejects("gzip is damaged")

	other.page("/index")
	r.file("/robots.txt", "text/plain", "User-agent: harvest\nDisallow: /news\nSitemap: "+other.URL+"/index")
	r.set("media-type", []string{"application/pdf"}).run(0).makes("add /a.pdf", "add /secret", "delete /news")
	r.equal("the type", r.target["/a.pdf"].ContentType, "application/pdf")
}

func TestTheUsualSitemapIsTriedQuietly(t *testing.T) {
	r := newRig(t)
	r.page("?")
	r.run(0).holds("/")
	r.file("/sitemap.xml", "text/xml", "<urlset><url><loc>/a</loc></url></urlset>")
	r.run(0).holds("/ /a")
}

func TestBadSeedsSayWhy(t *testing.T) {
	r := newRig(t)
	r.file("/robots.txt", "text/plain", "User-agent: *\nDisallow: /closed")
	r.status("/login", http.StatusUnauthorized)
	r.status("/off", http.StatusFound, "Location", "http://127.0.0.2:1/")
	r.status("/cookie", http.StatusFound, "Location", "/cookie")
	r.file("/data", "application/json", "{}")
	var seeds []string
	for path := range strings.FieldsSeq("/typo /closed /login /off /cookie /data") {
		seeds = append(seeds, r.URL+path)
	}
	r.set("seeds", seeds).run(3).rejects("404 Not Found", "robots.txt forbids", "check web-username", "give that as the seed", "redirects to itself", "media-type")
}

func TestGapsAreKept(t *testing.T) {
	r := newRig(t)
	r.pages("/", "/a", "/b")
	r.file("/robots.txt", "text/plain", "User-agent: *\nCrawl-delay: 0.08")
	r.handle("/a", func(w http.ResponseWriter, _ *http.Request) {
		r.page("/a")
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	requests := r.set("delay", "10ms").run(0).holds("/ /a /b").taken()
	hasRefused := false
	for i, request := range requests[:len(requests)-1] {
		least := 80 * time.Millisecond
		if request.RequestURI == "/a" && !hasRefused {
			least, hasRefused = time.Second, true
		}
		r.equal("too soon after "+request.RequestURI, requests[i+1].at.Sub(request.at) < least, false)
	}
}

func TestDepthIsTheShortestWay(t *testing.T) {
	r := newRig(t)
	r.page("/", "/long", "/short")
	r.page("/long", "/x")
	r.status("/short", http.StatusMovedPermanently, "Location", "/x")
	r.page("/x", "/y")
	r.pages("/y", "/z")
	r.set("depth", 2).run(0).holds("/ /long /x /y")
}

func TestTraps(t *testing.T) {
	r := newRig(t)
	r.page("/", "/cal?year=2027&month=1", "/s?token=aaaaaaaaaaaaaaaa", "/j;jsessionid=A?utm_source=x&PHPSESSID=1", "/deep/", "/list?page=0")
	r.status("/j", http.StatusFound, "Location", "/j;jsessionid=B")
	r.page("/j;jsessionid=B", "/j;jsessionid=C")
	r.handle("?", func(w http.ResponseWriter, request *http.Request) {
		number := func(name string) int {
			n, _ := strconv.Atoi(request.FormValue(name))
			return n
		}
		w.Header().Set("Content-Type", "text/html")
		switch path := request.URL.Path; {
		case path == "/cal":
			month := time.Date(number("year"), time.Month(number("month")), 1, 0, 0, 0, 0, time.UTC)
			to := func(months int) string { return month.AddDate(0, months, 0).Format("?year=2006&month=1") }
			fmt.Fprint(w, html(month.Format("January 2006: no events"), to(-1), to(1)))
		case path == "/s":
			fmt.Fprint(w, html("Welcome", fmt.Sprintf("?token=%020d", rand.Int())))
		case strings.HasPrefix(path, "/deep/"):
			fmt.Fprint(w, html("Not here", "more/"))
		case path == "/list":
			fmt.Fprint(w, html("Items", fmt.Sprint("/item/", number("page")), fmt.Sprint("?token=aaaaaaaaaaaaaaaa&page=", min(number("page")+1, 9))))
		}
	})
	r.run(0)
	counts := make(map[string]int)
	for path := range r.target {
		counts[path[:min(len(path), 2)]]++
	}
	r.equal("records", counts, map[string]int{"/": 1, "/c": maxEmptyDates + 2, "/d": maxRepeats + 1, "/j": 1, "/l": 10, "/s": maxCopies + 1})
}

func TestSizeLimits(t *testing.T) {
	r := newRig(t)
	r.page("/", "/bomb", "/sitemap.gz")
	bomb := strings.Repeat(gzipped(strings.Repeat(" ", 1<<20)), 1000)
	r.handle("/bomb", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Encoding", "gzip")
		fmt.Fprint(w, bomb)
	})
	r.file("/sitemap.gz", "application/gzip", bomb)
	r.run(3).holds("/").rejects("more than 32 MiB", "more than 50 MiB")
}

func TestNothingPublicLeadsToAPrivateAddress(t *testing.T) {
	r := newRig(t)
	private, second := serveAt(t, privateIP), serveAt(t, "127.0.0.2")
	private.pages("/", "/own")
	mapped := strings.Replace(private.URL, privateIP, "[::ffff:"+privateIP+"]", 1)
	r.page("/", private.URL+"/admin", private.URL+"/own", mapped+"/admin", "/out", second.URL)
	r.file("/robots.txt", "text/plain", "Sitemap: "+private.URL+"/admin")
	r.status("/out", http.StatusFound, "Location", private.URL+"/admin")
	second.status("/robots.txt", http.StatusFound, "Location", private.URL+"/admin")
	r.set("crawl-host", []string{"*"}).set("seeds", []string{r.URL, private.URL})
	r.run(1).holds("/ " + private.URL + "/ " + private.URL + "/own").rejects("has a private address")
	r.equal("requests inside", private.asked(), "/ /own /robots.txt /sitemap.xml")
}

func TestASeedThatTurnsPrivateIsNotFollowedThere(t *testing.T) {
	r := newRig(t)
	r.pages("/", "/a")
	r.run(0).isInside = true
	r.run(3).makes().equal("requests", r.asked(), "").rejects("run once with full")
	r.set("full", true).run(0).set("full", nil).run(0).equal("unchanged", r.counts.Unchanged, 2)
}

func TestCredentialsGoOnlyToTheSeedsServer(t *testing.T) {
	r := newRig(t)
	otherPort := serveAt(t, "127.0.0.1")
	otherPort.page("/")
	r.page("/", "/out", strings.Replace(otherPort.URL, "//", "//planted:x@", 1))
	r.status("/out", http.StatusFound, "Location", otherPort.URL+"/")
	r.status("/robots.txt", http.StatusFound, "Location", otherPort.URL+"/robots.txt")
	r.set("seeds", []string{strings.Replace(r.URL, "//", "//me:hunter22@", 1)}).set("web-header", []string{"X-Key: hunter22"})
	r.set("crawl-host", []string{"127.*"}).run(0).holds("/ " + otherPort.URL + "/")
	for s, want := range map[*server]string{r.server: "hunter22hunter22", otherPort: ""} {
		for _, request := range s.taken() {
			_, password, _ := request.BasicAuth()
			r.equal(s.URL+request.RequestURI, password+request.Header.Get("X-Key"), want)
		}
	}
	r.equal("a secret shows", strings.Contains(r.log+r.command("runs", "--json")+fmt.Sprint(r.target), "hunter22"), false)
}

func TestBadSettings(t *testing.T) {
	for want, change := range map[string]func(*Settings){
		"give seeds":          func(s *Settings) { s.Seeds = nil },
		"a scheme and a host": func(s *Settings) { s.Seeds = []string{"example.org"} },
		"only http and https": func(s *Settings) { s.Seeds = []string{"ftp://me:hunter22@h/"} },
		"percent-encode":      func(s *Settings) { s.Seeds = []string{"http://me:22/hunter22@h/"} },
		"several servers":     func(s *Settings) { s.Seeds, s.Password = []string{"http://a", "http://b"}, "hunter22" },
		"regular expressions": func(s *Settings) { s.Include = []string{"*.html"} },
		"none of page":        func(s *Settings) { s.Emit = "xml" },
		"needs listen":        func(s *Settings) { s.NoFetch = true },
	} {
		settings := Kind().Settings().(*Settings)
		settings.Seeds = []string{"http://h"}
		change(settings)
		if _, err := Kind().Open(t.Context(), settings, stage.Env{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

var base = &url.URL{Scheme: "https", Host: "h", Path: "/a/b"}

var references = map[string]string{
	" ../c d#top\n": "https://h/c%20d", //nolint:gocritic // The space is what is tested.
	"//Other:443":   "https://other/", `..\c\d?e=\`: `https://h/c/d?e=\`, "100%": "https://h/a/100%25",
	"12:30.html": "https://h/a/12:30.html", "c\n/é": "https://h/a/c/%C3%A9", "/(S(ab1))/c;JSESSIONID=1/d": "https://h/c/d",
	"?sid=7&utm_term=x": "https://h/a/b?sid=7", "?sid=0123456789abcdef01234567": "https://h/a/b", "http://u:p@h/@": "http://h/@",
	"/(S(a))": "https://h/", "/c/..;jsessionid=1": "https://h/", "javascript:go()": "", "mailto:a@b": "", "/" + strings.Repeat("a", maxAddress): "",
}

func TestLocate(t *testing.T) {
	for reference, want := range references {
		if got, _ := new(scope).locate(base, reference); got != want {
			t.Errorf("%q: got %q, want %q", reference, got, want)
		}
	}
}

func FuzzAnAddressHasOneSpelling(f *testing.F) {
	for reference := range references {
		f.Add(reference)
	}
	f.Fuzz(func(t *testing.T, reference string) {
		s := new(scope)
		address, err := s.locate(base, reference)
		if err != nil {
			return
		}
		parsed, err := url.Parse(address)
		if again, _ := s.clean(address); err != nil || again != address || parsed.User != nil || parsed.Host != hostOf(address) {
			t.Errorf("%q becomes %q: %v", address, again, err)
		}
		isEndless(address)
		farNumbered(base.String(), address)
		if d, isDated := dateIn(address); isDated {
			wayBetween(address, d.far(back).atTurnOfYear(back).String())
		}
	})
}
