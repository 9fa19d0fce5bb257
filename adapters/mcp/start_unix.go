//go:build unix && !linux

package mcp

import "os/exec"

func start(command *exec.Cmd) error { return command.Start() }
