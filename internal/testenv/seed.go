package testenv

import (
	"flag"
	"os"
	"testing"
)

// RunSeeded runs a package's tests with the same cases for rapid each time,
// unless RAPID_SEED or -rapid.seed asks for others.
func RunSeeded(m *testing.M) {
	if os.Getenv("RAPID_SEED") == "" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			panic(err)
		}
	}
	m.Run()
}
