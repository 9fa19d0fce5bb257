package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// echoTime is how long after a signal another counts as the same one.
const echoTime = 250 * time.Millisecond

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
			skipEchoes(signals)
			s, open = <-signals
		}
		if !open {
			return
		}
		force(exitSignal + exitStatus(s.(syscall.Signal)))
		ask(nil)
		skipEchoes(signals)
		signal.Stop(signals)
	}()
	return stopSignals{asked, forced, func() {
		signal.Stop(signals)
		close(signals)
	}}
}

// skipEchoes drops the signals that come right after one. timeout(1) sends each twice, and so in effect does a wrapper
// that passes on the terminal's Ctrl-C.
func skipEchoes(signals <-chan os.Signal) {
	for over, open := time.After(echoTime), true; open; {
		select {
		case _, open = <-signals:
		case <-over:
			return
		}
	}
}

// status gives the exitStatus of the first signal, or nil if none came.
func (s stopSignals) status() error { return context.Cause(s.asked) }

// interrupted reports whether the first signal was Ctrl-C.
func (s stopSignals) interrupted() bool { return s.status() == exitSignal+exitStatus(syscall.SIGINT) }
