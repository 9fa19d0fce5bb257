package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

var overHTTP = []setup{olderHTTP, newerHTTP}

// mcp-http-old. The fake insists on the session and version headers, and begins each stream with an empty event.
func TestSessionExpiry(t *testing.T) {
	for _, plainJSON := range []bool{false, true} {
		server, f := olderHTTP.start(t, script{JSON: plainJSON})
		h := connect(t, server)
		tool := h.tool("big")
		f.expireSessions()
		result, err := h.invoke(t.Context(), tool, `{"n":1}`)
		equal(t, "error", err, nil)
		equal(t, "result", result.Content, `"x"`)
		equal(t, "sessions", f.count("initialize"), 2)
		equal(t, "times that the tool ran", f.count("tools/call big"), 1)
	}
}

// A 400 does not say that the call was never run, so only later calls get the new session.
func TestSessionExpiryToldWith400(t *testing.T) {
	server, f := olderHTTP.start(t, script{Expired: http.StatusBadRequest})
	h := connect(t, server)
	h.tools()
	f.expireSessions()
	failsWith(t, h.callError("big", `{"n":1}`), "HTTP 400", "Session not found")
	equal(t, "a later call", h.text("big", `{"n":1}`), "x")
}

func TestStandaloneStreamThatNeverBegins(t *testing.T) {
	t.Parallel()
	server, _ := olderHTTP.start(t, script{Hang: "GET"})
	equal(t, "result", connect(t, server).text("big", `{"n":1}`), "x")
}

func TestChangesAreHeardAfterABrokenStream(t *testing.T) {
	each(t, overHTTP, func(t *testing.T, s setup) {
		_, f := s.start(t, script{})
		web := httptest.NewServer(f)
		t.Cleanup(web.Close)
		h := connect(t, mcp.Server{URL: web.URL})
		h.tools()
		listens := func() int { return f.count("GET") + f.count("subscriptions/listen") }
		eventually(t, "it listens", func() bool { return listens() == 1 })
		web.CloseClientConnections()
		eventually(t, "it listens again", func() bool { return listens() == 2 })
		h.call("grow", "{}")
		eventually(t, "the new tool is listed", func() bool { return h.has("grown") })
	})
}

func TestSessionOutlivesAFailedRequest(t *testing.T) {
	_, f := olderHTTP.start(t, script{})
	var down atomic.Bool
	h := connect(t, mcp.Server{URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Swap(false) {
			http.Error(w, "try later", http.StatusBadGateway)
		} else {
			f.ServeHTTP(w, r)
		}
	}))})
	h.tools()
	down.Store(true)
	failsWith(t, h.callError("big", "{}"), "HTTP 502", "try later")
	equal(t, "result", h.text("big", `{"n":1}`), "x")
	equal(t, "sessions", f.count("initialize"), 1)
}

func TestRunsWithOtherHeadersShareNothing(t *testing.T) {
	each(t, overHTTP, func(t *testing.T, s setup) {
		server, f := s.start(t, script{})
		server.Headers, server.MaxSessions = map[string]string{"X-User": "anon"}, 3
		h := connect(t, server)
		whoami := h.tool("whoami")
		var runs sync.WaitGroup
		for i := range 24 {
			runs.Go(func() {
				user := fmt.Sprint("user", i%8)
				run := h.with("x-user", user)
				tools, err := run.list()
				if err != nil || len(tools) != len(usualTools)+1 || tools[len(usualTools)].Name != "for-"+user {
					t.Errorf("%s has the wrong tools: %v", user, err)
				}
				result, err := run.invoke(t.Context(), whoami, "{}")
				equal(t, "error", err, nil)
				equal(t, "caller", string(result.Content), quote(user))
			})
		}
		runs.Wait()
		equal(t, "caller without run headers", h.text("whoami", "{}"), "anon")
		equal(t, "its own list", h.has("for-anon"), true)
		eventually(t, "few sessions are open", func() bool { return f.count("initialize")-f.count("DELETE") <= 3 })
	})
}

func TestBusySessionIsNotEvicted(t *testing.T) {
	server, f := olderHTTP.start(t, script{})
	server.MaxSessions = 1
	h := connect(t, server)
	ctx, cancel := context.WithCancel(t.Context())
	done := h.hang(ctx, f)
	other := h.with("X-User", "bob")
	brief, stop := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer stop()
	_, err := h.client.Tools(brief, other.headers, nil)
	equal(t, "it waits", errors.Is(err, context.DeadlineExceeded), true)
	cancel()
	equal(t, "the call was left alone", errors.Is(<-done, context.Canceled), true)
	equal(t, "caller", other.text("whoami", "{}"), "bob")
}

func TestBadRunHeaders(t *testing.T) {
	server, _ := olderHTTP.start(t, script{})
	h := connect(t, server)
	equal(t, "line break", fault.Code(h.with("X-User", "a\r\nX-Admin: 1").listError()), fault.InvalidOptions)
	equal(t, "another's session", fault.Code(h.with("Mcp-Session-Id", "/1").listError()), fault.InvalidOptions)
	h.headers = map[string]map[string]string{"typo": {"X-User": "bob"}}
	equal(t, "caller", h.text("whoami", "{}"), "")
	contains(t, strings.Join(h.warnings, "\n"), `"typo"`)
}

func TestRedirectIsNotFollowed(t *testing.T) {
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, "path", r.URL.Path, "/mcp")
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	failsWith(t, connect(t, mcp.Server{URL: address + "/mcp"}).listError(), "HTTP 307", "redirects are not followed")
}

func TestSecretsStayOutOfErrors(t *testing.T) {
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = io.WriteString(w, "bad key "+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")+quote(r.Header)+r.URL.String())
	}))
	server := mcp.Server{URL: address + "/${A}?key=query-secret", Headers: map[string]string{"Authorization": "Bearer config-secret"}}
	h := connectAll(t, map[string]mcp.Server{"srv": server}, map[string]string{"A": "path-secret"}, jsontext.Limits{})
	err := h.with("X-Key", `run-"secret`).listError()
	lacks(t, failsWith(t, err, "HTTP 401", "bad key [redacted]"), "secret")
	equal(t, "cause", errors.Unwrap(err), nil)

	hangUp := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	lacks(t, failsWith(t, connect(t, mcp.Server{URL: hangUp + "/path-secret"}).listError()), "secret")

	server, _ = newerHTTP.start(t, script{})
	result := connect(t, server).with("X-Key", "run-secret").call("reply", reply(`{"isError":true,"content":[{"type":"text","text":"bad run-secret"}]}`))
	equal(t, "error result", result.Content, `"bad [redacted]"`)
}
