package serial_test

import (
	"flag"
	"os"
	"testing"
)

// TestMain gives rapid the same cases each time, unless RAPID_SEED or
// -rapid.seed asks for others.
func TestMain(m *testing.M) {
	if os.Getenv("RAPID_SEED") == "" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			panic(err)
		}
	}
	m.Run()
}
