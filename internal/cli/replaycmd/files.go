package replaycmd

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/disk"
)

// files replays files and directories. One that nobody named need not exist.
func (r *replay) files(ctx context.Context, paths []string, named bool) error {
	for _, path := range paths {
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) && !named {
			continue
		}
		files := []string{path}
		if err == nil && info.IsDir() {
			files, _, err = deadletter.Files(disk.OS, path)
		}
		for i := 0; err == nil && i < len(files); i++ {
			err = r.file(ctx, files[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) file(ctx context.Context, path string) error {
	all, err := deadletter.ReadFile(disk.OS, path)
	if err != nil {
		r.leave("a file cannot be read", err)
		return nil
	}
	kept, err := r.deliver(ctx, path, all)
	if len(kept) < len(all) {
		err = errors.Join(err, deadletter.RewriteFile(disk.OS, path, kept))
	}
	return err
}
