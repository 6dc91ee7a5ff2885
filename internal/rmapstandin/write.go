package rmapstandin

import (
	"io"
	"mime"
	"net/http"
)

const discoType = "application/vnd.rmap-project.disco+"

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	if contentType, body, ok := readDiSCO(w, r); ok {
		s.counts.Creates++
		created(w, r, s.mint(nil, contentType, body))
	}
}

func (s *Server) update(w http.ResponseWriter, r *http.Request) {
	contentType, body, ok := readDiSCO(w, r)
	if !ok {
		return
	}
	s.lookUp(func(w http.ResponseWriter, r *http.Request, v *version) {
		switch latest := v.latest(); {
		case v != latest:
			addLink(w, latest.address(r), "latest-version")
			fail(w, http.StatusConflict, "There is a newer version",
				"RMapNotLatestVersionException: <"+v.ID+"> was followed by <"+latest.ID+">")
		case v.Status != Active:
			fail(w, http.StatusInternalServerError, "An inactive DiSCO cannot be updated",
				"RMapInactiveVersionException: "+v.ID)
		default:
			s.counts.Updates++
			addLink(w, v.address(r), "predecessor-version")
			created(w, r, s.mint(v, contentType, body))
		}
	}, nullPointer)(w, r)
}

func (s *Server) inactivate(w http.ResponseWriter, r *http.Request, v *version) {
	switch {
	case v != v.latest():
		fail(w, http.StatusInternalServerError, systemError, "RMapNotLatestVersionException: "+v.ID)
	case v.Status != Active:
		fail(w, http.StatusInternalServerError, systemError, "RMapInactiveVersionException: "+v.ID)
	default:
		s.counts.Inactivations++
		v.setStatus(Inactive)
		linkLastEvent(w, r, v)
	}
}

func (s *Server) tombstone(w http.ResponseWriter, r *http.Request, v *version) {
	s.counts.Deletes++
	v.setStatus(Tombstoned)
	linkLastEvent(w, r, v)
}

// readDiSCO returns what was posted, or writes why it is refused.
func readDiSCO(w http.ResponseWriter, r *http.Request) (contentType, body string, ok bool) {
	content, _ := io.ReadAll(r.Body) // It is in memory by now.
	contentType, _, _ = mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch contentType {
	case "application/rdf+xml", discoType + "rdf+xml":
		if problem := checkRDFXML(content); problem != nil {
			fail(w, problem.status, "The RDF could not be made into a DiSCO", problem.detail)
			return "", "", false
		}
	case "text/turtle", discoType + "turtle", "application/ld+json", discoType + "ld+json":
	default:
		w.WriteHeader(http.StatusUnsupportedMediaType)
		return "", "", false
	}
	return contentType, string(content), true
}

func created(w http.ResponseWriter, r *http.Request, v *version) {
	w.Header().Set("Location", v.address(r))
	linkLastEvent(w, r, v)
	writeText(w, http.StatusCreated, "text/plain", v.ID)
}

func linkLastEvent(w http.ResponseWriter, r *http.Request, v *version) {
	addLink(w, address(r, "events", v.events[len(v.events)-1]), generation)
}
