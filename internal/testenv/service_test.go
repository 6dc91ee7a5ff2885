package testenv

import (
	"testing"
)

func TestServicesComeBackWhereTheyWere(t *testing.T) {
	// OpenSearch takes too long to start thrice; the tests that use it cover it.
	for name, start := range map[string]func(testing.TB) *Service{
		"ActiveMQ":   StartActiveMQ,
		"PostgreSQL": StartPostgres,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service := start(t)
			for _, end := range []func(){service.Kill, service.Stop} {
				end()
				if service.ready(t.Context()) == nil {
					t.Fatal("it still answers")
				}
				service.Start()
				if err := service.ready(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func TestDatabasesAreSeparate(t *testing.T) {
	var services Shared
	defer services.Close()
	if first, second := services.Postgres(t), services.Postgres(t); first != second {
		t.Error("the shared server was started twice")
	}
	for range 2 {
		if err := execute(t.Context(), services.Postgres(t).NewDatabase(t), "CREATE TABLE once (n int)"); err != nil {
			t.Error(err)
		}
	}
}
