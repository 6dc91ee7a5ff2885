package testenv

import (
	"sync"
	"testing"
)

// Shared holds at most one of each service for all the tests of a package.
// Each starts when it is first asked for. The zero value is ready for use:
//
//	var services testenv.Shared
//
//	func TestMain(m *testing.M) {
//		defer services.Close()
//		m.Run()
//	}
//
// A test that stops or kills a service should start one of its own.
type Shared struct {
	mu      sync.Mutex
	running map[string]*Service
}

// ActiveMQ returns the shared broker.
func (s *Shared) ActiveMQ(t testing.TB) *Service {
	t.Helper()
	return s.get(t, "activemq", func(t testing.TB) *Service { return launchActiveMQ(t, nil) })
}

// Postgres returns the shared database server; see Service.NewDatabase.
func (s *Shared) Postgres(t testing.TB) *Service {
	t.Helper()
	return s.get(t, "postgres", launchPostgres)
}

// OpenSearch returns the shared search server.
func (s *Shared) OpenSearch(t testing.TB) *Service {
	t.Helper()
	return s.get(t, "opensearch", launchOpenSearch)
}

func (s *Shared) get(t testing.TB, name string, launch func(testing.TB) *Service) *Service {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		s.running = make(map[string]*Service)
	}
	if s.running[name] == nil {
		s.running[name] = launch(t)
	}
	return s.running[name]
}

// Close ends the services and removes their data.
func (s *Shared) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, service := range s.running {
		service.discard()
	}
	s.running = nil
}
