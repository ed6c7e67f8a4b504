// Package disktest has a file system in memory that can lose power and run out of space.
package disktest

import (
	"errors"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
)

// ErrGone is what a process gets from the file system after Kill or LosePower.
var ErrGone = errors.New("the process is gone")

// FS is one process's view of a disk. Paths are absolute.
type FS struct {
	*device
	gone  bool
	locks map[string]bool
	hook  func(op, name string) error
}

// device is what outlives a process.
type device struct {
	mu   sync.Mutex
	root *node
	free int64
}

// node is a file or a folder, as it looks now and as it was last synced.
type node struct {
	data, syncedData   []byte
	names, syncedNames map[string]*node // nil for a file
}

func newFolder() *node { return &node{names: map[string]*node{}, syncedNames: map[string]*node{}} }

// New gives an empty disk with room for anything.
func New() *FS { return mount(&device{root: newFolder(), free: 1 << 60}) }

func mount(d *device) *FS { return &FS{device: d, locks: map[string]bool{}} }

// Before sets a function that runs ahead of each operation that changes the disk: create, write,
// truncate, sync, mkdir, rename or remove. It may block, and its error fails the operation.
func (f *FS) Before(hook func(op, name string) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hook = hook
}

// SetFree says how many more bytes can be written.
func (f *FS) SetFree(bytes int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.free = bytes
}

// Kill ends the process, and gives the next one's view. What was not synced is still there, and still at risk.
func (f *FS) Kill() *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.gone = true
	return mount(f.device)
}

// LosePower ends the process, and gives the disk after a restart. With no source of chance, all that
// was not synced is lost. With one, each unsynced name may last, and so may the start of unsynced data.
func (f *FS) LosePower(chance *rand.Rand) *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.gone = true
	return mount(&device{root: f.root.survivor(chance), free: f.free})
}

func (n *node) survivor(chance *rand.Rand) *node {
	if n.names == nil {
		data := n.syncedData
		if unsynced := len(n.data) - len(data); chance != nil && unsynced > 0 {
			data = n.data[:len(data)+chance.IntN(unsynced+1)]
		}
		return &node{data: slices.Clone(data), syncedData: slices.Clone(data)}
	}
	folder, either := newFolder(), maps.Clone(n.syncedNames)
	maps.Copy(either, n.names)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		child := n.syncedNames[name]
		if chance != nil && chance.IntN(2) == 0 {
			child = n.names[name]
		}
		if child != nil {
			folder.names[name] = child.survivor(chance)
		}
	}
	folder.syncedNames = maps.Clone(folder.names)
	return folder
}

// Files gives every file under a folder, by path.
func (f *FS) Files(folder string) map[string][]byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	files := map[string][]byte{}
	var walk func(string, *node)
	walk = func(path string, n *node) {
		if n.names == nil {
			files[path] = slices.Clone(n.data)
		}
		for name, child := range n.names {
			walk(filepath.Join(path, name), child)
		}
	}
	if n := f.find(folder); n != nil {
		walk(folder, n)
	}
	return files
}

// Damage changes a file's bytes behind the back of whoever has it open.
func (f *FS) Damage(name string, change func([]byte) []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.find(name)
	n.data = change(slices.Clone(n.data))
	n.syncedData = slices.Clone(n.data)
}

func (d *device) find(path string) *node {
	if path == filepath.Dir(path) {
		return d.root
	}
	if parent := d.find(filepath.Dir(path)); parent != nil {
		return parent.names[filepath.Base(path)]
	}
	return nil
}
