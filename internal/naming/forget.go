package naming

import (
	"context"

	"harvest/pkg/database"
)

// Forget drops what is stored under names that Check has found, and then accepts f.
// Documents and queues are left.
func (s Stores) Forget(ctx context.Context, f Flow, vanished []Vanished) (err error) {
	for i := 0; i < len(vanished) && err == nil; i++ {
		// Accept sees to the stages.
		switch v := vanished[i]; v.Kind {
		case KindSource:
			err = s.Originals.ForgetFeed(ctx, v.reader, v.Name)
		case KindFlow:
			err = s.forgetFlow(ctx, v.Name)
		}
	}
	if err != nil {
		return err
	}
	return s.Accept(ctx, f)
}

func (s Stores) forgetFlow(ctx context.Context, flow string) error {
	stages, err := s.stagesOf(ctx, flow)
	for i := 0; i < len(stages) && err == nil; i++ {
		err = s.Originals.ForgetStage(ctx, flow, stages[i])
	}
	if err != nil {
		return err
	}
	return s.Session.Transact(ctx, func(tx database.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM naming WHERE flow = $1`, flow)
		return err
	})
}
