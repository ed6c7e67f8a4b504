package send

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/tinylib/msgp/msgp"

	"github.com/fresnel/fresnel/internal/forward"
)

var errClosed = errors.New("closed the connection without an ack; its log says why")

// advised is an error with advice that suits only the command line.
type advised struct {
	cause  error
	advice string
}

func (a advised) Error() string { return a.cause.Error() + a.advice }
func (a advised) Unwrap() error { return a.cause }

// client sends one frame at a time, so that all before a failure is known to be stored.
type client struct {
	opts Options
	conn net.Conn
}

func (c *client) connect(ctx context.Context) error {
	network, address, err := forward.ParseEndpoint(c.opts.Endpoint)
	if err != nil {
		return err
	}
	dialer := &net.Dialer{Timeout: c.opts.Timeout}
	dial := dialer.DialContext
	if c.opts.TLS != nil {
		dial = (&tls.Dialer{NetDialer: dialer, Config: c.opts.TLS}).DialContext
	}
	conn, err := dial(ctx, network, address)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, os.ErrNotExist):
		return advised{fmt.Errorf("nothing is listening at %s", c.opts.Endpoint), "; start a collector with a fluent_forward receiver, or choose another with --to"}
	case c.opts.TLS != nil && isClosed(err):
		return fmt.Errorf("%s closed the connection in the TLS handshake; it may not use TLS", c.opts.Endpoint)
	case err != nil:
		return fmt.Errorf("cannot connect to %s: %w", c.opts.Endpoint, err)
	}
	c.conn = conn
	if c.opts.SharedKey == "" {
		return nil
	}
	// A receiver greets at once or never, so there is no back-pressure to wait out.
	stop := c.limit(ctx, min(c.opts.Timeout, 10*time.Second))
	defer stop()
	if err := forward.Greet(conn, forward.Identity{Hostname: "fresnel-send", SharedKey: c.opts.SharedKey}, c.opts.User); err != nil {
		c.close()
		return fmt.Errorf("handshake with %s: %w", c.opts.Endpoint, err)
	}
	return nil
}

// limit makes reads and writes fail after timeout, or when ctx ends before stop is called.
func (c *client) limit(ctx context.Context, timeout time.Duration) (stop func() bool) {
	conn := c.conn
	_ = conn.SetDeadline(time.Now().Add(timeout)) // On a closed connection, the write fails too.
	return context.AfterFunc(ctx, func() { _ = conn.Close() })
}

func (c *client) close() { _ = c.conn.Close() }

// send returns once the entries are acked. It connects again once, because a receiver may have
// restarted, or closed a connection that was idle, since the last frame.
func (c *client) send(ctx context.Context, tag string, entries []byte, count int64) error {
	chunk := rand.Text()
	frame := msgp.AppendBytes(msgp.AppendString(msgp.AppendArrayHeader(nil, 3), tag), entries)
	frame = msgp.AppendInt64(msgp.AppendString(msgp.AppendMapHeader(frame, 2), "size"), count)
	frame = msgp.AppendString(msgp.AppendString(frame, "chunk"), chunk)

	err := c.exchange(ctx, frame, chunk)
	if errors.Is(err, errClosed) {
		c.close()
		if err = c.connect(ctx); err == nil {
			err = c.exchange(ctx, frame, chunk)
		}
	}
	if errors.Is(err, errClosed) && c.opts.TLS == nil {
		return advised{err, " (if it uses TLS, pass --tls)"}
	}
	return err
}

func (c *client) exchange(ctx context.Context, frame []byte, chunk string) error {
	stop := c.limit(ctx, c.opts.Timeout)
	defer stop()
	// If the write fails, the read fails too, or finds what the receiver said before it closed.
	_, _ = c.conn.Write(frame)
	reply, _, err := forward.ReadValue(c.conn)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return advised{fmt.Errorf("no ack from %s in %v; it may be no Forward receiver, or be pushing back", c.opts.Endpoint, c.opts.Timeout), ", and a longer --timeout would wait"}
	case isClosed(err):
		return fmt.Errorf("%s %w", c.opts.Endpoint, errClosed)
	case err != nil:
		return fmt.Errorf("no ack from %s: %w", c.opts.Endpoint, err)
	case forward.IsHelo(reply):
		return advised{fmt.Errorf("%s requires a shared key", c.opts.Endpoint), "; set FRESNEL_SHARED_KEY or pass --shared-key-file"}
	case forward.TextUnder(reply, "ack") != chunk:
		return fmt.Errorf("%s did not answer with the ack; it may not be a Forward receiver", c.opts.Endpoint)
	default:
		return nil
	}
}

func isClosed(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
