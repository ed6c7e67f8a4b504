// Package shelf keeps texts out of memory, from when a source gives them until a task has a use for them. They cannot
// wait to be read, as the source's statement would time out.
package shelf

import (
	"fmt"
	"os"
	"sync"

	"github.com/fresnel/fresnel/internal/disk"
)

// mostHeld is about what a shelf holds before it turns to a file.
const mostHeld = 1 << 20

// Shelf is safe for concurrent use. Its zero value is empty, and the caller closes it.
type Shelf struct {
	mu      sync.Mutex
	file    *os.File
	written int64
	held    []byte // what follows
	// isStuck means that the temporary folder is of no use, and so the rest stays in memory.
	isStuck bool
}

// Text is one on a shelf. The zero value is empty.
type Text struct {
	shelf  *Shelf
	offset int64
	length int
}

// Put cannot fail.
func (s *Shelf) Put(text string) Text {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) >= mostHeld && !s.isStuck {
		s.isStuck = s.spill() != nil
	}
	offset := s.written + int64(len(s.held))
	s.held = append(s.held, text...)
	return Text{s, offset, len(text)}
}

func (s *Shelf) spill() (err error) {
	if s.file == nil {
		if s.file, err = disk.Scratch(); err != nil {
			return err
		}
	}
	if _, err := s.file.Write(s.held); err != nil {
		return err
	}
	s.written, s.held = s.written+int64(len(s.held)), s.held[:0]
	return nil
}

// Close frees its file.
func (s *Shelf) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing more is read from it
	}
}

// Get works until the shelf is closed.
func (t Text) Get() (string, error) {
	if t.length == 0 {
		return "", nil
	}
	s := t.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.offset >= s.written {
		return string(s.held[t.offset-s.written:][:t.length]), nil
	}
	text := make([]byte, t.length)
	if _, err := s.file.ReadAt(text, t.offset); err != nil {
		return "", fmt.Errorf("cannot read back from the temporary folder: %w", err)
	}
	return string(text), nil
}
