package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"runtime"
	"strings"

	"harvest/internal/binding"
	"harvest/internal/config"
	"harvest/internal/history"
	"harvest/internal/loader"
	"harvest/internal/originals"
	"harvest/internal/tally"
	"harvest/pkg/database"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// Stage is one use of a kind of stage: its settings, and its place among the queues.
type Stage struct {
	Name string
	Kind stage.Kind
	// Settings are the kind's own and those that the runner adds for its role.
	Settings config.Set
	Wiring   Wiring
	Tally    *tally.Tally

	Source    SourceSettings
	Output    OutputSettings
	Work      WorkSettings
	Transform TransformSettings
	Sink      SinkSettings

	// Live is what Bind has bound.
	Live binding.List

	// declared has the kind's settings as they were given, without live values.
	declared any
	form
	env stage.Env
	*job
	// isFedEndlessly says that it stays up only for as long as its feeders do.
	isFedEndlessly bool
	// private are the flow's files and those that hold secrets.
	private []string
	// lingers says that a source stays, once it is read, to send its originals again.
	lingers bool
	// firstNames are the sources that it reads, if its settings said so when it was first opened.
	firstNames []string
	// removals outlive a sink's run, so that a suspension cannot let more past the guard on filters.
	removals loader.RecentRemovals
	// noted is what is stored of the stage, once it has run.
	noted        originals.Stage
	notedOrEnded context.Context
	hasNoted     func()
	database     *database.DB
	journal      *history.Journal
	// loneReader is what a lone source stores its originals under.
	loneReader string
	standing   *standing
	stdin      *watchedReader
}

// SourceSettings are those of every source.
type SourceSettings struct {
	Name          string `setting:"source-name" help:"the name under which these records are owned; the source chooses one by default"`
	IDPrefix      string `setting:"id-prefix" help:"put this before every id, to keep apart sources whose ids clash"`
	KeepOldIDs    bool   `setting:"keep-old-ids" help:"go on although a setting such as id-prefix has changed the ids, and leave the old ones in the targets until a sweep"`
	AllowOlder    bool   `setting:"allow-older" help:"send records that are dated before the copy last read"`
	KeepOriginals bool   `setting:"keep-originals" help:"store the latest copy of each record, so that it can be sent again without reading the source"`
	Force         bool   `setting:"force" help:"send unchanged records again"`
}

// OutputSettings are those of every source and transform.
type OutputSettings struct {
	ContentType string `setting:"content-type" help:"media type of the output, which gives its queue's format"`
}

// WorkSettings are those of every transform and sink.
type WorkSettings struct {
	Threads int `setting:"threads" help:"number of workers; 0 is one for each CPU"`
}

// SinkSettings are those of every sink.
type SinkSettings struct {
	Force bool `setting:"force" help:"write unchanged records again"`
}

// NewStage returns a stage with default settings and no wiring.
func NewStage(name string, kind stage.Kind) *Stage {
	s := &Stage{Name: name, Kind: kind, Tally: &tally.Tally{Stage: name}, declared: kind.Settings(), standing: new(standing), journal: new(history.Journal)}
	s.own, s.removals = s.declared, make(loader.RecentRemovals)
	s.Source.KeepOriginals = true
	s.Output.ContentType, s.Work.Threads = kind.ContentType, kind.Threads
	s.Settings = config.Declare(map[stage.Role][]any{
		stage.RoleSource:    {s.own, &s.Output, &s.Source},
		stage.RoleTransform: {s.own, &s.Output, &s.Transform, &s.Work},
		stage.RoleSink:      {s.own, &s.Work, &s.Sink},
	}[kind.Role]...)
	return s
}

const maxThreads = 1000

// Open checks the settings and makes the stage. An error is bad usage.
func (s *Stage) Open(ctx context.Context, env stage.Env) (err error) {
	if s.Work.Threads < 0 || s.Work.Threads > maxThreads {
		return fmt.Errorf("threads must be from 0 to %d", maxThreads)
	}
	s.Work.Threads = cmp.Or(s.Work.Threads, runtime.GOMAXPROCS(0))
	if contentType := s.Output.ContentType; contentType != "" {
		if _, _, err := mime.ParseMediaType(contentType); err != nil || !strings.Contains(contentType, "/") {
			return fmt.Errorf("content-type: %q is not a media type such as application/json", contentType)
		}
	}
	if len(s.Source.Name) > record.MaxSource {
		return fmt.Errorf("source-name has more than %d bytes", record.MaxSource)
	}
	if err := s.Transform.Check(); err != nil {
		return err
	}
	if s.env = s.complete(env); s.awaitsValues() {
		return s.openWithoutValues(ctx)
	}
	s.form, err = s.open(ctx, s.form)
	if named, isNamed := s.opened.(stage.Named); isNamed && err == nil {
		s.firstNames = named.SourceNames()
	}
	return err
}

// complete adds what is the stage's own to the process's Log, Outages and Stdin.
func (s *Stage) complete(env stage.Env) stage.Env {
	env.Log, env.Threads = env.Log.With("stage", s.Name), s.Work.Threads
	env.Outages.Log = env.Log
	env.SourceName, env.Name = cmp.Or(s.Source.Name, s.Wiring.SourceName), cmp.Or(s.Wiring.SourceName, s.Name)
	env.IsSourceNamed, env.Dir, env.Journal = s.Source.Name != "", s.Wiring.Dir, s.journal
	env.Database = func() *database.DB { return s.database }
	if s.Kind.Role != stage.RoleSource {
		env.Stdin = nil
	} else if env.Stdin != nil {
		s.stdin = &watchedReader{Reader: env.Stdin}
		env.Stdin = s.stdin
	}
	return env
}

// Inquire lets the settings answer a question in place of a run, if they ask one.
func (s *Stage) Inquire(ctx context.Context, env stage.Env, terminal stage.Terminal) (asked bool, err error) {
	if inquirer, inquires := s.own.(stage.Inquirer); inquires {
		return inquirer.Inquire(ctx, s.complete(env), terminal)
	}
	return false, nil
}

// Close closes every stage that was opened.
func Close(stages []*Stage) error {
	var problems []error
	for _, s := range stages {
		problems = append(problems, s.close())
	}
	return errors.Join(problems...)
}

// SettleContentType lets the stage's own settings choose the default content
// type. It comes before any queue is named.
func (s *Stage) SettleContentType() {
	if typer, chooses := s.own.(stage.ContentTyper); chooses && s.Output.ContentType == s.Kind.ContentType {
		s.Output.ContentType = cmp.Or(typer.DefaultContentType(), s.Kind.ContentType)
	}
}
