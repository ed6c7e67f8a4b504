package harness

import (
	"os/exec"
	"syscall"
)

// dieWithParent leaves no server behind when a test binary times out or is killed.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
