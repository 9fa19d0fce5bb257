//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// Group is a process group. Signalling one that is already empty fails, which is as good.
type Group int

// Start starts a program in a group of its own.
func Start(command *exec.Cmd) (Group, error) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := start(command); err != nil {
		return 0, err
	}
	return Group(command.Process.Pid), nil
}

// Terminate asks the processes to end.
func (g Group) Terminate() { _ = syscall.Kill(-int(g), syscall.SIGTERM) }

// Kill ends the processes. It is the last use of a group.
func (g Group) Kill() { _ = syscall.Kill(-int(g), syscall.SIGKILL) }
