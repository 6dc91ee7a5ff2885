package stage

import (
	"context"
	"io"
	"log/slog"

	"harvest/pkg/database"
	"harvest/pkg/outage"
)

// Role says which of the three interfaces a Kind opens.
type Role string

// The roles.
const (
	RoleSource    Role = "source"
	RoleTransform Role = "transform"
	RoleSink      Role = "sink"
)

// Spec describes a kind of stage to its users.
type Spec struct {
	// Name is the binary's name, and what a flow writes after "use".
	Name string
	// Summary is one line of help.
	Summary string
	// Tag stands for this kind in the queue names that a source or transform
	// derives, as "xsl" does. Empty means Name.
	Tag string
	// ContentType is the default media type of the output. For a transform,
	// empty means that of the input.
	ContentType string
	// Reads is the default queue-src. Empty means that users must give one.
	Reads string
	// Accepts lists the format tags that the input may have, such as "xml",
	// which "xml.marc" satisfies too. Empty means any.
	Accepts []string
	// Provides names the contracts that the output meets, such as "validated".
	Provides []string
	// Aggregates says that the transform is an Aggregator, so that its results
	// are its own and no parts of its inputs.
	Aggregates bool
	// Threads is the default number of workers. Zero means one for each CPU.
	Threads int
}

// Env is what the runner lends to a stage.
type Env struct {
	// Log names the stage on every line.
	Log *slog.Logger
	// Threads is how many calls may be under way at once.
	Threads int
	// SourceName is what a source's records are owned by unless it names them
	// itself: source-name, or else the flow and stage. It may be empty.
	SourceName string
	// IsSourceNamed says that source-name was given, which then owns every record.
	IsSourceNamed bool
	// Outages waits out an outage for as long as give-up-after says. The runner
	// does that for a transform or a sink, so this is for a source.
	Outages outage.Policy
	// Stdin is the standard input, for a source. It is nil for other stages.
	Stdin io.Reader
	// Database returns the process's database, or nil if it has none. It must
	// not be called from Open, which comes before the database is opened.
	Database func() *database.DB
	// Name is the flow and stage, or the kind's name for a lone stage.
	Name string
	// Dir is the folder of the flow file that declares the stage, or empty for the working directory.
	Dir string
	// Journal may be nil; AddInput, AddOutput and AddMetric allow for that.
	Journal Journal
}

// Kind is a Spec with its settings and the way to open it. Make one with
// NewSource, NewTransform or NewSink.
//
// Settings are the fields of a struct that have a setting tag:
//
//	File string `setting:"xslt-file,required,path" help:"the stylesheet"`
//
// That declares --xslt-file, HARVEST_XSLT_FILE, the key xslt-file in a flow, and
// their help. A field is a string, bool, int, time.Duration, []string or
// map[string]string, or implements encoding.TextUnmarshaler. The options are:
//
//	required  it must be given
//	path      in a flow, it is relative to the flow's file
//	secret    it is never shown, may be read from <name>-file, and
//	          comes from the environment even in a flow
//	args      a []string that also takes the command's arguments
//	lone      it is a flag of the kind's own binary, and nothing else
//	live      it may be bound to the live settings. The kind is then opened again
//	          for each new value, before the old one is closed. Keep this from
//	          whatever names a command, a file, or what may be read or written
//	address   a live one holds web addresses, which are kept from taking
//	          the stage's secrets to a server that the flow does not name
//	json      a live one gets its values as JSON, whatever their type
type Kind struct {
	Spec
	Role Role
	// Settings returns a pointer to a new struct that holds the defaults.
	Settings func() any
	// Open returns the Source, Transform or Sink for what Settings returned.
	// It checks the settings and contacts no service: an error is bad usage.
	Open func(ctx context.Context, settings any, env Env) (any, error)
}

// Opener makes a stage from its settings, as Kind.Open describes.
type Opener[Settings, Stage any] func(ctx context.Context, settings Settings, env Env) (Stage, error)

// NewSource declares a kind of source.
func NewSource[S any](spec Spec, defaults S, open Opener[S, Source]) Kind {
	return newKind(RoleSource, spec, defaults, open)
}

// NewTransform declares a kind of transform.
func NewTransform[S any](spec Spec, defaults S, open Opener[S, Transform]) Kind {
	return newKind(RoleTransform, spec, defaults, open)
}

// NewSink declares a kind of sink.
func NewSink[S any](spec Spec, defaults S, open Opener[S, Sink]) Kind {
	return newKind(RoleSink, spec, defaults, open)
}

func newKind[S, T any](role Role, spec Spec, defaults S, open Opener[S, T]) Kind {
	if spec.Tag == "" {
		spec.Tag = spec.Name
	}
	return Kind{
		Spec: spec,
		Role: role,
		Settings: func() any {
			settings := defaults
			return &settings
		},
		Open: func(ctx context.Context, settings any, env Env) (any, error) {
			return open(ctx, *settings.(*S), env)
		},
	}
}
