// Package disk is the file system as the spool and the lake use it. It is an interface so that
// tests can lose power, or run out of space, between any two operations.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

// ErrLocked means that something else holds a lock.
var ErrLocked = errors.New("locked")

// FS promises only what POSIX does: data lasts once its file is synced, and a name once its
// folder is.
type FS interface {
	// Create opens an empty file for writing, replacing any file of that name.
	Create(name string, perm fs.FileMode) (File, error)
	// Open opens a file for reading, or a file or a folder for Sync.
	Open(name string) (File, error)
	Mkdir(name string, perm fs.FileMode) error
	Rename(from, to string) error
	Remove(name string) error
	Stat(name string) (fs.FileInfo, error)
	// ReadDir lists a folder in order of name.
	ReadDir(name string) ([]fs.DirEntry, error)
	// Lock takes a lock that ends with the process, or fails at once with ErrLocked.
	Lock(name string) (io.Closer, error)
}

// File is an open file or folder.
type File interface {
	io.ReadWriteCloser
	io.ReaderAt
	Sync() error
	Truncate(size int64) error
}

// OS is the real file system.
var OS FS = osFS{}

type osFS struct{}

func (osFS) Create(name string, perm fs.FileMode) (File, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
}

func (osFS) Open(name string) (File, error)             { return os.Open(name) }
func (osFS) Mkdir(name string, perm fs.FileMode) error  { return os.Mkdir(name, perm) }
func (osFS) Rename(from, to string) error               { return os.Rename(from, to) }
func (osFS) Remove(name string) error                   { return os.Remove(name) }
func (osFS) Stat(name string) (fs.FileInfo, error)      { return os.Stat(name) }
func (osFS) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(name) }

func (osFS) Lock(name string) (io.Closer, error) {
	lock := flock.New(name)
	taken, err := lock.TryLock()
	if err == nil && !taken {
		err = ErrLocked
	}
	return lock, err
}

// Sync makes a file's data, or the names in a folder, survive power loss.
func Sync(fsys FS, name string) error {
	f, err := fsys.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// SyncPath makes the names that lead to a folder, and those in it, survive power loss. It does not
// trust a folder that is already there: a process may have been killed between making and syncing it.
func SyncPath(fsys FS, folder string) error {
	if err := Sync(fsys, folder); err != nil {
		return err
	}
	for parent := filepath.Dir(folder); parent != folder; folder, parent = parent, filepath.Dir(parent) {
		err := Sync(fsys, parent)
		// A folder that we cannot read, or that lies on a read-only image, holds nothing that we made.
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EINVAL) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// MkdirAll makes a folder and its parents. They last after SyncPath.
func MkdirAll(fsys FS, folder string, perm fs.FileMode) error {
	err := fsys.Mkdir(folder, perm)
	if parent := filepath.Dir(folder); errors.Is(err, fs.ErrNotExist) && parent != folder {
		if err = MkdirAll(fsys, parent, 0o755); err == nil {
			err = fsys.Mkdir(folder, perm)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// WriteFile makes a file appear whole or not at all, and last. The folder must exist. The temporary
// name follows from the final one, so that trying again also clears away what a crash left.
func WriteFile(fsys FS, name string, perm fs.FileMode, write func(io.Writer) error) error {
	folder := filepath.Dir(name)
	temporary := filepath.Join(folder, "."+filepath.Base(name)+".tmp")
	f, err := fsys.Create(temporary, perm)
	if err != nil {
		return err
	}
	if err = write(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = fsys.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, fsys.Remove(temporary))
	}
	return SyncPath(fsys, folder)
}
