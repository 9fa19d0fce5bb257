//go:build unix

package transport

import (
	"os/exec"
	"syscall"
)

// group is a process group. Signalling one that is already empty fails, which is as good.
type group int

func startGroup(command *exec.Cmd) (group, error) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := start(command); err != nil {
		return 0, err
	}
	return group(command.Process.Pid), nil
}

func (g group) terminate() { _ = syscall.Kill(-int(g), syscall.SIGTERM) }

func (g group) kill() { _ = syscall.Kill(-int(g), syscall.SIGKILL) }
