//go:build !linux

package harness

import "os/exec"

// dieWithParent needs Linux. Elsewhere, only a test's cleanup ends its servers.
func dieWithParent(*exec.Cmd) {}
