package runner

import (
	"slices"

	"harvest/pkg/record"
)

// Wiring says where a stage reads and writes.
type Wiring struct {
	// Input is the queue or wildcard to read.
	Input string
	// Borrowed lists further queues or wildcards to read, which the flow does not fill.
	Borrowed []string
	// Route says where the results of a message from the queue called input go.
	Route func(input string) Route
	// After lists the stages that feed this one, if it is to end when they have.
	After []*Stage
	// StaysUp keeps it waiting when its input is empty.
	StaysUp bool
	// OnPipe says that the input announces its own end.
	OnPipe bool
	// ReadsRejects leaves a reject's cause among its headers, for the stage to see.
	ReadsRejects bool
	// SourceName is the flow and stage, or empty for a lone stage.
	SourceName string
	// Sources names the source stages upstream, in a flow.
	Sources []string
	// Owners is Sources, but with each aggregating stage in place of those that it reads.
	Owners []string
	// Spared lists the repairs downstream that hear nothing of the records that this stage accepts.
	Spared []*Stage
	// Sinks lists all of the flow's, whether or not they run in this process.
	Sinks []*Stage
	// Dir is the folder of the file that declares the stage.
	Dir string
	// Observer may be nil.
	Observer Observer
}

// Inputs lists every queue and wildcard that the stage reads.
func (w Wiring) Inputs() []string { return append([]string{w.Input}, w.Borrowed...) }

// Route is a set of destinations.
type Route struct {
	Edges []Edge
	// Errors takes the rejects, unless an edge does.
	Errors string
}

// Reads reports whether any edge leaves by output.
func (r Route) Reads(output string) bool {
	return slices.ContainsFunc(r.Edges, func(e Edge) bool { return e.Output == output })
}

// Edge leads from one output to one queue.
type Edge struct {
	// Output is empty for the main one.
	Output string
	Queue  string
	// Branch goes before each record's part where several edges from one source meet.
	Branch record.Part
	// Rejoins says that the edge carries repairs to sinks that hear by another
	// way of the records that needed none.
	Rejoins bool
	// Hollow says that another edge carries the records, and this one only
	// completes its branch for them.
	Hollow bool
}
