// Package trial tries sample records on a flow's transforms, with no broker or
// target, and compares what comes of them with what was expected.
package trial

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"harvest/internal/runner"
	"harvest/pkg/outage"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// Input is a record for a source to send, or for any other stage to read.
type Input struct {
	Stage  string
	Record *record.Record
}

// Outcome has records by where they were seen: a sink's name for what it took,
// another stage's for its main output, or stage.output.
type Outcome map[string][]Sample

// Flow is a flow's stages, with the transforms open.
type Flow struct {
	stages    []*runner.Stage
	byName    map[string]*runner.Stage
	rehearsal *runner.Rehearsal
}

// NewFlow prepares stages for trials.
func NewFlow(stages []*runner.Stage, outages outage.Policy) *Flow {
	f := &Flow{stages: stages, byName: make(map[string]*runner.Stage), rehearsal: runner.NewRehearsal(stages, outages)}
	for _, s := range stages {
		f.byName[s.Name] = s
	}
	return f
}

// Try returns what comes of inputs.
func (f *Flow) Try(ctx context.Context, inputs []Input) (Outcome, error) {
	entrances := make([]runner.Entrance, len(inputs))
	for i, input := range inputs {
		at := f.byName[input.Stage]
		if at == nil {
			return nil, fmt.Errorf("the flow has no stage %s", input.Stage)
		}
		entrances[i] = runner.Entrance{At: at, Record: asSentBy(at, input.Record)}
	}
	performances, err := f.rehearsal.PushAll(ctx, entrances)
	if err != nil {
		return nil, err
	}
	outcome := make(Outcome)
	for _, performance := range performances {
		// A deletion comes by every branch, and leaves by every output.
		deletions := make(map[string]bool)
		for _, e := range performance.Events {
			for _, place := range placesOf(e) {
				if !e.Record.Deleted || !deletions[place] {
					outcome[place] = append(outcome[place], sampleOf(e))
				}
				deletions[place] = deletions[place] || e.Record.Deleted
			}
		}
	}
	return outcome, nil
}

// asSentBy applies a source's settings to a record that was not captured from it.
func asSentBy(s *runner.Stage, r *record.Record) *record.Record {
	if s.Kind.Role != stage.RoleSource || r.Source != "" {
		return r
	}
	r = new(*r)
	r.Source = cmp.Or(s.Source.Name, s.Wiring.SourceName)
	if !r.Deleted {
		r.ContentType = cmp.Or(r.ContentType, s.Output.ContentType)
		r.ID = cmp.Or(r.ID, record.ContentID(r.Body))
	}
	if r.ID != "" {
		r.ID = s.Source.IDPrefix + r.ID
	}
	return r
}

func placeOf(s *runner.Stage, output string) string {
	return strings.TrimSuffix(s.Name+"."+output, ".")
}

func placesOf(e runner.Event) []string {
	places := []string{placeOf(e.Stage, e.Output)}
	if e.Record.Deleted && e.Cause == nil {
		for _, output := range e.Stage.Transform.Outputs {
			places = append(places, placeOf(e.Stage, output))
		}
	}
	return places
}

// places lists everywhere that records can be seen.
func (f *Flow) places() (places []string) {
	for _, s := range f.stages {
		for _, output := range append([]string{"", runner.Rejected}, s.Transform.Outputs...) {
			places = append(places, placeOf(s, output))
		}
	}
	return places
}

// Ends lists where records leave the flow: its sinks, the stages that write to
// a queue outside it or to nothing, and the error queues that outcome has filled.
func (f *Flow) Ends(outcome Outcome) (places []string) {
	feeds := make(map[*runner.Stage]bool)
	for _, s := range f.stages {
		for _, feeder := range s.Wiring.After {
			feeds[feeder] = true
		}
	}
	for _, s := range f.stages {
		if !feeds[s] || s.Kind.Role == stage.RoleSink {
			places = append(places, s.Name)
		}
	}
	return append(places, f.failures(outcome)...)
}

// failures lists the rejected outputs that have records and no reader.
func (f *Flow) failures(outcome Outcome) (places []string) {
	for _, s := range f.stages {
		if place := placeOf(s, runner.Rejected); len(outcome[place]) > 0 && !s.HandsOnRejects() {
			places = append(places, place)
		}
	}
	return places
}

// Judge lists how got differs at the places that are expected. Rejects that
// nothing repairs are a difference unless they are expected too.
func (f *Flow) Judge(expected, got Outcome) []Difference {
	return Compare(expected, got, append(slices.Collect(maps.Keys(expected)), f.failures(got)...))
}
