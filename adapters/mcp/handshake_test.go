package mcp_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp"
)

// mcp-generations
func TestGenerations(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, f := s.start(t, script{})
		equal(t, "result", connect(t, server).text("big", `{"n":1}`), "x")
		equal(t, "probes", f.count("server/discover"), 1)
		equal(t, "initialized", f.count("initialize") == 1, !s.newer)
	})
}

func TestProbeErrors(t *testing.T) {
	each(t, []setup{olderStdio, olderHTTP}, func(t *testing.T, s setup) {
		for refusal, fallsBack := range map[string]bool{
			`{"code":-32602,"message":"not initialized"}`:                           true,
			`{"code":-32022,"message":"sorry","data":{"supported":["2025-06-18"]}}`: true,
			`{"code":-32022,"message":"sorry","data":{"supported":["2031-01-01"]}}`: false,
			`{"code":-32021,"message":"sorry"}`:                                     false,
		} {
			server, f := s.start(t, script{Probe: refusal, JSON: true})
			err := connect(t, server).listError()
			equal(t, refusal+" falls back", f.count("initialize") == 1 && err == nil, fallsBack)
			if !fallsBack {
				failsWith(t, err, "sorry")
			}
		}
	})
}

// mcp-probe-kills
func TestProbeKillsOrIsIgnored(t *testing.T) {
	each(t, []setup{olderStdio, olderHTTP}, func(t *testing.T, s setup) {
		for _, probe := range []string{"exit", "ignore"} {
			server, f := s.start(t, script{Probe: probe})
			server.StartupTimeoutMs = 6000
			h := connect(t, server)
			equal(t, "tools", h.has("echo"), true)
			if !s.http {
				equal(t, "processes", f.count("start"), 2)
				failsWith(t, h.callError("die", "{}"))
				equal(t, "tools after a death", h.has("echo"), true)
				equal(t, "probes", f.count("server/discover"), 1)
			}
		}
	})
}

func TestNewerServerThatStartsSlowly(t *testing.T) {
	each(t, []setup{newerStdio, newerHTTP}, func(t *testing.T, s setup) {
		// The probe gets a quarter of the time, and the two attempts after it need less than the rest.
		server, _ := s.start(t, script{Delay: 2100 * time.Millisecond})
		server.StartupTimeoutMs = 8000
		equal(t, "tools", connect(t, server).has("echo"), true)
	})
}

func TestPinnedProtocol(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		right, wrong, never := "2025-06-18", "2026-07-28", "server/discover"
		if s.newer {
			right, wrong, never = wrong, right, "initialize"
		}
		server, f := s.start(t, script{})
		server.Protocol = right
		equal(t, "tools", connect(t, server).has("echo"), true)
		equal(t, never, f.count(never), 0)
		server.Protocol = wrong
		failsWith(t, connect(t, server).listError(), "2026-07-28")
	})
}

func TestMissingServer(t *testing.T) {
	failsWith(t, connect(t, mcp.Server{Command: "no-such-program"}).listError(), "no-such-program", "PATH")
	server := program("crash")
	server.Env["TOKEN"] = "tok-12345"
	lacks(t, failsWith(t, connect(t, server).listError(), "exit status 1", "cannot open the database with [redacted]"), "tok-12345")
	server.Cwd = "no-such-folder"
	failsWith(t, connect(t, server).listError(), `cwd "no-such-folder"`)
}

func TestServerThatHangsAtStart(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		first := map[bool]string{false: "initialize", true: "server/discover"}[s.newer]
		for _, method := range []string{first, "tools/list"} {
			server, _ := s.start(t, script{Hang: method})
			server.StartupTimeoutMs = 1500
			message := failsWith(t, connect(t, server).listError(), "1500 ms (startupTimeoutMs)")
			if !s.http {
				contains(t, message, "stderr ends: starting")
			}
		}
	})
}

func TestCancelledStartDoesNotFailOtherRuns(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, f := s.start(t, script{Delay: 500 * time.Millisecond})
		h := connect(t, server)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		_, err := h.client.Tools(ctx, nil, nil)
		equal(t, "the context's error", errors.Is(err, context.DeadlineExceeded), true)
		equal(t, "tools", h.has("echo"), true)
		equal(t, "probes", f.count("server/discover"), 1)
	})
}
