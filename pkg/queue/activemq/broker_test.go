package activemq

import (
	"testing"

	"harvest/internal/testenv"
	"harvest/pkg/queue"
	"harvest/pkg/queue/queuetest"
)

func conform(t *testing.T, server *testenv.Service) {
	queuetest.Run(t, queuetest.Transport{
		Open:    func(t *testing.T) queue.Broker { return open(t, server.URL) },
		Restart: func(*testing.T) { server.Kill(); server.Start() },
		Can:     queuetest.Everything,
	})
}

func TestConformance(t *testing.T) { conform(t, testenv.StartActiveMQ(t)) }

func TestConformanceWithoutStatistics(t *testing.T) {
	conform(t, testenv.StartEditedActiveMQ(t, "<plugins>", "<?removed", "</plugins>", "?>"))
}
func open(t *testing.T, address string) *Broker {
	t.Helper()
	b, err := Open(address, Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b
}
