package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"harvest/pkg/queue"
)

func TestNoWindowIsLostOrCountedTwiceWhenCopiesAreKilled(t *testing.T) {
	t.Run("files", func(t *testing.T) { killWindows(newWorkspace(t)) })
	t.Run("servers", func(t *testing.T) {
		killWindows(newWorkspace(t).with("HARVEST_BROKER="+services.ActiveMQ(t).URL, "HARVEST_DATABASE="+services.Postgres(t).NewDatabase(t)))
	})
}

func killWindows(w *workspace) {
	const (
		input, output         = "rmap.harvest.killed_windows.in", "rmap.harvest.killed_windows.out"
		rounds, keys, eachKey = 4, 20, 40
	)
	command := strings.Fields("transform-window --window year --key-path .k --value-path .v --keep-for forever --send-every 1ms " +
		"--queue-src " + input + " --queue-dest " + output)
	copies := []*supervised{{workspace: w, args: command}, {workspace: w, args: command}}
	random := rand.New(rand.NewPCG(3, 4))
	for round := range rounds {
		// The window is far from its end throughout.
		var lines strings.Builder
		for i := range keys * eachKey {
			fmt.Fprintf(&lines, `{"id":"%d-%d","date":"2999-01-01","body":"{\"k\":%d,\"v\":0.1}"}`+"\n", round, i, i%keys)
		}
		w.mustExit(w.start(lines.String(), "harvest", "put", input), 0)
		sent := w.depths(output)[output]
		for _, c := range copies {
			c.restart()
		}
		w.await("a window to be sent", func() bool { return w.depths(output)[output] > sent })
		for _, c := range copies {
			time.Sleep(time.Duration(random.IntN(10)) * time.Millisecond)
			w.mustBeRunning(c.process)
			w.check(c.process.Process.Kill())
			c.process.exitCode()
			c.process = nil
		}
	}
	w.run(0, append(command, "--drain")...)
	w.run(0, "file-writer", "--drain", "--queue-src", output, "--out-dir", "out")

	files := w.files()
	figures := fmt.Sprintf(`"count":%d,"values":%[1]d,"sum":%d.0,"average":0.1}`, rounds*eachKey, rounds*eachKey/10)
	w.equal("windows, and right ones", []int{len(files), countWith(figures, files)}, []int{keys, keys})
}

func TestAPartThatStaysUpSendsOnlyWholeRecounts(t *testing.T) {
	t.Run("files", func(t *testing.T) { recountInParts(newWorkspace(t)) })
	t.Run("servers", func(t *testing.T) {
		recountInParts(newWorkspace(t).with("HARVEST_BROKER="+services.ActiveMQ(t).URL, "HARVEST_DATABASE="+services.Postgres(t).NewDatabase(t)))
	})
}

// recountInParts changes a window that counts another, whose totals it must wait for too.
func recountInParts(w *workspace) {
	const flow = `name: recount
stages:
  in:   {use: extract-zip, files: in}
  days: {use: transform-window, from: in, window: day, time-path: //@day, keep-for: forever, send-every: 1h}
  sum:  {use: transform-window, from: days, window: %s, value-path: .count, keep-for: forever, send-every: 1ms}
  log:  {use: file-writer, from: sum, out-file: log.jsonl}
`
	log := func() string {
		text, err := os.ReadFile(w.path("log.jsonl"))
		w.check(err)
		return string(text)
	}
	for day := 1; day <= 20; day++ {
		w.write(fmt.Sprintf("in/%d.xml", day), fmt.Sprintf(`<r day="1999-05-%02d"/>`, day))
	}
	w.write("flow.yaml", fmt.Sprintf(flow, "year"))
	w.run(0, "harvest", "run", "flow.yaml")
	before := log()

	w.write("flow.yaml", fmt.Sprintf(flow, "month"))
	w.run(0, "harvest", "run", "flow.yaml", "--only", "sum,log", "--drain")
	w.run(0, "harvest", "run", "flow.yaml", "--only", "in")
	days := w.start("", "harvest", "run", "flow.yaml", "--only", "days")
	w.await("days to empty its queue", func() bool { return len(w.depths(queue.InFlow("*", "recount", "days"))) == 0 })
	w.check(days.Process.Kill())
	days.exitCode()
	w.run(0, "harvest", "run", "flow.yaml", "--only", "sum,log", "--drain")
	w.equal("the log while days has yet to send", log(), before)

	w.start("", "harvest", "run", "flow.yaml", "--only", "sum,log")
	w.run(0, "harvest", "run", "flow.yaml", "--only", "days", "--drain")
	since := func() string { return strings.TrimPrefix(log(), before) }
	w.await("the new window, and the old one's deletion", func() bool {
		return strings.Contains(since(), `"sum\":20.0`) && strings.Contains(since(), `"op":"delete"`)
	})
	w.equal("changes", strings.Count(since(), `"op":`), 2)
}
