package archive

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"harvest/pkg/stage"
)

// age tells an old dump that was put back from one that has lost its newest record.
type age struct {
	// Newest is the latest date in the input when it was last swept.
	Newest int64 `json:"newest"`
	// IsOld says that an input with nothing as new has had stale records since.
	IsOld bool `json:"old,omitempty"`
}

// sweep deletes what the input lacks, unless the input may be incomplete.
func (r *run) sweep() {
	if len(r.failures) > 0 {
		r.log.Warn("nothing is deleted for being missing, since some of the input could not be read")
		return
	}
	if r.doubt != "" {
		// Without a reject to show for it, the run would pass for a whole one night after night.
		if r.hasRejected {
			r.log.Warn("nothing is deleted for being missing", "cause", r.doubt)
		} else {
			r.fail(fmt.Errorf("whole-source: nothing is deleted, since %s", r.doubt))
		}
		return
	}
	present := slices.Sorted(maps.Keys(r.sources))
	if len(present) == 0 {
		r.fail(errors.New("whole-source: there is no file to read, so nothing is deleted"))
	}
	for _, source := range present {
		if !r.sources[source].hasRecords {
			r.fail(fmt.Errorf("whole-source: %s has no records, so nothing is deleted", cmp.Or(source, "the input")))
		}
	}
	if len(r.failures) > 0 {
		return
	}
	for _, source := range r.withVanished(present) {
		if r.stopped == nil && (r.sources[source] == nil || r.isCurrent(source)) {
			r.stop(r.out.Sweep(source, true))
		}
	}
}

// isCurrent keeps an old dump from deleting the records that came after it.
func (r *run) isCurrent(source string) bool {
	// No file has such a name, since it would be escaped.
	listing, err := r.out.Listing(source, stage.AgeListing)
	if r.stop(errors.Join(err, r.out.Flush())); r.stopped != nil {
		return false
	}
	var last age
	// No position is no age.
	_ = json.Unmarshal([]byte(listing.Position()), &last)
	next := age{Newest: r.sources[source].date}
	if next.Newest < last.Newest && (last.IsOld || r.out.Stale() > 0) {
		next = age{Newest: last.Newest, IsOld: true}
		r.fail(errors.New("whole-source: the input is older than what was read before, so nothing is deleted; " +
			"any records that were swept since are back until a newer input is read; to go back to it, give allow-older"))
	}
	text, err := json.Marshal(next)
	r.stop(errors.Join(err, listing.Save(string(text))))
	return !next.IsOld && r.stopped == nil
}

// withVanished adds the archives that the stage of a flow once read, each of
// which was a source of its own.
func (r *run) withVanished(present []string) []string {
	if r.name == "" || r.isNamed {
		return present
	}
	earlier, err := r.out.Sources()
	r.stop(err)
	return slices.Compact(slices.Sorted(slices.Values(append(earlier, present...))))
}
