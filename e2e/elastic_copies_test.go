package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
)

// runRouted loads records, given as id@routing, into an index.
func (w *workspace) runRouted(search, index string, records ...string) {
	w.Helper()
	var text strings.Builder
	for _, r := range records {
		id, routing, _ := strings.Cut(r, "@")
		fmt.Fprintf(&text, "{\"id\":%q,\"to\":%q}\n", id, routing)
	}
	w.write("in.jsonl", text.String())
	w.write("flow.yaml", fmt.Sprintf(`
history: false
stages:
  in:    {use: extract-zip, files: in.jsonl, split: jsonl, id-path: id, whole-source: true}
  route: {use: transform-jq, from: in, jq: '{_id: .id, _routing: .to, _source: {}}'}
  index: {use: es-writer, from: route, es-url: %q, index: %s}`, search, index))
	w.run(0, "harvest", "run")

	w.tell(http.MethodPost, search+"/"+index+"/_refresh", "")
	var found struct {
		Hits struct {
			Hits []struct {
				ID      string `json:"_id"`
				Routing string `json:"_routing"`
			}
		}
	}
	w.request(http.MethodGet, search+"/"+index+"/_search", &found)
	var got []string
	for _, hit := range found.Hits.Hits {
		got = append(got, hit.ID+"@"+hit.Routing)
	}
	w.equal("the documents", slices.Sorted(slices.Values(got)), records)
}

func TestAnEarlierCopyOfAnIndexIsBroughtUpToDate(t *testing.T) {
	search := services.OpenSearch(t).URL
	const shards = `"settings":{"number_of_shards":5,"number_of_replicas":0}`
	mappings := map[string]string{"reindexed": "{}", "restored": `{"_source":{"enabled":false}}`}
	for name, copyOf := range map[string]func(w *workspace, index string) (bringBack func()){
		"reindexed": func(w *workspace, index string) func() {
			w.tell(http.MethodPut, search+"/"+index+"-2", "{"+shards+"}")
			w.tell(http.MethodPost, search+"/_reindex", fmt.Sprintf(`{"source":{"index":"%s-1"},"dest":{"index":"%[1]s-2"}}`, index))
			return func() {
				w.tell(http.MethodPost, search+"/_aliases",
					fmt.Sprintf(`{"actions":[{"remove":{"index":"%s-1","alias":%[1]q}},{"add":{"index":"%[1]s-2","alias":%[1]q}}]}`, index))
			}
		},
		"restored": func(w *workspace, index string) func() {
			w.tell(http.MethodPut, search+"/_snapshot/backups", `{"type":"fs","settings":{"location":"backups"}}`)
			w.tell(http.MethodPut, search+"/_snapshot/backups/one?wait_for_completion", `{"indices":"`+index+`-1"}`)
			return func() {
				w.tell(http.MethodPost, search+"/"+index+"-1/_close", "")
				w.tell(http.MethodPost, search+"/_snapshot/backups/one/_restore?wait_for_completion", "{}")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.tell(http.MethodPut, search+"/"+name+"-1", fmt.Sprintf(`{%s,"mappings":%s,"aliases":{%q:{}}}`, shards, mappings[name], name))
			w.runRouted(search, name, "1@b", "2@b", "3@b", "4@b", "5@b", "6@b")
			bringBack := copyOf(w, name)
			w.runRouted(search, name, "1@b", "2@c", "3@b", "4@b", "5@b", "7@b")
			bringBack()
			w.runRouted(search, name, "1@b", "2@c", "3@c", "7@b")
			w.mustPrint("4 unchanged", "harvest", "preview", "flow.yaml")
			w.run(0, "harvest", "registry", "verify", "--flow", "flow.yaml")
		})
	}
}

func TestADroppedIndexIsFilledByAnAccountThatMayNotSearch(t *testing.T) {
	w, search := newWorkspace(t), services.OpenSearch(t).URL
	address, err := url.Parse(search)
	w.check(err)
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if strings.Contains(request.URL.Path, "_search") || strings.Contains(request.URL.Path, "_pit") {
			reply.WriteHeader(http.StatusForbidden)
		} else {
			httputil.NewSingleHostReverseProxy(address).ServeHTTP(reply, request)
		}
	}))
	defer proxy.Close()
	w.editions("in.jsonl", "", "1")
	w.declare("f", readsEditions, fmt.Sprintf("index: {use: es-writer, from: a, es-url: %q, index: unsearched}", proxy.URL))
	w.run(0, "harvest", "run")
	w.tell(http.MethodDelete, search+"/unsearched", "")
	w.run(0, "harvest", "run", "--give-up-after", "1s")
	w.equal("documents", len(w.indexed(search+"/unsearched")), 1)
}

func TestAReaderLeavesNoIndexOutUnnoticed(t *testing.T) {
	w, search := newWorkspace(t), services.OpenSearch(t).URL
	read := func(wantExit int, index, wantIDs string) *process {
		w.Helper()
		w.declare("f", fmt.Sprintf("a: {use: es-reader, read-es-url: %q, read-index: %q}", search, index), writesFolder("out", "a"))
		p := w.run(wantExit, "harvest", "run")
		w.wantIDs("out", wantIDs)
		return p
	}
	w.tell(http.MethodPut, search+"/shelf-a/_doc/a", "{}")
	w.tell(http.MethodPut, search+"/shelf-b/_doc/b", "{}")
	read(0, "shelf-*", "a b")
	w.tell(http.MethodPost, search+"/shelf-b/_close", "")
	w.mustSay(read(1, "shelf-*", "a b"), "closed")

	w.mustSay(read(1, "shelf-a", "a b"), "harvest registry rename source")
	host := strings.TrimPrefix(search, "http://")
	w.run(0, "harvest", "registry", "rename", "source", host+"/shelf-*", host+"/shelf-a", "--flow", "flow.yaml")
	read(0, "shelf-a", "a")
	w.check(os.RemoveAll(w.path("out")))
	read(0, "shelf-a", "a")
}
