package disco

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"harvest/internal/rdf"
	"harvest/internal/rmapstandin"
	"harvest/pkg/record"
	"harvest/pkg/sink/internal/sinktest"
	"harvest/pkg/stage"
)

// reopen returns a new process's sink for the RMap that d writes to.
func reopen(t *testing.T, d *sinktest.Driver, settings Settings) *sinktest.Driver {
	settings.BaseURI, settings.Token = d.Sink.(*rmapSink).client.Base.String(), token
	return sinktest.Open(t, Kind(), &settings)
}

func wantFound(t *testing.T, d *sinktest.Driver, change stage.Change, ref string) {
	t.Helper()
	if got := d.Find(change)[0]; got != (stage.Found{Made: ref != "", Ref: ref}) {
		t.Errorf("%s of %s: got %+v, want %q", change.Op, change.Record.ID, got, ref)
	}
}

func wantHalt(t *testing.T, d *sinktest.Driver, change stage.Change, text string) {
	t.Helper()
	_, err := d.Sink.Write(t.Context(), []stage.Change{change})
	if !errors.As(err, new(stage.HaltError)) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a halt that says %q", err, text)
	}
}

func TestEveryLostReplyIsFound(t *testing.T) {
	d, rmap := openStandIn(t)
	const id = "oai:é/a b_c+%2F#1"
	var ref string
	for _, op := range []stage.Op{stage.Add, stage.Update, stage.Delete} {
		change := d.Change(op, ref, record.Record{ID: id, Body: []byte(about(string(op)))})
		wantFound(t, d, change, "")
		rmap.LoseNextReply()
		_ = d.Fail(change)
		all := rmap.All()
		ref = all[len(all)-1].ID
		wantFound(t, d, change, ref)
		wantFound(t, reopen(t, d, Settings{}), change, ref)
	}
	wantRMap(t, rmap, rmapstandin.Counts{Creates: 1, Updates: 1, Inactivations: 1})

	// Somebody's inactivation is not the update that a killed process never sent.
	wantFound(t, reopen(t, d, Settings{}), d.Update(id, ref, about("later")), "")
}

func TestACopyByAnotherAgentIsNotTakenForTheAttempt(t *testing.T) {
	d, rmap := openStandIn(t)
	change := d.Add("a", about("1"))
	ref := d.Make(change)
	rmap.AddAgent("other", "hunter2")
	for range 5 {
		time.Sleep(2 * time.Millisecond) // Events are dated to the millisecond.
		post(rmap, "/discos/"+url.QueryEscape(ref), "other", rdf.RDFXML, []byte(rmap.All()[0].Body))
	}
	wantFound(t, reopen(t, d, Settings{}), change, ref)
}

// gateway answers the first POST with a 504, and passes it on when land is called.
type gateway struct {
	*rmapstandin.Server
	held atomic.Pointer[[]byte]
	// onSearch is called after each search.
	onSearch atomic.Pointer[func()]
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.Method == http.MethodPost && g.held.CompareAndSwap(nil, &body) {
		w.WriteHeader(http.StatusGatewayTimeout)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	g.Server.ServeHTTP(w, r)
	if hook := g.onSearch.Swap(nil); hook != nil {
		(*hook)()
	}
}

func (g *gateway) land() { post(g.Server, "/discos", "key", rdf.RDFXML, *g.held.Load()) }

func holdADeposit(t *testing.T, settleTime time.Duration) (*sinktest.Driver, *gateway, stage.Change) {
	g := &gateway{Server: rmapstandin.New("key", "hunter2")}
	d := reopen(t, openAt(t, g), Settings{SettleTime: settleTime})
	change := d.Add("a", about("1"))
	_ = d.Fail(change)
	return d, g, change
}

func TestADepositStillUnderWayIsAwaited(t *testing.T) {
	for _, isKilled := range []bool{false, true} {
		d, g, change := holdADeposit(t, time.Minute)
		if isKilled {
			d = reopen(t, d, Settings{SettleTime: time.Minute})
		}
		land := g.land
		g.onSearch.Store(&land)
		if found := d.Find(change)[0]; !found.Made || found.Ref != g.Active()[0].ID {
			t.Errorf("got %+v", found)
		}
	}
}

func TestADepositThatOutlastsTheWaitIsNotLeftDoubled(t *testing.T) {
	d, g, change := holdADeposit(t, 0)
	wantFound(t, d, change, "")
	g.land()
	d.Make(d.Add("a", about("2")))
	wantRMap(t, g.Server, rmapstandin.Counts{Creates: 1, Updates: 1}, "2")

	d, g, change = holdADeposit(t, 0)
	wantFound(t, d, change, "")
	d.Make(d.Add("a", about("2")))
	g.land()
	sinktest.Must(t, d.Sink.(io.Closer).Close())
	wantRMap(t, g.Server, rmapstandin.Counts{Creates: 2, Inactivations: 1}, "2")
}

func TestADepositFoundAtTheSecondAskingStays(t *testing.T) {
	d, g, change := holdADeposit(t, 0)
	goDown := func() { g.SetDown(true) }
	g.onSearch.Store(&goDown)
	if _, err := d.Sink.(stage.Finder).Find(t.Context(), []stage.Change{change, d.Add("b", about("2"))}); err == nil {
		t.Fatal("both were answered")
	}
	g.SetDown(false)
	g.land()
	wantFound(t, d, change, g.Active()[0].ID)
	sinktest.Must(t, d.Sink.(io.Closer).Close())
	wantRMap(t, g.Server, rmapstandin.Counts{Creates: 1}, "1")
}

func TestADepositThatWasSweptAwayIsNotFound(t *testing.T) {
	d, g, change := holdADeposit(t, 0)
	wantFound(t, d, change, "")
	g.land()
	sinktest.Must(t, d.Sink.(io.Closer).Close())
	wantRMap(t, g.Server, rmapstandin.Counts{Creates: 1, Inactivations: 1})
	wantFound(t, reopen(t, d, Settings{}), change, "")
}

func TestAWriteThatRMapTurnedAwayIsNotAwaited(t *testing.T) {
	d, rmap := openStandIn(t)
	d = reopen(t, d, Settings{SettleTime: time.Hour})
	update := d.Update("a", d.Make(d.Add("a", about("1"))), about("2"))
	rmap.SetDown(true)
	_ = d.Fail(update)
	rmap.SetDown(false)
	wantFound(t, d, update, "")
}

func TestWritesAfterALostReplyAreHeldUnsent(t *testing.T) {
	d, rmap := openStandIn(t)
	d = reopen(t, d, Settings{SettleTime: time.Hour})
	rmap.LoseNextReply()
	changes := []stage.Change{d.Add("bad", "<a/>"), d.Add("a", about("1")), d.Add("b", about("2"))}
	for i, result := range d.Write(changes...) {
		if got, want := sinktest.Verdict(result), []string{"rejected", "held", "held"}[i]; got != want {
			t.Errorf("change %d was %s", i, got)
		}
	}
	wantRMap(t, rmap, rmapstandin.Counts{Creates: 1}, "1")
	wantFound(t, d, changes[1], rmap.Active()[0].ID)
	wantFound(t, d, changes[2], "")
}

func TestAFirstLoadCostsOneRequestForEachRecord(t *testing.T) {
	d, rmap := openStandIn(t)
	rmap.AddAgent("other", "hunter2")
	post(rmap, "/discos", "other", rdf.RDFXML, []byte(about("theirs")))
	twin := reopen(t, d, Settings{})
	add := func(d *sinktest.Driver, id string) {
		change := d.Add(id, about(id))
		change.Attempt = time.Now().UnixMicro()
		d.Make(change)
	}
	for i := range 2 {
		add(d, fmt.Sprint("a", i))
		add(twin, fmt.Sprint("b", i))
	}
	before := rmap.Requests()
	for i := range 10 {
		add(d, fmt.Sprint("c", i))
		add(twin, fmt.Sprint("d", i))
	}
	if got := rmap.Requests() - before; got != 20 {
		t.Errorf("20 records took %d requests", got)
	}
}

func TestAFirstLoadEndsWithAPause(t *testing.T) {
	d, _ := openStandIn(t)
	for i := range 3 {
		d.Make(d.Add(fmt.Sprint(i), about("1")))
	}
	// The sink stays up, and the registry forgets a record meanwhile.
	d.Sink.(*rmapSink).guard.lastAdd = time.Now().Add(-2 * longestPause)
	for range 2 {
		wantHalt(t, d, d.Add("1", about("1")), "already holds")
	}
}

func TestARegistryThatLacksOurDepositsHalts(t *testing.T) {
	first, rmap := openStandIn(t)
	old := first.Make(first.Add("old", about("1")))
	first.Make(first.Delete("gone", first.Make(first.Add("gone", about("1")))))

	wantHalt(t, reopen(t, first, Settings{}), first.Add("old", about("1")), "set rmap-agent to "+rmapstandin.Agent)
	for i, knownSince := range []time.Time{time.Now(), time.Now().Add(-time.Hour)} {
		d := reopen(t, first, Settings{})
		add := func(id string) stage.Change {
			change := d.Add(id, about("changed"))
			change.KnownSince = knownSince
			return change
		}
		for j := range 3 {
			d.Make(add(fmt.Sprint("new", i, j)))
		}
		wantHalt(t, d, add("old"), old)
	}
	d := reopen(t, first, Settings{})
	d.Make(d.Add("gone", about("1")))
	if got := rmap.Counts().Creates; got != 9 {
		t.Errorf("%d deposits, want 9", got)
	}
}

func TestAnotherLoadersDepositHaltsUntilItIsImported(t *testing.T) {
	d, rmap := openStandIn(t)
	theirs := post(rmap, "/discos", "key", rdf.RDFXML, []byte(about("old"))).Body.String()
	wantHalt(t, d, d.Add("a", about("old")), theirs)
	for i := range 3 {
		d.Make(d.Add(fmt.Sprint(i), about("new")))
	}
	change := d.Add("a", about("old"))
	wantHalt(t, d, change, "Java loader")
	change.KnownSince = time.UnixMicro(0)
	d.Make(change)
}

func TestAnotherAgentMayHaveTheSameRecords(t *testing.T) {
	rmap := rmapstandin.New("key", "hunter2")
	rmap.AddAgent("other", "hunter2")
	server := httptest.NewServer(rmap)
	defer server.Close()
	other := sinktest.Open(t, Kind(), &Settings{BaseURI: server.URL, Token: "other:hunter2"})
	other.Make(other.Add("a", about("1")), other.Add("b", about("1")))

	d := reopen(t, other, Settings{})
	wantHalt(t, d, d.Add("a", about("1")), "If that agent is not yours")
	d.Make(d.Add("own", about("1")), d.Add("a", about("1")))
	d = reopen(t, other, Settings{Agent: rmapstandin.Agent})
	d.Make(d.Add("b", about("1")))

	d = reopen(t, other, Settings{Agent: "rmap:mistyped"})
	d.Make(d.Add("c", about("1")))
	wantHalt(t, d, d.Add("d", about("1")), "belongs to the agent "+rmapstandin.Agent)
}

func TestHoldingsAreTheAgentsActiveDiSCOs(t *testing.T) {
	d, rmap := openStandIn(t)
	rmap.SetPageSize(2)
	rmap.AddAgent("other", "hunter2")
	unmarked := post(rmap, "/discos", "key", rdf.Turtle, []byte(prefixes+`[] a rmap:DiSCO; ore:aggregates <urn:z>, <urn:y> .`)).Body.String()
	post(rmap, "/discos/"+url.QueryEscape(unmarked), "other", rdf.Turtle, []byte(turtle("theirs")))
	want := []stage.Holding{{Ref: unmarked, Subjects: []string{"urn:y", "urn:z"}}}
	for _, id := range []string{"a", "b/é", "c_d", "e f"} {
		update := d.Update(id, d.Make(d.Add(id, about("1"))), about("2"))
		want = append(want, stage.Holding{ID: id, Ref: d.Make(update), Attempt: update.Attempt, Subjects: d.Sink.(stage.Describer).Subjects(update.Record)})
	}
	d.Make(d.Delete("gone", d.Make(d.Add("gone", about("1")))))

	wantHoldings(t, reopen(t, d, Settings{}), []string{"rmap:unknown", unmarked}, want...)
	wantHoldings(t, reopen(t, d, Settings{Agent: rmapstandin.Agent}), nil, want...)
	if err := reopen(t, d, Settings{}).Sink.(stage.Inventory).Holdings(t.Context(), nil, nil); err == nil || !strings.Contains(err.Error(), "rmap-agent") {
		t.Errorf("with no agent: %v", err)
	}
}
