package mcp_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

func forModel(err error) string { return fault.From(err, fault.MCP).ForModel }

func TestServersThatAreDownLeaveTheOthers(t *testing.T) {
	good, _ := newerHTTP.start(t, script{})
	h := connectAll(t, map[string]mcp.Server{"good": good, "srv": program("crash"), "gone": {Command: "no-such-program"}}, nil, jsontext.Limits{})
	for range 2 {
		tools, err := h.list()
		equal(t, "tools", len(tools), len(usualTools))
		failsWith(t, err, "cannot open the database", "no-such-program")
		contains(t, forModel(err), "unavailable", `"gone", "srv"`)
		lacks(t, forModel(err), "good", "database", "no-such-program")
	}
}

func TestRunsDoNotWaitOutAServerThatHungBefore(t *testing.T) {
	f, back := newFake(script{Newer: true}), make(chan struct{})
	var requests atomic.Int32
	h := connect(t, mcp.Server{Protocol: "2026-07-28", StartupTimeoutMs: 2000, URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "server/discover" && requests.Add(1) == 1 {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return
		}
		<-back
		f.ServeHTTP(w, r)
	}))})
	for range 20 {
		failsWith(t, h.listError(), "startupTimeoutMs")
	}
	close(back)
	equal(t, "few tries", requests.Load() <= 3, true)
	eventually(t, "the server is back", func() bool { return h.listError() == nil })
}

func TestWhatAModelIsToldOfAFailedCall(t *testing.T) {
	const effects, notRun = "may have had effects", "was not run"
	each(t, everySetup, func(t *testing.T, s setup) {
		server, _ := s.start(t, script{})
		if server.TimeoutMs = 1500; s.http {
			server.Headers = map[string]string{"X-Key": "tok-12345"}
		} else {
			server.Env["KEY"] = "tok-12345"
		}
		h := connect(t, server)
		for _, c := range []struct {
			tool, arguments string
			told            []string
		}{
			{"fail", `{"code":-32602,"message":"no such city for tok-12345","data":{"hint":"Paris"}}`, []string{notRun, "no such city", "Paris"}},
			{"fail", `{"code":-32002,"message":"the order is closed"}`, []string{effects, "the order is closed"}},
			{"fail", `{"code":-32603,"message":"password hunter2 was refused"}`, []string{effects}},
			{"reply", reply("[]"), []string{effects}},
			{"hang", "{}", []string{effects}},
			{"die", "{}", []string{effects}},
		} {
			told := forModel(h.callError(c.tool, c.arguments))
			contains(t, told, c.told...)
			lacks(t, told, "tok-12345", "hunter2", "starting", "cheese")
		}
	})
}

func TestACancelledCallIsNotBlamedOnItsServer(t *testing.T) {
	server, f := newerHTTP.start(t, script{})
	ctx, cancel := context.WithCancel(t.Context())
	done := connect(t, server).hang(ctx, f)
	cancel()
	equal(t, "what the model is told", forModel(<-done), "The call may have had effects. It was cancelled.")
}

func TestCallToAServerThatHasGoneWasNotRun(t *testing.T) {
	server := httptest.NewUnstartedServer(newFake(script{Newer: true}))
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	defer server.Close()
	h := connect(t, mcp.Server{URL: server.URL})
	defer h.client.Close()
	echo := h.tool("echo")
	equal(t, "error", server.Listener.Close(), nil)
	_, err := h.invoke(t.Context(), echo, "{}")
	contains(t, forModel(err), "was not run", "unavailable")
}
