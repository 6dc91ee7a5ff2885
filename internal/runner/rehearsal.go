package runner

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"harvest/pkg/outage"
	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// Rehearsal takes records through a flow's transforms in memory, as a run
// would, but with no queue, registry or target. It counts nothing, and is safe
// for concurrent use.
type Rehearsal struct {
	// readers has the stage for each queue that an edge leads to.
	readers map[string]*Stage
	// routes has each stage's, for the queues that lead to it.
	routes  map[*Stage]map[string]Route
	outages outage.Policy
}

// NewRehearsal takes the stages that records are to reach, of which the
// transforms must be open. An outage is waited out for as long as outages allows.
func NewRehearsal(stages []*Stage, outages outage.Policy) *Rehearsal {
	h := &Rehearsal{readers: make(map[string]*Stage), routes: make(map[*Stage]map[string]Route), outages: outages}
	for _, reader := range stages {
		h.routes[reader] = make(map[string]Route)
		for _, feeder := range reader.Wiring.After {
			for _, edge := range feeder.Wiring.Route("").Edges {
				if queue.Match(reader.Wiring.Input, edge.Queue) {
					h.readers[edge.Queue], h.routes[reader][edge.Queue] = reader, reader.Wiring.Route(edge.Queue)
				}
			}
		}
	}
	return h
}

// Performance is all that came of one record.
type Performance struct {
	// Events lists what left each stage by any output, read or not, and what
	// each sink took.
	Events []Event
	// Deliveries lists every message that reached a sink, as its registry would
	// get them: with their parts, and with those that say a part yields nothing.
	Deliveries []Delivery
}

// Delivery is one message to a sink.
type Delivery struct {
	Sink   *Stage
	Record *record.Record
}

// Push follows one record, which it leaves as it was. If at is a source, the
// record is one that it has sent; otherwise it is at's input. Unless it says
// otherwise it was harvested as the year 2000 began, so that results repeat.
//
// An error is no record's fault: ctx has ended, or an outage has not.
func (h *Rehearsal) Push(ctx context.Context, at *Stage, in *record.Record) (all Performance, err error) {
	_, err = h.follow(ctx, &all, []visit{visitOf(at, in, 0)}, func(*Stage) bool { return false })
	return all, err
}

// visit is a message that has yet to go through a stage.
type visit struct {
	*Stage
	queue.Message
}

func visitOf(at *Stage, in *record.Record, delay time.Duration) visit {
	if in.Harvested == 0 {
		in = new(*in)
		in.Harvested = rehearsalDay.UnixMilli()
	}
	return visit{at, queue.Message{Record: in, Arrived: rehearsalDay.Add(delay)}}
}

func (h *Rehearsal) visitsOf(s settlement) (due []visit) {
	for _, sent := range s.messages {
		if reader := h.readers[sent.Queue]; reader != nil {
			sent.Arrived = rehearsalDay
			due = append(due, visit{reader, sent})
		}
	}
	return due
}

func (h *Rehearsal) runOf(ctx context.Context, s *Stage) *run {
	return &run{Stage: s, intake: ctx, outages: h.outages, log: silence, routes: h.routes[s], isRehearsal: true}
}

// follow adds to all what comes of due, and returns the visits that it has stopped at.
func (h *Rehearsal) follow(ctx context.Context, all *Performance, due []visit, stopsAt func(*Stage) bool) (left []visit, err error) {
	for ; len(due) > 0; due = due[1:] {
		v := due[0]
		if v.Record = new(*v.Record); stopsAt(v.Stage) {
			left = append(left, v)
			continue
		}
		s, err := h.runOf(ctx, v.Stage).rehearse(ctx, v.Message)
		if err != nil {
			return nil, err
		} else if v.Kind.Role == stage.RoleSink && s.counts.Rejected == 0 {
			all.Deliveries = append(all.Deliveries, Delivery{v.Stage, v.Record})
		}
		all.Events, due = append(all.Events, s.events...), append(due, h.visitsOf(s)...)
	}
	return left, nil
}

// rehearse leaves out what only a source's or a sink's stores could say.
func (r *run) rehearse(ctx context.Context, m queue.Message) (s settlement, err error) {
	if r.Kind.Role == stage.RoleTransform {
		t := &transformer{r}
		outcome, err := t.apply(ctx, m)
		if err = cmp.Or(err, t.refusePrivateReads()); err == nil {
			t.settle(&s, m, outcome)
		}
		return s, err
	}
	var refusal error
	if r.Kind.Role == stage.RoleSource {
		m.Record, refusal = refusalOf(m.Record)
	}
	if cause := cmp.Or(refusal, r.enter(m)); cause != nil {
		r.reject(&s, m, cause)
	} else {
		r.send(&s, m.Queue, m.Record)
	}
	return s, nil
}

var (
	rehearsalDay = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	silence      = slog.New(slog.DiscardHandler)
)
