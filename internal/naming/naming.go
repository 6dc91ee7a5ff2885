// Package naming keeps what is stored in step with a flow's names. It notices
// a name that has vanished, and moves what belongs to one name to another.
package naming

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"harvest/internal/originals"
	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/registry"
)

// Flow is the names in a flow's file.
type Flow struct {
	Name string
	// File is an absolute path, or empty for a flow that a program declares.
	File   string
	Stages []Stage
}

// Stage is the names of one stage.
type Stage struct {
	Name string
	// SourceName is the setting source-name, which may be empty.
	SourceName string
}

func (f Flow) stage(name string) (Stage, bool) {
	i := slices.IndexFunc(f.Stages, func(s Stage) bool { return s.Name == name })
	if i < 0 {
		return Stage{}, false
	}
	return f.Stages[i], true
}

// lacks takes a stage that f lacks, and returns the outermost subflow around it
// that f lacks too, or else the stage.
func (f Flow) lacks(stage string) string {
	segments := strings.Split(stage, ".")
	for i := 1; i < len(segments); i++ {
		subflow := strings.Join(segments[:i], ".")
		if !slices.ContainsFunc(f.Stages, func(s Stage) bool { return strings.HasPrefix(s.Name+".", subflow+".") }) {
			return subflow
		}
	}
	return stage
}

// Stores are the places that hold things by name.
type Stores struct {
	DB        *database.DB
	Session   *database.Session
	Originals *originals.Store
	// Queues lists those that match a pattern.
	Queues func(pattern string) ([]queue.Info, error)
}

// The kinds of name.
const (
	KindSource = "source"
	KindFlow   = "flow"
	KindStage  = "stage"
)

// Vanished is a name that has things stored under it, and that its flow no longer has.
type Vanished struct {
	Kind, Name string
	// Successor is the name that seems to have taken its place, or empty.
	Successor string
	// Sources are those that it read.
	Sources []string
	// Shared are those of Sources that something else reads too.
	Shared []string
	// reader is the stage that read a vanished source.
	reader string
}

// flows returns each flow as it last ran.
func (s Stores) flows(ctx context.Context) (flows map[string]Flow, err error) {
	err = s.Session.View(ctx, func(tx database.Tx) error {
		flows = make(map[string]Flow)
		return tx.Each(ctx, func(rows *sql.Rows) error {
			var f Flow
			var stage Stage
			err := rows.Scan(&f.Name, &f.File, &stage.Name, &stage.SourceName)
			f.Stages = slices.Concat(flows[f.Name].Stages, []Stage{stage})
			flows[f.Name] = f
			return err
		}, `SELECT flow, file, stage, source_name FROM naming ORDER BY flow, stage`)
	})
	return flows, err
}

// Check returns the names that have vanished from f since it last ran.
func (s Stores) Check(ctx context.Context, f Flow) ([]Vanished, error) {
	vanished, err := s.findVanished(ctx, f)
	for i := 0; i < len(vanished) && err == nil; i++ {
		vanished[i].Shared, err = s.sharedSources(ctx, f, vanished[i])
	}
	return vanished, err
}

func (s Stores) findVanished(ctx context.Context, f Flow) (vanished []Vanished, err error) {
	flows, err := s.flows(ctx)
	if err != nil {
		return nil, err
	}
	last, hasRun := flows[f.Name]
	if !hasRun && f.File == "" {
		// A program may well run the same stages under several names.
		return nil, nil
	} else if !hasRun {
		return s.predecessors(ctx, f, flows)
	}
	var newcomers []string
	for _, stage := range f.Stages {
		if _, existed := last.stage(stage.Name); !existed && !slices.Contains(newcomers, last.lacks(stage.Name)) {
			newcomers = append(newcomers, last.lacks(stage.Name))
		}
	}
	for _, old := range last.Stages {
		now, remains := f.stage(old.Name)
		if now == old {
			continue
		}
		sources, hasState, err := s.stateOf(ctx, f.Name, old.Name)
		if err != nil {
			return nil, err
		}
		if remains {
			vanished = append(vanished, vanishedSources(f, old, now, sources)...)
		} else if hasState {
			v := Vanished{Kind: KindStage, Name: f.lacks(old.Name), Sources: sources}
			if i := slices.IndexFunc(vanished, func(other Vanished) bool { return other.Kind == v.Kind && other.Name == v.Name }); i >= 0 {
				vanished[i].Sources = append(vanished[i].Sources, sources...)
				continue
			}
			if len(newcomers) == 1 {
				v.Successor = newcomers[0]
			}
			vanished = append(vanished, v)
		}
	}
	return vanished, nil
}

// vanishedSources is for a stage whose source-name has changed, and which has read sources.
func vanishedSources(f Flow, old, now Stage, sources []string) (vanished []Vanished) {
	if slices.Contains(sources, now.SourceName) {
		return nil
	}
	for _, source := range sources {
		// Without the setting, any other may be the name that the source gives itself.
		if now.SourceName != "" || source == old.SourceName && source != qualified(f.Name, now.Name) {
			vanished = append(vanished, Vanished{Kind: KindSource, Name: source, Successor: now.SourceName, Sources: []string{source},
				reader: qualified(f.Name, old.Name)})
		}
	}
	return vanished
}

// predecessors finds the flows that a new one may be under another name: those
// that ran from its file, or from a neighbour that is gone and had its stages.
func (s Stores) predecessors(ctx context.Context, f Flow, flows map[string]Flow) (vanished []Vanished, err error) {
	for _, name := range slices.Sorted(maps.Keys(flows)) {
		old := flows[name]
		_, statErr := os.Stat(old.File)
		hasMoved := errors.Is(statErr, fs.ErrNotExist) && filepath.Dir(old.File) == filepath.Dir(f.File) &&
			slices.ContainsFunc(old.Stages, func(stage Stage) bool { return slices.Contains(f.Stages, stage) })
		if old.File != f.File && !hasMoved {
			continue
		}
		v, hasAny := Vanished{Kind: KindFlow, Name: old.Name, Successor: f.Name}, false
		for _, stage := range old.Stages {
			sources, hasState, err := s.stateOf(ctx, old.Name, stage.Name)
			if err != nil {
				return nil, err
			}
			v.Sources, hasAny = append(v.Sources, sources...), hasAny || hasState
		}
		if hasAny {
			vanished = append(vanished, v)
		}
	}
	return vanished, nil
}

// qualified is a stage's name in the stores, and its default source name.
func qualified(flow, stage string) string { return flow + "." + stage }

// stateOf reports whether a stage has anything that its loss would strand.
func (s Stores) stateOf(ctx context.Context, flow, stage string) (sources []string, hasState bool, err error) {
	feeds, err := s.Originals.Feeds(ctx, qualified(flow, stage), "")
	for _, feed := range feeds {
		sources = append(sources, feed.Source)
	}
	if err != nil || len(sources) > 0 {
		return sources, err == nil, err
	}
	if has, err := s.hasSource(ctx, qualified(flow, stage)); has || err != nil {
		return []string{qualified(flow, stage)}, has, err
	}
	queues, err := s.queuesOf(flow, stage)
	return nil, len(queues) > 0, err
}

func (s Stores) hasSource(ctx context.Context, source string) (has bool, err error) {
	if feeds, err := s.Originals.Feeds(ctx, "", source); err != nil || len(feeds) > 0 {
		return err == nil, err
	}
	err = s.DB.Snapshot(ctx, func(tx database.Tx) (err error) {
		// A window follows the registry's renames by itself, once it runs again.
		err = tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM window_stage WHERE name = $1
			AND NOT EXISTS (SELECT 1 FROM renamed WHERE old_name = $1 AND stamp > last_rename))`, source).Scan(&has)
		if err == nil && !has {
			has, err = registry.HasSource(ctx, tx, source)
		}
		return err
	})
	return has, err
}

// queuesOf lists a stage's input and error queues that are not empty. stage may be a wildcard.
func (s Stores) queuesOf(flow, stage string) (queues []queue.Info, err error) {
	for _, pattern := range (place{flow, stage}).queues() {
		found, err := s.Queues(pattern)
		if err != nil {
			return nil, err
		}
		queues = append(queues, found...)
	}
	return slices.DeleteFunc(queues, func(q queue.Info) bool { return q.Depth == 0 }), nil
}

// Accept makes f's names those that it is checked against, and drops what is
// stored of the stages that it no longer has. Their queues are left.
func (s Stores) Accept(ctx context.Context, f Flow) error {
	flows, err := s.flows(ctx)
	if err != nil {
		return err
	}
	last := flows[f.Name]
	isSame := last.File == f.File && len(last.Stages) == len(f.Stages)
	for _, old := range last.Stages {
		now, remains := f.stage(old.Name)
		if isSame = isSame && now == old; remains {
			continue
		}
		if err := s.Originals.ForgetStage(ctx, f.Name, old.Name); err != nil {
			return err
		}
	}
	if isSame {
		return nil
	}
	return s.Session.Transact(ctx, func(tx database.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM naming WHERE flow = $1`, f.Name)
		for _, stage := range f.Stages {
			if err == nil {
				_, err = tx.ExecContext(ctx, `INSERT INTO naming (flow, stage, file, source_name) VALUES ($1, $2, $3, $4)`,
					f.Name, stage.Name, f.File, stage.SourceName)
			}
		}
		return err
	})
}
