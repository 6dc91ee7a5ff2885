package originals

import (
	"context"
	"strings"

	"harvest/pkg/database"
	"harvest/pkg/registry"
)

// siteLosses counts a crawl's vanished records by site. Each site is guarded as
// a source is, since a small one could otherwise be wiped out among the large.
type siteLosses []loss

// add takes rows in the order of their ids, in which a site's come together.
func (l *siteLosses) add(idPrefix string, vanished []*row, isConfirmed map[string]bool) {
	for _, r := range vanished {
		address, hasPrefix := strings.CutPrefix(r.origin, idPrefix)
		scheme, rest, isAddress := strings.Cut(address, "://")
		if !hasPrefix || !isAddress {
			continue
		}
		host, _, _ := strings.Cut(rest, "/")
		if site := scheme + "://" + host; len(*l) == 0 || (*l)[len(*l)-1].Site != site {
			*l = append(*l, loss{HeldError: HeldError{Site: site}})
		}
		last := &(*l)[len(*l)-1]
		if last.Vanished++; isConfirmed[r.origin] {
			last.confirmed++
		}
	}
}

// measure adds the size of a site, if its loss could be too large.
func (w *sweeper) measure(ctx context.Context, site loss) (_ loss, err error) {
	if site.Source = w.Feed.Source; site.Vanished > registry.RemovableCount {
		err = w.store.view(ctx, func(tx database.Tx) error {
			// 0 is the character after the slash.
			return tx.QueryRowContext(ctx, `SELECT count(*) FROM original WHERE feed = $1 AND origin >= $2 AND origin < $3 AND state = 0`,
				w.Feed.id, w.IDPrefix+site.Site+"/", w.IDPrefix+site.Site+"0").Scan(&site.Live)
		})
	}
	return site, err
}
