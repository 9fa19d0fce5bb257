package child

import (
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// start starts a child with no signal blocked. It would inherit the mask of this thread, and in a C host the
// library's threads block all that they can.
func start(command *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var none, previous unix.Sigset_t
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &none, &previous); err != nil {
		return err
	}
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil) }() // as the first did, it succeeds
	return command.Start()
}
