package rmapstandin

import (
	"crypto/rand"
	"strings"
	"time"

	"harvest/internal/rdf"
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
	// Agent is the id of the agent that posted it.
	Agent string
	// ProviderID is the one that RMap kept, if any.
	ProviderID string
}

type version struct {
	DiSCO
	// graph is what RMap keeps of Body.
	graph   rdf.Graph
	made    time.Time
	events  []string
	lineage *lineage
}

// lineage is the versions of one DiSCO, oldest first.
type lineage struct {
	versions []*version
}

func (v *version) latest() *version { return v.lineage.versions[len(v.lineage.versions)-1] }

// add stores v, which follows or is derived from previous unless that is nil.
func (s *Server) add(v, previous *version) {
	v.made, v.lineage = time.Now(), &lineage{}
	switch {
	case previous == nil:
		s.counts.Creates++
		s.addEvent(v.Agent, "creation", map[string]*version{provSpace + "generated": v})
	case previous.Agent != v.Agent:
		s.counts.Derivations++
		s.addEvent(v.Agent, "derivation", map[string]*version{rmapSpace + "derivedObject": v, rmapSpace + "hasSourceObject": previous})
	default:
		s.counts.Updates++
		previous.Status, v.Previous, v.lineage = Inactive, previous.ID, previous.lineage
		s.addEvent(v.Agent, "update", map[string]*version{rmapSpace + "derivedObject": v, rmapSpace + "inactivatedObject": previous})
	}
	v.lineage.versions = append(v.lineage.versions, v)
	s.versions[v.ID] = v
	s.minted = append(s.minted, v)
	for _, t := range v.graph {
		for _, node := range []rdf.Term{t.Subject, t.Object} {
			if others := s.mentions[node.Value]; node.Kind == rdf.IRI && (others == nil || others[len(others)-1] != v) {
				s.mentions[node.Value] = append(others, v)
			}
		}
	}
}

// addEvent notes what agent did to some versions, given by the property that names each.
func (s *Server) addEvent(agent, eventType string, objects map[string]*version) {
	id := rdf.NewIRI(newID())
	event := rdf.Graph{
		{Subject: id, Predicate: rdf.Type, Object: rdf.NewIRI(rmapSpace + "Event")},
		{Subject: id, Predicate: rmapSpace + "eventType", Object: rdf.NewIRI(rmapSpace + eventType)},
		{Subject: id, Predicate: provSpace + "wasAssociatedWith", Object: rdf.NewIRI(agent)},
		{Subject: id, Predicate: provSpace + "startedAtTime",
			Object: rdf.NewLiteral(time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), rdf.XSD+"dateTime")},
	}
	for property, v := range objects {
		event = append(event, rdf.Triple{Subject: id, Predicate: property, Object: rdf.NewIRI(v.ID)})
		v.events = append(v.events, id.Value)
	}
	s.events[id.Value] = event
}

// newID returns an id with the characters that a client must encode.
func newID() string { return "ark:/99999/" + strings.ToLower(rand.Text()[:16]) }
