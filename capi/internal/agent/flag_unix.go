//go:build unix

package agent

import "syscall"

// flag is a descriptor that is readable while it is raised.
type flag struct{ read, write int }

func newFlag() (flag, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := syscall.Pipe(ends[:]); err != nil {
		return flag{}, err
	}
	for _, end := range ends {
		syscall.CloseOnExec(end)
		_ = syscall.SetNonblock(end, true) // it cannot fail on a new pipe
	}
	return flag{ends[0], ends[1]}, nil
}

// set must change the state. The pipe then holds one byte or none, so neither call can fail.
func (f flag) set(raised bool) {
	var one [1]byte
	if raised {
		_, _ = syscall.Write(f.write, one[:])
	} else {
		_, _ = syscall.Read(f.read, one[:])
	}
}

func (f flag) descriptor() int { return f.read }

func (f flag) close() {
	_ = syscall.Close(f.read)
	_ = syscall.Close(f.write)
}
