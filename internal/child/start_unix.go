//go:build unix && !linux

package child

import "os/exec"

func start(command *exec.Cmd) error { return command.Start() }
