package elastic

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"harvest/internal/testenv"
	"harvest/pkg/internal/esclient"
	"harvest/pkg/sink/internal/sinktest"
	"harvest/pkg/stage"
)

// cluster is a real server, at its URL.
type cluster string

func TestOpenSearch(t *testing.T) {
	c := cluster(testenv.StartOpenSearch(t).URL)
	t.Run("adds, updates and deletes", c.testLifeOfARecord)
	t.Run("judges each document", c.testOddDocuments)
	t.Run("guesses no dates", c.testDateLikeText)
	t.Run("orders writes by attempt", c.testVersions)
	t.Run("notices a dropped index", c.testDroppedIndex)
	t.Run("creates the index once", c.testRaceToCreate)
	t.Run("writes through an alias", c.testAlias)
	t.Run("holds work for a blocked index", c.testBlockedIndex)
	t.Run("creates an index like another", c.testDefinitionFromExport)
	t.Run("halts at a bad mapping", c.testBadMapping)
	t.Run("halts at an index in the address", c.testIndexInAddress)
	t.Run("uses an ingest pipeline", c.testPipeline)
	t.Run("keeps one copy whatever the routing", c.testRouting)
	t.Run("leaves no copy of an unanswered write", c.testUnansweredRouting)
	t.Run("halts at an index that lost its mapping", c.testLostMapping)
	t.Run("lists what it holds", c.testHoldings)
}

func (c cluster) open(t *testing.T, index string) *sinktest.Driver {
	return sinktest.Open(t, Kind(), &Settings{URL: string(c), Index: index})
}

func (c cluster) do(t *testing.T, method, path, body string) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, string(c)+path, strings.NewReader(body))
	sinktest.Must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	sinktest.Must(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 300 {
		t.Fatalf("%s %s: %d %s %v", method, path, response.StatusCode, reply, err)
	}
	return reply
}

func (c cluster) wantDocuments(t *testing.T, index string, want map[string]string) {
	t.Helper()
	c.do(t, "POST", "/"+index+"/_refresh", "")
	var found struct {
		Hits struct {
			Hits []struct {
				ID     string          `json:"_id"`
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	sinktest.Must(t, json.Unmarshal(c.do(t, "GET", "/"+index+"/_search?size=100", ""), &found))
	got := map[string]string{}
	for _, hit := range found.Hits.Hits {
		got[hit.ID] = string(hit.Source)
	}
	if !maps.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", index, got, want)
	}
}

func (c cluster) testLifeOfARecord(t *testing.T) {
	d := c.open(t, "life.2026%é")
	d.Identity()
	d.Make(d.Add("a", `{"n":1}`), d.Add("b", `{"n":2}`))
	d.Make(d.Update("a", "", `{"n":3}`), d.Delete("b", ""), d.Delete("never held", ""))
	c.wantDocuments(t, "life.2026%25é", map[string]string{"a": `{"n":3}`})
}

func (c cluster) testDateLikeText(t *testing.T) {
	d := c.open(t, "dates")
	d.Identity()
	d.Make(d.Add("a", `{"coverage":"2020-01-02"}`))
	d.Make(d.Add("b", `{"coverage":"circa 1900"}`))
	c.wantDocuments(t, "dates", map[string]string{"a": `{"coverage":"2020-01-02"}`, "b": `{"coverage":"circa 1900"}`})
}

func (c cluster) testOddDocuments(t *testing.T) {
	d := c.open(t, "odd")
	c.do(t, "PUT", "/odd", `{"mappings":{"properties":{"n":{"type":"long"}}}}`)
	long, longest := strings.Repeat("é", 300), strings.Repeat("x", esclient.MaxIDBytes)
	cases := []struct{ id, body, cause string }{
		{"pretty", "\uFEFF{\r\n  \"n\": 1,\n\n  \"s\": \"a\\nb  c\"\n}\n", ""},
		{"mapping", `{"n":"one"}`, "failed to parse field [n]"},
		{"typed", `{"_type":"doc","o":{"_type":1}}`, ""},
		{"two lines", "{}\n{\"delete\":{\"_id\":\"pretty\"}}", "not one JSON object"},
		{"\"}}\n<&", `{}`, ""},
		{"twice", `{"n":1,"n":2}`, "Duplicate field"},
		{"own id", `{"_id":"x"}`, "_id"},
		{long, `{"n":2}`, ""},
		{longest, `{}`, ""},
	}
	var changes []stage.Change
	for _, test := range cases {
		changes = append(changes, d.Add(test.id, test.body))
	}
	for i, result := range d.Write(changes...) {
		switch test, verdict := cases[i], sinktest.Verdict(result); {
		case test.cause == "" && verdict == "made":
		case test.cause != "" && verdict == "rejected" && strings.Contains(result.Err.Error(), test.cause):
		default:
			t.Errorf("%.20q was %s: %v; want cause %q", test.id, verdict, result.Err, test.cause)
		}
	}
	want := map[string]string{
		"pretty": `{"n": 1,"s": "a\nb  c"}`, "typed": `{"o":{"_type":1}}`, "\"}}\n<&": `{}`, longest: `{}`,
		esclient.DocumentID(long): `{"harvest_id":"` + long + `","n":2}`,
	}
	c.wantDocuments(t, "odd", want)

	d.Make(d.Delete(long, ""))
	delete(want, esclient.DocumentID(long))
	c.wantDocuments(t, "odd", want)
}

func (c cluster) testVersions(t *testing.T) {
	d := c.open(t, "versions")
	late, lateDeletion, newer := d.Add("a", `{"n":1}`), d.Delete("a", ""), d.Add("a", `{"n":2}`)
	d.Make(newer)
	d.Make(newer)
	for _, change := range []stage.Change{late, lateDeletion} {
		if result := d.Write(change)[0]; sinktest.Verdict(result) != "held" {
			t.Errorf("a late %s: %v", change.Op, result.Err)
		}
	}
	c.do(t, "PUT", fmt.Sprintf("/versions/_doc/b?version_type=external&version=%d", time.Now().UnixNano()), `{}`)
	if result := d.Write(d.Add("b", `{"n":3}`))[0]; sinktest.Verdict(result) != "rejected" {
		t.Errorf("against another program's version: %v", result.Err)
	}
	c.wantDocuments(t, "versions", map[string]string{"a": `{"n":2}`, "b": `{}`})
}

func (c cluster) testDroppedIndex(t *testing.T) {
	d := c.open(t, "dropped")
	before := d.Identity()
	d.Make(d.Add("a", `{}`))
	if d.Identity() != before {
		t.Error("a write changed the identity")
	}
	c.do(t, "DELETE", "/dropped", "")
	d.Make(d.Add("b", `{}`))
	if d.Identity() == before {
		t.Error("the index that the write re-created has the old identity")
	}
}

func (c cluster) testRaceToCreate(t *testing.T) {
	d := c.open(t, "race")
	targets, errs := make([]stage.Target, 6), make([]error, 6)
	var group sync.WaitGroup
	for i := range targets {
		group.Go(func() { targets[i], errs[i] = d.Sink.Target(t.Context()) })
	}
	group.Wait()
	for i, target := range targets {
		if errs[i] != nil || target.Identity != d.Identity() || target.Address != string(c)+"/race" {
			t.Errorf("got %+v, %v", target, errs[i])
		}
	}
}

func (c cluster) testAlias(t *testing.T) {
	d := c.open(t, "alias")
	c.do(t, "PUT", "/blue", `{"aliases":{"alias":{}}}`)
	if d.Identity() != c.open(t, "blue").Identity() {
		t.Error("the alias is not known by its only index")
	}
	c.do(t, "PUT", "/green", `{"aliases":{"alias":{}}}`)
	if result := d.Write(d.Add("a", `{}`))[0]; sinktest.Verdict(result) != "held" {
		t.Errorf("a write without a write index: %v", result.Err)
	}
	c.do(t, "POST", "/_aliases", `{"actions":[{"add":{"index":"green","alias":"alias","is_write_index":true}}]}`)
	if _, err := d.Sink.Target(t.Context()); err == nil || !strings.Contains(err.Error(), "2 indices") {
		t.Errorf("an alias that has rolled over: %v", err)
	}
	c.do(t, "DELETE", "/blue/_alias/alias", "")
	if d.Identity() != c.open(t, "green").Identity() {
		t.Error("the alias is not known by its new index")
	}
	d.Make(d.Add("a", `{}`))
	c.wantDocuments(t, "green", map[string]string{"a": `{}`})
}

func (c cluster) testBlockedIndex(t *testing.T) {
	d := c.open(t, "blocked")
	d.Identity()
	wantHeld := func(why string) {
		for _, result := range d.Write(d.Add("a", `{}`), d.Delete("b", "")) {
			if sinktest.Verdict(result) != "held" {
				t.Errorf("%s: %v", why, result.Err)
			}
		}
	}
	c.do(t, "PUT", "/blocked/_settings", `{"index.blocks.write":true}`)
	wantHeld("read-only")
	c.do(t, "PUT", "/blocked/_settings", `{"index.blocks.write":false,"index.default_pipeline":"missing"}`)
	if result := d.Write(d.Add("a", `{}`))[0]; sinktest.Verdict(result) != "held" {
		t.Errorf("a missing pipeline: %v", result.Err)
	}
	c.do(t, "PUT", "/blocked/_settings", `{"index.default_pipeline":null}`)
	c.do(t, "POST", "/blocked/_close", "")
	wantHeld("closed")
}
