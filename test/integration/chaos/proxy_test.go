//go:build integration

package chaos

import (
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// direction is one half of a connection.
type direction int

const (
	neither direction = iota
	requests
	replies
)

// proxy relays loopback connections, and breaks them when told to.
type proxy struct {
	address, target string

	mu         sync.Mutex
	open       map[net.Conn]struct{} // both sides of each
	losing     direction
	lost       int // bytes, since lose
	refusing   bool
	turnedAway int // connections, by us or by the target
}

func newProxy(t *testing.T, address, target string) *proxy {
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	p := &proxy{address: address, target: target, open: map[net.Conn]struct{}{}}
	t.Cleanup(func() {
		_ = listener.Close()
		p.cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

func (p *proxy) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", p.target)
	if err == nil {
		defer server.Close()
	}
	p.mu.Lock()
	if err != nil || p.refusing {
		p.turnedAway++
		p.mu.Unlock()
		return
	}
	p.open[client], p.open[server] = struct{}{}, struct{}{}
	p.mu.Unlock()

	ended := make(chan struct{}, 2)
	go func() { p.relay(server, client, requests); ended <- struct{}{} }()
	go func() { p.relay(client, server, replies); ended <- struct{}{} }()
	<-ended

	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.open, client)
	delete(p.open, server)
}

// relay never resumes after a loss: TCP ends a stream early, but leaves no hole in it.
func (p *proxy) relay(to, from net.Conn, way direction) {
	buffer, severed := make([]byte, 64<<10), false
	for {
		read, err := from.Read(buffer)
		if err != nil {
			return
		}
		passed := read
		p.mu.Lock()
		if severed {
			passed = 0
		} else if p.losing == way {
			passed, severed = read/2, true // so that the stream ends within a message
		}
		p.lost += read - passed
		p.mu.Unlock()
		if _, err := to.Write(buffer[:passed]); err != nil {
			return
		}
	}
}

// lose discards what goes one way, until cut.
func (p *proxy) lose(way direction) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.losing, p.lost = way, 0
}

// cut resets every connection, and refuses others until mend. It gives the bytes lost before it.
func (p *proxy) cut() (lost int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.open {
		_ = conn.(*net.TCPConn).SetLinger(0) // it fails only on a connection that has ended
		_ = conn.Close()
	}
	p.losing, p.refusing = neither, true
	return p.lost
}

func (p *proxy) mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refusing = false
}

// refusals counts the connections that reached no server.
func (p *proxy) refusals() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.turnedAway
}
