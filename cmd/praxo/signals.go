package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// stopSignals says how urgently the user wants the command to end. A signal after the one that forces kills it.
type stopSignals struct {
	asked   context.Context // ends at the first signal
	forced  context.Context // ends at the second, or at a first that has nothing to wait for
	release func()          // gives the signals up
}

// watchSignals takes over the signals, so that MCP servers are stopped and leases released before the exit.
// With drains, SIGTERM and SIGHUP only ask, as Ctrl-C does.
func watchSignals(drains bool) stopSignals {
	forced, force := context.WithCancelCause(context.Background())
	asked, ask := context.WithCancelCause(forced)
	signals := make(chan os.Signal, 2)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed pipe is then an error, not the end
	go func() {
		s, open := <-signals
		if open && (s == os.Interrupt || drains) {
			ask(exitSignal + exitStatus(s.(syscall.Signal)))
			s, open = <-signals
		}
		if !open {
			return
		}
		signal.Stop(signals)
		force(exitSignal + exitStatus(s.(syscall.Signal)))
		ask(nil)
	}()
	return stopSignals{asked, forced, func() {
		signal.Stop(signals)
		close(signals)
	}}
}

// status gives the exitStatus of the first signal, or nil if none came.
func (s stopSignals) status() error { return context.Cause(s.asked) }

// interrupted reports whether the first signal was Ctrl-C.
func (s stopSignals) interrupted() bool { return s.status() == exitSignal+exitStatus(syscall.SIGINT) }
