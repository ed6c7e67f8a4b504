package main

import (
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/fresnel/fresnel/test/harness"
)

// install runs a function of test/install.sh, and returns the folder that those install in.
func install(function string) (tools string, err error) {
	root, err := harness.Root()
	if err != nil {
		return "", err
	}
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", "source test/install.sh; "+function)
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s failed: %w\n%s", function, err, output)
	}
	return filepath.Join(root, ".tools"), nil
}
