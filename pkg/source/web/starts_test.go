package web

import (
	"net/http"
	"strings"
	"testing"
)

// withUnlinkedPage makes a site with the pages / /list /1 and /2, of which the last is linked no more.
func withUnlinkedPage(t *testing.T) *rig {
	r := newRig(t)
	r.page("/", "/list")
	r.pages("/list", "/1", "/2")
	r.run(0)
	r.page("/list", "/1")
	return r.run(0).holds("/ /list /1 /2")
}

func (s *server) moveTo(to *server) {
	s.handle("*", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			http.NotFound(w, r)
		} else {
			http.Redirect(w, r, to.URL+r.URL.Path, http.StatusMovedPermanently)
		}
	})
}

func newHome(t *testing.T) (home *server, pages string) {
	home = serveAt(t, "127.0.0.1")
	home.page("/", "/list")
	home.pages("/list", "/1")
	home.page("/2")
	return home, strings.ReplaceAll("@/ @/list @/1 @/2", "@", home.URL)
}

func TestASiteThatMovesKeepsItsUnlinkedPages(t *testing.T) {
	r := withUnlinkedPage(t)
	second, pages := newHome(t)
	r.moveTo(second)
	r.run(0).holds(pages)

	third, pages := newHome(t)
	r.moveTo(third)
	second.moveTo(third)
	r.run(0).holds(pages)
	r.set("seeds", []string{third.URL}).run(0).holds(pages)
	r.run(0).makes()
}

func TestAMoveWaitsForTheNewHomeToAnswer(t *testing.T) {
	r := withUnlinkedPage(t)
	home, pages := newHome(t)
	home.status("/list", http.StatusForbidden)
	r.moveTo(home)
	r.run(0).holds(strings.ReplaceAll("@/ /list @/1 @/2", "@", home.URL))
	home.pages("/list", "/1")
	r.run(0).holds(pages)
}

func TestASeedThatIsMendedLeavesNoForeignPages(t *testing.T) {
	r := withUnlinkedPage(t)
	parking := serveAt(t, "127.0.0.1")
	parking.pages("/", "/ad")
	r.status("/", http.StatusMovedPermanently, "Location", parking.URL)
	r.run(0).holds("/list /1 /2 " + parking.URL + "/ " + parking.URL + "/ad")
	r.page("/", "/list")
	r.run(0).holds("/ /list /1 /2")
	r.run(0).makes()
}

func TestAMovedSiteOutlastsItsFormerHome(t *testing.T) {
	r := withUnlinkedPage(t)
	home, pages := newHome(t)
	r.moveTo(home)
	r.run(0)
	r.status("*", http.StatusNotFound)
	r.run(0).holds(pages)
}

func TestRobotsHeadersCountOnAnUnchangedPage(t *testing.T) {
	r := newRig(t)
	r.pages("/", "/a")
	serve := func(wish string) *rig {
		r.handle("/a", func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("ETag", `"same"`)
			if w.Header().Set("X-Robots-Tag", wish); request.Header.Get("If-None-Match") != "" {
				w.WriteHeader(http.StatusNotModified)
			} else {
				_, _ = w.Write([]byte("<html>a"))
			}
		})
		return r.run(0)
	}
	serve("all").holds("/ /a")
	serve("noindex").holds("/")
	serve("noindex").holds("/")
	serve("all").holds("/ /a")
}

func TestAPageThatIsNoLongerKeptGoesThoughItDoesNotAnswer(t *testing.T) {
	r := newRig(t)
	r.pages("/", "/a", "/b", "/c")
	r.run(0)
	r.status("/a", http.StatusForbidden)
	r.status("/b", http.StatusFound, "Location", "/c")
	r.set("keep-url", []string{"/c$"}).run(0).holds("/c")
}

func TestASeedMayBeReplacedAsSoonAsItHasMoved(t *testing.T) {
	r := withUnlinkedPage(t)
	home, pages := newHome(t)
	r.moveTo(home)
	r.run(0)
	r.set("seeds", []string{home.URL}).run(0).holds(pages)
}

func TestASeedMayBeReplacedThoughItIsStillLinked(t *testing.T) {
	r := newRig(t)
	r.status("/", http.StatusMovedPermanently, "Location", "/home")
	r.pages("/home", "/1")
	r.run(0)
	r.page("/home", "/")
	r.run(0).set("seeds", []string{r.URL + "/home"}).run(0).holds("/home /1")
}

func TestASeedThatStraysForANightLosesNoPage(t *testing.T) {
	r := withUnlinkedPage(t)
	home, pages := newHome(t)
	r.moveTo(home)
	r.run(0).handle("*", nil)
	for _, path := range []string{"/list", "/1", "/2"} {
		r.handle(path, nil)
	}
	r.page("/notice")
	r.status("/", http.StatusFound, "Location", "/notice")
	r.run(0).makes("add /notice")

	r.page("/")
	home.page("/1", "/list")
	r.run(0)
	r.moveTo(home)
	home.page("/list", "/1", "/2")
	r.run(0).holds(pages)

	elsewhere := serveAt(t, "127.0.0.1")
	elsewhere.page("/")
	home.status("/", http.StatusMovedPermanently, "Location", elsewhere.URL)
	r.run(0).makes("add "+elsewhere.URL+"/", "delete "+home.URL+"/")
	r.run(0).makes()
}

func TestASecondMoveWaitsForEachPage(t *testing.T) {
	r := withUnlinkedPage(t)
	second, _ := newHome(t)
	r.moveTo(second)
	r.run(0)
	third, pages := newHome(t)
	third.status("/2", http.StatusForbidden)
	r.moveTo(third)
	second.moveTo(third)
	r.run(0).run(0).makes()
	third.page("/2")
	r.run(0).holds(pages)
}
