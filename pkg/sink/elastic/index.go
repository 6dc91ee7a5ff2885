package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"harvest/pkg/internal/esclient"
	"harvest/pkg/stage"
)

// The server spends a sync of its log on each bulk request, however small.
const minChanges, maxChanges = 100, 2000

// concreteIndex is the index that writes go to.
type concreteIndex struct {
	name, uuid string
	// history changes when a snapshot is restored over the index, which keeps its uuid.
	history     string
	hasOneShard bool
}

func (i concreteIndex) identity() string { return i.uuid + i.history }

// Target asks the server every time. A bulk request re-creates an index that
// was dropped under it, and only the new UUID shows that.
func (s *sink) Target(ctx context.Context) (stage.Target, error) {
	index, err := s.findIndex(ctx)
	if errors.Is(err, esclient.ErrNoIndex) {
		index, err = s.createIndex(ctx)
	} else if errors.Is(err, esclient.ErrNoPath) {
		err = stage.HaltError{Err: err}
	}
	if err == nil {
		err = s.checkDefinition(ctx, index)
	}
	if err != nil {
		return stage.Target{}, fmt.Errorf("index %s: %w", s.index, err)
	}
	created := s.created.Load()
	return stage.Target{Address: s.Address(s.index).String(), Identity: index.identity(), BeganEmpty: created != nil && *created == index.identity(),
		MinChanges: minChanges, MaxChanges: maxChanges, Overlaps: true}, nil
}

func (s *sink) createIndex(ctx context.Context) (concreteIndex, error) {
	request, err := s.definition.marked()
	if err != nil {
		return concreteIndex{}, err
	}
	reply, err := s.Call(ctx, http.MethodPut, "/"+s.index, "", request)
	if err != nil {
		return concreteIndex{}, err
	}
	// A refusal does not matter if another writer has just created the index.
	index, err := s.findIndex(ctx)
	if err == nil && reply.Status == http.StatusOK {
		s.created.Store(new(index.identity()))
	}
	if !errors.Is(err, esclient.ErrNoIndex) || reply.Status == http.StatusOK {
		return index, err
	}
	problem := esclient.ProblemOf(reply)
	if reply.Status == http.StatusBadRequest && problem.Type != "" && problem.Type != "resource_already_exists_exception" {
		return index, stage.HaltError{Err: fmt.Errorf("the server refuses to create it: %s; see es-mapping-file and es-settings-file",
			reply.Quote(problem.String()))}
	}
	return index, fmt.Errorf("create it: %w", s.Unexpected(reply))
}

func (s *sink) findIndex(ctx context.Context) (index concreteIndex, err error) {
	reply, err := s.Call(ctx, http.MethodGet, "/"+s.index+"/_settings/index.uuid,index.history.uuid,index.number_of_shards", "", nil)
	if err != nil {
		return index, err
	}
	var indices map[string]struct {
		Settings struct {
			Index struct {
				UUID    string
				History struct{ UUID string }
				Shards  string `json:"number_of_shards"`
			}
		}
	}
	switch {
	case esclient.IsNoIndex(reply):
		return index, esclient.ErrNoIndex
	case reply.Status != http.StatusOK || json.Unmarshal(reply.Body, &indices) != nil:
		return index, s.Unexpected(reply)
	case len(indices) > 1:
		// It is no halt, since an alias that is being moved has two for a moment.
		return index, fmt.Errorf("it stands for %d indices, and all but one would keep their copies of updated and deleted records; "+
			"name one index, or an alias of one that does not roll over", len(indices))
	}
	for name, found := range indices {
		index = concreteIndex{name, found.Settings.Index.UUID, found.Settings.Index.History.UUID, found.Settings.Index.Shards == "1"}
	}
	if index.uuid == "" {
		return index, s.Unexpected(reply)
	}
	return index, nil
}
