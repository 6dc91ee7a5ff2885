package activemq

import (
	"testing"

	"harvest/internal/testenv"
	"harvest/pkg/queue"
	"harvest/pkg/queue/queuetest"
)

func conform(t *testing.T, server *testenv.Service) {
	queuetest.Run(t, queuetest.Transport{
		Open: func(t *testing.T) queue.Broker { return open(t, server.URL) },
		Restart: func(*testing.T) {
			server.Kill()
			server.Start()
		},
		Can: queuetest.Everything,
	})
}

func TestConformance(t *testing.T) { conform(t, testenv.StartActiveMQ(t)) }

func TestConformanceWithoutStatistics(t *testing.T) {
	server := testenv.StartEditedActiveMQ(t, "<plugins>", "<?removed", "</plugins>", "?>")
	conform(t, server)

	b, name := open(t, server.URL), newName()
	must(t, b.Send(t.Context(), numbered(name, suspectCount+1, 1)))
	if infos, err := b.Queues(t.Context(), name); err != nil || len(infos) != 1 || !infos[0].AtLeast {
		t.Errorf("got %+v, %v; want a lower bound", infos, err)
	}
}
