package oai

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"harvest/pkg/stage"
)

// position is what a listing remembers between runs.
type position struct {
	// Scope is a digest of the settings that decide what the listing yields.
	// Under others, it starts afresh.
	Scope string `json:"scope"`
	// Watermark is the server's clock at the start of the last complete list.
	Watermark time.Time `json:"watermark,omitzero"`
	// LastFull is our clock at the start of the run that last finished a full list.
	LastFull time.Time `json:"last_full,omitzero"`
	// Shortfall is that of the last list, if it is to be read again.
	Shortfall int `json:"shortfall,omitzero"`
	// Owed lists the records that were out of reach. Each run asks for them.
	Owed []string `json:"owed,omitempty"`
	// Pass is the list under way, which has a token to resume at.
	Pass *passState `json:"pass,omitempty"`
}

// listing is one set of a repository, or all of it.
type listing struct {
	*harvester
	position
	spec  string
	store stage.Listing
}

func (h *harvester) openListing(spec string) (*listing, error) {
	// The name has the address, since repositories may share a source.
	store, err := h.out.Listing(h.sourceName, strings.TrimSpace(h.key()+" "+spec))
	if err != nil {
		return nil, err
	}
	l := &listing{harvester: h, spec: spec, store: store}
	settings := fmt.Sprintf("%q %t %s %q", h.Prefix, h.Envelope, h.limits, slices.Sorted(slices.Values(h.ExcludeSets)))
	scope := fmt.Sprintf("%.8x", sha256.Sum256([]byte(settings)))
	if json.Unmarshal([]byte(store.Position()), &l.position) != nil || l.Scope != scope {
		if l.position = (position{Scope: scope}); store.Position() != "" {
			err = store.Reset("")
		}
	}
	return l, err
}

func (l *listing) save() error {
	text, err := json.Marshal(l.position)
	if err != nil {
		return err
	}
	return l.store.Save(string(text))
}

// harvest finishes a list that an earlier run left, and then lists what has
// changed since, or everything if that is due.
func (l *listing) harvest(ctx context.Context) error {
	if err := l.collectOwed(ctx); err != nil {
		return err
	}
	wantsFull := l.Full
	if left := l.Pass; left != nil && (left.IsFull || !wantsFull) {
		l.log.Info("resuming a list", "set", l.spec, "after", left.Count)
		switch err := l.newPass(*left).run(ctx); {
		case errors.Is(err, errStaleToken):
			wantsFull = left.IsFull
		case err != nil:
			return err
		default:
			wantsFull = false
		}
	}
	state := passState{window: l.limits, IsFull: wantsFull || l.isFullDue(), Began: l.clock}
	if !state.IsFull && l.since().After(state.From) {
		state.From = l.since()
	}
	// The old token must be gone before a new pass begins, or a kill could join the halves of two.
	l.Pass = nil
	if err := l.save(); err != nil {
		return err
	}
	if !state.isEmpty() {
		if err := l.newPass(state).run(ctx); err != nil {
			return err
		}
	}
	if len(l.Owed) > 0 {
		return fmt.Errorf("the server fails on these records, which the next run asks for again: %s", strings.Join(l.Owed, " "))
	}
	return nil
}

// since is where an incremental list starts.
func (l *listing) since() time.Time { return l.Watermark.Add(-l.Overlap) }

func (l *listing) isFullDue() bool {
	// No repository reports that a record has left a set.
	hearsOfAllRemovals := l.keepsDeletions && l.spec == ""
	return l.Watermark.IsZero() || !hearsOfAllRemovals && l.FullEvery > 0 && l.began.Sub(l.LastFull) >= l.FullEvery
}

func (l *listing) collectOwed(ctx context.Context) error {
	w := l.newPass(passState{}).newWalk(progress{})
	w.hasBegun = true // To begin would spoil a pass that is yet to be resumed.
	for _, id := range slices.Clone(l.Owed) {
		if _, err := w.fetch(ctx, id); err != nil {
			return err
		}
	}
	return w.holdRepeats()
}
