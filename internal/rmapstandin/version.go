package rmapstandin

import (
	"crypto/rand"
	"strings"
	"time"
)

// Status is the state of one version of a DiSCO.
type Status string

// The statuses.
const (
	Active     Status = "active"
	Inactive   Status = "inactive"
	Tombstoned Status = "tombstoned"
)

// DiSCO is one version, as it was posted.
type DiSCO struct {
	ID          string
	ContentType string
	Body        string
	Status      Status
	// Previous is the id of the version that this one updated, if any.
	Previous string
}

type version struct {
	DiSCO
	made    time.Time
	events  []string
	lineage *lineage
}

// lineage is the versions of one DiSCO, oldest first.
type lineage struct{ versions []*version }

func (v *version) latest() *version { return v.lineage.versions[len(v.lineage.versions)-1] }

// mint stores a new version after previous, which is nil for a new DiSCO.
func (s *Server) mint(previous *version, contentType, body string) *version {
	v := &version{
		DiSCO:   DiSCO{ID: newID(), ContentType: contentType, Body: body, Status: Active},
		made:    time.Now(),
		events:  []string{newID()},
		lineage: &lineage{},
	}
	if previous != nil {
		previous.Status = Inactive
		previous.events = append(previous.events, v.events[0])
		v.Previous, v.lineage = previous.ID, previous.lineage
	}
	v.lineage.versions = append(v.lineage.versions, v)
	s.versions[v.ID] = v
	s.minted = append(s.minted, v)
	return v
}

func (v *version) setStatus(status Status) {
	v.Status = status
	v.events = append(v.events, newID())
}

// newID returns an id with the characters that a client must encode.
func newID() string { return "ark:/99999/" + strings.ToLower(rand.Text()[:16]) }
