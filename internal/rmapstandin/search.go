package rmapstandin

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"harvest/internal/rdf"
)

const (
	defaultLimit = 200
	maxLimit     = 2000
)

// query is the parameters that every search takes.
type query struct {
	status      string
	agents      []string
	from, until time.Time
	limit, page int
}

func parseQuery(values url.Values) (q query, err error) {
	q.status = cmp.Or(values.Get("status"), string(Active))
	if agents := values.Get("agents"); agents != "" {
		q.agents = strings.Split(agents, ",")
	}
	var problems [4]error
	q.from, problems[0] = parseDate(cmp.Or(values.Get("from"), "19700101"), "000000")
	q.until, problems[1] = parseDate(cmp.Or(values.Get("until"), "99991231"), "235959")
	q.limit, problems[2] = strconv.Atoi(cmp.Or(values.Get("limit"), strconv.Itoa(defaultLimit)))
	q.page, problems[3] = strconv.Atoi(cmp.Or(values.Get("page"), "1"))
	if q.limit < 1 || q.limit > maxLimit || q.page < 1 || !slices.Contains([]string{"active", "inactive", "all"}, q.status) {
		return q, errors.New("the limit, page or status is out of range")
	}
	return q, errors.Join(problems[:]...)
}

func parseDate(text, timeOfDay string) (time.Time, error) {
	if len(text) == len("yyyyMMdd") {
		text += timeOfDay
	}
	return time.Parse("20060102150405", text)
}

func (q query) admits(v *version) bool {
	return v.Status != Tombstoned && (q.status == "all" || q.status == string(v.Status)) &&
		(q.agents == nil || slices.Contains(q.agents, v.Agent)) &&
		!v.made.Before(q.from) && !v.made.Truncate(time.Second).After(q.until)
}

// search answers with a page of what the candidates yield, or calls none if that is empty.
func search[T any](s *Server, w http.ResponseWriter, r *http.Request, candidates []*version,
	yield func(*version) []T, write func([]T), none func()) {
	values := r.URL.Query()
	q, err := parseQuery(values)
	if err != nil {
		fail(w, http.StatusBadRequest, "A parameter is not valid", "RMapDefectiveArgumentException: "+err.Error())
		return
	}
	if s.pageSize > 0 {
		q.limit = min(q.limit, s.pageSize)
	}
	var results []T
	// Results are unordered, so no client should get them oldest first.
	for _, v := range slices.Backward(candidates) {
		if q.admits(v) {
			results = append(results, yield(v)...)
		}
	}
	results = results[min(len(results), (q.page-1)*q.limit):]
	pageAddress := func(page int) string {
		values.Set("page", strconv.Itoa(page))
		return "http://" + r.Host + r.URL.EscapedPath() + "?" + values.Encode()
	}
	switch {
	case len(results) == 0:
		none()
	case len(results) <= q.limit:
		write(results)
	case !values.Has("page"):
		w.Header().Set("Location", pageAddress(1))
		w.WriteHeader(http.StatusSeeOther)
	default:
		addLink(w, pageAddress(q.page+1), "next")
		write(results[:q.limit])
	}
}

func (s *Server) searchDiSCOs(w http.ResponseWriter, r *http.Request, candidates []*version, none func()) {
	search(s, w, r, candidates, func(v *version) []string { return []string{v.ID} },
		func(ids []string) { writeList(w, r, "DiSCO", ids) }, none)
}

func (s *Server) agentDiSCOs(w http.ResponseWriter, r *http.Request) {
	agent := r.PathValue("id")
	own := slices.DeleteFunc(slices.Clone(s.minted), func(v *version) bool { return v.Agent != agent })
	s.searchDiSCOs(w, r, own, func() { writeList(w, r, "DiSCO", []string{}) })
}

func (s *Server) resourceDiSCOs(w http.ResponseWriter, r *http.Request) {
	s.searchDiSCOs(w, r, s.mentions[r.PathValue("iri")], func() {
		fail(w, http.StatusInternalServerError, "Error while attempting to retrieve URI list from RMap")
	})
}

func (s *Server) resourceStatements(w http.ResponseWriter, r *http.Request) {
	resource := rdf.NewIRI(r.PathValue("iri"))
	about := func(v *version) []rdf.Triple {
		return slices.DeleteFunc(slices.Clone(v.graph), func(t rdf.Triple) bool { return t.Subject != resource && t.Object != resource })
	}
	search(s, w, r, s.mentions[resource.Value], about, func(found []rdf.Triple) { writeGraph(w, r, found) }, func() { notFound(w) })
}
