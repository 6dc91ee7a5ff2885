package elastic

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"harvest/pkg/record"
	"harvest/pkg/sink/internal/sinktest"
	"harvest/pkg/stage"
)

func (c cluster) testDefinitionFromExport(t *testing.T) {
	c.do(t, "PUT", "/model", `{"aliases":{"live":{}},"mappings":{"properties":{"t":{"type":"text","analyzer":"bare"}}},
		"settings":{"number_of_shards":2,"blocks.write":true,"analysis":{"analyzer":{"bare":{"tokenizer":"whitespace","filter":["lowercase"]}}}}}`)
	saved := func(path string) string { return save(t, string(c.do(t, "GET", path, ""))) }
	for i, settings := range []Settings{
		{MappingFile: saved("/model?pretty")},
		{MappingFile: saved("/model?flat_settings&human&include_defaults")},
		{MappingFile: saved("/model/_mapping"), SettingsFile: saved("/model/_settings")},
	} {
		settings.URL, settings.Index = string(c), fmt.Sprint("like", i)
		d := sinktest.Open(t, Kind(), &settings)
		d.Identity()
		d.Make(d.Add("a", `{"t":"x"}`))
		got := string(c.do(t, "GET", "/"+settings.Index, ""))
		for _, want := range []string{`"aliases":{}`, `"analyzer":"bare"`, `"number_of_shards":"2"`, `"filter":["lowercase"]`} {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %s", got, want)
			}
		}
	}
}

func (c cluster) testBadMapping(t *testing.T) {
	d := sinktest.Open(t, Kind(), &Settings{URL: string(c), Index: "bad", MappingFile: save(t, `{"properties":{"t":{"type":"txet"}}}`)})
	if _, err := d.Sink.Target(t.Context()); !errors.As(err, new(stage.HaltError)) || !strings.Contains(err.Error(), "txet") {
		t.Errorf("got %v", err)
	}
}

func (c cluster) testIndexInAddress(t *testing.T) {
	d := (c + "/books").open(t, "books")
	if _, err := d.Sink.Target(t.Context()); !errors.As(err, new(stage.HaltError)) || !strings.Contains(err.Error(), "es-url") {
		t.Errorf("got %v", err)
	}
}

func (c cluster) testPipeline(t *testing.T) {
	d := sinktest.Open(t, Kind(), &Settings{URL: string(c), Index: "piped", Pipeline: "a&b"})
	d.Identity()
	if result := d.Write(d.Add("a", `{}`))[0]; sinktest.Verdict(result) != "held" {
		t.Errorf("before the pipeline exists: %v", result.Err)
	}
	c.do(t, "PUT", "/_ingest/pipeline/a%26b", `{"processors":[{"uppercase":{"field":"s"}},
		{"fail":{"if":"ctx.s == 'NO'","message":"not this one"}}]}`)
	var verdicts []string
	for _, result := range d.Write(d.Add("a", `{"s":"yes"}`), d.Add("b", `{"s":"no"}`), d.Add("c", `{}`), d.Delete("d", "")) {
		verdicts = append(verdicts, sinktest.Verdict(result))
	}
	if got := fmt.Sprint(verdicts); got != "[made rejected rejected made]" {
		t.Error(got)
	}
	c.wantDocuments(t, "piped", map[string]string{"a": `{"s":"YES"}`})
}

func holdings(t *testing.T, d *sinktest.Driver) (all []stage.Holding) {
	t.Helper()
	sinktest.Must(t, d.Sink.(stage.Inventory).Holdings(t.Context(), nil, func(holding stage.Holding) error {
		all = append(all, holding)
		return nil
	}))
	return all
}

func (c cluster) testRouting(t *testing.T) {
	c.do(t, "PUT", "/routed", `{"settings":{"number_of_shards":2}}`)
	d := c.open(t, "routed")
	op, ref := stage.Add, ""
	for _, routing := range []string{"1", "2", "3", "", "4", "5", "two words"} {
		_, body, err := d.Sink.(stage.Unwrapper).Unwrap(&record.Record{Body: fmt.Appendf(nil, `{"_routing":%q,"_source":{}}`, routing)})
		sinktest.Must(t, err)
		op, ref = stage.Update, d.Make(d.Change(op, ref, record.Record{ID: "a", Body: body}))
		c.do(t, "GET", "/routed/_doc/a?routing="+url.QueryEscape(cmp.Or(routing, "a")), "")
		if held := holdings(t, d); len(held) != 1 || held[0].Ref != ref {
			t.Fatalf("with routing %q and ref %q the index holds %+v", routing, ref, held)
		}
	}
	d.Make(d.Delete("a", ref))
	c.wantDocuments(t, "routed", map[string]string{})
}

func (c cluster) testUnansweredRouting(t *testing.T) {
	c.do(t, "PUT", "/unanswered", `{"settings":{"number_of_shards":3}}`)
	d := c.open(t, "unanswered")
	strand := func() []stage.Holding {
		for _, routing := range []string{"", "1", "2", "3", "4", "a b"} {
			d.Make(d.Add("a b", string(withRouting([]byte(`{}`), routing))))
		}
		held := holdings(t, d)
		if len(held) < 2 {
			t.Fatalf("the routings share a shard: %+v", held)
		}
		return held
	}
	for want, op := range []stage.Op{stage.Delete, stage.Add} {
		strand()
		change := d.Change(op, "", record.Record{ID: "a b", Body: []byte(`{}`)})
		change.IsInDoubt = true
		if d.Make(change); len(holdings(t, d)) != want {
			t.Errorf("after %s the index holds %+v", op, holdings(t, d))
		}
	}
	// This is how the registry has a second copy removed that a verification found.
	for _, stray := range strand() {
		d.Make(d.Delete("stray:"+stray.Ref, stray.Ref))
	}
	if held := holdings(t, d); slices.ContainsFunc(held, func(h stage.Holding) bool { return h.Ref != "" }) {
		t.Errorf("after the strays' removal the index holds %+v", held)
	}
}

func (c cluster) testLostMapping(t *testing.T) {
	const mapping = `{"dynamic":false,"properties":{"t":{"type":"keyword","index":true,"copy_to":"all","ignore_above":9},"all":{"type":"text"},
		"o":{"type":"object","properties":{"n":{"type":"long"}}},"a.b":{"type":"date"}}}`
	const settings = `{"number_of_shards":2,"analysis":{"analyzer":{"bare":{"tokenizer":"whitespace"}}}}`
	for _, given := range []Settings{{MappingFile: save(t, mapping)}, {SettingsFile: save(t, settings)}} {
		given.URL, given.Index = string(c), "lost"
		d := sinktest.Open(t, Kind(), &given)
		d.Identity()
		c.do(t, "DELETE", "/lost", "")
		d.Make(d.Add("a", `{"t":"x"}`))
		for _, thisAndTheNextRun := range []*sinktest.Driver{d, sinktest.Open(t, Kind(), &given)} {
			if _, err := thisAndTheNextRun.Sink.Target(t.Context()); !errors.As(err, new(stage.HaltError)) {
				t.Errorf("got %v", err)
			}
		}
		c.do(t, "DELETE", "/lost", "")
		d.Identity()
		// An edit to the files leaves es-writer's own index in use.
		sinktest.Open(t, Kind(), &Settings{URL: string(c), Index: "lost", MappingFile: save(t, `{"properties":{"new":{"type":"long"}}}`)}).Identity()
		// So is one that the user has made from the same files.
		c.do(t, "DELETE", "/lost", "")
		c.do(t, "PUT", "/lost", `{"mappings":`+mapping+`,"settings":`+settings+`}`)
		d.Identity()
		c.do(t, "DELETE", "/lost", "")
	}
}

func (c cluster) testHoldings(t *testing.T) {
	d := c.open(t, "held")
	if held := holdings(t, d); held != nil {
		t.Errorf("a missing index holds %+v", held)
	}
	c.do(t, "PUT", "/held-2", `{"settings":{"number_of_shards":3},"aliases":{"held":{"is_write_index":true}}}`)
	changes := []stage.Change{d.Add(strings.Repeat("long", 200), `{"n":0}`)}
	for i := range 350 {
		changes = append(changes, d.Add(fmt.Sprint(i), `{"n":1}`))
	}
	d.Make(changes...)
	want, got := map[string]int64{}, map[string]int64{}
	for _, change := range changes {
		want[change.Record.ID] = change.Attempt
	}
	for _, holding := range holdings(t, d) {
		got[holding.ID] += holding.Attempt
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %d holdings, want %d: %.300s", len(got), len(want), fmt.Sprint(got))
	}
}
