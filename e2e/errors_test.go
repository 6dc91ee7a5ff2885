package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harvest/internal/rejects"
	"harvest/pkg/record"
)

func (w *workspace) causes(args ...string) (counts []int64, causes []rejects.Cause) {
	w.Helper()
	causes = jsonLines[rejects.Cause](w, w.run(0, append([]string{"harvest", "errors", "--flow", "flow.yaml", "--json"}, args...)...).stdout.String())
	for _, c := range causes {
		counts = append(counts, c.Count)
	}
	return counts, causes
}

func TestErrorsByCause(t *testing.T) {
	onEachStore(t, func(w *workspace) {
		const errorQueue, many = "rmap.harvest.error.xml.triage.split", 420 // ActiveMQ shows 400.
		w.stockBooks("triage", 0)
		withoutJSON, _, _ := strings.Cut(booksFlow, "  json:")
		w.write("flow.yaml", fmt.Sprintf(withoutJSON, "triage"))
		entries := books(many + 3)
		entries["000.xml"], entries["001.xml"] = "<book n='0'><title>Lost</b></book>", "<book n='1'>\n\n<by>a1</title></book>"
		w.zip("books.zip", entries)
		w.splitter(`<xsl:template match="book[@n > 2]"><xsl:message terminate="yes">book <xsl:value-of select="@n"/> has no "<xsl:value-of select="title"/>"</xsl:message></xsl:template>`, "false()")
		harvest := func(wantExit int, args ...string) *process {
			w.Helper()
			return w.run(wantExit, append(append([]string{"harvest"}, args...), "--flow", "flow.yaml")...)
		}
		expect := func(what string, want ...int64) []rejects.Cause {
			w.Helper()
			counts, causes := w.causes()
			w.equal(what, counts, want)
			return causes
		}
		w.run(3, "harvest", "run", "flow.yaml")
		first := expect("the causes", many, 2)
		w.equal("the rows for the provider", strings.Count(harvest(0, "errors", "--csv", "--source", "shelf").stdout.String(), "\r\n"), many+3)
		harvest(0, "registry", "rename", "stage", "split", "cut")
		expect("the causes after a rename", many, 2)
		harvest(0, "registry", "rename", "stage", "cut", "split")

		w.run(3, "harvest", "reprocess", "flow.yaml")
		w.run(3, "harvest", "reprocess", "flow.yaml")
		w.equal("the key after three nights", expect("the causes after three nights", many, 2)[0].Key, first[0].Key)
		w.equal("the depth after three nights", w.depths(errorQueue)[errorQueue], many+2)

		// One is fixed by hand although it has been rejected again since, and one by its provider.
		harvest(0, "errors", "save", "fix", first[1].Key)
		entries["001.xml"] = books(2)["001.xml"]
		w.zip("books.zip", entries)
		w.run(3, "harvest", "run", "flow.yaml")
		expect("the causes after a good version", many, 1)
		saved, err := filepath.Glob(w.path("fix/*000*.xml"))
		w.check(err)
		w.check(os.WriteFile(saved[0], []byte("<book n='0'><title>Found</title></book>"), 0o666))
		harvest(0, "errors", "put", "fix")
		w.equal("the fixed record", w.counts(0, "harvest", "run", "flow.yaml")["out"].Added, 1)
		w.mustSay(harvest(0, "registry", "list", "--id", "file:000.xml"), "urn:book:0")
		expect("the causes after a fix", many)
		w.mustSay(harvest(1, "errors", "put", "fix"), "any more")

		w.mustSay(harvest(0, "replay", "file:007.xml"), "Replayed 1 record")
		harvest(2, "errors", "discard", "file:008.xml")
		harvest(0, "errors", "discard", "file:008.xml", "--yes")
		expect("the causes after a replay and a discard", many-2)

		w.put(errorQueue, record.Line{ID: "urn:foreign", Headers: map[string]string{record.HeaderException: "=cmd()"}})
		if len(w.env) > 0 {
			w.mustSay(harvest(1, "errors"), "only a part")
			harvest(0, "errors", "tidy")
		}
		expect("the causes with a foreign reject", many-2, 1)
		w.mustSay(harvest(0, "errors", "urn:foreign", "--csv"), ",'=cmd(),")

		w.mustSay(harvest(0, "replay", first[0].Key), fmt.Sprintf("Replayed %d records", many-2))
		expect("the causes after replaying one", 1)
	})
}

func TestFixingWhatASourceRejected(t *testing.T) {
	w := newWorkspace(t)
	w.stockBooks("mended", 0)
	entries := books(3)
	entries["001.xml"] = ""
	w.zip("books.zip", entries)
	w.run(3, "harvest", "run", "flow.yaml")
	w.run(0, "harvest", "errors", "save", "fix")
	saved, err := filepath.Glob(w.path("fix/*.xml"))
	w.check(err)
	w.check(os.WriteFile(saved[0], []byte(books(2)["001.xml"]), 0o666))
	w.run(0, "harvest", "errors", "put", "fix")
	done := w.counts(0, "harvest", "run", "flow.yaml")
	w.equal("what the fix added", []int{done["out"].Added, done["log"].Added}, []int{2, 1})

	w.titler("upper-case(.)")
	w.equal("what an edit updates", w.counts(0, "harvest", "run", "flow.yaml")["out"].Updated, 3)
	delete(entries, "001.xml")
	w.zip("books.zip", entries)
	w.equal("what goes when it vanishes", w.counts(0, "harvest", "run", "flow.yaml")["out"].Removals, 2)
}

func TestADumpsRejectOutlastsTheNextDump(t *testing.T) {
	w := newWorkspace(t)
	w.write("flow.yaml", `stages:
  dump: {use: extract-zip, files: "day*.zip", split: book, id-path: "@n", source-name: shelf}
  out:  {use: file-writer, from: dump, out-dir: out}`)
	night := func(dump, title string, want int64) {
		w.Helper()
		w.zip(dump, map[string]string{"records.xml": "<books><book n='" + title + "'><title>" + title + "</b></book></books>"})
		w.run(3, "harvest", "run", "flow.yaml")
		w.run(0, "harvest", "errors", "tidy")
		counts, _ := w.causes()
		w.equal("the problems after "+title, counts, []int64{want})
	}
	night("day1.zip", "Monday", 1)
	night("day2.zip", "Tuesday", 2)
	night("day2.zip", "Tuesday-again", 2)
}
