package elastic

import (
	"testing"

	"harvest/pkg/sink/internal/sinktest"
)

func TestMain(m *testing.M) { sinktest.RunSeeded(m) }
