// Package disco is load-disco, the sink that deposits DiSCOs in RMap or keeps
// their versions in a folder.
package disco

import (
	"context"
	"errors"
	"time"

	"harvest/pkg/stage"
)

// Settings are those of load-disco. Give BaseURI or Dir.
type Settings struct {
	BaseURI string      `setting:"rmap-api-baseuri" help:"the address of RMap's API, without /discos"`
	Token   string      `setting:"rmap-api-auth-token,secret" help:"RMap's access key and secret, as key:secret"`
	Dir     string      `setting:"disco-dir,path" help:"a folder in which to keep versioned DiSCOs, in place of RMap"`
	Delay   stage.Delay `setting:"delay" help:"how long each thread waits before each write, such as 250ms; a bare number is milliseconds"`
}

// Kind declares load-disco.
func Kind() stage.Kind {
	return stage.NewSink(stage.Spec{
		Name:    "load-disco",
		Summary: "Deposit DiSCOs in RMap, or keep their versions in a folder",
		Reads:   "rmap.harvest.disco.>",
		Threads: 1,
	}, Settings{}, open)
}

func open(_ context.Context, settings Settings, env stage.Env) (stage.Sink, error) {
	switch {
	case settings.BaseURI != "" && settings.Dir != "":
		return nil, errors.New("give rmap-api-baseuri or disco-dir, not both")
	case settings.BaseURI != "":
		return openRMap(settings, env)
	case settings.Dir != "":
		return openDir(settings)
	default:
		return nil, errors.New("give rmap-api-baseuri to deposit in RMap, or disco-dir to keep DiSCOs in a folder")
	}
}

func pause(ctx context.Context, delay stage.Delay) error {
	if delay == 0 {
		return nil
	}
	select {
	case <-time.After(time.Duration(delay)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
