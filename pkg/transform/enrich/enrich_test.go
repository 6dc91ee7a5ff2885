package enrich

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"harvest/pkg/outage"
	"harvest/pkg/transform/internal/pipetest"
)

// service answers by the end of the path, and counts its requests.
type service struct {
	*httptest.Server
	requests atomic.Int64
}

func serve(t *testing.T) *service {
	s := new(service)
	var busy atomic.Int64
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		var status int
		switch key := strings.TrimPrefix(r.URL.Path, "/works/"); {
		case key == "busy" && busy.Add(1) < 3:
			w.WriteHeader(http.StatusServiceUnavailable)
		case key == "xml":
			w.Header().Set("Content-Type", "text/xml; charset=iso-8859-1")
			fmt.Fprint(w, "<w xmlns='urn:w'>\xe9</w>")
		case key == "mislabelled", key == "replacement":
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			fmt.Fprint(w, map[string]string{"mislabelled": "\"\xe9\"", "replacement": "\"\uFFFD\""}[key])
		case key == "page":
			fmt.Fprint(w, "<html>log in</html>")
		case key == "torn":
			fmt.Fprint(w, `{"a":`)
		case key == "headers":
			fmt.Fprintf(w, "[%d,%d]", len(r.Header.Get("Authorization")), len(r.Header.Get("X-Key")))
		case strings.HasPrefix(key, "to:"):
			w.Header().Set("Location", key[3:])
			w.WriteHeader(http.StatusFound)
		default:
			if _, err := fmt.Sscanf(key, "status%d", &status); err == nil {
				w.WriteHeader(status)
			}
			fmt.Fprintf(w, "%q", r.RequestURI)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *service) run(t *testing.T, keys []string, flags ...string) *pipetest.Outcome {
	t.Helper()
	bodies := make([]string, len(keys))
	for i, key := range keys {
		bodies[i] = fmt.Sprintf(`{"k":%q}`, key)
	}
	return pipetest.Run(t, Kind(), pipetest.Bodies(bodies...), append([]string{"--url-template", s.URL + "/works/{k}",
		"--value-jq", "k=.k", "--into", "e", "--rate", "10000", "--give-up-after", "1s"}, flags...)...)
}

func TestJSON(t *testing.T) {
	s := serve(t)
	s.run(t, []string{"10.1/a b?c#d&e", "xml", "busy"}).Want(`r1 {"e":"/works/10.1%2Fa%20b%3Fc%23d%26e","k":"10.1/a b?c#d&e"}`,
		`r2 {"e":"<w xmlns=\"urn:w\">é</w>","k":"xml"}`, `r3 {"e":"/works/busy","k":"busy"}`)
	s.run(t, []string{"a/b"}, "--url-template", s.URL+"/{+k}?id={id}").Want(`r1 {"e":"/a/b?id=r1","k":"a/b"}`)
}

func TestAReplyIsNotReadInAnEncodingThatItBreaks(t *testing.T) {
	serve(t).run(t, []string{"replacement", "mislabelled"}, "--threads", "1").
		Want("r1 {\"e\":\"\uFFFD\",\"k\":\"replacement\"}").WantReject("r2", "not valid utf-8")
}

func TestXML(t *testing.T) {
	pipetest.Run(t, Kind(), pipetest.Bodies(`<!--c--><r xmlns="urn:r" a="1"><k> xml </k><enrichment xmlns="">old</enrichment></r>`,
		`<r xmlns="urn:r"><k>a</k></r>`, `<r xmlns="urn:r"><k>a</k><k>b</k></r>`, `<r>`),
		"--url-template", serve(t).URL+"/works/{k}", "--value-xpath", "k=//r:k", "--namespace", "r=urn:r").
		Want(`r1 <!--c--><r xmlns="urn:r" a="1"><k> xml </k><enrichment xmlns=""><w xmlns="urn:w">é</w></enrichment></r>`,
			`r2 <r xmlns="urn:r"><k>a</k><enrichment xmlns="">"/works/a"</enrichment></r>`).
		WantReject("r3", "2 values").WantReject("r4", "well-formed")
}

func TestMissing(t *testing.T) {
	s, keys := serve(t), []string{"", "status404"}
	s.run(t, keys).WantReject("r1", "no value for {k}").WantReject("r2", "404", "if-missing", "cache-for")
	s.run(t, keys, "--if-missing", "pass").Want(`r1 {"k":""}`, `r2 {"k":"status404"}`)
	s.run(t, keys, "--if-missing", "filter").Want("r1 -", "r2 -")
}

func TestOutagesAndRejects(t *testing.T) {
	for key, isOutage := range map[string]bool{"status401": true, "status429": true, "status503": true,
		"status400": false, "status403": false, "status500": false, "page": false, "torn": false} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			s := serve(t)
			if got := s.run(t, []string{"a", key}, "--threads", "1"); isOutage {
				got.WantFailure(1, "gave up")
			} else {
				got.Want(`r1 {"e":"/works/a","k":"a"}`).WantReject("r2")
			}
			if key != "status400" {
				s.run(t, []string{key, key}).WantFailure(1, "gave up")
			}
		})
	}
	serve(t).run(t, []string{"status404", "status500"}, "--threads", "1", "--if-missing", "filter").Want("r1 -").WantReject("r2", "500")
	gone := serve(t)
	gone.Close()
	gone.run(t, []string{"a"}, "--give-up-after", "100ms").WantFailure(1, "no reply")
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	const token = "a-long-secret"
	s, other := serve(t), serve(t)
	flags := []string{"--api-token", token, "--request-header", "Authorization=Bearer {token}", "--request-header", "X-Key={token}", "--threads", "1"}
	away := "to:" + other.URL + "/works/headers"
	s.run(t, []string{"to:/works/headers", away}, flags...).Want(`r1 {"e":[20,13],"k":"to:/works/headers"}`).WantReject("r2", "allow-url")
	if other.requests.Load() != 0 {
		t.Error("a redirect was followed to another host")
	}
	s.run(t, []string{away}, append(flags, "--allow-url", other.URL+"/works")...).Want(`r1 {"e":[0,0],"k":"` + away + `"}`)

	got := s.run(t, []string{"a", "status400"}, "--api-token", token, "--url-template", s.URL+"/works/{k}?key={token}").
		Want(`r1 {"e":"/works/a?key=***","k":"a"}`).WantReject("r2")
	if strings.Contains(got.Log, token) {
		t.Error(got.Log)
	}
}

func TestACauseQuotesNoKey(t *testing.T) {
	s := serve(t)
	s.run(t, []string{"status400"}, "--url-template", s.URL+"/works/{k}?appid=a-long-secret").WantReject("r1", "?appid=***")
}

func TestCache(t *testing.T) {
	for age, want := range map[string]int64{"1h": 2, "0s": 6} {
		s := serve(t)
		s.run(t, []string{"a", "a", "status404", "a", "status404", "a"}, "--cache-for", age)
		if got := s.requests.Load(); got != want {
			t.Errorf("cache-for %s: %d requests, want %d", age, got, want)
		}
	}
}

func TestPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, began := newPace(Rate{30, "m"}), time.Now()
		for range 4 {
			if err := p.wait(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		p.pause(time.Minute)
		if took := time.Since(began); took != 6*time.Second || !outage.Is(p.wait(t.Context())) {
			t.Errorf("four requests took %s, or a pause was ignored", took)
		}
	})
}

func TestBadTemplates(t *testing.T) {
	for _, text := range []string{"http://{id}/", "http://localhost{id}", "http://localhost:{id}/", "{id}", "ftp://localhost/{id}", "http://a:b@localhost/{id}",
		"http://localhost/{other}", "http://localhost/{id", "http://localhost/%{id}", "http://localhost/{token}", "http://localhost/../{id}"} {
		pipetest.Run(t, Kind(), nil, "--url-template", text).WantFailure(2, "url-template")
	}
}

func TestNoValueLeavesItsPath(t *testing.T) {
	piece := rapid.SampledFrom([]string{".", "..", "/", `\`, "%2e", "%2F", "?", "#", "@", ";", "a", "\n", "é", "&", "{id}"})
	rapid.Check(t, func(t *rapid.T) {
		rest := rapid.SampledFrom([]string{"{id}", "{+id}/x", ".{id}", "{id}{+id}"}).Draw(t, "template")
		value := strings.Join(rapid.SliceOfN(piece, 1, 5).Draw(t, "value"), "")
		address, err := parseTemplate("http://localhost/api/"+rest+"?q={id}", "", func(string) bool { return true })
		if err != nil {
			t.Fatal(err)
		}
		text, err := address.fill(func(string) (string, error) { return value, nil })
		if err != nil {
			if !strings.Contains(value, ".") && !strings.Contains(value, "%2e") && rest != ".{id}" {
				t.Fatal(err)
			}
			return
		}
		got, err := url.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		resolved := got.ResolveReference(&url.URL{Path: got.Path})
		if got.Host != "localhost" || resolved.Path != got.Path || len(got.Query()) != 1 || got.Query().Get("q") != value {
			t.Fatalf("got %s", text)
		}
	})
}
