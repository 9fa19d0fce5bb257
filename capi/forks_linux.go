package main

// #include "forks.h"
import "C"

import (
	"runtime"

	"github.com/libpraxo/libpraxo/config"
)

func init() { config.GuardForks(forkGuard{}) }

// forkGuard holds a mutex that the host's fork takes too. The thread that locked it must unlock it.
type forkGuard struct{}

func (forkGuard) Lock() {
	runtime.LockOSThread()
	C.prx_lock_forks()
}

func (forkGuard) Unlock() {
	C.prx_unlock_forks()
	runtime.UnlockOSThread()
}

func (forkGuard) CloseInChild(fd int, closes bool) {
	C.prx_close_in_child(C.size_t(fd), C.bool(closes))
}
