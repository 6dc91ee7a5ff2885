package testenv

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"testing"
)

// reservations holds the UDP port of each number given out, until the process
// ends. That keeps other tests from taking a port whose server is not up.
var reservations sync.Map

// FreePort returns an unused loopback port. It lies below the range given to
// outgoing connections, so that none takes it while its server restarts.
func FreePort(t testing.TB) string {
	t.Helper()
	var err error
	for range 100 {
		port := strconv.Itoa(12000 + rand.IntN(20000))
		if err = reserve("127.0.0.1:" + port); err == nil {
			return port
		}
	}
	t.Fatalf("finding a free port: %v", err)
	return ""
}

func reserve(address string) error {
	reservation, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return errors.Join(err, reservation.Close())
	}
	reservations.Store(address, reservation)
	return listener.Close()
}
