//go:build unix

package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// running is false for a process that has ended, even if no parent has collected it.
func running(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) && !strings.Contains(string(status), ") Z ")
}

// spawn has the server start a child that holds its pipes and ignores TERM.
func (h *host) spawn() (server, child int) {
	must(fmt.Sscan(h.text("spawn", "{}"), &server, &child))
	equal(h.t, "running", running(server) && running(child), true)
	return server, child
}

// mcp-orphans
func TestNoProcessIsLeft(t *testing.T) {
	each(t, []setup{olderStdio, newerStdio}, func(t *testing.T, s setup) {
		config, _ := s.start(t, script{})
		h := connect(t, config)
		_, child := h.spawn()
		failsWith(t, h.callError("die", "{}"), "out of cheese")
		eventually(t, "a dead server's child ends", func() bool { return !running(child) })

		server, child := h.spawn()
		h.call("deaf", "{}")
		h.client.Close()
		equal(t, "the server runs", running(server), false)
		eventually(t, "the child ends", func() bool { return !running(child) })
	})
}

// This runs again in a process of its own, where it can ignore SIGCHLD, count what is left, and be seen to print nothing.
func TestAsAGuest(t *testing.T) {
	const inner = "PRAXO_TEST_MCP_GUEST"
	if os.Getenv(inner) == "" {
		t.Parallel()
		command := exec.Command(must(os.Executable()), "-test.run=^TestAsAGuest$")
		command.Env = append(os.Environ(), inner+"=1")
		output, err := command.CombinedOutput()
		before, _, _ := strings.Cut(string(output), "coverage:")
		if err != nil || before != "PASS\n" {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	signal.Ignore(syscall.SIGCHLD)
	use := func(s setup) {
		t.Run(s.name, func(t *testing.T) {
			config, _ := s.start(t, script{})
			h := connect(t, config)
			failsWith(t, h.callError("die", "{}"))
			equal(t, "result", h.text("big", `{"n":1}`), "x")
			cancelled, cancel := context.WithCancel(t.Context())
			cancel()
			_, err := h.invoke(cancelled, h.tool("hang"), "{}")
			failsWith(t, err, "canceled")
			if s == olderStdio {
				server, child := h.spawn()
				h.client.Close()
				eventually(t, "both end", func() bool { return !running(server) && !running(child) })
			}
		})
	}
	goroutines := runtime.NumGoroutine()
	use(newerHTTP) // the runtime opens its poller
	descriptors := func() int { return len(must(os.ReadDir("/dev/fd"))) }
	open := descriptors()
	for _, s := range everySetup {
		use(s)
	}
	eventually(t, "no goroutine is left", func() bool { return runtime.NumGoroutine() <= goroutines })
	eventually(t, "no descriptor is left", func() bool { return descriptors() <= open })
}
