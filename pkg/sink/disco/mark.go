package disco

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"harvest/internal/rdf"
	"harvest/pkg/stage"
)

// RMap finds a DiSCO only by an IRI in it, so each deposit carries two marks:
// one for the attempt, and one that all versions of the record share.
// A change to their spelling hides what earlier releases deposited.
const (
	attemptPrefix = "urn:harvest:deposit:"
	recordPrefix  = "urn:harvest:load:"

	aggregatedBy = oreSpace + "isAggregatedBy"
)

func attemptMark(change stage.Change) string {
	return attemptPrefix + strconv.FormatInt(change.Attempt, 10) + ":" + escapeID(change.Record.ID)
}

func recordMark(id string) string { return recordPrefix + escapeID(id) }

// escapeID percent-encodes with _ for %, so that no decoding of a path changes the result.
func escapeID(id string) string {
	var escaped []byte
	for _, c := range []byte(id) {
		if c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '.' || c == '-' || c == ':' {
			escaped = append(escaped, c)
		} else {
			escaped = fmt.Appendf(escaped, "_%02X", c)
		}
	}
	return string(escaped)
}

// readAttemptMark returns zero values for a DiSCO that Harvest did not deposit.
func readAttemptMark(graph rdf.Graph) (id string, attempt int64) {
	for _, t := range graph {
		if rest, ok := strings.CutPrefix(t.Object.Value, attemptPrefix); ok && isMark(t) {
			number, escaped, _ := strings.Cut(rest, ":")
			attempt, numberErr := strconv.ParseInt(number, 10, 64)
			id, idErr := url.PathUnescape(strings.ReplaceAll(escaped, "_", "%"))
			if numberErr == nil && idErr == nil {
				return id, attempt
			}
		}
	}
	return "", 0
}

func isMark(t rdf.Triple) bool {
	return t.Object.Kind == rdf.IRI && (t.Predicate == providerID || t.Predicate == generatedBy || t.Predicate == aggregatedBy) &&
		(strings.HasPrefix(t.Object.Value, attemptPrefix) || strings.HasPrefix(t.Object.Value, recordPrefix))
}

// marked adds the marks, and returns the body to post. It is written afresh, so that RMap gets the
// graph that was checked, and no DTD or context that it might fetch.
//
// RMap keeps one value of each property that a mark would take. Where the
// record has its own, the mark hangs from an aggregated resource instead,
// which leaves any valid DiSCO valid.
func (d *document) marked(change stage.Change) []byte {
	// A DiSCO that was read back from an RMap has the marks of that deposit.
	graph := slices.DeleteFunc(d.graph, isMark)
	place := func(mark, property string, isTaken bool) {
		t := rdf.Triple{Subject: d.node, Predicate: property, Object: rdf.NewIRI(mark)}
		if isTaken || graph.Objects(d.node, property) != nil {
			t.Subject, t.Predicate = graph.Objects(d.node, aggregates)[0], aggregatedBy
		}
		graph = append(graph, t)
	}
	// The DiSCO's own IRI becomes its provider id.
	place(attemptMark(change), providerID, d.node.Kind == rdf.IRI)
	place(recordMark(change.Record.ID), generatedBy, false)
	d.graph = graph
	return rdf.Write(syntaxes[d.contentType], graph)
}
