package archive

import (
	"strconv"
	"testing"
)

func TestLedgerRemembersPastItsMemory(t *testing.T) {
	var l ledger
	defer l.close()
	expect := func(name int, content string, want use) {
		if got, err := l.note(t.Context(), strconv.Itoa(name), []byte(content)); got != want || err != nil {
			t.Fatalf("name %d with %q: got %v, %v; want %v", name, content, got, err, want)
		}
	}
	for name := range ledgerMemory + 100 {
		expect(name, "a", firstUse)
	}
	for _, name := range []int{0, ledgerMemory + 50} {
		expect(name, "b", otherContent)
		expect(name, "a", sameContent)
	}
	if len(l.contents) > ledgerMemory {
		t.Errorf("%d names are in memory", len(l.contents))
	}
}
