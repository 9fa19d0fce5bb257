package main

import (
	"os"

	"github.com/libpraxo/libpraxo/config"
)

// environment gives the host's environment as it is now, which on Windows Go does not copy.
func environment() map[string]string { return config.Environ(os.Environ()) }

// flag stands where other systems have a descriptor. Here a queue has only its wake-up callback.
type flag struct{}

func newFlag() (flag, error) { return flag{}, nil }
func (flag) set(bool)        {}
func (flag) descriptor() int { return -1 }
func (flag) close()          {}
