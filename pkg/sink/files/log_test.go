package files

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harvest/pkg/record"
	"harvest/pkg/sink/internal/sinktest"
	"harvest/pkg/stage"
)

func newLog(t *testing.T) (*sinktest.Driver, string) {
	path := filepath.Join(t.TempDir(), "changes.jsonl")
	return sinktest.Open(t, Kind(), &Settings{OutFile: path}), path
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	sinktest.Must(t, os.WriteFile(path, []byte(content), 0o600))
}

func TestLogLines(t *testing.T) {
	d, path := newLog(t)
	d.Make(stage.Change{Op: stage.Add, Attempt: 1, Record: &record.Record{ID: "a", ContentType: "text/xml", Body: []byte("<a>\n</a>")}})
	d.Make(stage.Change{Op: stage.Update, Attempt: 2, Record: &record.Record{ID: "a", Body: []byte{0xff}}},
		stage.Change{Op: stage.Delete, Attempt: 3, Record: &record.Record{ID: "b"}})
	const want = `{"op":"add","attempt":1,"id":"a","content_type":"text/xml","body":"<a>\n</a>"}
{"op":"update","attempt":2,"id":"a","body_base64":"/w=="}
{"op":"delete","attempt":3,"id":"b","deleted":true}
`
	if got := readFile(t, path); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestLogIsRepairedAfterAKill(t *testing.T) {
	const first, second = `{"op":"add","attempt":1,"id":"a"}` + "\n", `{"op":"add","attempt":2,"id":"b"}` + "\n"
	change := func(id string, attempt int64) stage.Change {
		return stage.Change{Op: stage.Add, Attempt: attempt, Record: &record.Record{ID: id}}
	}
	tails := []string{"\x00\x00\x00", second[:3] + "\x00", second[:len(second)-2] + `,"body":"` + strings.Repeat("x", 2*logBuffer)}
	for cut := range len(second) + 1 {
		tails = append(tails, second[:cut])
	}
	for _, tail := range tails {
		d, path := newLog(t)
		identity := d.Identity()
		d.Make(change("a", 1))
		writeFile(t, path, first+tail)
		if !d.Find(change("b", 2))[0].Made {
			d.Make(change("b", 2))
		}
		if got := readFile(t, path); got != first+second || d.Identity() != identity {
			t.Errorf("after %.40q the log is %.200q, or is a new target", tail, got)
		}
	}
}

func TestLogKeepsTextThatIsNotOurs(t *testing.T) {
	d, path := newLog(t)
	writeFile(t, path, "notes")
	change := d.Add("a", "")
	d.Make(change)
	if got := readFile(t, path); !strings.HasPrefix(got, "notes\n{") || !d.Find(change)[0].Made {
		t.Errorf("the log is %q", got)
	}
}

func TestFindWhateverTheOrderOfAttempts(t *testing.T) {
	d, _ := newLog(t)
	random := rand.New(rand.NewPCG(1, 2))
	changes := make([]stage.Change, 3*maxCheckpoints)
	for i := range changes {
		changes[i] = d.Add(fmt.Sprint("\"<é\u2028\\", i), "")
	}
	changes[5].Record.Body = make([]byte, logBuffer)
	for range 20 {
		i, j := random.IntN(len(changes)), random.IntN(len(changes))
		changes[i], changes[j] = changes[j], changes[i]
	}
	isMade := func(i int) bool { return i%4 != 0 }
	for i, change := range changes {
		if isMade(i) {
			d.Make(change)
		}
	}
	for i, together := range d.Find(changes...) {
		if alone := d.Find(changes[i])[0]; together.Made != isMade(i) || alone != together {
			t.Errorf("change %d: found %v with the others and %v alone", i, together, alone)
		}
	}
	stranger := d.Add("from another registry", "")
	stranger.Attempt = changes[1].Attempt
	if d.Find(stranger)[0].Made {
		t.Error("the same attempt for another id was taken for it")
	}
}

func TestReplacedLogIsANewTarget(t *testing.T) {
	for name, replace := range map[string]func(path, earlier string){
		"deleted":   func(path, _ string) { sinktest.Must(t, os.Remove(path)) },
		"truncated": func(path, _ string) { writeFile(t, path, "") },
		"restored":  func(path, earlier string) { writeFile(t, path, earlier) },
		"replaced":  func(path, earlier string) { writeFile(t, path, strings.Repeat(earlier, 3)) },
	} {
		d, path := newLog(t)
		before := d.Identity()
		d.Make(d.Add("a", ""))
		earlier := readFile(t, path)
		d.Make(d.Add("b", ""))
		replace(path, earlier)
		after := d.Identity()
		d.Make(d.Add("c", ""))
		if after == before || d.Identity() != after {
			t.Errorf("%s: the identity went from %s to %s, then %s", name, before, after, d.Identity())
		}
	}
}
