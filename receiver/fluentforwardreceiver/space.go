package fluentforwardreceiver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/edsrzf/mmap-go"
	"golang.org/x/sync/semaphore"

	"github.com/fresnel/fresnel/internal/sleep"
)

// space is the room, in memory and on disk, for bytes that were received and not yet delivered.
//
// How long such bytes stay is up to their sender, so nobody queues for this memory: who finds it
// taken goes to disk. Stalled senders can therefore slow the others, but not stop them.
type space struct {
	room

	disk      *semaphore.Weighted
	config    SpillConfig
	patience  time.Duration
	pipeline  *pipeline
	telemetry *telemetry
}

func newSpace(cfg *Config, p *pipeline, t *telemetry) *space {
	return &space{
		room:      newRoom(int64(cfg.Limits.Memory) / 2),
		disk:      semaphore.NewWeighted(int64(cfg.Spill.MaxSize)),
		config:    cfg.Spill,
		patience:  cfg.ReadTimeout,
		pipeline:  p,
		telemetry: t,
	}
}

// room is memory that is taken if it is free, and never queued for.
type room struct {
	memory    *semaphore.Weighted
	maxBuffer int64 // the largest single buffer
}

func newRoom(size int64) room {
	return room{memory: semaphore.NewWeighted(size), maxBuffer: size / 2}
}

// buffer is memory that is charged to a room. Its bytes are never overwritten.
type buffer struct {
	data    []byte
	charged int64
}

// resize moves b's data to new memory of the given capacity, if there is room for that.
func (r room) resize(b *buffer, capacity int64) bool {
	if capacity > r.maxBuffer || !r.memory.TryAcquire(capacity) {
		return false
	}
	data := append(make([]byte, 0, capacity), b.data...)
	r.release(b)
	*b = buffer{data, capacity}
	return true
}

func (r room) release(b *buffer) {
	if b.charged > 0 {
		r.memory.Release(b.charged)
	}
	*b = buffer{}
}

// await repeats try until it finds room. While the pipeline pushes back, a lack of room is just
// more back-pressure. Otherwise the holders may all be waiting for each other, so it gives up.
func (s *space) await(ctx context.Context, try func() error) error {
	const pause = 100 * time.Millisecond
	for waited := time.Duration(0); ; waited += pause {
		err := try()
		if err == nil {
			return nil
		}
		if s.pipeline.stuck() {
			waited = 0
		}
		if waited >= s.patience || !sleep.For(ctx, pause) {
			return refuse(reasonNoSpace, "a frame fits neither in limits::memory nor in a spill file: %v", err)
		}
	}
}

// spillFile holds one frame or payload. It is read through a mapping, so that the same code
// decodes it, from pages that the kernel can take back at any time.
type spillFile struct {
	space    *space
	file     *os.File
	unlinked bool
	size     int64
	mapping  mmap.MMap
}

func (s *space) newSpillFile() (*spillFile, error) {
	file, err := os.CreateTemp(s.config.Directory, "fluent-forward-*.spill")
	if err != nil {
		return nil, err
	}
	// Without a name, the file cannot outlive a crash. Windows refuses this until it is closed.
	return &spillFile{space: s, file: file, unlinked: os.Remove(file.Name()) == nil}, nil
}

func (f *spillFile) append(ctx context.Context, b []byte) error {
	s, size := f.space, int64(len(b))
	return s.await(ctx, func() error {
		if !s.disk.TryAcquire(size) {
			return fmt.Errorf("spill::max_size (%v) is used up", s.config.MaxSize)
		}
		if _, err := f.file.WriteAt(b, f.size); err != nil {
			s.disk.Release(size)
			return err
		}
		f.size += size
		s.telemetry.FluentForwardSpilled.Add(ctx, size)
		return nil
	})
}

// block maps the file. The block is valid until close.
func (f *spillFile) block() (block, error) {
	var err error
	if f.mapping, err = mmap.Map(f.file, mmap.RDONLY, 0); err != nil {
		return block{}, refuse(reasonNoSpace, "cannot map a spill file: %v", err)
	}
	return block{data: f.mapping[:f.size], borrowed: true}, nil
}

func (f *spillFile) close() {
	if f == nil {
		return
	}
	var err error
	if f.mapping != nil {
		err = f.mapping.Unmap()
	}
	err = errors.Join(err, f.file.Close())
	if !f.unlinked {
		err = errors.Join(err, os.Remove(f.file.Name()))
	}
	if err != nil {
		f.space.telemetry.warn("Cannot remove a spill file", "", "", err)
	}
	f.space.disk.Release(f.size)
}

// block is received bytes.
type block struct {
	data []byte
	// borrowed data is about to be unmapped: whatever outlives the block must be a copy.
	borrowed bool
}
