package e2e

import (
	"syscall"
	"testing"
)

func TestASinkThatStaysUpLoadsAMovedRecordOnceItsIDIsFree(t *testing.T) {
	t.Parallel()
	w := &workspace{T: t, dir: t.TempDir()}
	send := func(source, lines string) {
		w.write(source+".jsonl", lines)
		w.run(0, "extract-zip", source+".jsonl", "--split", "jsonl", "--id-path", "id", "--whole-source", "--source-name", source, "--queue-dest", "in")
	}
	send("north", `{"id":"moved"}`+"\n"+`{"id":"kept"}`)
	send("south", `{"id":"moved","title":"new"}`)
	p := w.start("", "file-writer", "--queue-src", "in", "--out-file", "log.jsonl")
	w.await("the reject", func() bool { return len(w.depths("rmap.harvest.error.>")) == 1 })
	send("north", `{"id":"kept"}`)
	w.await("two adds, a deletion and the new copy", func() bool {
		w.mustBeRunning(p)
		return len(w.log("log.jsonl")) == 4
	})
	w.check(p.Process.Signal(syscall.SIGTERM))
	w.mustExit(p, 3)
}
