package sqlite_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"harvest/pkg/queue"
	"harvest/pkg/queue/sqlite"
)

// relayVariable makes the test binary a relay on the file that it names.
const relayVariable = "HARVEST_TEST_RELAY"

func TestMain(m *testing.M) {
	if path := os.Getenv(relayVariable); path != "" {
		fmt.Fprintln(os.Stderr, relay(context.Background(), path))
		os.Exit(1)
	}
	m.Run()
}

// relay moves messages from "in" to "out". It commits a batch only once it has
// the next, so that a kill finds it holding some.
func relay(ctx context.Context, path string) error {
	broker, err := sqlite.Open(ctx, path)
	if err != nil {
		return err
	}
	consumer, err := broker.Consume(ctx, "in")
	if err != nil {
		return err
	}
	fmt.Println("ready")
	var previous queue.Batch
	for {
		batch, err := consumer.Receive(ctx, queue.Limit{Messages: 1 + rand.IntN(20), Bytes: 1 << 20})
		if err != nil {
			return err
		}
		if previous.Commit != nil {
			if err := previous.Commit(ctx, toOut(previous.Messages)); err != nil {
				return err
			}
		}
		previous = batch
	}
}

func toOut(messages []queue.Message) []queue.Message {
	for i := range messages {
		messages[i].Queue = "out"
	}
	return messages
}

// startRelay returns once the process is consuming.
func startRelay(t *testing.T, path string) (kill func()) {
	t.Helper()
	process := exec.CommandContext(t.Context(), os.Args[0])
	process.Env, process.Stderr = append(os.Environ(), relayVariable+"="+path), os.Stderr
	output, err := process.StdoutPipe()
	must(t, err)
	must(t, process.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	must(t, err)
	return func() {
		must(t, process.Process.Kill())
		if err := process.Wait(); process.ProcessState.Exited() {
			t.Errorf("the relay ended by itself: %v", err)
		}
	}
}

func TestKilledConsumersLoseAndDoubleNothing(t *testing.T) {
	const rounds, perRound = 25, 400
	path := newPath(t)
	broker := openAt(t, path)
	sent := randomMessages("in", rounds*perRound, 300)
	random := rand.New(rand.NewPCG(1, 1))

	var running []func()
	for round := range rounds {
		kill := startRelay(t, path)
		must(t, broker.Send(t.Context(), sent[round*perRound:][:perRound]))
		if len(running) == 3 {
			time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
			running[0]()
			running = running[1:]
		}
		running = append(running, kill)
	}
	for _, kill := range running {
		kill()
	}

	consumer := consume(t, broker, "in")
	for {
		queues, err := broker.Queues(t.Context(), "in")
		must(t, err)
		if queues[0].Consumers != 1 {
			t.Fatalf("%d consumers are counted; one is alive", queues[0].Consumers)
		}
		if queues[0].Depth == 0 {
			break
		}
		batch := receive(t, consumer, 1000)
		must(t, batch.Commit(t.Context(), toOut(batch.Messages)))
	}
	copies := make(map[string]int)
	for _, m := range browse(t, broker, "out") {
		copies[m.Record.ID+string(m.Record.Body)]++
	}
	for _, m := range sent {
		if n := copies[m.Record.ID+string(m.Record.Body)]; n != 1 {
			t.Fatalf("%s arrived %d times", m.Record.ID, n)
		}
	}
}
