package spool

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/disk"
)

// tail is the writing end of a segment. Spool.mu guards it.
type tail struct {
	file    disk.File
	buffer  *bufio.Writer // empty between calls
	timer   *time.Timer
	calls   int // that have written and not yet returned
	synced  int64
	syncing bool
	failed  error // of a sync. It is final: the kernel may have dropped the pages since
}

// Append returns nil once the entries would survive power loss. Concurrent calls share one fsync.
// If the spool is full it waits for room until ctx ends.
//
// Just before a successful return it calls stored, with the spool locked, to say where the entries
// lie. Oldest gives a segment out only after every such call.
func (s *Spool) Append(ctx context.Context, entries [][]byte, stored func(*Segment, []Place)) error {
	var size int64
	for _, entry := range entries {
		if len(entry) > maxEntry {
			return ErrTooLarge
		}
		size += headerSize + int64(len(entry))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	segment, err := s.admit(ctx, size)
	if err != nil {
		return err
	}
	segment.tail.calls++
	places, err := s.write(segment, entries)
	if err != nil || segment.size >= s.limits.SegmentSize {
		s.retire(segment)
	}
	if err == nil {
		err = s.sync(segment)
	}
	if err == nil {
		stored(segment, places)
	}
	segment.tail.calls--
	s.closeIfIdle(segment)
	return err
}

// admit gives the segment to write to, once there is room.
func (s *Spool) admit(ctx context.Context, size int64) (*Segment, error) {
	err := s.await(ctx, func() bool {
		// With no ended segment to wait for, a batch larger than the room would wait for ever.
		return s.sealed || s.used+size <= s.limits.MaxSize || len(s.segments) == 0 || s.segments[0] == s.active
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %s holds %s of at most %s", ErrFull, s.folder, bytesize.Size(s.used), bytesize.Size(s.limits.MaxSize))
	case s.sealed:
		return nil, ErrClosed
	case s.active != nil:
		return s.active, nil
	}
	segment := newSegment(s.fs, s.folder)
	file, err := s.fs.Create(segment.path, 0o600)
	if err != nil {
		return nil, err
	}
	if err := disk.Sync(s.fs, s.folder); err != nil {
		return nil, errors.Join(err, file.Close(), s.fs.Remove(segment.path))
	}
	segment.tail = &tail{file: file, buffer: bufio.NewWriterSize(file, 16<<10)}
	segment.tail.timer = time.AfterFunc(s.limits.SegmentAge, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.retire(segment)
	})
	s.segments, s.active = append(s.segments, segment), segment
	return segment, nil
}

func (s *Spool) write(segment *Segment, entries [][]byte) ([]Place, error) {
	start, buffer := segment.size, segment.tail.buffer
	places := make([]Place, len(entries))
	for i, entry := range entries {
		places[i] = Place{Offset: segment.size, Size: len(entry)}
		// Flush reports the errors of both writes.
		_, _ = buffer.Write(appendHeader(buffer.AvailableBuffer(), segment.size, entry))
		_, _ = buffer.Write(entry)
		s.resize(segment, places[i].end())
	}
	if err := buffer.Flush(); err != nil {
		return nil, errors.Join(err, s.cut(segment, start))
	}
	return places, nil
}

// sync waits until what the segment holds now is on disk. One caller at a time does the fsync, for
// all who wrote before it began.
func (s *Spool) sync(segment *Segment) error {
	t, end := segment.tail, segment.size
	for t.synced < end && t.failed == nil {
		if t.syncing {
			s.changed.Wait()
			continue
		}
		t.syncing = true
		covered := segment.size
		s.mu.Unlock()
		err := t.file.Sync()
		s.mu.Lock()
		t.syncing = false
		if err == nil {
			t.synced = covered
		} else {
			t.failed = errors.Join(err, s.cut(segment, t.synced))
			s.retire(segment)
		}
		s.changed.Broadcast()
	}
	if t.synced < end {
		return t.failed
	}
	return nil
}

// cut takes refused entries back: their senders will send them again, and recovery would store both.
func (s *Spool) cut(segment *Segment, size int64) error {
	s.resize(segment, size)
	// No sync here: it could use up the error that a caller who waits for its own sync must see.
	return segment.tail.file.Truncate(size)
}

func (s *Spool) resize(segment *Segment, size int64) {
	s.used += size - segment.size
	segment.size = size
}

// Roll ends the open segment if no other waits, so that Oldest gives it. A reader that rolls when it
// is idle gets entries soon, and an outage still leaves few files.
func (s *Spool) Roll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.segments) == 1 {
		s.retire(s.active)
	}
}

// retire makes later entries go to a new segment.
func (s *Spool) retire(segment *Segment) {
	if segment != nil && segment == s.active {
		s.active = nil
		segment.tail.timer.Stop()
		s.closeIfIdle(segment)
	}
}

func (s *Spool) closeIfIdle(segment *Segment) {
	if segment != s.active && segment.tail.calls == 0 {
		_ = segment.tail.file.Close() // every acked byte is synced, so this can lose nothing
		segment.tail = nil
		// Each refusal by a full disk leaves an empty segment, and no limit on bytes would bound those.
		if segment.size == 0 && s.fs.Remove(segment.path) == nil {
			s.segments = slices.DeleteFunc(s.segments, func(other *Segment) bool { return other == segment })
		}
		s.changed.Broadcast()
	}
}
