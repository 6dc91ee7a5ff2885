package window

import (
	"maps"
	"testing"

	"harvest/pkg/database"
	"harvest/pkg/record"
)

func TestARefillSendsDeletionsAgain(t *testing.T) {
	resent, reread := event("a", 2, 1, ""), event("b", 5000, 2, `{}`)
	resent.Version.Stamp, reread.Harvested = 3, 1
	onEachDatabase(t, func(t *testing.T, _ *database.DB, session *database.Session) {
		for _, again := range []*record.Record{resent, reread} {
			name := newName()
			w := begin(t, session, name, daily)
			absorb(t, w, event("a", 1, 1, `{}`), event("b", 1, 2, `{}`))
			away := target{}.drain(t, w)
			absorb(t, w, event("a", 2, 1, ""))
			equal(t, maps.Clone(away).drain(t, w), "02=1")

			// A redelivery and an edit are no refill.
			absorb(t, w, event("a", 2, 1, ""), event("b", 2, 2, `{}`))
			equal(t, away.drain(t, w), "01=1 02=1")

			absorb(t, w, again)
			equal(t, away.drain(t, begin(t, session, name, daily)), "02=1")
			equal(t, len(target{}.drain(t, w)), 0)
		}
	})
}
