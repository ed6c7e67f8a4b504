// Package laketest helps test what reads or writes a lake.
package laketest

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"sync"
	"testing/fstest"

	"github.com/fresnel/fresnel/internal/lake/store"
)

// Bucket is a read-only store in memory that notes what it is asked for.
type Bucket struct {
	store.Store // nil: a reader that writes fails its test
	Files       fstest.MapFS

	mu             sync.Mutex
	listed, opened []string
}

// NewBucket returns a bucket that holds the given contents, by name.
func NewBucket(contents map[string][]byte) *Bucket {
	b := &Bucket{Files: fstest.MapFS{}}
	for name, data := range contents {
		b.Files[name] = &fstest.MapFile{Data: data}
	}
	return b
}

// Requests returns the folders listed and the files opened since the last call, sorted.
func (b *Bucket) Requests() (listed, opened []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	listed, opened = b.listed, b.opened
	b.listed, b.opened = nil, nil
	slices.Sort(listed)
	slices.Sort(opened)
	return listed, opened
}

func (b *Bucket) note(requests *[]string, name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*requests = append(*requests, name)
}

// Open implements store.Store.
func (b *Bucket) Open(_ context.Context, name string) (io.ReadCloser, error) {
	b.note(&b.opened, name)
	data, err := b.Files.ReadFile(name)
	return io.NopCloser(bytes.NewReader(data)), err
}

// ReaderAt implements store.Store.
func (b *Bucket) ReaderAt(_ context.Context, name string) io.ReaderAt {
	b.note(&b.opened, name)
	return bytes.NewReader(b.Files[name].Data)
}

// List implements store.Store.
func (b *Bucket) List(_ context.Context, folder string) iter.Seq2[store.Entry, error] {
	b.note(&b.listed, folder)
	return func(yield func(store.Entry, error) bool) {
		entries, _ := fs.ReadDir(b.Files, path.Clean(folder)) // a missing folder is empty
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil {
				yield(store.Entry{}, err)
				return
			}
			name := path.Join(folder, entry.Name())
			if !yield(store.Entry{Name: name, IsFolder: entry.IsDir(), Size: info.Size(), Modified: info.ModTime()}, nil) {
				return
			}
		}
	}
}

// LocalPath implements store.Store.
func (*Bucket) LocalPath(string) (string, bool) { return "", false }

// String implements store.Store.
func (*Bucket) String() string { return "s3://test" }
