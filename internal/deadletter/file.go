package deadletter

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/fresnel/fresnel/internal/disk"
)

const suffix = ".letters.jsonl"

// fileName follows from all but the letters' times and causes, so that a batch which is tried again
// replaces its own file, and no other.
func fileName(letters []Letter) string {
	hash := xxh3.New()
	for _, l := range letters {
		fmt.Fprintf(hash, "%q %q %q %q %v %q %q %d ", l.Component, l.Signal, l.Encoding, l.Topic, l.Position, l.Key, l.Headers, len(l.Value))
		_, _ = hash.Write(l.Value) // a hash never fails
	}
	return fmt.Sprintf("%x%s", hash.Sum128().Bytes(), suffix)
}

// Files lists the letter files in a folder, with their total size. A folder that is not there has none.
func Files(fsys disk.FS, folder string) (paths []string, size int64, err error) {
	entries, err := fsys.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	for _, entry := range entries {
		// A replay may remove one meanwhile.
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), suffix) {
			paths, size = append(paths, filepath.Join(folder, entry.Name())), size+info.Size()
		}
	}
	return paths, size, err
}

// ReadFile gives a file's letters.
func ReadFile(fsys disk.FS, path string) (letters []Letter, err error) {
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for lines := json.NewDecoder(file); ; {
		var l Letter
		if err = lines.Decode(&l); errors.Is(err, io.EOF) {
			return letters, nil
		} else if err == nil {
			err = l.Check()
		}
		if err != nil {
			return nil, fmt.Errorf("%s: letter %d: %w", path, len(letters)+1, err)
		}
		letters = append(letters, l)
	}
}

// RewriteFile leaves only some letters in a file, and removes it if that is none.
func RewriteFile(fsys disk.FS, path string, letters []Letter) error {
	if len(letters) == 0 {
		return fsys.Remove(path)
	}
	_, err := writeFile(fsys, path, letters)
	return err
}

// writeFile stores letters as JSON lines.
func writeFile(fsys disk.FS, path string, letters []Letter) (size int64, err error) {
	err = disk.WriteFile(fsys, path, 0o600, func(file io.Writer) error {
		out := bufio.NewWriterSize(file, 64<<10)
		for _, l := range letters {
			n, err := writeLine(out, l)
			if size += int64(n); err != nil {
				return err
			}
		}
		return out.Flush()
	})
	return size, err
}

// writeLine streams the value, which is the last member and is often a letter for its size alone.
func writeLine(out *bufio.Writer, l Letter) (size int, err error) {
	value := l.Value
	l.Value = value[:0]
	line, err := json.Marshal(l)
	if err != nil {
		return 0, err
	}
	end := len(line) - len(`"}`)
	_, _ = out.Write(line[:end]) // out keeps its first error
	text := base64.NewEncoder(base64.StdEncoding, out)
	_, _ = text.Write(value)
	_ = text.Close()
	_, err = out.Write(append(line[end:], '\n'))
	return len(line) + base64.StdEncoding.EncodedLen(len(value)) + 1, err
}
