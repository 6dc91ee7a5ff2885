package rmapstandin

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"harvest/internal/rdf"
)

func read(w http.ResponseWriter, r *http.Request, v *version) {
	w.Header().Set("Memento-Datetime", v.datetime())
	addLink(w, v.latest().address(r), "latest-version memento")
	addLink(w, rmapSpace+string(v.Status), rmapSpace+"hasStatus")
	if v.Status == Tombstoned {
		w.WriteHeader(http.StatusGone)
		return
	}
	writeGraph(w, r, v.graph)
}

func (s *Server) readEvent(w http.ResponseWriter, r *http.Request) {
	if event, ok := s.events[r.PathValue("id")]; ok {
		writeGraph(w, r, event)
	} else {
		notFound(w)
	}
}

func writeGraph(w http.ResponseWriter, r *http.Request, graph rdf.Graph) {
	syntax := cmp.Or(syntaxes[r.Header.Get("Accept")], rdf.Turtle)
	writeText(w, http.StatusOK, string(syntax), string(rdf.Write(syntax, graph)))
}

func redirectToLatest(w http.ResponseWriter, r *http.Request, v *version) {
	chosen := v.latest()
	if asOf, err := http.ParseTime(r.Header.Get("Accept-Datetime")); err == nil {
		chosen = v.lineage.versions[0]
		for _, other := range v.lineage.versions {
			if !other.made.Truncate(time.Second).After(asOf) {
				chosen = other
			}
		}
	}
	w.Header().Set("Location", chosen.address(r))
	w.WriteHeader(http.StatusFound)
}

func listEvents(w http.ResponseWriter, r *http.Request, v *version) {
	writeList(w, r, "Event", v.events)
}

func writeList(w http.ResponseWriter, r *http.Request, class string, ids []string) {
	if r.Header.Get("Accept") == "text/plain" {
		writeText(w, http.StatusOK, "text/plain", strings.Join(ids, "\n"))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string][]string{rmapSpace + class: ids})
}

func (v *version) datetime() string { return v.made.UTC().Format(http.TimeFormat) }
