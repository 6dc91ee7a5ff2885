package e2e

import (
	"os"
	"testing"
)

func TestALoneJobSweepsOnlyTheArchivesThatHaveLeftItsFolder(t *testing.T) {
	onEachDatabase(t, func(w *workspace) {
		many := make(map[string]string)
		for _, name := range "abcdefghijkl" {
			many[string(name)] = "<r/>"
		}
		w.write("in/.keep", "")
		w.write("other/.keep", "")
		w.zip("in/d1.zip", many)
		w.zip("in/moved.zip", map[string]string{"moved": "<r/>"})
		w.runJob(0, "in --whole-source")
		w.check(os.Rename(w.path("in/moved.zip"), w.path("other/moved.zip")))
		w.zip("other/x.zip", map[string]string{"x": "<r/>"})
		w.runJob(0, "other/moved.zip")
		w.runJob(0, "other/x.zip --whole-source")

		w.check(os.Remove(w.path("in/d1.zip")))
		w.zip("in/d2.zip", map[string]string{"new": "<r/>"})
		w.runJob(0, "in --whole-source --filter d2.zip")
		for range 2 {
			w.mustSay(w.runJob(1, "in --whole-source"), `harvest confirm "d1.zip"`)
		}
		w.run(0, "harvest", "confirm", "d1.zip")
		w.runJob(0, "in --whole-source")
		w.wantIDs("out", "file_moved file_new file_x")
	})
}
