package rmapstandin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// read returns the DiSCO as it was posted, whatever syntax is asked for.
func read(w http.ResponseWriter, r *http.Request, v *version) {
	w.Header().Set("Memento-Datetime", v.datetime())
	addLink(w, v.latest().address(r), "latest-version memento")
	addLink(w, rmapSpace+string(v.Status), rmapSpace+"hasStatus")
	if v.Status == Tombstoned {
		w.WriteHeader(http.StatusGone)
		return
	}
	writeText(w, http.StatusOK, v.ContentType, v.Body)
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

func listVersions(w http.ResponseWriter, r *http.Request, v *version) {
	var ids []string
	for _, other := range v.lineage.versions {
		ids = append(ids, other.ID)
	}
	writeList(w, r, "DiSCO", ids)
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

func timeMap(w http.ResponseWriter, r *http.Request, v *version) {
	var links []string
	for _, other := range v.lineage.versions {
		links = append(links, fmt.Sprintf(`<%s>;rel="memento";datetime=%q`, other.address(r), other.datetime()))
	}
	writeText(w, http.StatusOK, "application/link-format", strings.Join(links, ",\n"))
}

func (v *version) datetime() string { return v.made.UTC().Format(http.TimeFormat) }
