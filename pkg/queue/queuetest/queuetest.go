// Package queuetest checks a transport against the contract of queue.Broker.
package queuetest

import (
	"testing"

	"harvest/pkg/queue"
)

// Capability is a set of things that a transport can do beyond carrying records.
type Capability uint

// The capabilities. A pipe has none of them.
const (
	// Named queues are kept apart, and can be read by wildcard.
	Named Capability = 1 << iota
	// Durable queues hold a message until it is acknowledged.
	Durable
	// Browsable queues can be listed and looked into.
	Browsable
	// Competing consumers share a queue's messages.
	Competing

	Everything = Named | Durable | Browsable | Competing
)

// Transport is what Run tests.
type Transport struct {
	// Open returns a new client, which the suite closes. All clients of a
	// Durable transport must reach the same queues; each test uses names of
	// its own. Any other transport must loop its output back to its input.
	Open func(t *testing.T) queue.Broker
	// Restart, if there is a server, kills it and waits for it to be back.
	Restart func(t *testing.T)
	Can     Capability
}

// Run runs, one at a time, every test that the transport has the capabilities for.
func Run(t *testing.T, transport Transport) {
	for _, test := range []struct {
		name  string
		needs Capability
		run   func(*fixture)
	}{
		{"RoundTrip", 0, testRoundTrip},
		{"LargestBody", 0, testLargestBody},
		{"SendLeavesItsInputAlone", 0, testSendLeavesItsInputAlone},
		{"Order", 0, testOrder},
		{"Limit", 0, testLimit},
		{"ContextBoundsOnlyTheWait", 0, testContextBoundsOnlyTheWait},
		{"CommitSendsOutputs", 0, testCommitSendsOutputs},
		{"ArrivalRises", 0, testArrivalRises},
		{"Wildcards", Named | Durable, testWildcards},
		{"BadNames", Named | Durable, testBadNames},
		{"UnacknowledgedReturn", Named | Durable, testUnacknowledgedReturn},
		{"OutstandingBatchesAcrossQueues", Named | Durable, testOutstandingBatchesAcrossQueues},
		{"FailedCommitDoesNothing", Named | Durable, testFailedCommitDoesNothing},
		{"Restart", Named | Durable, testRestart},
		{"CompetingConsumers", Named | Durable | Competing, testCompetingConsumers},
		{"Browse", Named | Durable | Browsable, testBrowse},
		{"BrowseAdmitsACut", Named | Durable | Browsable, testBrowseAdmitsACut},
		{"Queues", Named | Durable | Browsable, testQueues},
	} {
		if transport.Can&test.needs == test.needs {
			t.Run(test.name, func(t *testing.T) { test.run(newFixture(t, transport)) })
		}
	}
}
