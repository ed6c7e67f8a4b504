package disktest

import (
	"io"
	"io/fs"
	"path/filepath"
	"syscall"
	"testing/fstest"

	"github.com/fresnel/fresnel/internal/disk"
)

// look runs an operation with the disk locked.
func (f *FS) look(op, name string, do func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := ErrGone
	if !f.gone {
		err = do()
	}
	if err != nil && err != io.EOF { //nolint:errorlint // readers must get EOF bare
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return err
}

// change is look, after the hook.
func (f *FS) change(op, name string, do func() error) error {
	f.mu.Lock()
	hook := f.hook
	f.mu.Unlock()
	if hook != nil {
		if err := hook(op, name); err != nil {
			return &fs.PathError{Op: op, Path: name, Err: err}
		}
	}
	return f.look(op, name, do)
}

// link gives a name to a node, or takes the name away if the node is nil.
func (f *FS) link(name string, n *node) error {
	parent := f.find(filepath.Dir(name))
	switch {
	case parent == nil || n == nil && f.find(name) == nil:
		return fs.ErrNotExist
	case parent.names == nil:
		return syscall.ENOTDIR
	case n == nil:
		delete(parent.names, filepath.Base(name))
	default:
		parent.names[filepath.Base(name)] = n
	}
	return nil
}

// Create implements disk.FS.
func (f *FS) Create(name string, _ fs.FileMode) (disk.File, error) {
	created := &file{fs: f, name: name, node: new(node)}
	return created, f.change("create", name, func() error { return f.link(name, created.node) })
}

// Open implements disk.FS.
func (f *FS) Open(name string) (disk.File, error) {
	opened := &file{fs: f, name: name}
	return opened, f.look("open", name, func() error {
		if opened.node = f.find(name); opened.node == nil {
			return fs.ErrNotExist
		}
		return nil
	})
}

// Mkdir implements disk.FS.
func (f *FS) Mkdir(name string, _ fs.FileMode) error {
	return f.change("mkdir", name, func() error {
		if f.find(name) != nil {
			return fs.ErrExist
		}
		return f.link(name, newFolder())
	})
}

// Rename implements disk.FS.
func (f *FS) Rename(from, to string) error {
	return f.change("rename", to, func() error {
		moved := f.find(from)
		if moved == nil {
			return fs.ErrNotExist
		}
		if err := f.link(to, moved); err != nil {
			return err
		}
		return f.link(from, nil)
	})
}

// Remove implements disk.FS.
func (f *FS) Remove(name string) error {
	return f.change("remove", name, func() error {
		if n := f.find(name); n != nil {
			f.free += int64(len(n.data))
		}
		return f.link(name, nil)
	})
}

// listing shows nodes as the standard library's FileInfo and DirEntry.
func listing(nodes map[string]*node) fstest.MapFS {
	listed := fstest.MapFS{}
	for name, n := range nodes {
		if listed[name] = (&fstest.MapFile{Data: n.data}); n.names != nil {
			listed[name].Mode = fs.ModeDir
		}
	}
	return listed
}

// Stat implements disk.FS.
func (f *FS) Stat(name string) (info fs.FileInfo, err error) {
	err = f.look("stat", name, func() error {
		n := f.find(name)
		if n == nil {
			return fs.ErrNotExist
		}
		info, err = listing(map[string]*node{filepath.Base(name): n}).Stat(filepath.Base(name))
		return err
	})
	return info, err
}

// ReadDir implements disk.FS.
func (f *FS) ReadDir(name string) (entries []fs.DirEntry, err error) {
	err = f.look("readdir", name, func() error {
		n := f.find(name)
		if n == nil {
			return fs.ErrNotExist
		}
		entries, err = listing(n.names).ReadDir(".")
		return err
	})
	return entries, err
}

// Lock implements disk.FS.
func (f *FS) Lock(name string) (io.Closer, error) {
	return lock{f, name}, f.look("lock", name, func() error {
		if f.locks[name] {
			return disk.ErrLocked
		}
		f.locks[name] = true
		return nil
	})
}

type lock struct {
	fs   *FS
	name string
}

func (l lock) Close() error {
	return l.fs.look("unlock", l.name, func() error {
		delete(l.fs.locks, l.name)
		return nil
	})
}
