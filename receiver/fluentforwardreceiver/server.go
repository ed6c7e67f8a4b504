package fluentforwardreceiver

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"go.opentelemetry.io/collector/client"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/forward"
	"github.com/fresnel/fresnel/internal/sleep"
)

// abandonTime is how long shutdown waits for calls to the pipeline after cancelling them.
const abandonTime = time.Second

var errShutdown = errors.New("the pipeline did not accept them within shutdown_timeout")

// server is the receiver: it listens, and owns what its connections share.
type server struct {
	config    *Config
	telemetry *telemetry
	pipeline  *pipeline
	space     *space
	unpacker  *unpacker
	// lineRoom is apart from space, which a backlog of frames fills: they can go to disk, and
	// unfinished lines cannot.
	lineRoom room

	// Set by Start.
	tls        *tls.Config
	listener   net.Listener
	heartbeats net.PacketConn
	cancel     context.CancelCauseFunc
	running    sync.WaitGroup

	mu       sync.Mutex // guards the fields below
	sockets  map[*socket]struct{}
	stopping bool
}

func newServer(set receiver.Settings, cfg *Config, next consumer.Logs) (*server, error) {
	network, _, err := forward.ParseEndpoint(cfg.Endpoint)
	if err != nil {
		return nil, err
	}
	report, err := receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{
		ReceiverID: set.ID, Transport: network, LongLivedCtx: true, ReceiverCreateSettings: set,
	})
	if err != nil {
		return nil, err
	}
	t, err := newTelemetry(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	s := &server{config: cfg, telemetry: t, sockets: map[*socket]struct{}{}}
	s.pipeline = newPipeline(cfg, next, report, t)
	s.space = newSpace(cfg, s.pipeline, t)
	s.lineRoom = newRoom(int64(cfg.PartialLines.Memory))
	s.unpacker = newUnpacker(cfg, s.space)
	return s, nil
}

// Start implements component.Component.
func (s *server) Start(ctx context.Context, _ component.Host) error {
	var err error
	if s.config.TLS.HasValue() {
		if s.tls, err = s.config.TLS.Get().LoadTLSConfig(ctx); err != nil {
			return fmt.Errorf("tls: %w", err)
		}
		if s.tls.GetCertificate == nil && len(s.tls.Certificates) == 0 {
			return errors.New("tls: a server needs cert_file and key_file, or cert_pem and key_pem")
		}
		withoutTickets(s.tls)
	}
	if err = s.checkSpillDirectory(); err != nil {
		return err
	}
	listener, err := listen(ctx, s.config.Endpoint)
	if err != nil {
		return err
	}
	if addr, ok := listener.Addr().(*net.TCPAddr); ok {
		s.listenForHeartbeats(addr)
	}
	s.run(listener)
	s.telemetry.logger.Info("Listening for Fluent Forward", zap.Stringer("endpoint", listener.Addr()))
	return nil
}

// withoutTickets keeps TLS 1.3 from writing to a sender that uses no acks, and so never reads. A socket
// that is closed with bytes unread is reset, which discards the records that it has yet to send.
func withoutTickets(config *tls.Config) {
	config.SessionTicketsDisabled = true
	if reloaded := config.GetConfigForClient; reloaded != nil {
		config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			fresh, err := reloaded(hello)
			if fresh != nil {
				fresh.SessionTicketsDisabled = true
			}
			return fresh, err
		}
	}
}

// checkSpillDirectory fails only for a directory that was asked for. A container may well have no
// temporary directory, and senders whose frames fit in memory do not need one.
func (s *server) checkSpillDirectory() error {
	directory := s.config.Spill.Directory
	if directory != "" {
		if err := os.MkdirAll(directory, 0o700); err != nil {
			return fmt.Errorf("spill::directory: %w", err)
		}
	}
	probe, err := s.space.newSpillFile()
	probe.close()
	if err != nil && directory != "" {
		return fmt.Errorf("spill::directory: %w", err)
	} else if err != nil {
		s.telemetry.logger.Warn("Frames that do not fit in memory will be refused; set spill::directory", zap.Error(err))
	}
	return nil
}

// run serves the listener's connections until Shutdown.
func (s *server) run(listener net.Listener) {
	ctx, cancel := context.WithCancelCause(context.Background())
	s.listener, s.cancel = listener, cancel
	s.running.Go(func() {
		for {
			conn, err := listener.Accept()
			switch {
			case err == nil:
				s.admit(ctx, &socket{Conn: conn})
			case errors.Is(err, net.ErrClosed):
				return
			default: // Usually a lack of file descriptors, which passes.
				s.telemetry.warn("Cannot accept a connection", "", "", err)
				sleep.For(ctx, 100*time.Millisecond)
			}
		}
	})
}

func (s *server) admit(ctx context.Context, sock *socket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if limit := s.config.Limits.MaxConnections; len(s.sockets) >= limit {
		s.telemetry.refused(ctx, peerName(sock), refuse(reasonMaxConnections, "limits::max_connections (%d) are open", limit))
		_ = sock.Close()
		return
	}
	if s.stopping {
		sock.drain()
	}
	s.sockets[sock] = struct{}{}
	s.telemetry.FluentForwardConnections.Add(ctx, 1)
	s.running.Go(func() {
		serve(client.NewContext(ctx, client.Info{Addr: sock.RemoteAddr()}), s, sock)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.sockets, sock)
		s.telemetry.FluentForwardConnections.Add(ctx, -1)
	})
}

// crowded reports whether over half of max_connections are open.
func (s *server) crowded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sockets) > s.config.Limits.MaxConnections/2
}

// Shutdown implements component.Component. The Collector gives it no deadline, so it has its own.
func (s *server) Shutdown(ctx context.Context) error {
	defer s.telemetry.Shutdown()
	if s.listener == nil {
		return nil
	}
	_ = s.listener.Close()
	if s.heartbeats != nil {
		_ = s.heartbeats.Close()
	}
	s.stopSockets((*socket).drain)

	done := make(chan struct{})
	go func() {
		s.running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(s.config.ShutdownTimeout):
	}
	s.cancel(errShutdown)
	s.stopSockets(func(sock *socket) { _ = sock.Close() })
	select {
	case <-done:
	case <-time.After(abandonTime):
		s.telemetry.logger.Warn("Shutting down with calls to the pipeline unfinished; their records are not acked")
	}
	return nil
}

func (s *server) stopSockets(stop func(*socket)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopping = true
	for sock := range s.sockets {
		stop(sock)
	}
}
