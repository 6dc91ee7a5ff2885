package relay

import (
	"context"
	"strings"
	"testing"
	"time"

	"harvest/pkg/app"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

type unchanged struct{}

func (unchanged) Transform(_ context.Context, in *record.Record) ([]*record.Record, error) {
	return []*record.Record{in}, nil
}

var relayKind = stage.NewTransform(stage.Spec{Name: "relay"}, struct{}{},
	func(context.Context, struct{}, stage.Env) (stage.Transform, error) { return unchanged{}, nil })

// relayWithHarvest times a whole stage program, from connecting to finding its
// input empty, whose transform changes nothing.
func relayWithHarvest(b *testing.B, broker string, work job) time.Duration {
	var output strings.Builder
	start := time.Now()
	exit := app.Run(b.Context(), app.Process{
		Args:   []string{"--broker", broker, "--queue-src", work.from, "--queue-dest", work.to, "--drain"},
		Getenv: func(string) string { return "" },
		Stdout: &output, Stderr: &output,
	}, relayKind)
	if exit != 0 {
		b.Fatal(output.String())
	}
	return time.Since(start)
}
