package fluentforwardreceiver

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"

	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/forward"
)

func listen(ctx context.Context, endpoint string) (net.Listener, error) {
	network, address, err := forward.ParseEndpoint(endpoint)
	if err != nil {
		return nil, err
	}
	if network == "unix" && isStaleSocket(ctx, address) {
		if err := os.Remove(address); err != nil {
			return nil, err
		}
	}
	return new(net.ListenConfig).Listen(ctx, network, address)
}

// isStaleSocket reports whether path is a socket that a killed process left behind.
func isStaleSocket(ctx context.Context, path string) bool {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return false
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

// listenForHeartbeats answers Fluentd's UDP heartbeats on the TCP listener's address. Few senders
// use them, so a port that is taken is no reason to refuse all logs.
func (s *server) listenForHeartbeats(addr *net.TCPAddr) {
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(addr.AddrPort()))
	if err != nil {
		s.telemetry.logger.Warn("UDP heartbeats will not be answered", zap.Error(err))
		return
	}
	s.heartbeats = conn
	s.running.Go(func() {
		var ping [1]byte
		for {
			n, from, err := conn.ReadFromUDPAddrPort(ping[:])
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if n > 0 {
				_, _ = conn.WriteToUDPAddrPort([]byte{0}, from) // The sender asks again in a second.
			}
		}
	})
}
