package rejects

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"harvest/internal/originals"
	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// Ticket names a reject in a way that outlasts its being rejected again unchanged.
type Ticket struct {
	Queue  string `json:"queue"`
	Source string `json:"source"`
	Origin string `json:"origin"`
	ID     string `json:"id"`
	// Body is a digest of the body that was rejected.
	Body string `json:"body_digest"`
}

// Ticket is for a reject that is not superseded.
func (r Reject) Ticket() Ticket { return ticketOf(queue.Message{Queue: r.Queue, Record: r.Record}) }

func ticketOf(m queue.Message) Ticket {
	r := m.Record
	return Ticket{m.Queue, text(r.Source), text(r.OriginID()), text(r.ID), digest(r.Body)}
}

// Fixes gives, for each reject, a way to get its mended body.
type Fixes map[Ticket]func() ([]byte, error)

// PutBack replays rejects with mended bodies, and all else as it was. It returns
// why each of the others could not be; those stay in their queues.
func (d Desk) PutBack(ctx context.Context, fixes Fixes) (refused map[Ticket]error, err error) {
	roster, err := d.Roster(ctx)
	if err != nil {
		return nil, err
	}
	refused, queues := make(map[Ticket]error), make(map[string]bool)
	for ticket := range fixes {
		refused[ticket] = fmt.Errorf("it is not in %s any more: it has been dealt with, a newer version has come, or its stage has a new name", ticket.Queue)
		queues[ticket.Queue] = true
	}
	for name := range queues {
		if queue.CheckName(name) != nil {
			continue
		}
		_, err := d.sift(ctx, Selection{Queue: name}, func(m queue.Message, _ *Sifted) ([]queue.Message, bool, error) {
			ticket := ticketOf(m)
			if fixes[ticket] == nil {
				return nil, false, nil
			} else if refused[ticket] = roster.CheckWayBack(m); refused[ticket] != nil {
				return nil, false, nil
			}
			outputs, err := d.mend(ctx, m, fixes[ticket])
			if refused[ticket] = err; err == nil {
				delete(refused, ticket)
			}
			return outputs, err == nil, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return refused, nil
}

func (d Desk) mend(ctx context.Context, m queue.Message, read func() ([]byte, error)) (outputs []queue.Message, err error) {
	key := keyOf(m)
	m.Record = new(*m.Record)
	if m.Record.Body, err = read(); err != nil {
		return nil, err
	}
	back, hasWay := SentBack(m, "")
	if back.Record.ClearRejection(); back.Record.Check() != nil {
		return nil, back.Record.Check()
	} else if hasWay {
		return []queue.Message{back}, nil
	}
	return d.sendAsSource(ctx, key, back.Record)
}

// sendAsSource makes r an original, so that it has a version, follows an edited
// stylesheet, and is removed when it vanishes from its source.
func (d Desk) sendAsSource(ctx context.Context, key rowKey, r *record.Record) (outputs []queue.Message, err error) {
	var reader, noted string
	err = d.Session.View(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT place, onward FROM reject WHERE queue = $1 AND reject = $2`, key.queue, key.key).Scan(&reader, &noted)
	})
	var way onward
	switch {
	case err != nil:
		return nil, err
	case json.Unmarshal([]byte(noted), &way) != nil:
		return nil, errors.New("it names no queue to go back to; queue it with harvest put")
	case r.ID == "":
		return nil, errors.New("its source could give it no id; mend it in the source's input")
	}
	store, err := originals.Open(d.DB)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	if err := store.AdmitMended(ctx, originals.Mended{Record: r, Reader: reader, Listing: way.Listing, IsInFlow: way.Exits == nil}); err != nil {
		return nil, err
	}
	for _, exit := range way.Exits {
		outputs = append(outputs, queue.Message{Queue: exit, Record: r})
	}
	return outputs, nil
}
