package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// programs are the other things that the test binary can be, by its first argument.
var programs = map[string]func(args []string) error{
	"fake": func(args []string) error {
		var s script
		err := json.Unmarshal([]byte(args[0]), &s)
		newFake(s).serveStdio()
		return err
	},
	"linger": func([]string) error {
		signal.Ignore(syscall.SIGTERM)
		_, err := io.Copy(io.Discard, os.Stdin)
		time.Sleep(time.Minute)
		return err
	},
	"crash":       func([]string) error { return errors.New("cannot open the database with " + os.Getenv("TOKEN")) },
	"official":    serveOfficialStdio,
	"conformance": conformanceClient,
}

func TestMain(m *testing.M) {
	if len(os.Args) < 2 || programs[os.Args[1]] == nil {
		os.Exit(m.Run())
	}
	if err := programs[os.Args[1]](os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// program is a server that runs the test binary as one of programs.
func program(args ...string) mcp.Server {
	// The race detector would otherwise hold up each exit for a second.
	return mcp.Server{Command: must(os.Executable()), Args: args, Env: map[string]string{"GORACE": "atexit_sleep_ms=0"}}
}

// setup is a transport and a protocol generation.
type setup struct {
	name        string
	http, newer bool
}

var (
	olderStdio = setup{"stdio-older", false, false}
	newerStdio = setup{"stdio-newer", false, true}
	olderHTTP  = setup{"http-older", true, false}
	newerHTTP  = setup{"http-newer", true, true}
	everySetup = []setup{olderStdio, newerStdio, olderHTTP, newerHTTP}
)

func each(t *testing.T, setups []setup, test func(*testing.T, setup)) {
	t.Parallel()
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// start gives the config of a fake server. Over stdio, the fake that it gives can only count.
func (s setup) start(t testing.TB, behaviour script) (mcp.Server, *fake) {
	behaviour.Newer, behaviour.Log = s.newer, filepath.Join(t.TempDir(), "log")
	f := newFake(behaviour)
	if s.http {
		return mcp.Server{URL: serve(t, f)}, f
	}
	return program("fake", quote(behaviour)), f
}

// host uses a client with the one server "srv" as the agent does.
type host struct {
	t        testing.TB
	client   *mcp.Client
	headers  map[string]map[string]string
	user     core.User
	warnings []string
}

func connect(t testing.TB, server mcp.Server) *host {
	return connectAll(t, map[string]mcp.Server{"srv": server}, nil, jsontext.Limits{})
}

func connectAll(t testing.TB, servers map[string]mcp.Server, env map[string]string, limits jsontext.Limits) *host {
	t.Helper()
	client, err := mcp.New(servers, env, limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return &host{t: t, client: client}
}

// with gives a host whose runs have one more header.
func (h *host) with(name, value string) *host {
	return &host{t: h.t, client: h.client, headers: map[string]map[string]string{"srv": {name: value}}}
}

func (h *host) list() ([]*core.Tool, error) {
	h.warnings = nil
	return h.client.Tools(h.t.Context(), h.headers, func(warning string) { h.warnings = append(h.warnings, warning) })
}

func (h *host) listError() error {
	_, err := h.list()
	return err
}

func (h *host) tools() []*core.Tool {
	h.t.Helper()
	tools, err := h.list()
	if err != nil {
		h.t.Fatal(err)
	}
	return tools
}

func (h *host) names() (names []string) {
	h.t.Helper()
	for _, tool := range h.tools() {
		names = append(names, tool.Name)
	}
	return names
}

func (h *host) has(name string) bool { return slices.Contains(h.names(), name) }

func (h *host) tool(name string) *core.Tool {
	h.t.Helper()
	for _, tool := range h.tools() {
		if tool.Name == name {
			return tool
		}
	}
	h.t.Fatalf("no tool %q in %v", name, h.names())
	return nil
}

func (h *host) invoke(ctx context.Context, tool *core.Tool, arguments string) (core.ToolResult, error) {
	return tool.Invoker.Invoke(ctx, &core.Call{Name: tool.Name, Arguments: wire.JSON(arguments), MCPHeaders: h.headers, User: h.user})
}

// hang starts a call that gets no answer, and returns when the server has it.
func (h *host) hang(ctx context.Context, f *fake) <-chan error {
	done, tool := make(chan error, 1), h.tool("hang")
	go func() {
		_, err := h.invoke(ctx, tool, "{}")
		done <- err
	}()
	eventually(h.t, "the call arrives", func() bool { return f.count("tools/call hang") == 1 })
	return done
}

func (h *host) callError(name, arguments string) error {
	h.t.Helper()
	_, err := h.invoke(h.t.Context(), h.tool(name), arguments)
	return err
}

func (h *host) call(name, arguments string) core.ToolResult {
	h.t.Helper()
	result, err := h.invoke(h.t.Context(), h.tool(name), arguments)
	if err != nil {
		h.t.Fatal(err)
	}
	return result
}

// text gives the result of a call, which must be a JSON string.
func (h *host) text(name, arguments string) (text string) {
	h.t.Helper()
	content := h.call(name, arguments).Content
	if err := json.Unmarshal([]byte(content), &text); err != nil {
		h.t.Fatalf("%s gave %.200s: %v", name, content, err)
	}
	return text
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.1000q", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in %.1000q", part, text)
		}
	}
}

// failsWith wants an MCP_ERROR that names the server, and gives its text.
func failsWith(t testing.TB, err error, parts ...string) string {
	t.Helper()
	if fault.Code(err) != fault.MCP {
		t.Fatalf("got %v, want an MCP_ERROR", err)
	}
	contains(t, err.Error(), append(parts, `"srv"`)...)
	return err.Error()
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happened that %s", what)
		}
	}
}
