//go:build unix && !linux

package transport

import "os/exec"

func start(command *exec.Cmd) error { return command.Start() }
