package disktest

import (
	"bytes"
	"maps"
	"slices"
	"syscall"
)

// file is an open node. Writes append.
type file struct {
	fs   *FS
	name string
	node *node
	read int64
}

func (f *file) Write(p []byte) (n int, err error) {
	err = f.fs.change("write", f.name, func() error {
		n = int(min(int64(len(p)), f.fs.free))
		f.node.data, f.fs.free = append(f.node.data, p[:n]...), f.fs.free-int64(n)
		if n < len(p) {
			return syscall.ENOSPC
		}
		return nil
	})
	return n, err
}

func (f *file) Truncate(size int64) error {
	return f.fs.change("truncate", f.name, func() error {
		f.fs.free += int64(len(f.node.data)) - size
		f.node.data = slices.Clip(f.node.data[:size]) // syncedData may share what lies beyond
		return nil
	})
}

// Sync covers only what was there when it was called, which is all that fsync promises.
func (f *file) Sync() error {
	f.fs.mu.Lock()
	data, names := f.node.data, maps.Clone(f.node.names)
	f.fs.mu.Unlock()
	return f.fs.change("sync", f.name, func() error {
		f.node.syncedData = data
		// Another sync of the folder may have finished since, and this one must not undo it.
		for name, child := range names {
			if f.node.names[name] == child {
				f.node.syncedNames[name] = child
			}
		}
		maps.DeleteFunc(f.node.syncedNames, func(name string, _ *node) bool { return names[name] == nil && f.node.names[name] == nil })
		return nil
	})
}

func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.fs.look("read", f.name, func() error {
		n, err = bytes.NewReader(f.node.data).ReadAt(p, offset)
		return err
	})
	return n, err
}

func (f *file) Read(p []byte) (int, error) {
	n, err := f.ReadAt(p, f.read)
	f.read += int64(n)
	return n, err
}

func (*file) Close() error { return nil }
