// Package activemq keeps queues on an ActiveMQ Classic broker, over STOMP 1.2.
//
// It uses only the frames of go-stomp, whose client flushes each frame on its
// own, hides errors in transactions, and lets unread messages block receipts.
package activemq

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"harvest/pkg/queue"
)

// Options are the settings that an address does not hold. All are optional.
type Options struct {
	// CAFile holds the PEM certificates that stomp+ssl trusts instead of the system's.
	CAFile string
	Log    *slog.Logger
}

// Broker is a client of one broker, or of the first of several that answers.
type Broker struct {
	dialer *dialer
	clock  clock

	sender, statistics *link
	// hasStatistics belongs to the holder of the statistics link.
	hasStatistics    bool
	noteNoStatistics func()
}

var _ queue.Broker = (*Broker)(nil)

var errClosed = errors.New("the connection to ActiveMQ has been closed")

// Open returns a client that connects when it is first used.
//
// address is stomp://user:password@host:port or stomp+ssl://…, where the user,
// password and port are optional. Several, joined by commas, fail over; a bare
// host:port among them takes the scheme and credentials of the one before.
func Open(address string, options Options) (*Broker, error) {
	endpoints, err := parseAddress(address)
	if err != nil {
		return nil, fmt.Errorf("the broker's address: %w", err)
	}
	tlsConfig, err := trust(options.CAFile)
	if err != nil {
		return nil, fmt.Errorf("the broker's CA file: %w", err)
	}
	log := cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	b := &Broker{dialer: &dialer{
		endpoints: endpoints,
		tls:       tlsConfig,
		log:       log,
		timing:    timing{connect: 10 * time.Second, beat: 5 * time.Second, silence: 30 * time.Second, stall: time.Minute},
		open:      make(map[*conn]struct{}),
	}}
	b.sender = newLink(b.dialer, nil)
	b.statistics = newLink(b.dialer, b.prepareStatistics)
	b.noteNoStatistics = sync.OnceFunc(func() {
		log.Warn("the broker has no statisticsBrokerPlugin, so queues are counted by browsing, which is slow and sees no consumers")
	})
	return b, nil
}

func trust(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return config, nil
}

// Send queues the messages in one transaction.
func (b *Broker) Send(ctx context.Context, messages []queue.Message) error {
	if len(messages) == 0 {
		return nil
	}
	sends, err := encodeAll(messages, &b.clock)
	if err != nil {
		return err
	}
	return b.sender.use(ctx, func(c *conn) error { return c.request(ctx, committed(sends...)...) })
}

// Close drops every connection, those of consumers included.
func (b *Broker) Close() error {
	b.dialer.close()
	return nil
}
