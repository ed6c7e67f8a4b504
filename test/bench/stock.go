package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/fresnel/fresnel/test/harness"
)

// buildStock returns the stock Collector, building it if it is absent or its manifest has changed.
func buildStock() (string, error) {
	root, err := harness.Root()
	if err != nil {
		return "", err
	}
	manifestPath := filepath.Join(root, "test", "bench", "stock-collector.yaml")
	manifest, err := os.ReadFile(manifestPath)
	if err != nil {
		return "", err
	}
	binary := filepath.Join(root, ".tools", "stock", "stock")
	stamp := binary + ".yaml"
	if builtFrom, err := os.ReadFile(stamp); err == nil && bytes.Equal(builtFrom, manifest) {
		return binary, nil
	}
	fmt.Fprintln(os.Stderr, "Building the stock Collector, which takes a few minutes the first time.")
	cmd := exec.Command("go", "tool", "builder", "--config", manifestPath)
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build the stock Collector: %w\n%s", err, output)
	}
	return binary, os.WriteFile(stamp, manifest, 0o600)
}
