// Package extsort sorts more than fits in memory, through a temporary file.
package extsort

import (
	"bufio"
	"bytes"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/fresnel/fresnel/internal/disk"
)

// blockSize is about what each run holds in memory while they are merged.
const blockSize = 64 << 10

// Sorter orders values by their keys' bytes. Those with one key stay in the order given.
type Sorter struct {
	memory int
	held   []byte
	items  []item

	spill *os.File
	ends  []int64 // of each run in it
}

// item is a key, and then its value, in held.
type item struct{ start, split, end int }

const itemSize = 24

// New gives a sorter that holds about so many bytes. The caller closes it.
func New(memory int) *Sorter { return &Sorter{memory: memory} }

// Add keeps no reference to its arguments.
func (s *Sorter) Add(key, value []byte) error {
	if size := len(s.held) + len(key) + len(value) + itemSize*len(s.items); size > s.memory && len(s.items) > 0 {
		if err := s.writeRun(); err != nil {
			return fmt.Errorf("cannot sort in the temporary folder: %w", err)
		}
	}
	start := len(s.held)
	s.held = append(append(s.held, key...), value...)
	s.items = append(s.items, item{start, start + len(key), len(s.held)})
	return nil
}

func (s *Sorter) sort() {
	slices.SortFunc(s.items, func(a, b item) int {
		if order := bytes.Compare(s.held[a.start:a.split], s.held[b.start:b.split]); order != 0 {
			return order
		}
		return a.start + a.end - b.start - b.end
	})
}

func (s *Sorter) writeRun() (err error) {
	if s.spill == nil {
		if s.spill, err = disk.Scratch(); err != nil {
			return err
		}
	}
	s.sort()
	out := s2.NewWriter(s.spill, s2.WriterBlockSize(blockSize), s2.WriterConcurrency(1))
	var sizes []byte
	for _, it := range s.items {
		sizes = binary.AppendUvarint(binary.AppendUvarint(sizes[:0], uint64(it.split-it.start)), uint64(it.end-it.start))
		_, _ = out.Write(sizes) // Close reports every error
		_, _ = out.Write(s.held[it.start:it.end])
	}
	if err := out.Close(); err != nil {
		return err
	}
	end, err := s.spill.Seek(0, io.SeekCurrent)
	s.ends, s.held, s.items = append(s.ends, end), s.held[:0], s.items[:0]
	return err
}

// Each visits the values in order. One is valid only during its visit.
func (s *Sorter) Each(visit func(value []byte) error) error {
	if s.spill != nil {
		return s.merge(visit)
	}
	s.sort()
	for _, it := range s.items {
		if err := visit(s.held[it.split:it.end]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sorter) merge(visit func(value []byte) error) error {
	if err := s.writeRun(); err != nil {
		return fmt.Errorf("cannot sort in the temporary folder: %w", err)
	}
	s.held, s.items = nil, nil
	var open runs
	var start int64
	for i, end := range s.ends {
		r := &run{number: i, in: bufio.NewReader(s2.NewReader(io.NewSectionReader(s.spill, start, end-start), s2.ReaderMaxBlockSize(blockSize)))}
		if err := r.next(); err != nil {
			return err
		}
		open, start = append(open, r), end
	}
	var value []byte
	for heap.Init(&open); len(open) > 0; {
		least := open[0]
		value = slices.Grow(value[:0], least.unread)[:least.unread]
		if _, err := io.ReadFull(least.in, value); err != nil {
			return err
		}
		if err := visit(value); err != nil {
			return err
		}
		switch err := least.next(); {
		case errors.Is(err, errRunEnded):
			heap.Pop(&open)
		case err != nil:
			return err
		default:
			heap.Fix(&open, 0)
		}
	}
	return nil
}

// Close frees the temporary file.
func (s *Sorter) Close() error {
	if s.spill == nil {
		return nil
	}
	return s.spill.Close()
}

// run holds only its next key: with large values there are as many runs as values.
type run struct {
	number int
	in     *bufio.Reader
	key    []byte
	unread int // the size of the key's value
}

var errRunEnded = errors.New("the run has ended")

func (r *run) next() error {
	if _, err := r.in.Peek(1); errors.Is(err, io.EOF) {
		return errRunEnded
	}
	split, splitErr := binary.ReadUvarint(r.in)
	size, sizeErr := binary.ReadUvarint(r.in)
	r.key, r.unread = slices.Grow(r.key[:0], int(split))[:split], int(size-split)
	_, err := io.ReadFull(r.in, r.key)
	return errors.Join(splitErr, sizeErr, err)
}

// runs is a heap, with the least item on top.
type runs []*run

func (h runs) Len() int      { return len(h) }
func (h runs) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)   { *h = append(*h, r.(*run)) }

func (h runs) Less(i, j int) bool {
	order := bytes.Compare(h[i].key, h[j].key)
	return order < 0 || order == 0 && h[i].number < h[j].number
}

func (h *runs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
