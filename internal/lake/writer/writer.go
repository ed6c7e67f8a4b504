// Package writer lands records in the lake, each exactly once, through a spool.
//
// A segment of the spool becomes one file in each partition that it has rows for, and those files
// carry the segment's name. So a file's name and its range of the spool are on disk before its
// first row is acked, and storing a segment again, after any crash, adds only the files that are missing.
// In an Iceberg lake the files are then committed, with the segment's name as a watermark.
package writer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/fresnel/fresnel/internal/disk"
	"github.com/fresnel/fresnel/internal/lake/format"
	"github.com/fresnel/fresnel/internal/lake/iceberg"
	"github.com/fresnel/fresnel/internal/lake/store"
	_ "github.com/fresnel/fresnel/internal/lake/store/clouds" // a lake may lie in any object store
	"github.com/fresnel/fresnel/internal/spool"
)

// DefaultSpool is where a spool lies unless told otherwise.
const DefaultSpool = "./fresnel-data/spool"

// Settings say where a Writer works.
type Settings struct {
	FS       disk.FS // holds the spool, and the lake if that is a folder
	Lake     string
	Catalog  *iceberg.Config // nil for none
	Spool    string
	Limits   spool.Limits
	Buffer   int64 // bytes of rows kept in memory; rows beyond it are read back from the spool
	Observer Observer
}

// Observer hears what happens after the ack. It is called from several goroutines.
type Observer interface {
	// Stored follows each file.
	Stored(table string, rows, bytes int64)
	// Attempted follows each try at storing a segment. A failed one is tried again.
	Attempted(err error)
	// Damaged reports a part of the spool that could not be stored. Unless it is a torn write,
	// the segment is kept at the path that the damage names.
	Damaged(damage spool.Damage)
}

// Writer is safe for concurrent use.
type Writer struct {
	spool    *spool.Spool
	lake     *iceberg.Lake
	fs       disk.FS
	id       string
	observer Observer
	plans    plans
	encoders sync.Pool
	room     room

	closing chan struct{}
	abort   context.CancelFunc
	drained chan error // gives why the spool is not empty, or nil
}

// Open starts a writer, which first stores what an earlier one left in the spool.
func Open(ctx context.Context, set Settings) (*Writer, error) {
	w, err := open(ctx, set)
	if err != nil {
		return nil, err
	}
	if err := noteDestination(set, w.lake); err != nil {
		return nil, errors.Join(err, w.Close(ctx))
	}
	if root, local := w.lake.LocalPath(""); local {
		// Queries can then tell an empty lake from a mistyped one. If this fails, the first flush says why.
		_ = disk.MkdirAll(set.FS, root, 0o755)
	}
	return w, nil
}

// Drain stores what a writer that is gone left in its spool.
func Drain(ctx context.Context, set Settings) error {
	w, err := open(ctx, set)
	if err != nil {
		return err
	}
	return w.Close(ctx)
}

func open(ctx context.Context, set Settings) (*Writer, error) {
	// A bucket's credentials keep this context for as long as they are refreshed.
	ctx = context.WithoutCancel(ctx)
	lake, err := store.OpenOn(ctx, set.FS, set.Lake)
	if err != nil {
		return nil, err
	}
	queue, err := spool.Open(set.FS, set.Spool, set.Limits)
	if err != nil {
		return nil, errors.Join(err, lake.Close())
	}
	w := &Writer{
		spool: queue, lake: iceberg.New(lake, set.Catalog), fs: set.FS, id: identify(set.FS, set.Spool), observer: set.Observer,
		plans:    plans{bySegment: map[*spool.Segment]*plan{}, room: set.Buffer},
		encoders: sync.Pool{New: func() any { return new(format.Encoder) }},
		room:     newRoom(),
		closing:  make(chan struct{}), drained: make(chan error, 1),
	}
	ctx, w.abort = context.WithCancel(ctx)
	go func() { w.drained <- w.drain(ctx) }()
	return w, nil
}

// Logs returns nil once the records would survive power loss. While the spool is full it waits, until ctx ends.
func (w *Writer) Logs(ctx context.Context, logs plog.Logs, typed *format.Typed) error {
	return w.write(ctx, func(e *format.Encoder) ([][]byte, error) { return e.Logs(logs, typed, time.Now()) })
}

// Traces is Logs for spans.
func (w *Writer) Traces(ctx context.Context, traces ptrace.Traces, typed *format.Typed) error {
	return w.write(ctx, func(e *format.Encoder) ([][]byte, error) { return e.Traces(traces, typed, time.Now()) })
}

// Metrics is Logs for data points.
func (w *Writer) Metrics(ctx context.Context, metrics pmetric.Metrics) error {
	return w.write(ctx, func(e *format.Encoder) ([][]byte, error) { return e.Metrics(metrics, time.Now()) })
}

func (w *Writer) write(ctx context.Context, encode func(*format.Encoder) ([][]byte, error)) error {
	return w.room.encode(ctx, func() ([][]byte, error) {
		encoder := w.encoders.Get().(*format.Encoder)
		chunks, err := encode(encoder)
		w.encoders.Put(encoder)
		return chunks, err
	}, func(chunks [][]byte) error {
		return w.spool.Append(ctx, chunks, func(segment *spool.Segment, places []spool.Place) {
			w.plans.add(segment, places, chunks)
		})
	})
}

// Spooled is how many bytes wait in the spool.
func (w *Writer) Spooled() int64 { return w.spool.Used() }

// ErrLeftInSpool is wrapped by an error from Close that cost no data.
var ErrLeftInSpool = errors.New("records are left in the spool")

// Close stores what the spool holds. It gives up at the first failure, or when ctx ends.
func (w *Writer) Close(ctx context.Context) error {
	defer w.abort()
	defer context.AfterFunc(ctx, w.abort)()
	w.spool.Seal()
	close(w.closing)
	err := <-w.drained
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrLeftInSpool, err)
	}
	return errors.Join(err, w.spool.Close(), w.lake.Close())
}
