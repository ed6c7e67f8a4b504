// Package send sends lines of text or JSON to a Fluent Forward receiver, and waits for its acks.
package send

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/fresnel/fresnel/internal/forward"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// frameSize is the payload at which a frame is sent.
const frameSize = 1 << 20

// gzipSuffix is what log rotation gives to the files that it compresses.
const gzipSuffix = ".gz"

// Options says where and how to send.
type Options struct {
	// Endpoint is HOST:PORT or unix://PATH.
	Endpoint string
	// Tag is the Forward tag of all records. If it is empty, each file's name gives its own.
	Tag string
	// TLS is nil for a plain connection.
	TLS *tls.Config
	// SharedKey turns on the Forward handshake, in which User is given if the receiver asks.
	SharedKey string
	User      forward.User
	// Timeout bounds connecting, and the wait for each ack.
	Timeout time.Duration
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Progress, if it is set, is called after each ack.
	Progress func(Totals)
}

// Totals counts what the receiver has acked.
type Totals struct {
	Records int64
	Bytes   int64 // of the lines, without their endings
}

// Files sends each file's lines, in order. The totals are valid even if it fails.
func Files(ctx context.Context, paths []string, opts Options) (Totals, error) {
	// A mistyped last name should not leave the job half done.
	for _, path := range paths {
		if err := checkFile(path); err != nil {
			return Totals{}, err
		}
	}
	s := sender{client: client{opts: opts}}
	if err := s.client.connect(ctx); err != nil {
		return Totals{}, err
	}
	defer s.client.close()
	for _, path := range paths {
		if err := s.sendFile(ctx, path); err != nil {
			return s.acked, err
		}
	}
	return s.acked, nil
}

func checkFile(path string) error {
	if path == Stdin {
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%s: no such file", path)
	case err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder; name the files in it, as in %s", path, filepath.Join(path, "*.log"))
	default:
		return err
	}
}

// defaultTag is the file's name without its extension.
func defaultTag(path string) string {
	if path == Stdin {
		return "stdin"
	}
	name := filepath.Base(path)
	if name != gzipSuffix {
		name = strings.TrimSuffix(name, gzipSuffix)
	}
	if stem := strings.TrimSuffix(name, filepath.Ext(name)); stem != "" {
		return stem
	}
	return name
}

type sender struct {
	client client
	acked  Totals

	// The frame being filled.
	name, tag string
	entries   []byte
	pending   Totals
	firstLine int64
}

func (s *sender) sendFile(ctx context.Context, path string) error {
	input := s.client.opts.Stdin
	if s.name = "standard input"; path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		s.name, input = path, file
	}
	if s.tag = s.client.opts.Tag; s.tag == "" {
		s.tag = defaultTag(path)
	}

	// A pipe may stay silent for hours, so what is in hand goes out before each wait for more.
	var sendErr error
	beforeRead := func() error { return nil }
	if !isRegular(input) {
		beforeRead = func() error {
			sendErr = s.flush(ctx)
			return sendErr
		}
	}
	if strings.HasSuffix(path, gzipSuffix) {
		expanded, err := gzip.NewReader(input)
		if err != nil {
			return fmt.Errorf("%s is named as a gzip file, and cannot be read as one: %w", path, err)
		}
		input = expanded
	}
	for l, err := range lines(input, beforeRead) {
		if sendErr != nil {
			return sendErr
		}
		if err != nil {
			return errors.Join(fmt.Errorf("reading %s, at line %d: %w", s.name, l.number, err), s.flush(ctx))
		}
		// A long line travels alone: a receiver that drops one record still acks its neighbours.
		if len(s.entries)+len(l.text) > frameSize {
			if err := s.flush(ctx); err != nil {
				return err
			}
		}
		if s.pending.Records == 0 {
			s.firstLine = l.number
		}
		s.entries = appendEntry(s.entries, l, time.Now())
		s.pending.Records++
		s.pending.Bytes += int64(len(l.text))
	}
	return s.flush(ctx)
}

func isRegular(input io.Reader) bool {
	file, ok := input.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func (s *sender) flush(ctx context.Context) error {
	if s.pending.Records == 0 {
		return nil
	}
	if err := s.client.send(ctx, s.tag, s.entries, s.pending.Records); err != nil {
		return fmt.Errorf("%s, from line %d: %w", s.name, s.firstLine, err)
	}
	s.acked.Records += s.pending.Records
	s.acked.Bytes += s.pending.Bytes
	s.entries, s.pending = s.entries[:0], Totals{}
	if progress := s.client.opts.Progress; progress != nil {
		progress(s.acked)
	}
	return nil
}
