package queuetest

import (
	"fmt"
	"slices"
	"strings"

	"harvest/pkg/outage"
	"harvest/pkg/queue"
)

func testWildcards(f *fixture) {
	names := []string{"a", "a.b", "a.b.c", "a.é-日", "ab", "A.b", "x.b", "x.b.c"}
	for i, test := range []struct {
		pattern string
		want    []string
	}{
		{"a", []string{"a"}},
		{"a.>", []string{"a", "a.b", "a.b.c", "a.é-日"}},
		{"a.*", []string{"a.b", "a.é-日"}},
		{"*.b", []string{"A.b", "a.b", "x.b"}},
		{"*.b.>", []string{"A.b", "a.b", "a.b.c", "x.b", "x.b.c"}},
		{"a.*.>", []string{"a.b", "a.b.c", "a.é-日"}},
	} {
		for _, queuesComeLater := range []bool{false, true} {
			root := fmt.Sprintf("%d-%t.", i, queuesComeLater)
			var messages []queue.Message
			for _, name := range names {
				messages = append(messages, f.messages(root+name, name)...)
			}
			var consumer queue.Consumer
			if queuesComeLater {
				consumer = f.consume(root + test.pattern)
			}
			f.must(f.broker.Send(f.ctx, messages))
			if !queuesComeLater {
				consumer = f.consume(root + test.pattern)
			}
			got := f.take(consumer, len(test.want))
			for _, message := range got {
				if message.Queue != f.name(root+message.Record.ID) {
					f.Errorf("the message for %s came from %s", message.Record.ID, message.Queue)
				}
			}
			// While this consumer is open, another can have only what it left alone.
			got = append(sortedByID(got), sortedByID(f.take(f.consume(root+">"), len(names)-len(got)))...)
			f.wantIDs(root+test.pattern, got[:len(test.want)], test.want...)
			f.wantIDs(root+test.pattern+" and the rest", sortedByID(got), slices.Sorted(slices.Values(names))...)
			f.must(consumer.Close())
		}
	}
}

func sortedByID(messages []queue.Message) []queue.Message {
	slices.SortFunc(messages, func(a, b queue.Message) int { return strings.Compare(a.Record.ID, b.Record.ID) })
	return messages
}

func testBadNames(f *fixture) {
	refused := func(call, name string, err error) {
		f.Helper()
		if err == nil || outage.Is(err) {
			f.Errorf("%s(%.60q): got %v, want a refusal that is no outage", call, name, err)
		}
	}
	malformed := []string{
		"", f.name("a,b"), f.name("a..b"), f.name("a b"), f.name("a\nb"), f.name("a?x=1"), f.name("😀"),
		f.name(">.a"), f.name("a*"), f.name(fill("x", queue.MaxName)),
	}
	for _, name := range append([]string{f.name(">"), f.name("*")}, malformed...) {
		messages := f.messages("good", "sent beside a bad name", "bad")
		messages[1].Queue = name
		refused("Send", name, f.broker.Send(f.ctx, messages))
	}
	f.wantIDs("after refused sends", f.drain("good"))

	for _, pattern := range malformed {
		_, err := f.broker.Consume(f.ctx, pattern)
		refused("Consume", pattern, err)
		if f.transport.Can&Browsable != 0 {
			_, err = f.broker.Queues(f.ctx, pattern)
			refused("Queues", pattern, err)
			refused("Browse", pattern, f.broker.Browse(f.ctx, pattern, func(queue.Message) error { return nil }))
		}
	}
}
