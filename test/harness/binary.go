// Package harness runs the built binaries as a user would, for tests and benchmarks.
// Everything that it starts listens on loopback only.
package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// The binaries that `make build` writes.
const (
	Fresnel = "fresnel"
	Agent   = "fresnel-agent"
)

// Root returns the top of the repository that holds the working directory.
func Root() (string, error) {
	folder, err := os.Getwd()
	for err == nil {
		if _, err := os.Stat(filepath.Join(folder, "builder-config.yaml")); err == nil {
			return folder, nil
		}
		if folder == filepath.Dir(folder) {
			return "", errors.New("run this from inside Fresnel's repository")
		}
		folder = filepath.Dir(folder)
	}
	return "", err
}

// Binary returns the absolute path of a built binary, in FRESNEL_BIN_DIR or else in bin/.
func Binary(name string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	folder := os.Getenv("FRESNEL_BIN_DIR")
	if folder == "" {
		folder = "bin"
	}
	// Each package's tests run in its own folder, so a relative path counts from the top.
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(root, folder)
	}
	path := filepath.Join(folder, name)
	// Looking at the file also makes `go test` drop its cached results when the binary changes.
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not built: run `make build`, or set FRESNEL_BIN_DIR (%w)", name, err)
	}
	return path, nil
}
