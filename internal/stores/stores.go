// Package stores finds and opens the broker and the database of a process.
package stores

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"harvest/internal/history"
	"harvest/pkg/database"
	"harvest/pkg/outage"
	"harvest/pkg/queue"
	"harvest/pkg/queue/activemq"
	"harvest/pkg/queue/pipe"
	"harvest/pkg/queue/sqlite"
	"harvest/pkg/stage"
)

// Settings are the process-wide ones.
type Settings struct {
	Broker       string        `setting:"broker,secret,path" help:"stomp://user:password@host:61613 (also stomp+ssl; a comma list fails over), a file, or - for pipes (default .harvest/queues.db)"`
	BrokerCAFile string        `setting:"broker-ca-file,path" help:"PEM certificates to trust for stomp+ssl"`
	Database     string        `setting:"database,secret,path" help:"postgres://user:password@host:5432/name or a file (default .harvest/registry.db, but none on ActiveMQ)"`
	GiveUpAfter  time.Duration `setting:"give-up-after" help:"how long a run that should end waits out an outage; 0s is for ever"`
	LogLevel     slog.Level    `setting:"log-level" help:"the least that is logged: debug, info (the default), warn or error"`
	Monitoring
	history.Settings
}

// Defaults returns the settings before any is given.
func Defaults() Settings { return Settings{GiveUpAfter: 5 * time.Minute, Settings: history.Defaults()} }

// StateDir is the folder for Harvest's own files, beside a flow or in the working directory.
func StateDir(dir string) string { return filepath.Join(dir, ".harvest") }

// mistypedServer matches what must not be taken for a file's name, which is
// shown and would be created: host:port, user:password@host, or scheme:rest.
var mistypedServer = regexp.MustCompile(`:\d+($|[/,?])|:.*@|(^|/)(stomp|tcp|jdbc|postgres)[a-z+]*:|\b(host|password)=`)

// Resolve fills in the default files under dir, and checks the addresses.
// An error is bad usage.
func (s *Settings) Resolve(dir string) (err error) {
	if s.Broker, err = FromJMS(s.Broker, "", ""); err != nil {
		return fmt.Errorf("broker: %w", err)
	}
	if s.Database, err = FromJDBC(s.Database, "", ""); err != nil {
		return fmt.Errorf("database: %w", err)
	}
	if !s.OnActiveMQ() && mistypedServer.MatchString(s.Broker) {
		return errors.New("broker looks like a server, but lacks its scheme: write stomp://user:password@host:61613")
	}
	if database.IsFile(s.Database) && mistypedServer.MatchString(s.Database) {
		return errors.New("database looks like a server, but lacks its scheme: write postgres://user:password@host:5432/name")
	}
	if s.Broker == "" {
		s.Broker = filepath.Join(StateDir(dir), "queues.db")
	}
	if s.Database == "" && !s.OnActiveMQ() {
		s.Database = filepath.Join(StateDir(dir), "registry.db")
	}
	if s.OnActiveMQ() {
		broker, err := s.activeMQ(slog.Default())
		if err != nil {
			return fmt.Errorf("broker: %w", err)
		}
		defer broker.Close()
	}
	if err := database.CheckAddress(s.Database); err != nil {
		return fmt.Errorf("database: %w", err)
	}
	_, err = s.MonitorServer()
	return err
}

// OnPipes reports whether records go through standard input and output.
func (s *Settings) OnPipes() bool { return s.Broker == "-" }

// OnActiveMQ reports whether the broker is a server.
func (s *Settings) OnActiveMQ() bool { return strings.Contains(s.Broker, "://") }

// Connections is how many consumers it takes to keep the broker busy.
// ActiveMQ does all of a connection's work on one thread.
func (s *Settings) Connections() int {
	if s.OnActiveMQ() {
		return 2
	}
	return 1
}

// HasQueues reports whether the broker can be opened without creating it.
func (s *Settings) HasQueues() bool { return s.OnActiveMQ() || s.OnPipes() || exists(s.Broker) }

// HasRegistry reports the same of the database.
func (s *Settings) HasRegistry() bool { return !database.IsFile(s.Database) || exists(s.Database) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}

// Pipes are the streams of a broker on pipes.
type Pipes struct {
	In           io.Reader
	Out, Rejects io.Writer
}

// OpenBroker opens the broker.
func (s *Settings) OpenBroker(ctx context.Context, pipes Pipes, outages outage.Policy) (broker queue.Broker, err error) {
	switch {
	case s.OnPipes():
		return pipe.New(pipes.In, pipes.Out, pipes.Rejects), nil
	case s.OnActiveMQ():
		return s.activeMQ(outages.Log)
	}
	err = outages.Retry(ctx, func() (err error) {
		broker, err = sqlite.Open(ctx, s.Broker)
		return err
	})
	return broker, err
}

func (s *Settings) activeMQ(log *slog.Logger) (*activemq.Broker, error) {
	return activemq.Open(s.Broker, activemq.Options{CAFile: s.BrokerCAFile, Log: log})
}

// OpenDatabase opens the database, waiting for it if it is away.
func (s *Settings) OpenDatabase(ctx context.Context, outages outage.Policy) (opened *database.DB, err error) {
	err = outages.Retry(ctx, func() (err error) {
		opened, err = database.Open(ctx, s.Database)
		return err
	})
	return opened, err
}

// QueueNamespace says where the queues are, as OpenLineage would, and holds no secret.
func (s *Settings) QueueNamespace() string {
	switch {
	case s.OnPipes():
		return "harvest://pipes"
	case s.OnActiveMQ():
		scheme, _, _ := strings.Cut(s.Broker, "://")
		first, _, _ := strings.Cut(strings.TrimPrefix(s.Broker[strings.LastIndexByte(s.Broker, '@')+1:], scheme+"://"), ",")
		return stage.DatasetAt(scheme + "://" + first).Namespace
	}
	return "sqlite://" + stage.DatasetAt(s.Broker).Name
}

// QueueIdentity changes when work that was queued before may be out of reach.
func (s *Settings) QueueIdentity(opened queue.Broker) string {
	if file, isFile := opened.(*sqlite.Broker); isFile {
		return file.Identity
	}
	return s.QueueNamespace()
}
