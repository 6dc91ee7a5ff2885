package registry_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"harvest/pkg/record"
	. "harvest/pkg/registry"
)

type arrival struct {
	record *record.Record
	want   Verdict
}

type documents = map[string]string

var scenarios = map[string]struct {
	arrivals []arrival
	holds    documents
}{
	"add, skip, update": {[]arrival{
		{whole("a", 1, "x"), Added}, {whole("a", 2, "x"), Unchanged}, {whole("a", 3, "y"), Updated},
	}, documents{"a": "y"}},
	"an old copy is stale": {[]arrival{
		{whole("a", 2, "new"), Added}, {whole("a", 1, "old"), Stale},
	}, documents{"a": "new"}},
	"an unchanged copy still makes older ones stale": {[]arrival{
		{whole("a", 1, "x"), Added}, {whole("a", 3, "x"), Unchanged}, {whole("a", 2, "y"), Stale},
	}, documents{"a": "x"}},
	"a date before 1970 is a version like any other": {[]arrival{
		{whole("a", -9, "x"), Added}, {deletion("a", -5), Deleted}, {whole("a", -7, "y"), Stale},
	}, documents{}},
	"a deletion is remembered": {[]arrival{
		{deletion("a", 2), Deleted}, {whole("a", 1, "late"), Stale},
	}, documents{}},
	"a deleted record can return": {[]arrival{
		{whole("a", 1, "x"), Added}, {deletion("a", 2), Deleted}, {whole("a", 3, "x"), Added}, {deletion("a", 2), Stale},
	}, documents{"a": "x"}},
	"an old version is stale even under a new id": {[]arrival{
		{part("a", 2, "", "a#new", "x"), Added}, {part("a", 1, "", "a#old", "x"), Stale},
	}, documents{"a#new": "x"}},
	"fewer documents": {[]arrival{
		{part("a", 1, "1/2", "a#1", "x"), Added}, {part("a", 1, "2/2", "a#2", "y"), Added},
		{part("a", 2, "", "a#1", "x"), Unchanged},
	}, documents{"a#1": "x"}},
	"a repeated part does not complete a version": {[]arrival{
		{whole("a", 1, "x"), Added},
		{part("a", 2, "1/2", "a#1", "x"), Added}, {part("a", 2, "1/2", "a#1", "x"), Unchanged},
	}, documents{"a": "x", "a#1": "x"}},
	"nothing is removed while a part is rejected": {[]arrival{
		{whole("a", 1, "x"), Added},
		{part("a", 2, "1/2", "a#1", "x"), Added}, {part("a", 2, "2/2", "a#2", "bad"), Rejected},
	}, documents{"a": "x", "a#1": "x"}},
	"what a branch now filters is held, whichever part comes last": {[]arrival{
		{part("a", 1, "1/2", "a#1", "x"), Added}, {part("a", 1, "2/2", "a#2", "y"), Added},
		{filtered("a", 2, "2/2"), Filtered}, {part("a", 2, "1/2", "a#1", "x"), Unchanged},
	}, documents{"a#1": "x", "a#2": "y"}},
	"a refusal keeps the earlier document": {[]arrival{
		{whole("a", 1, "x"), Added}, {whole("a", 2, "bad"), Rejected}, {whole("a", 3, "x"), Unchanged},
	}, documents{"a": "x"}},
	"a refused add owns nothing": {[]arrival{
		{whole("a", 1, "bad"), Rejected}, {from("other", whole("a", 2, "x")), Added},
	}, documents{"a": "x"}},
	"two parts cannot share an id": {[]arrival{
		{part("a", 1, "1/2", "a", "x"), Added}, {part("a", 1, "2/2", "a", "y"), Rejected},
	}, documents{"a": "x"}},
	"another source neither overwrites nor deletes": {[]arrival{
		{whole("a", 1, "x"), Added}, {from("other", whole("a", 2, "y")), Rejected}, {from("other", deletion("a", 3)), Deleted},
	}, documents{"a": "x"}},
	"a shared document outlives its first owner": {[]arrival{
		{part("a", 1, "", "shared", "x"), Added}, {part("b", 1, "", "shared", "y"), Unchanged}, {deletion("a", 2), Deleted},
	}, documents{"shared": "y"}},
	"a shared document goes with its last": {[]arrival{
		{part("a", 1, "", "shared", "x"), Added}, {from("other", part("b", 1, "", "shared", "x")), Unchanged},
		{deletion("a", 2), Deleted}, {from("other", deletion("b", 2)), Deleted},
	}, documents{}},
	"the longest id fits": {[]arrival{
		{from(noise(record.MaxSource), part(noise(record.MaxID), 1, "1/2", noise(record.MaxID-1), "x")), Added},
		{from(noise(record.MaxSource), part(noise(record.MaxID-2), 1, "", noise(record.MaxID-1), "x")), Unchanged},
	}, documents{noise(record.MaxID - 1): "x"}},
}

// noise is text that a database cannot compress.
func noise(length int) string {
	var text strings.Builder
	for text.Len() < length {
		text.WriteString(strings.TrimPrefix(record.ContentID([]byte(text.String())), "urn:sha256:"))
	}
	return text.String()[:length]
}

func TestVerdicts(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, address string) {
		opened := open(t, address)
		for name, scenario := range scenarios {
			t.Run(name, func(t *testing.T) {
				g := newTarget(t, opened)
				for i, a := range scenario.arrivals {
					if got := g.load(a.record)[0]; got.Verdict != a.want {
						t.Fatalf("arrival %d: got %+v, want verdict %d", i+1, got, a.want)
					}
				}
				g.mustHold(scenario.holds)
			})
		}
	})
}

func TestOneBatchKeepsTheOrderOfEqualVersions(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, address string) {
		g := newTarget(t, open(t, address))
		g.load(whole("a", 1, "first"), whole("a", 1, "second"), whole("a", 1, "third"))
		g.mustHold(documents{"a": "third"})
	})
}

func TestAClashNamesBothSourcesAndTheRemedies(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, address string) {
		g := newTarget(t, open(t, address))
		cause := g.load(from("north", whole("a", 1, "x")), from("south", whole("a", 2, "y")))[1].Cause
		for _, want := range []string{"north", "south", "source-name", "id-prefix"} {
			if cause == nil || !strings.Contains(cause.Error(), want) {
				t.Errorf("%v does not name %s", cause, want)
			}
		}
	})
}

func TestForceRewritesUnchangedRecordsButNotStaleOnes(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, address string) {
		g := newTarget(t, open(t, address))
		g.load(whole("a", 2, "x"), whole("b", 2, "x"))
		g.options.Force, g.writes = true, nil
		g.load(whole("a", 3, "x"), whole("b", 1, "x"))
		if !slices.Equal(g.writes, []string{"update a"}) {
			t.Fatalf("wrote %v", g.writes)
		}
	})
}

func TestAFilteredRecordIsHeldUntilConfirmedOrBack(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, address string) {
		g := newTarget(t, open(t, address))
		g.load(whole("a", 1, "x"), whole("b", 1, "x"), whole("c", 1, "x"))
		g.load(whole("a", 2, "x"), filtered("a", 3, ""), filtered("b", 3, ""), filtered("never loaded", 3, ""))
		g.mustHold(documents{"a": "x", "b": "x", "c": "x"})

		worker := g.newWorker()
		held, err := worker.Held(context.Background(), g.id)
		check(t, err)
		count, err := worker.CountDocuments(context.Background(), g.id, "s", 100)
		check(t, err)
		if !slices.Equal(held, []Held{{Source: "s", Records: 2, Documents: 2}}) || count != 3 {
			t.Fatalf("held %v of %d", held, count)
		}

		g.load(whole("b", 4, "x"))
		g.confirm("another source")
		g.mustHold(documents{"a": "x", "b": "x", "c": "x"})
		g.confirm("s")
		g.mustHold(documents{"b": "x", "c": "x"})
	})
}

func TestRemovalsHeldSinceTheyWereCountedAreNotReleased(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, address string) {
		g := newTarget(t, open(t, address))
		g.load(whole("a", 1, "x"), whole("b", 1, "x"), whole("c", 1, "x"))
		g.load(filtered("a", 2, ""), filtered("b", 2, ""))
		release := func(counted int64) {
			g.with(func(ctx context.Context, w *Worker) error {
				_, err := w.Release(ctx, g.id, Held{Source: "s", Records: counted, Documents: counted})
				return err
			})
			g.clearUp()
		}
		release(1)
		g.mustHold(documents{"a": "x", "b": "x", "c": "x"})
		release(2)
		g.mustHold(documents{"c": "x"})
	})
}
