package cli

import (
	"slices"
	"sync"

	"harvest/pkg/queue"
	"harvest/pkg/stage"
)

// warnOfUnreadQueues names those of the flow that have work for no stage of it.
// It looks beside the run, which need not wait for the broker's answer to start.
func (in *invocation) warnOfUnreadQueues(broker queue.Broker) (await func()) {
	if in.plan == nil {
		return func() {}
	}
	var inputs []string
	for _, s := range in.plan.Stages {
		if s.Kind.Role != stage.RoleSource {
			inputs = append(inputs, s.Wiring.Inputs()...)
		}
	}
	var looking sync.WaitGroup
	looking.Go(func() {
		queues, err := broker.Queues(in.intake, queue.InFlow("*", in.plan.Name, queue.All))
		if err != nil {
			// The stages report what is wrong with the broker.
			in.log.Debug("the flow's queues could not be listed", "cause", err)
		}
		for _, q := range queues {
			if q.Depth > 0 && !slices.ContainsFunc(inputs, func(input string) bool { return queue.Match(input, q.Name) }) {
				in.log.Warn("no stage of the flow reads a queue that has records; harvest replay QUEUE --to OTHER moves them",
					"queue", q.Name, "records", q.Depth)
			}
		}
	})
	return looking.Wait
}
