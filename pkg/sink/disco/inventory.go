package disco

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"

	"golang.org/x/sync/errgroup"

	"harvest/internal/rdf"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// minReaders is how many DiSCOs are read at once, unless there are more threads.
const minReaders = 4

var _ stage.Describer = (*rmapSink)(nil)

// Holdings lists the agent's active DiSCOs.
func (s *rmapSink) Holdings(ctx context.Context, known []string, visit func(stage.Holding) error) error {
	agent, err := s.agentAmong(ctx, known)
	if err != nil {
		return err
	}
	// All pages come first, as each deposit in between may shift them.
	ids, err := s.allPages(ctx, agentPath(agent), url.Values{"status": {"active"}})
	if err != nil {
		return err
	}
	var visiting sync.Mutex
	var visitErr error
	group, healthy := errgroup.WithContext(ctx)
	group.SetLimit(max(s.threads, minReaders))
	for _, id := range ids {
		if healthy.Err() != nil {
			break
		}
		group.Go(func() error {
			holding, err := s.holding(healthy, id)
			if errors.Is(err, errGone) {
				return nil
			} else if err != nil {
				return err
			}
			visiting.Lock()
			defer visiting.Unlock()
			if visitErr == nil {
				visitErr = visit(holding)
			}
			return visitErr
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (s *rmapSink) agentAmong(ctx context.Context, known []string) (string, error) {
	if agent := s.guard.knownAgent(); agent != "" {
		return agent, nil
	}
	for _, id := range known {
		if !discoID.MatchString(id) {
			continue
		}
		if agent, err := s.agentOf(ctx, id); !errors.Is(err, errGone) {
			return agent, err
		}
	}
	return "", fmt.Errorf("no known DiSCO is in %s to tell whose to list; check rmap-api-baseuri, or set rmap-agent to your agent's id", s.client.Base)
}

// holding reads an active DiSCO, or returns errGone.
func (a *api) holding(ctx context.Context, id string) (stage.Holding, error) {
	graph, reply, err := a.graphAt(ctx, discoPath(id))
	if err != nil {
		return stage.Holding{}, err
	}
	if !isActive(reply) {
		return stage.Holding{}, errGone
	}
	holding := stage.Holding{Ref: id, Subjects: aggregatedIn(graph, rdf.NewIRI(id))}
	holding.ID, holding.Attempt = readAttemptMark(graph)
	return holding, nil
}

// Subjects returns the resources that r aggregates.
func (s *rmapSink) Subjects(r *record.Record) []string {
	d, err := s.reader.read(r)
	if err != nil {
		return nil
	}
	return aggregatedIn(d.graph, d.node)
}
