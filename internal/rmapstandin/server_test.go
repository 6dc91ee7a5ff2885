package rmapstandin

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"harvest/internal/rdf"
)

const aggregate = `<ore:aggregates rdf:resource="https://example.org/a%20b#c"/>`

func graph(nodes string) string {
	return `<rdf:RDF xmlns:rdf="` + rdf.Namespace + `" xmlns:rmap="` + rmapSpace + `" xmlns:dc="http://purl.org/dc/terms/"` +
		` xmlns:ore="http://www.openarchives.org/ore/terms/">` + nodes + `</rdf:RDF>`
}

func disco(properties string) string { return graph("<rmap:DiSCO>" + properties + "</rmap:DiSCO>") }

func request(method, path, body string) *http.Request {
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	r.SetBasicAuth("key", "secret")
	r.Header.Set("Content-Type", "application/rdf+xml")
	return r
}

func (s *Server) expect(t *testing.T, r *http.Request, status int, text string) *httptest.ResponseRecorder {
	t.Helper()
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, r)
	if reply.Code != status || !strings.Contains(reply.Body.String(), text) {
		t.Errorf("%s %s gave %d %s, want %d %s", r.Method, r.URL, reply.Code, reply.Body, status, text)
	}
	return reply
}

func TestRDFXMLIsChecked(t *testing.T) {
	typed := `<rdf:Description rdf:about="urn:d"><rdf:type rdf:resource="` + rmapSpace + `DiSCO"/></rdf:Description>`
	for _, test := range []struct {
		body   string
		status int
		text   string
	}{
		{disco(aggregate), 201, "ark:/"},
		{disco(`<ore:aggregates><rdf:Description rdf:about="urn:a"/></ore:aggregates>`), 201, ""},
		{graph(typed + `<rdf:Description rdf:about="urn:d">` + aggregate + `</rdf:Description>`), 201, ""},
		{graph(typed + `<rdf:Description rdf:about="urn:e">` + aggregate + `</rdf:Description>`), 500, "No aggregated resource statements found"},
		{disco(aggregate + `<dc:title>t</dc:title>`), 500, "do no reference aggregated"},
		{graph(`<rmap:DiSCO><ore:aggregates><rdf:Description rdf:about="urn:a" dc:title="t"/></ore:aggregates></rmap:DiSCO>` +
			`<rdf:Description dc:title="t"/>`), 500, "do not form a connected graph"},
		{"<a>", 500, "Unable to parse input RDF"},
		{disco(aggregate) + "<a/>", 500, "Unable to parse input RDF"},
		{graph(""), 400, "type"},
		{disco(`<ore:aggregates>text</ore:aggregates>`), 500, "is not a IRI object"},
		{disco(`<ore:aggregates rdf:resource="urn:a b"/>`), 500, "contains an invalid URI"},
		{disco(aggregate + `<dc:creator>me</dc:creator>`), 500, "creator statement should be a IRI"},
	} {
		New("key", "secret").expect(t, request("POST", "/discos/", test.body), test.status, test.text)
	}
}

func TestRefusedWritesStoreNothing(t *testing.T) {
	s := New("key", "secret")
	anonymous, plainXML := request("POST", "/discos", disco(aggregate)), request("POST", "/discos", disco(aggregate))
	anonymous.Header.Del("Authorization")
	plainXML.Header.Set("Content-Type", "application/xml")
	s.expect(t, anonymous, 401, "")
	s.expect(t, plainXML, 415, "")
	s.SetDown(true)
	s.expect(t, request("POST", "/discos", disco(aggregate)), 503, "")
	if all := s.All(); len(all) > 0 {
		t.Errorf("it holds %+v", all)
	}
}

func TestLineage(t *testing.T) {
	s, body := New("key", "secret"), disco(aggregate)
	firstID := s.expect(t, request("POST", "/discos", body), 201, "").Body.String()
	first := "/discos/" + url.QueryEscape(firstID)
	secondID := s.expect(t, request("POST", first, body), 201, "").Body.String()
	second := "/discos/" + url.QueryEscape(secondID)
	if got := s.expect(t, request("GET", first+"/latest", ""), 302, "").Header().Get("Location"); !strings.HasSuffix(got, second) {
		t.Errorf("the latest is at %s", got)
	}
	const unknown = "/discos/rmap%3Anone"
	for _, step := range []struct {
		method, path string
		status       int
		text         string
	}{
		{"GET", first, 200, "<" + firstID + "> <" + aggregates + "> <https://example.org/a%20b#c>"},
		{"GET", first + "/events", 200, "#Event"},
		{"POST", first, 409, "<" + secondID + ">"},
		{"POST", first + "/inactivate", 500, "RMapNotLatestVersionException"},
		{"POST", second + "/inactivate", 200, ""},
		{"POST", second + "/inactivate", 500, "RMapInactiveVersionException"},
		{"POST", second, 500, "inactive DiSCO"},
		{"DELETE", second, 200, ""},
		{"DELETE", second, 200, ""},
		{"GET", second, 410, ""},
		{"GET", "/discos/no%20id", 400, ""},
		{"GET", unknown, 404, ""},
		{"GET", unknown + "/events", 404, ""},
		{"HEAD", unknown, 500, ""},
		{"POST", unknown, 500, "NullPointerException"},
		{"POST", unknown + "/inactivate", 500, "NullPointerException"},
		{"GET", unknown + "/latest", 500, "NullPointerException"},
		{"DELETE", unknown, 500, "not same as its creating Agent"},
	} {
		s.expect(t, request(step.method, step.path, body), step.status, step.text)
	}
	if got, want := s.Counts(), (Counts{Creates: 1, Updates: 1, Inactivations: 1, Deletes: 2}); got != want || len(s.Active()) > 0 {
		t.Errorf("got %+v and %+v, want %+v and none", got, s.Active(), want)
	}
}

func TestSearchesAndAgents(t *testing.T) {
	s, body := New("key", "secret"), disco(aggregate)
	otherAgent := s.AddAgent("other", "secret")
	asOther := func(method, path string) *http.Request {
		r := request(method, path, body)
		r.SetBasicAuth("other", "secret")
		return r
	}
	first := s.expect(t, request("POST", "/discos", body), 201, "").Body.String()
	s.expect(t, request("POST", "/discos", body), 201, "")
	path := "/discos/" + url.QueryEscape(first)
	derived := s.expect(t, asOther("POST", path), 201, "").Body.String()
	s.expect(t, asOther("POST", path+"/inactivate"), 400, "another agent")
	s.expect(t, asOther("DELETE", path), 500, "not same as its creating Agent")

	resource, own := "/resources/"+url.QueryEscape("https://example.org/a%20b#c"), "/agents/"+url.QueryEscape(Agent)+"/discos"
	for _, step := range []struct {
		path   string
		status int
		text   string
	}{
		{"/events/" + url.QueryEscape(s.versions[derived].events[0]), 200, "wasAssociatedWith> <" + otherAgent},
		{resource, 200, first},
		{resource + "/discos?agents=" + url.QueryEscape(otherAgent), 200, `["` + derived + `"]`},
		{resource + "/discos?status=inactive", 500, "retrieve URI list from RMap"},
		{resource + "/discos?until=20000101", 500, "retrieve URI list from RMap"},
		{"/resources/urn%3Anone", 404, ""},
		{own + "?limit=1", 303, ""},
		{own + "?limit=1&page=2", 200, `["` + first + `"]`},
		{own + "?limit=2001", 400, ""},
		{"/agents/urn%3Anone/discos", 200, "[]"},
	} {
		s.expect(t, request("GET", step.path, ""), step.status, step.text)
	}
}

func TestLatencyIsSharedByRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New("key", "secret")
		s.SetLatency(time.Second)
		start, done := time.Now(), make(chan *httptest.ResponseRecorder)
		go func() { done <- s.expect(t, request("POST", "/discos", disco(aggregate)), 201, "") }()
		s.expect(t, request("POST", "/discos", disco(aggregate)), 201, "")
		<-done
		if took := time.Since(start); took != time.Second {
			t.Errorf("two requests took %v on the simulated clock", took)
		}
	})
}
