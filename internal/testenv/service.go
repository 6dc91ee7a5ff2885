package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"
)

const (
	startTimeout = 3 * time.Minute
	stopTimeout  = 30 * time.Second
	pollEvery    = 50 * time.Millisecond
)

// Service is one server process. Its methods must not overlap. They report
// failure with Errorf, so any goroutine may call them.
type Service struct {
	// URL is what a client connects to. It survives a restart.
	URL string
	// OpenWireURL is ActiveMQ's address for JMS clients.
	OpenWireURL string

	t          testing.TB
	name       string
	dir        string
	account    *syscall.Credential
	args       []string
	env        []string
	ready      func(context.Context) error
	stopSignal syscall.Signal
	// quitSignal ends the service quickest while leaving nothing outside dir.
	quitSignal syscall.Signal

	process *os.Process
	exited  chan struct{}
}

// newService makes the folder. What follows must end in launch.
func newService(t testing.TB, name string) *Service {
	t.Helper()
	// The parents of t.TempDir are closed to the unprivileged account.
	dir, err := os.MkdirTemp("", "harvest-"+name+"-")
	if err != nil {
		t.Fatal(err)
	}
	s := &Service{t: t, name: name, dir: dir, stopSignal: syscall.SIGTERM, quitSignal: syscall.SIGKILL}
	s.account, err = unprivilegedAccount()
	s.must(err)
	s.must(s.own(dir))
	return s
}

// must ends the test, and the service, if setting it up has failed.
func (s *Service) must(err error) {
	s.t.Helper()
	if err != nil {
		s.discard()
		s.t.Fatalf("starting %s: %v", s.name, err)
	}
}

func (s *Service) launch() *Service {
	s.t.Helper()
	s.must(s.start())
	return s
}

// untilCleanup ties the service's life to the test's.
func (s *Service) untilCleanup() *Service {
	s.t.Cleanup(s.discard)
	return s
}

// Start runs the service again, on the same port and data, and waits until it
// is ready. It does nothing if the service is running.
func (s *Service) Start() {
	s.t.Helper()
	if err := s.start(); err != nil {
		s.t.Errorf("starting %s: %v", s.name, err)
	}
}

// Stop shuts the service down in good order.
func (s *Service) Stop() { s.end(s.stopSignal) }

// Kill ends the service as a crash would.
func (s *Service) Kill() { s.end(syscall.SIGKILL) }

func (s *Service) discard() {
	s.end(s.quitSignal)
	_ = os.RemoveAll(s.dir) // A leftover temporary folder fails no test.
}

var errExited = errors.New("it exited")

func (s *Service) start() error {
	if s.process != nil {
		return nil
	}
	// Just after a kill, the dying processes may still hold a lock.
	var err error
	for attempt := range 4 {
		time.Sleep(time.Duration(attempt) * 300 * time.Millisecond)
		if err = s.spawn(); err != nil {
			return err
		}
		if err = s.awaitReady(); err == nil {
			return nil
		}
		s.Kill()
		if !errors.Is(err, errExited) {
			break
		}
	}
	log, _ := os.ReadFile(s.path("output.log"))
	return fmt.Errorf("%w; its output ends:\n%s", err, log[max(0, len(log)-6000):])
}

func (s *Service) spawn() error {
	log, err := os.Create(s.path("output.log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := s.command(s.args...)
	cmd.Stdout, cmd.Stderr = log, log
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The parent-death signal comes when the starting thread ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Being killed is the usual end.
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	s.process, s.exited = cmd.Process, exited
	return nil
}

func (s *Service) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = s.dir
	cmd.Env = append(append(os.Environ(), "HOME="+s.dir), s.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account}
	dieWithParent(cmd.SysProcAttr)
	return cmd
}

func (s *Service) awaitReady() error {
	deadline := time.Now().Add(startTimeout)
	for {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		err := s.ready(ctx)
		cancel()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("not ready after %s: %w", startTimeout, err)
		}
		select {
		case <-s.exited:
			return errExited
		case <-time.After(pollEvery):
		}
	}
}

// end ignores errors from signalling: the process may have gone already.
func (s *Service) end(signal syscall.Signal) {
	if s.process == nil {
		return
	}
	if signal != syscall.SIGKILL {
		_ = s.process.Signal(signal)
		select {
		case <-s.exited:
		case <-time.After(stopTimeout):
		}
	}
	// Stopped, it can neither fork nor reap, so its children's ids stay theirs.
	if s.process.Signal(syscall.SIGSTOP) == nil {
		for _, child := range children(s.process.Pid) {
			_ = syscall.Kill(child, syscall.SIGKILL)
		}
		_ = s.process.Kill()
	}
	<-s.exited
	s.process = nil
}

func (s *Service) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Service) own(path string) error {
	if s.account == nil {
		return nil
	}
	return os.Chown(path, int(s.account.Uid), int(s.account.Gid))
}

func (s *Service) mkdir(name string) {
	s.t.Helper()
	s.must(os.Mkdir(s.path(name), 0o700))
	s.must(s.own(s.path(name)))
}

func (s *Service) write(name, content string) {
	s.t.Helper()
	s.must(os.WriteFile(s.path(name), []byte(content), 0o600))
	s.must(s.own(s.path(name)))
}
