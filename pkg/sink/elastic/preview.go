package elastic

import (
	"context"
	"errors"

	"harvest/pkg/internal/esclient"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

var _ stage.Previewer = (*sink)(nil)

func (s *sink) Look(ctx context.Context) (target stage.Target, isNew bool, err error) {
	index, err := s.findIndex(ctx)
	if isNew = errors.Is(err, esclient.ErrNoIndex); isNew {
		err = nil
	}
	return stage.Target{Address: s.Address(s.index).String(), Identity: index.identity()}, isNew, err
}

func (s *sink) Vet(r *record.Record) error {
	_, _, err := appendAction(nil, stage.Change{Op: stage.Add, Record: r})
	return err
}
