package dbstats

import (
	"fmt"
	"os"
	"sync"
)

// shelfMemory is about what a shelf holds before it turns to a file.
const shelfMemory = 1 << 20

// A shelf keeps texts from when a server gives them until a ledger has a use for them. Those of 16 servers
// could take gigabytes, and cannot wait to be read: the server's statement would time out. It is safe for concurrent use.
type shelf struct {
	mu      sync.Mutex
	file    *os.File // has no name, so that no crash leaves it behind
	written int64
	held    []byte // what follows
	// isStuck means that the temporary folder is of no use, and so the rest stays in memory.
	isStuck bool
}

// shelved is a text on a shelf. The zero value is empty.
type shelved struct {
	shelf  *shelf
	offset int64
	length int
}

func (s *shelf) put(text string) shelved {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) >= shelfMemory && !s.isStuck {
		s.isStuck = s.spill() != nil
	}
	offset := s.written + int64(len(s.held))
	s.held = append(s.held, text...)
	return shelved{s, offset, len(text)}
}

func (s *shelf) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "fresnel-stats-"); err != nil {
			return err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	if _, err := s.file.Write(s.held); err != nil {
		return err
	}
	s.written, s.held = s.written+int64(len(s.held)), s.held[:0]
	return nil
}

func (s *shelf) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing more is read from it
	}
}

func (t shelved) get() (string, error) {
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
