package sqlstore

import "sync"

// ForkGuard keeps a store's files from the children that a host forks. A child would share their locks, and
// go on holding them if its parent died.
type ForkGuard interface {
	// Lock keeps the process from forking until Unlock, which the same goroutine calls.
	sync.Locker
	// CloseInChild says, under the lock, whether a forked child closes the descriptor.
	CloseInChild(fd int, closes bool)
}

// Forks is set before any store is opened. The default suits a Go program, which never forks without exec.
var Forks ForkGuard = &noForks{}

type noForks struct{ sync.Mutex }

func (*noForks) CloseInChild(int, bool) {}
