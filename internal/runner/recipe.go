package runner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"harvest/internal/config"
	"harvest/internal/loader"
	"harvest/internal/originals"
	"harvest/pkg/queue"
	"harvest/pkg/registry"
	"harvest/pkg/stage"
)

// A flow's stages each store what they do with records, and since when. The
// sources compare that with when they last sent their originals.

func (s *Stage) isInFlow() bool { return s.Wiring.SourceName != "" }

func (s *Stage) flow() string {
	flow, _, _ := strings.Cut(s.Wiring.SourceName, ".")
	return flow
}

func (s *Stage) writesOutside() bool {
	return slices.ContainsFunc(s.Wiring.Route("").Edges, func(e Edge) bool {
		return !queue.Match(queue.Name("flow", "*", s.flow(), queue.All), e.Queue)
	})
}

// noteRecipe stores the stage as it is. A sink gives its target.
func (s *Stage) noteRecipe(ctx context.Context, target registry.KnownTarget) error {
	if s.originals == nil || !s.isInFlow() {
		return nil
	}
	stored, err := s.originals.Stage(ctx, s.flow(), s.Name)
	if err != nil {
		return err
	}
	withdrawals, err := s.withdrawalsDigest(ctx)
	if err != nil {
		return err
	}
	now := originals.Stage{Flow: stored.Flow, Name: s.Name, Sources: s.Wiring.Sources, Target: target.ID, WritesOutside: s.writesOutside(),
		Recipe: s.recipe(target) + withdrawals, Files: s.digestFiles(slices.Collect(maps.Keys(stored.Files)))}
	// Another copy may have stored this recipe while this one still worked by the last.
	isReformed := s.noted.Name != "" && now.Recipe != s.noted.Recipe
	for path, digest := range s.noted.Files {
		isReformed = isReformed || now.Files[path] != "" && now.Files[path] != digest
	}
	if isReformed || now.Recipe != stored.Recipe || !maps.Equal(now.Files, stored.Files) {
		// All that this run sends meets the stage as it is now, unless it changes meanwhile.
		if now.Changed, now.Files = s.began, nil; s.noted.Name != "" {
			if now.Changed, err = s.originals.Now(ctx); err != nil {
				return err
			}
		}
	}
	if now.Changed != 0 && stored.Recipe != "" && !s.Wiring.StaysUp && !slices.ContainsFunc(s.stages, s.isFedBy) {
		s.env.Log.Warn("this stage or its target has changed; it gets the originals again only once its sources have run", "sources", s.Wiring.Sources)
	}
	now.Files = s.withNewFiles(now.Files)
	if now.Changed != 0 || len(now.Files) != len(stored.Files) || !slices.Equal(now.Sources, stored.Sources) {
		err = s.saveRecipe(ctx, now)
	}
	if err == nil {
		s.noted = now
	}
	return err
}

func (s *Stage) recipe(target registry.KnownTarget) string {
	hash := sha256.New()
	fmt.Fprintln(hash, s.Kind.Name, target.ID, target.Generation, s.Wiring.Route("").Edges)
	switch s.Kind.Role {
	case stage.RoleSource:
		// What it takes for sent may be waiting in other queues.
		fmt.Fprint(hash, s.queueIdentity)
	case stage.RoleTransform:
		fmt.Fprintf(hash, "%q", config.Declare(s.own, &s.Output, &s.Transform).Values())
	}
	if s.Kind.Aggregates {
		fmt.Fprintf(hash, "%q", s.Wiring.Owners)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// withNewFiles adds the files that the stage has read since known was made.
func (s *Stage) withNewFiles(known map[string]string) map[string]string {
	var paths []string
	for _, path := range s.FilesRead() {
		if absolute, err := filepath.Abs(path); err == nil && known[absolute] == "" {
			paths = append(paths, absolute)
		}
	}
	if len(paths) == 0 {
		return known
	}
	all := s.digestFiles(paths)
	maps.Copy(all, known)
	return all
}

func (s *Stage) digestFiles(paths []string) map[string]string {
	digests := make(map[string]string, len(paths))
	for _, path := range paths {
		digests[path] = digestFile(path, s.openedAt)
	}
	return digests
}

// digestFile stands for a file's content or a folder's names, as of the time since.
func digestFile(path string, since time.Time) string {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "missing"
	case info.ModTime().After(since) && info.ModTime().Before(time.Now()):
		// The stage may have read either content, so the next run must see a change.
		return "edited at " + since.String()
	}
	hash := sha256.New()
	if info.IsDir() {
		names, _ := filepath.Glob(filepath.Join(path, "[^.]*"))
		fmt.Fprintf(hash, "%q", names)
	} else if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return "unreadable"
		}
		defer file.Close()
		_, _ = io.Copy(hash, file) // A part of it differs from the whole, which is all that matters.
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// fileNoter stores the files that a transform has come to read, before the
// results that depend on them are queued.
type fileNoter struct {
	handler
	run *run
}

func (n fileNoter) handle(ctx context.Context, messages []queue.Message, aside loader.Aside) (settlement, error) {
	settled, err := n.handler.handle(ctx, messages, aside)
	if r := n.run; err == nil && r.noted.Name != "" {
		if files := r.withNewFiles(r.noted.Files); len(files) > len(r.noted.Files) {
			r.noted.Files = files
			err = r.outages.Retry(r.intake, func() error { return r.saveRecipe(ctx, r.noted) })
		}
	}
	return settled, err
}

// awaitDownstream waits until the stages of this process that a source feeds
// have stored their recipes, or have failed. A source that stays up need not
// wait for live settings, as it keeps looking for changes.
func (r *run) awaitDownstream() error {
	for _, other := range r.stages {
		if other.isFedBy(r.Stage) && (len(other.Live) == 0 || !r.refillsMeanwhile()) {
			r.awaitRecipeOf(other)
		}
	}
	return r.intake.Err()
}

func (r *run) awaitRecipeOf(other *Stage) {
	select {
	case <-other.notedOrEnded.Done():
	case <-r.intake.Done():
	}
}
