package record

import (
	"fmt"
	"strconv"
	"strings"
)

// Part is a path through the splits that a source record has gone through:
// "2/3.1/2" is the second of three results, then the first of its two.
// The empty Part is the whole.
type Part string

// Step is one split in a Part: result Index, from 1, of Count.
type Step struct{ Index, Count int }

// Part returns the path that consists of s alone.
func (s Step) Part() Part {
	return Part(strconv.Itoa(s.Index) + "/" + strconv.Itoa(s.Count))
}

// Then returns p followed by next.
func (p Part) Then(next Part) Part {
	if p == "" || next == "" {
		return p + next
	}
	return p + "." + next
}

// Steps splits the path, outermost first.
func (p Part) Steps() ([]Step, error) {
	if p == "" {
		return nil, nil
	}
	var steps []Step
	for text := range strings.SplitSeq(string(p), ".") {
		first, second, _ := strings.Cut(text, "/")
		index, indexErr := strconv.Atoi(first)
		count, countErr := strconv.Atoi(second)
		if indexErr != nil || countErr != nil || index < 1 || index > count {
			return nil, fmt.Errorf("%q is not a path such as 2/3.1/2", string(p))
		}
		steps = append(steps, Step{Index: index, Count: count})
	}
	return steps, nil
}
