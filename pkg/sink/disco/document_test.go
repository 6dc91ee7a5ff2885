package disco

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"harvest/internal/rdf"
	"harvest/internal/rmapstandin"
	"harvest/internal/testenv"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

func inTurtle(id, statements string) record.Record {
	return record.Record{ID: id, ContentType: "text/turtle", Body: []byte(prefixes + statements)}
}

func TestValidationNamesTheOffendingNode(t *testing.T) {
	const head = `[] a rmap:DiSCO; ore:aggregates <urn:a>`
	for statements, want := range map[string]string{
		head + `; a dc:Text; dc:description "1", "2"; prov:wasGeneratedBy "x"; rmap:providerId 7 .`: "",
		head + `, <urn:b> . <urn:a> dc:title "t" . <urn:b> dc:title "t" . [] dc:relation <urn:b> .`: "",
		head + `; dc:source <urn:a>; dc:title "t" . <urn:a> dc:title "t" .`:                         "",

		`<urn:a> dc:title "t" .`:                                                   "no node has the type",
		`[] a <` + oldDiSCOClass + `> .`:                                           "RMap 1",
		head + ` . <urn:d> a rmap:DiSCO .`:                                         "and <urn:d> have the type",
		`<urn:d> a rmap:DiSCO .`:                                                   "<urn:d> has no <" + aggregates,
		head + `, "b" .`:                                                           `aggregates> must be an IRI, but is the literal "b"`,
		head + `; dc:creator [ a dc:Agent; dc:title "Lab" ] .`:                     `creator> must be an IRI, but is the blank node [] with <http://purl.org/dc/terms/title> "Lab"`,
		head + `, <b> .`:                                                           "<b> is not a legal IRI: it is relative",
		head + ` . <urn:a> dc:date "1"^^<urn:5%> .`:                                "<urn:5%> is not a legal IRI",
		head + ` . <urn:b> dc:relation <urn:a> .`:                                  "statements about <urn:b>, but none about an aggregated resource such as <urn:a>",
		head + ` . <urn:a> dc:title "t" . _:stray dc:title "t" .`:                  "the blank node _:stray with",
		head + `; dc:creator <urn:c> . <urn:a> a dc:Text . <urn:c> dc:title "t" .`: "<urn:c> is not connected",
	} {
		r := inTurtle("a", statements)
		if _, err := (reader{}).read(&r); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", statements, err, want)
		}
	}
}

func TestAFaultyIRIInJSONLDIsNotDropped(t *testing.T) {
	for _, iri := range []string{"http://example.org/a b", "relative"} {
		body := strings.Replace(jsonLD("a"), `{"@id": "urn:a"}`, `[{"@id": "urn:a"}, {"@id": "`+iri+`"}]`, 1)
		if _, err := (reader{}).read(&record.Record{ContentType: discoJSONLD, Body: []byte(body)}); err == nil || !strings.Contains(err.Error(), iri) {
			t.Errorf("%s: %v", iri, err)
		}
	}
}

func post(rmap http.Handler, path, key string, syntax rdf.Syntax, body []byte) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodPost, path, strings.NewReader(string(body))), httptest.NewRecorder()
	request.SetBasicAuth(key, "hunter2")
	request.Header.Set("Content-Type", string(syntax))
	rmap.ServeHTTP(reply, request)
	return reply
}

func TestValidationAgreesWithTheServerAndMarksKeepIt(t *testing.T) {
	a, b, blank := rdf.NewIRI("urn:a"), rdf.NewIRI("urn:b"), rdf.Term{Kind: rdf.Blank, Value: "x"}
	rapid.Check(t, func(t *rapid.T) {
		node := rapid.SampledFrom([]rdf.Term{rdf.NewIRI("urn:d"), {Kind: rdf.Blank, Value: "d"}}).Draw(t, "node")
		graph := rdf.Graph{{Subject: node, Predicate: rdf.Type, Object: rdf.NewIRI(discoClass)}, {Subject: node, Predicate: aggregates, Object: a}}
		for range rapid.IntRange(0, 4).Draw(t, "count") {
			graph = append(graph, rdf.Triple{
				Subject:   rapid.SampledFrom([]rdf.Term{node, a, b, blank}).Draw(t, "subject"),
				Predicate: rapid.SampledFrom(append([]string{"urn:p"}, headProperties...)).Draw(t, "predicate"),
				Object:    rapid.SampledFrom([]rdf.Term{node, a, b, blank, rdf.NewLiteral("text", "")}).Draw(t, "object"),
			})
		}
		syntax := rapid.SampledFrom([]rdf.Syntax{rdf.RDFXML, rdf.Turtle, rdf.JSONLD}).Draw(t, "syntax")
		r := &record.Record{ID: rapid.StringN(1, 8, -1).Draw(t, "id"), ContentType: string(syntax), Body: rdf.Write(syntax, graph)}
		rmap := rmapstandin.New("key", "hunter2")
		d, err := reader{}.read(r)
		if reply := post(rmap, "/discos", "key", syntax, r.Body); (reply.Code == http.StatusCreated) != (err == nil) {
			t.Fatalf("we say %v, and the server %s, of\n%s", err, reply.Body, r.Body)
		}
		if err != nil {
			return
		}
		statements := len(d.graph)
		marked := d.marked(stage.Change{Record: r, Attempt: 7})
		if reply := post(rmap, "/discos", "key", syntax, marked); reply.Code != http.StatusCreated {
			t.Fatalf("%s for\n%s", reply.Body, marked)
		}
		sent, _ := rdf.Read(syntax, marked, rdf.Options{})
		if id, attempt := readAttemptMark(sent); id != r.ID || attempt != 7 || len(sent) != statements+2 {
			t.Fatalf("read %q and %d from\n%s", id, attempt, marked)
		}
	})
}

func TestTheRecordsOwnIdentifiersSurvive(t *testing.T) {
	d, rmap := openStandIn(t)
	for i, test := range []struct{ statements, providerID string }{
		{`<urn:own> a rmap:DiSCO; ore:aggregates <urn:a> .`, "urn:own"},
		{`[] a rmap:DiSCO; ore:aggregates <urn:a>; rmap:providerId "own" .`, "own"},
		{`[] a rmap:DiSCO; ore:aggregates <urn:a>; rmap:providerId <urn:own>; prov:wasGeneratedBy <urn:run> .`, "urn:own"},
	} {
		change := d.Change(stage.Add, "", inTurtle(fmt.Sprint(i), test.statements))
		ref := d.Make(change)
		if got := rmap.Active()[i].ProviderID; got != test.providerID || d.Find(change)[0].Ref != ref {
			t.Errorf("%s has the provider id %q, or is not found", test.statements, got)
		}
		wantHalt(t, reopen(t, d, Settings{}), d.Change(stage.Add, "", *change.Record), ref)
	}
}
