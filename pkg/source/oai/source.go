package oai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/sync/errgroup"

	"harvest/pkg/internal/remote"
	"harvest/pkg/stage"
)

// source is the settings, checked.
type source struct {
	Settings
	repositories []address
	limits       window
	// sharedName is source-name, which makes one source of all the repositories.
	sharedName string
	transport  http.RoundTripper
	patience   time.Duration
	log        *slog.Logger
}

func open(settings Settings, env stage.Env) (_ *source, err error) {
	s := &source{Settings: settings, patience: env.Outages.Patience, log: env.Log, transport: gzhttp.Transport(remote.NewTransport(maxAtOnce, nil))}
	if env.IsSourceNamed {
		s.sharedName = env.SourceName
	}
	if s.repositories, err = settings.addresses(); err != nil {
		return nil, err
	}
	switch {
	case s.Prefix == "":
		return nil, errors.New("metadata-prefix is empty; --list-formats shows the choices")
	case slices.Contains(s.Sets, "") || slices.Contains(s.ExcludeSets, ""):
		return nil, errors.New("a set or exclude-set is empty")
	case s.MaxEmptyPages < 0:
		return nil, errors.New("max-empty-pages is negative")
	case !httpguts.ValidHeaderFieldValue(s.UserAgent):
		return nil, errors.New("user-agent holds a control character")
	}
	s.limits, err = parseWindow(s.From, s.Until)
	return s, err
}

func (s *source) newClient(a address) *client {
	return &client{address: a, source: s, log: s.log.With("repository", a.sourceName)}
}

// IgnoresDates implements stage.Undated: what a repository said last holds.
func (*source) IgnoresDates() bool { return true }

// Shape implements stage.Shaped. A listing's name has its address and set, so all jobs have one place.
func (s *source) Shape() stage.Shape {
	return stage.Shape{Place: "oai", IsSwept: s.limits.isOpen(), Settings: "id-prefix",
		HowToSweep: "leave out oai-from and oai-until, and give full, until a run succeeds"}
}

// SourceNames implements stage.Named.
func (s *source) SourceNames() (names []string) {
	for _, a := range s.repositories {
		names = append(names, s.nameOf(a))
	}
	return names
}

func (s *source) nameOf(a address) string { return cmp.Or(s.sharedName, a.sourceName) }

// maxAtOnce is how many repositories are harvested at a time.
const maxAtOnce = 16

// Read implements stage.Source. A repository that fails stops no other.
func (s *source) Read(ctx context.Context, out stage.Output) error {
	failures, maySweep := make([]error, len(s.repositories)), make([]bool, len(s.repositories))
	var group errgroup.Group
	group.SetLimit(maxAtOnce)
	for i, a := range s.repositories {
		if chooser, chooses := out.(stage.Chooser); chooses && !chooser.Wants(a.sourceName) {
			continue
		}
		group.Go(func() error {
			var err error
			if maySweep[i], err = harvestRepository(ctx, s.newClient(a), out); err != nil {
				failures[i] = fmt.Errorf("%s: %w", a.sourceName, err)
			}
			return nil
		})
	}
	_ = group.Wait() // The failures are kept apart.
	return errors.Join(append(failures, s.sweep(out, maySweep))...)
}

// sweep waits for the end, since repositories may share a source, and the
// listings of one that has not finished would count as gone.
func (s *source) sweep(out stage.Output, maySweep []bool) error {
	isSettled := make(map[string]bool)
	for i, a := range s.repositories {
		isSettled[s.nameOf(a)] = isSettled[s.nameOf(a)] || !maySweep[i]
	}
	for _, a := range s.repositories {
		if name := s.nameOf(a); !isSettled[name] {
			isSettled[name] = true
			// A query may choose among several repositories, and a source-name may cover more than these.
			isWhole := len(s.Sets)+len(s.ExcludeSets)+len(a.query) == 0 && s.sharedName == ""
			if err := out.Sweep(name, isWhole); err != nil {
				return err
			}
		}
	}
	return nil
}
