package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"harvest/internal/config"
	"harvest/internal/runner"
	"harvest/pkg/stage"
)

// CheckIndex has es-writer judge the index's name. It contacts nobody.
func (p Project) CheckIndex(ctx context.Context, kinds []stage.Kind, env stage.Env) error {
	if p.Index == "" {
		return nil
	}
	lone, err := newLone(kinds, "es-writer", map[string]string{"es-url": p.SearchURL, "index": p.Index})
	if err != nil {
		return err
	}
	return errors.Join(lone.Open(ctx, env), runner.Close([]*runner.Stage{lone.Stage}))
}

func newLone(kinds []stage.Kind, use string, settings map[string]string) (*runner.Lone, error) {
	i := slices.IndexFunc(kinds, func(kind stage.Kind) bool { return kind.Name == use })
	if i < 0 {
		return nil, stage.UsageError{Err: fmt.Errorf("this program is built without %s", use)}
	}
	lone := runner.NewLone(kinds[i])
	for name, value := range settings {
		if err := lone.Settings.Find(name).Assign(config.Flag, value); err != nil {
			return nil, err
		}
	}
	return lone, nil
}
