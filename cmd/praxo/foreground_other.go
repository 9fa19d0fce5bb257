//go:build !unix

package main

// inForeground is always true where there is no job control.
func inForeground() bool { return true }
