package archive

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"harvest/pkg/stage"
)

// maxFailures is how many failures are spelled out; the rest are counted.
const maxFailures = 20

// run is the state of one Read.
type run struct {
	*source
	out     stage.Output
	matcher *matcher
	// began is in milliseconds since 1970.
	began string

	// folders has the source names that plain files may get, and plain the ids
	// that they have taken.
	folders map[string]bool
	plain   ledger
	// opened has the files read so far, since arguments may overlap.
	opened ledger

	filterKept, filterDropped int

	failures     []error
	moreFailures int
	// stopped is what ended the run early.
	stopped error
}

func newRun(s *source, out stage.Output) *run {
	return &run{
		source:  s,
		out:     out,
		matcher: newMatcher(s.grep),
		began:   strconv.FormatInt(time.Now().UnixMilli(), 10),
		folders: make(map[string]bool),
	}
}

func (r *run) readAll(ctx context.Context) error {
	var inputs []input
	for _, name := range r.files {
		in, err := resolve(name)
		if err != nil {
			r.fail(err)
			continue
		}
		inputs = append(inputs, in)
		r.folders[in.folder] = true
	}
	for _, in := range inputs {
		if !r.isOver(ctx) {
			r.readInput(ctx, in)
		}
	}
	if r.filterDropped > 0 && r.filterKept == 0 {
		r.log.Warn("the filter left out every file", "files", r.filterDropped)
	}
	if r.moreFailures > 0 {
		r.failures = append(r.failures, fmt.Errorf("and %d more failures", r.moreFailures))
	}
	return errors.Join(append(r.failures, r.stopped)...)
}

// fail notes something that could not be read.
func (r *run) fail(err error) {
	if len(r.failures) < maxFailures {
		r.failures = append(r.failures, err)
	} else {
		r.moreFailures++
	}
}

// stop ends the run if err is not nil.
func (r *run) stop(err error) {
	if r.stopped == nil {
		r.stopped = err
	}
}

func (r *run) isOver(ctx context.Context) bool {
	r.stop(ctx.Err())
	return r.stopped != nil
}

func (r *run) close() {
	r.plain.close()
	r.opened.close()
}
