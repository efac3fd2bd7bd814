//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// group is the ID of a process group.
type group int

func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return group(cmd.Process.Pid), nil
}

func (g group) terminate() (asked bool) { return syscall.Kill(-int(g), syscall.SIGTERM) == nil }

func (g group) kill() { _ = syscall.Kill(-int(g), syscall.SIGKILL) } // fails if it is already gone

func (group) release() {}
