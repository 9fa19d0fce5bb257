package transport

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/internal/child"
)

// graceTime is how long a server has to exit after each of stdin's end, TERM and KILL.
const graceTime = time.Second

// process is a server's program with all that it starts. The pipes are ours and not os/exec's, so that waiting
// for the program never waits for a descendant that holds them.
type process struct {
	stdin, stdout *os.File
	stderr        io.Writer

	command  *exec.Cmd
	group    child.Group
	stop     func()        // ends the whole group, and returns when it is gone
	stopping chan struct{} // closed when stop begins
	exited   chan struct{} // closed when the program itself has ended
	drained  chan struct{} // closed when nobody holds stderr any more
}

func startProcess(newCommand func() (*exec.Cmd, error)) (_ *process, err error) {
	command, err := newCommand()
	if err != nil {
		return nil, err
	}
	var ours, theirs [3]*os.File
	defer func() {
		closeFiles(theirs[:]...)
		if err != nil {
			closeFiles(ours[:]...)
		}
	}()
	for i := range ours {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	ours[0], theirs[0] = theirs[0], ours[0]
	p := &process{
		stdin:    ours[0],
		stdout:   ours[1],
		stderr:   command.Stderr,
		command:  command,
		stopping: make(chan struct{}),
		exited:   make(chan struct{}),
		drained:  make(chan struct{}),
	}
	command.Stdin, command.Stdout, command.Stderr = theirs[0], theirs[1], theirs[2]
	if p.group, err = child.Start(p.command); err != nil {
		return nil, err
	}
	p.stop = sync.OnceFunc(func() { p.shutDown(ours[2]) })
	fault.Go(func() {
		defer close(p.drained)
		_, _ = io.Copy(p.stderr, ours[2]) // ends when the pipe does, for whatever reason
	}, nil)
	fault.Go(func() {
		_ = p.command.Wait() // in a host that ignores SIGCHLD this fails, but not before the program has ended
		close(p.exited)
		p.stop()
	}, nil)
	return p, nil
}

func (p *process) shutDown(stderr *os.File) {
	close(p.stopping)
	// On Windows a close waits for a write in progress, which only the steps below can end.
	fault.Go(func() { closeFiles(p.stdin) }, nil)
	awaitAll(p.exited)
	p.group.Terminate()
	awaitAll(p.exited, p.drained)
	p.group.Kill()
	_ = p.command.Process.Kill() // in case it has left its group
	awaitAll(p.exited, p.drained)
	closeFiles(stderr)
	// The last output can still be read, but a descendant that escaped cannot keep the reader for ever.
	_ = p.stdout.SetReadDeadline(time.Now().Add(graceTime))
}

// ending stops the process, and says how it ended.
func (p *process) ending() error {
	p.stop()
	select {
	case <-p.exited:
		if state := p.command.ProcessState; state != nil {
			return fmt.Errorf("the process ended (%s)", state)
		}
	default:
	}
	return errors.New("the process ended")
}

// awaitAll waits for the events, but no longer than graceTime.
func awaitAll(events ...<-chan struct{}) {
	deadline := time.After(graceTime)
	for _, event := range events {
		select {
		case <-event:
		case <-deadline:
			return
		}
	}
}

// closeFiles closes pipes, which have nothing to flush. A nil one is harmless.
func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
