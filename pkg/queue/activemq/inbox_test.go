package activemq

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/go-stomp/stomp/v3/frame"
)

func sizedFrame(number, size int) *frame.Frame {
	f := frame.New(frame.MESSAGE, "number", strconv.Itoa(number), frame.ContentLength, strconv.Itoa(size))
	f.Body = make([]byte, size)
	return f
}

func TestInboxKeepsOrderAcrossMemoryAndDisk(t *testing.T) {
	in, sizes := newInbox(), []int{inboxMemory, 10, 0, 5000, 3 << 20, 1, 9 << 20}
	defer in.discard()
	taken, spilled := 0, 0
	takeOne := func() {
		d, ok, err := in.take()
		if err != nil || !ok || d.frame.Header.Get("number") != strconv.Itoa(taken) || len(d.frame.Body) != sizes[taken%len(sizes)] {
			t.Fatalf("frame %d did not come back: %t, %v", taken, ok, err)
		}
		if taken++; d.spill != nil {
			spilled++
		}
	}
	const count = 50
	for i := range count {
		must(t, in.put(sizedFrame(i, sizes[i%len(sizes)])))
		if i%3 != 0 {
			takeOne()
		}
	}
	for taken < count {
		takeOne()
	}
	if spilled == 0 || spilled == count {
		t.Errorf("%d of %d frames went to disk", spilled, count)
	}
}

func TestInboxReportsAnUnusableDisk(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	in := newInbox()
	must(t, in.put(sizedFrame(0, inboxMemory)))
	if err := in.put(sizedFrame(1, 1)); err == nil {
		t.Error("a frame was taken with nowhere to keep it")
	}
}
