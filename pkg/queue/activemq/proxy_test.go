package activemq

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// proxy stands between a client and a broker, and spoils their connections.
type proxy struct {
	url string
	// allowance is how many bytes a new connection may send before it is cut; zero means any.
	allowance atomic.Int64
	// mute drops what the client sends, deaf what the broker sends.
	mute, deaf atomic.Bool
}

func startProxy(t *testing.T, target string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	p := &proxy{url: "stomp://" + listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, target)
		}
	}()
	return p
}

func (p *proxy) serve(client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	var fromClient io.Reader = client
	if allowance := p.allowance.Load(); allowance > 0 {
		fromClient = io.LimitReader(client, allowance)
	}
	go func() {
		_, _ = io.Copy(droppable{client, &p.deaf}, server)
		_ = client.Close()
	}()
	_, _ = io.Copy(droppable{server, &p.mute}, fromClient)
}

type droppable struct {
	io.Writer
	drop *atomic.Bool
}

func (d droppable) Write(p []byte) (int, error) {
	if d.drop.Load() {
		return len(p), nil
	}
	return d.Writer.Write(p)
}
