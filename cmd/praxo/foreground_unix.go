//go:build unix

package main

import "golang.org/x/sys/unix"

// inForeground reports whether the terminal is the command's, and not the shell's or another job's.
func inForeground() bool {
	owner, err := unix.IoctlGetInt(unix.Stderr, unix.TIOCGPGRP)
	group, _ := unix.Getpgid(0) // a process always has one
	return err == nil && owner == group
}
