package web

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"harvest/pkg/database"
	"harvest/pkg/outage"
)

// page is what is stored of an address that a pass has come to.
type page struct {
	feed int64
	url  string
	// pass is the last that came to it. Its validators and its digest count only
	// while edition is the crawl's.
	pass, edition, state int64
	// failed is 1 if that pass got no answer, and so left the rest as it was.
	failed int64
	trail  string
	// answered is when it was last fetched or, if it has lapsed, last a record.
	answered, loadTime     int64
	etag, modified, digest string
	links                  []byte
}

// The states of a page.
const (
	// plain has no record.
	plain = iota
	live
	// moved has a record until the end of a pass in which its new address has answered.
	moved
	// lapsed had a record. It is revisited for a while, in case it went by mistake.
	lapsed
)

func (p *page) hasRecord() bool { return p.state == live || p.state == moved }

// forget is for a page whose content has gone, or is no longer wanted.
func (p *page) forget() {
	p.links = nil
	p.lapse()
}

// lapse is forget for a page whose links still count.
func (p *page) lapse() {
	p.etag, p.modified, p.digest = "", "", ""
	if p.hasRecord() {
		p.state = lapsed
	}
}

var pageTable = &database.Table{Name: "web_page", KeyColumns: 2, Columns: []string{
	"feed", "url", "pass", "edition", "state", "failed", "trail", "answered", "load_time", "etag", "modified", "digest", "links"}}

// Key and Fields make a page a row of a database.RowSet.
func (p *page) Key() string { return p.url }

// Fields points at the value of each column.
func (p *page) Fields() []any {
	return []any{&p.feed, &p.url, &p.pass, &p.edition, &p.state, &p.failed, &p.trail, &p.answered, &p.loadTime, &p.etag, &p.modified, &p.digest, &p.links}
}

type pageSet = database.RowSet[string, page, *page]

// store is one crawl's rows, for one goroutine.
type store struct {
	session *database.Session
	feed    int64
	outages outage.Policy
}

// transact sits out outages until ctx ends, which ends no transaction under way.
func (s *store) transact(ctx context.Context, work func(context.Context, database.Tx) error) error {
	return s.within(ctx, s.session.Transact, work)
}

func (s *store) view(ctx context.Context, work func(context.Context, database.Tx) error) error {
	return s.within(ctx, s.session.View, work)
}

func (s *store) within(ctx context.Context, begin func(context.Context, func(database.Tx) error) error, work func(context.Context, database.Tx) error) error {
	lasting := context.WithoutCancel(ctx)
	return s.outages.Retry(ctx, func() error {
		return begin(lasting, func(tx database.Tx) error { return work(lasting, tx) })
	})
}

func (s *store) load(ctx context.Context, addresses []string) (pages *pageSet, err error) {
	if len(addresses) == 0 {
		return new(pageSet), nil
	}
	keys := make([][]any, len(addresses))
	for i := range addresses {
		keys[i] = []any{&s.feed, &addresses[i]}
	}
	err = s.view(ctx, func(ctx context.Context, tx database.Tx) error {
		pages = &pageSet{Table: pageTable}
		_, err := pages.Load(ctx, tx, database.Lookup{Table: pageTable, By: pageTable.Key()}, keys)
		return err
	})
	return pages, err
}

func (s *store) save(ctx context.Context, changed, forgotten []*page) error {
	if len(changed)+len(forgotten) == 0 {
		return nil
	}
	return s.transact(ctx, func(ctx context.Context, tx database.Tx) error {
		pages, keys := pageSet{Table: pageTable}, make([][]any, len(forgotten))
		for _, p := range changed {
			pages.Put(p)
		}
		for i, p := range forgotten {
			keys[i] = p.Fields()[:pageTable.KeyColumns]
		}
		if err := tx.Delete(ctx, pageTable, keys); err != nil {
			return err
		}
		return pages.Flush(ctx, tx)
	})
}

// distrust voids the validators of pages in every crawl, since a trial is not told which is its own.
func (s *store) distrust(ctx context.Context, addresses []string) error {
	if len(addresses) == 0 {
		return nil
	}
	return s.transact(ctx, func(ctx context.Context, tx database.Tx) (err error) {
		for i := 0; i < len(addresses) && err == nil; i++ {
			_, err = tx.ExecContext(ctx, `UPDATE web_page SET edition = 0 WHERE feed IN (SELECT feed FROM web_crawl) AND url = $1`, addresses[i])
		}
		return err
	})
}

// eachLeftOver visits, some at a time, the pages that a pass has not come to, and those that have moved.
func (s *store) eachLeftOver(ctx context.Context, pass int64, visit func([]*page) error) error {
	for after := ""; ; {
		var pages []*page
		err := s.view(ctx, func(ctx context.Context, tx database.Tx) error {
			pages = nil
			return tx.Each(ctx, func(rows *sql.Rows) error {
				pages = append(pages, new(page))
				return rows.Scan(pages[len(pages)-1].Fields()...)
			}, `SELECT `+strings.Join(pageTable.Columns, ", ")+` FROM web_page
				WHERE feed = $1 AND url > $2 AND (pass <> $3 OR state = $4) ORDER BY url LIMIT 500`, s.feed, after, pass, int64(moved))
		})
		if err != nil || len(pages) == 0 {
			return err
		}
		after = pages[len(pages)-1].url
		if err := visit(pages); err != nil {
			return err
		}
	}
}

// progress is how far a crawl has got, for all its processes.
type progress struct {
	phase int64
	// edition rises when what has been sent no longer counts.
	edition int64
	scope   string
	// finished is when the last pass ended, and worker the session that joined last.
	finished, worker int64
}

// The phases of a pass.
const (
	between = iota
	following
	// revisiting is for the records that no link has led to.
	revisiting
)

const turnPoll = 50 * time.Millisecond

// inTurn calls work while no other process does, and stores what it has changed.
// The turn lapses if this process dies.
func (s *store) inTurn(ctx context.Context, work func(*progress) error) error {
	var p progress
	for isOurs := false; ; {
		err := s.transact(ctx, func(ctx context.Context, tx database.Tx) error {
			var busy int64
			err := tx.QueryRowContext(ctx, `INSERT INTO web_crawl (feed, phase, edition, scope, finished, worker, busy) VALUES ($1, 0, 0, '', 0, 0, 0)
				ON CONFLICT (feed) DO UPDATE SET busy = web_crawl.busy RETURNING phase, edition, scope, finished, worker, busy`, s.feed).
				Scan(&p.phase, &p.edition, &p.scope, &p.finished, &p.worker, &busy)
			if err != nil {
				return err
			}
			isTaken, err := s.isAnother(ctx, tx, busy)
			if isOurs = !isTaken; isOurs && err == nil {
				_, err = tx.ExecContext(ctx, `UPDATE web_crawl SET busy = $2 WHERE feed = $1`, s.feed, s.session.ID())
			}
			return err
		})
		if err != nil {
			return err
		} else if isOurs {
			break
		} else if err := pause(ctx, turnPoll); err != nil {
			return err
		}
	}
	// After a failure the process ends, and its turn with it.
	if err := work(&p); err != nil {
		return err
	}
	return s.note(ctx, &p, 0)
}

func (s *store) note(ctx context.Context, p *progress, busy int64) error {
	return s.transact(ctx, func(ctx context.Context, tx database.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE web_crawl SET phase = $2, edition = $3, scope = $4, finished = $5, worker = $6, busy = $7 WHERE feed = $1`,
			s.feed, p.phase, p.edition, p.scope, p.finished, p.worker, busy)
		return err
	})
}

// isAnother reports whether a session is alive, and not this one.
func (s *store) isAnother(ctx context.Context, tx database.Tx, session int64) (bool, error) {
	if session == 0 || session == s.session.ID() {
		return false, nil
	}
	return tx.IsPresent(ctx, session)
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
