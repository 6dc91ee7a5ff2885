package rejects

import (
	"context"
	"errors"
	"time"

	"harvest/internal/batch"
	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// Sifted says what became of one error queue's messages.
type Sifted struct {
	Queue string `json:"queue"`
	// Taken counts those that were replayed, put back or discarded.
	Taken int64 `json:"taken"`
	// Stuck counts the selected ones that name no queue to go back to.
	Stuck int64 `json:"stuck"`
	// Dropped counts those that were superseded, or exact copies of another.
	Dropped int64 `json:"dropped"`
	// Left counts those that are still in the queue.
	Left int64 `json:"left"`
}

// verdict says what to send in place of a reject, and whether to take it at all.
type verdict func(m queue.Message, report *Sifted) (outputs []queue.Message, isTaken bool, err error)

// sift takes every message of the queues that may have some of s, and puts back
// those that are still problems and that judge leaves. Unlike browsing, that has no limit.
func (d Desk) sift(ctx context.Context, s Selection, judge verdict) (reports []Sifted, err error) {
	queues, err := d.Broker.Queues(ctx, s.pattern())
	if err != nil {
		return nil, err
	}
	var problems []error
	for _, q := range queues {
		if q.Depth == 0 || !queue.IsErrors(q.Name) {
			continue
		}
		pass := &sifting{Desk: d, selection: s, judge: judge, report: Sifted{Queue: q.Name}, began: time.Now(), isLeft: make(map[string]bool)}
		err := batch.TakeEach(ctx, d.Broker, q, func(next queue.Batch) error { return pass.move(context.WithoutCancel(ctx), next) })
		if err == nil {
			err = d.keepOnly(ctx, q.Name, pass.isLeft, pass.report.Left, pass.began)
		}
		reports, problems = append(reports, pass.report), append(problems, err)
	}
	return reports, errors.Join(problems...)
}

// sifting is one pass over one queue.
type sifting struct {
	Desk
	selection Selection
	judge     verdict
	report    Sifted
	began     time.Time
	// isLeft has every key that was met.
	isLeft map[string]bool
}

// isSpare reports whether m is a second copy, such as a source sends on each night.
// If another consumer takes a share of the queue, a pass goes on into what it has
// put back itself, or what has been rejected again since; and that is the only copy.
// Only a message without a version is sure to be timed by its sender's clock.
func (p *sifting) isSpare(m queue.Message, key rowKey) bool {
	_, wasMet := p.isLeft[key.key]
	return wasMet && m.Record.Version.IsZero() && m.Arrived.UnixMicro() < p.began.UnixMicro()
}

func (p *sifting) move(ctx context.Context, next queue.Batch) error {
	rows, err := p.adopt(ctx, next.Messages)
	if err != nil {
		return err
	}
	report := p.report
	var outputs []queue.Message
	var taken [][]any
	for _, m := range next.Messages {
		key := keyOf(m)
		if p.isSpare(m, key) || rows.Get(key).superseded == 1 {
			report.Dropped++
			continue
		}
		instead, isTaken := []queue.Message(nil), false
		if p.judge != nil && p.selection.includes(&rows.Get(key).row) && p.selection.pinned.allows(key) {
			if instead, isTaken, err = p.judge(m, &report); err != nil {
				return err
			}
		}
		if p.isLeft[key.key] = !isTaken; isTaken {
			report.Taken++
			outputs, taken = append(outputs, instead...), append(taken, []any{&key.queue, &key.key})
		} else {
			report.Left++
			outputs = append(outputs, m)
		}
	}
	// The rows go first, as a running stage may reject the same records again at once.
	// After a kill in between, the depth differs from its account, and they come back.
	err = change(ctx, p.Session, func(tx database.Tx, _ int64) error {
		gone := report.Taken + report.Dropped - p.report.Taken - p.report.Dropped
		return errors.Join(tx.Delete(ctx, rejectTable, taken), addToDepth(ctx, tx, report.Queue, -gone))
	})
	if err == nil {
		err = next.Commit(ctx, outputs)
	}
	if err == nil {
		p.report = report
	}
	return err
}

// Replay sends rejects back to the queues that they came from or, if it is given, to another.
// It fails, once it has sent the rest, if it has kept some whose stage is gone.
func (d Desk) Replay(ctx context.Context, s Selection, to string) ([]Sifted, error) {
	roster, err := d.Roster(ctx)
	if err != nil {
		return nil, err
	}
	refusals := make(map[string]error)
	reports, err := d.sift(ctx, s, func(m queue.Message, report *Sifted) ([]queue.Message, bool, error) {
		if to == m.Queue {
			return nil, false, nil
		} else if refusal := roster.CheckWayBack(m); refusal != nil && to == "" {
			refusals[m.Queue] = refusal
			return nil, false, nil
		}
		back, hasWay := SentBack(m, to)
		if !hasWay {
			report.Stuck++
		}
		return []queue.Message{back}, hasWay, nil
	})
	for _, report := range reports {
		err = errors.Join(err, refusals[report.Queue])
	}
	return reports, err
}

// SentBack readdresses a reject to the queue that it came from, unless to is given.
func SentBack(m queue.Message, to string) (back queue.Message, hasWay bool) {
	if to == "" {
		to = m.Record.Headers[record.HeaderExceptionQueue]
	}
	if queue.CheckName(to) != nil {
		return m, false
	}
	back = queue.Message{Queue: to, Record: new(*m.Record)}
	if !queue.IsErrors(to) {
		back.Record.ClearRejection()
	}
	return back, true
}

// Discard deletes rejects for good. After a question, give it what Pin returned before that.
func (d Desk) Discard(ctx context.Context, s Selection) ([]Sifted, error) {
	return d.sift(ctx, s, func(queue.Message, *Sifted) ([]queue.Message, bool, error) { return nil, true, nil })
}

// Tidy drops what is superseded from the queues that match pattern, and indexes all the rest.
func (d Desk) Tidy(ctx context.Context, pattern string) ([]Sifted, error) {
	return d.sift(ctx, Selection{Queue: pattern}, nil)
}

// tolerated is how many outdated messages a queue may have, however few its problems.
const tolerated = 100

// TidyIfDue tidies a queue that nothing reads, once most of it is outdated.
// So the work stays in proportion to the rejects that were sent.
func (d Desk) TidyIfDue(ctx context.Context, name string) error {
	var depth, open int64
	err := d.Session.View(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT (SELECT coalesce(max(depth), 0) FROM reject_queue WHERE queue = $1),
			(SELECT count(*) FROM reject WHERE queue = $1 AND superseded = 0)`, name).Scan(&depth, &open)
	})
	if err != nil || depth >= 0 && depth-open <= max(open, tolerated) {
		return err
	}
	queues, err := d.Broker.Queues(ctx, name)
	if err == nil && len(queues) == 1 && queues[0].Consumers == 0 {
		_, err = d.Tidy(ctx, name)
	}
	return err
}
