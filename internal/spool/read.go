package spool

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"syscall"

	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/disk"
)

// Damage is a stretch of a segment that cannot be read.
type Damage struct {
	Path         string
	Offset, Size int64
	Cause        string
	// Torn marks a last write that a crash cut short. It was never acked, so nothing is lost.
	Torn bool
}

func (d Damage) Error() string {
	return fmt.Sprintf("%s: %d bytes at offset %d: %s", d.Path, d.Size, d.Offset, d.Cause)
}

// Log tells the operator, once the rest of the segment has been dealt with.
func (d Damage) Log(logger *zap.Logger) {
	logger = logger.With(zap.String("file", d.Path), zap.Int64("offset", d.Offset), zap.Int64("bytes", d.Size))
	if d.Torn {
		logger.Info("The spool ended in a torn write, which was never acked")
		return
	}
	logger.WithOptions(zap.AddStacktrace(zap.FatalLevel)).Error(
		"Part of the spool is corrupt. The rest of the file is delivered, and the file is set aside", zap.String("cause", d.Cause))
}

// Reader reads entries from a segment that has ended. It serves one goroutine.
type Reader struct {
	segment *Segment
	file    disk.File
	buffer  []byte
}

// Open opens the segment for reading.
func (s *Segment) Open() (*Reader, error) {
	file, err := s.fs.Open(s.path)
	if err != nil {
		return nil, err
	}
	return &Reader{segment: s, file: file}, nil
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

// Read gives one entry, which is valid until the next call. The error for a damaged one is a Damage.
func (r *Reader) Read(place Place) ([]byte, error) {
	r.buffer = resized(r.buffer, headerSize+place.Size)
	_, err := r.file.ReadAt(r.buffer, place.Offset)
	if err != nil && !unreadable(err) {
		return nil, err
	}
	entry := r.buffer[headerSize:]
	if size, checksum, ok := parseHeader(r.buffer, place.Offset); err != nil || !ok || size != place.Size || checksum != crc32.Checksum(entry, castagnoli) {
		return nil, r.damage(place.Offset, place.end(), "the entry is not as it was written")
	}
	return entry, nil
}

// unreadable reports whether trying a read again is of no use.
func unreadable(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EIO)
}

func (r *Reader) damage(from, to int64, cause string) Damage {
	return Damage{Path: r.segment.path, Offset: from, Size: to - from, Cause: cause}
}

// Scan visits every sound entry in order, and lists the rest. Damage costs only the entries that it
// touches. An entry is valid only during its visit, and one that visit refuses counts as damaged.
func (r *Reader) Scan(visit func(Place, []byte) error) ([]Damage, error) {
	s := scan{Reader: r, end: r.segment.size}
	s.in = bufio.NewReaderSize(io.NewSectionReader(r.file, 0, s.end), 64<<10)
	for s.offset < s.end {
		start := s.offset
		if err := s.next(visit); unreadable(err) {
			return append(s.found, r.damage(start, s.end, err.Error())), nil
		} else if err != nil {
			return nil, err
		}
	}
	return s.found, nil
}

type scan struct {
	*Reader
	in          *bufio.Reader
	offset, end int64
	found       []Damage
}

// next reads one entry, or one stretch of damage.
func (s *scan) next(visit func(Place, []byte) error) error {
	start, blank := s.offset, true
	for ; s.end-s.offset >= headerSize; s.offset++ {
		header, err := s.in.Peek(headerSize)
		if err != nil {
			return err
		}
		if size, checksum, ok := parseHeader(header, s.offset); ok {
			if s.offset > start {
				s.found = append(s.found, s.damage(start, s.offset, "no entry starts here"))
			}
			return s.entry(Place{Offset: s.offset, Size: size}, checksum, visit)
		}
		blank = blank && [headerSize]byte(header) == [headerSize]byte{}
		_, _ = s.in.Discard(1) // just peeked
	}
	// A crash leaves part of a header, or zeros where the file grew before its data was written.
	s.endAt(start, blank, "no entry starts here")
	return nil
}

func (s *scan) entry(place Place, checksum uint32, visit func(Place, []byte) error) error {
	if place.end() > s.end {
		s.endAt(place.Offset, true, "")
		return nil
	}
	s.buffer = resized(s.buffer, headerSize+place.Size)
	if _, err := io.ReadFull(s.in, s.buffer); err != nil {
		return err
	}
	s.offset = place.end()
	if entry := s.buffer[headerSize:]; crc32.Checksum(entry, castagnoli) != checksum {
		s.found = append(s.found, s.damage(place.Offset, s.offset, "the entry does not match its checksum"))
	} else if err := visit(place, entry); err != nil {
		s.found = append(s.found, s.damage(place.Offset, s.offset, err.Error()))
	}
	return nil
}

// endAt gives up the rest of the segment.
func (s *scan) endAt(offset int64, torn bool, cause string) {
	if torn {
		cause = "the last write was cut short"
	}
	damage := s.damage(offset, s.end, cause)
	damage.Torn = torn
	s.found, s.offset = append(s.found, damage), s.end
}
