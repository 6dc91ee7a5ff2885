package rmapstandin

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

const (
	rmapSpace  = "http://purl.org/ontology/rmap#"
	provSpace  = "http://www.w3.org/ns/prov#"
	generation = provSpace + "wasGeneratedBy"

	systemError = "A system error occurred"
)

// versionHandler serves a request for a version that exists.
type versionHandler func(w http.ResponseWriter, r *http.Request, v *version)

func (s *Server) newRoutes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /discos", s.create)
	mux.HandleFunc("POST /discos/{$}", s.create)
	mux.HandleFunc("POST /discos/{id}", s.update)
	mux.HandleFunc("POST /discos/{id}/inactivate", s.lookUp(s.inactivate, nullPointer))
	mux.HandleFunc("DELETE /discos/{id}", s.lookUp(s.tombstone, notOwner))
	mux.HandleFunc("GET /discos/{id}", s.lookUp(read, notFound))
	mux.HandleFunc("HEAD /discos/{id}", s.lookUp(read, nullPointer))
	mux.HandleFunc("GET /discos/{id}/events", s.lookUp(listEvents, notFound))
	mux.HandleFunc("GET /discos/{id}/latest", s.lookUp(redirectToLatest, nullPointer))
	mux.HandleFunc("GET /events/{id}", s.readEvent)
	mux.HandleFunc("GET /agents/{id}/discos", s.agentDiSCOs)
	mux.HandleFunc("GET /resources/{iri}", s.resourceStatements)
	mux.HandleFunc("GET /resources/{iri}/discos", s.resourceDiSCOs)
	return mux
}

// lookUp finds the version that a path names. How an unknown one fails
// differs from route to route.
func (s *Server) lookUp(found versionHandler, unknown func(http.ResponseWriter)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The router has decoded the id once; RMap does so twice.
		id, err := url.QueryUnescape(r.PathValue("id"))
		switch v := s.versions[id]; {
		case err != nil || !isIRI(id):
			fail(w, http.StatusBadRequest, "The id is not a URI", "URISyntaxException: "+r.PathValue("id"))
		case v == nil:
			unknown(w)
		default:
			found(w, r, v)
		}
	}
}

func nullPointer(w http.ResponseWriter) {
	fail(w, http.StatusInternalServerError, systemError, "NullPointerException: ")
}

func notOwner(w http.ResponseWriter) {
	fail(w, http.StatusInternalServerError, systemError, "RMapException: the Agent is not same as its creating Agent")
}

func notFound(w http.ResponseWriter) {
	fail(w, http.StatusNotFound, "The DiSCO was not found", "RMapDiSCONotFoundException: ")
}

// fail writes an error as RMap does: a sentence, then detail.
func fail(w http.ResponseWriter, status int, parts ...string) {
	writeText(w, status, "text/plain", strings.Join(parts, "; "))
}

func writeText(w http.ResponseWriter, status int, contentType, text string) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text)
}

func addLink(w http.ResponseWriter, target, rel string) {
	w.Header().Add("Link", fmt.Sprintf("<%s>;rel=%q", target, rel))
}

func address(r *http.Request, collection, id string) string {
	return "http://" + r.Host + "/" + collection + "/" + url.QueryEscape(id)
}

func (v *version) address(r *http.Request) string { return address(r, "discos", v.ID) }
