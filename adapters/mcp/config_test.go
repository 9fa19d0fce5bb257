package mcp_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

func parse(t *testing.T, entry string) (*mcp.Client, error) {
	t.Helper()
	var server mcp.Server
	decoder := json.NewDecoder(strings.NewReader(entry))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&server); err != nil {
		t.Fatal(err)
	}
	return mcp.New(map[string]mcp.Server{"srv": server}, map[string]string{"KEY": "s3cret\n"}, jsontext.Limits{})
}

func TestOtherClientsConfigs(t *testing.T) {
	for _, entry := range []string{
		`{"command":"npx","args":["-y","server","${DIR:-.}"],"env":{"KEY":"${env:KEY}"}}`,
		`{"type":"stdio","command":"uvx","cwd":"${/}","dev":{"watch":"*.py"},"gallery":true,"version":"1"}`,
		`{"command":"node","transportType":"stdio","timeout":60,"autoApprove":["x"],"alwaysAllow":[],"disabled":false}`,
		`{"type":"streamableHttp","url":"http://127.0.0.1/mcp","headers":{"Authorization":"Bearer x"}}`,
		`{"serverUrl":"https://127.0.0.1/mcp","disabledTools":["x"],"transport":"streamable-http","description":"d"}`,
		`{"disabled":true,"type":"sse","url":"${UNSET}"}`,
	} {
		client, err := parse(t, entry)
		if err != nil {
			t.Fatalf("%s: %v", entry, err)
		}
		client.Close()
	}
}

func TestBadConfigs(t *testing.T) {
	const address = `"url":"http://127.0.0.1"`
	for entry, want := range map[string]string{
		``:                                                 "either command or url",
		`"command":"x",` + address:                         "either command or url",
		address + `,"serverUrl":"x"`:                       "not both",
		address + `,"type":"stdio"`:                        "needs a command",
		address + `,"type":"sse"`:                          "retired",
		address + `,"env":{"A":"b"}`:                       "need a command",
		address + `,"headers":{"a b":"c"}`:                 "header's name",
		address + `,"headers":{"A":"${KEY}"}`:              "value of header A",
		address + `,"headers":{"a":"1","A":"2"}`:           "twice",
		address + `,"headers":{"mcp-session-id":"1"}`:      "belongs to the protocol",
		`"url":"ftp://${KEY}"`:                             "not an http",
		`"command":"x","type":"http"`:                      "needs a url",
		`"command":"x","transport":"ws"`:                   `"ws"`,
		`"command":"x","headers":{"a":"b"}`:                "need a url",
		`"command":"x","args":["${input:key}"]`:            "args: ${input:key} is not set",
		`"command":"x","env":{"A":"${PATH}"}`:              "env.A: ${PATH} is not set",
		`"command":"x","timeoutMs":-1`:                     "timeoutMs",
		`"command":"x","startupTimeoutMs":999999999999999`: "startupTimeoutMs",
		`"command":"x","maxSessions":-1`:                   "maxSessions",
		`"command":"x","protocol":"new"`:                   "2026-07-28",
		`"command":"x","elicitation":"yes"`:                "defaults",
	} {
		_, err := parse(t, "{"+entry+"}")
		if fault.Code(err) != fault.InvalidOptions {
			t.Fatalf("%s: got %v", entry, err)
		}
		contains(t, err.Error(), "mcpServers.srv", want)
		lacks(t, err.Error(), "s3cret")
	}
}

func TestChildEnvironment(t *testing.T) {
	t.Setenv("LANG", "from-the-process")
	server, f := olderStdio.start(t, script{})
	env := map[string]string{"PATH": filepath.Dir(server.Command), "OPENAI_API_KEY": "private", "A": "${B}", "EMPTY": ""}
	server.Command = filepath.Base(server.Command)
	server.Cwd = must(filepath.EvalSymlinks(t.TempDir()))
	server.Env["GIVEN"] = "${A} ${env:A} ${EMPTY:-x} ${UNSET:-y} $A ${open"
	h := connectAll(t, map[string]mcp.Server{"srv": server}, env, jsontext.Limits{})
	equal(t, "processes before first use", f.count("start"), 0)
	seen := h.text("env", "{}")
	contains(t, seen, "GIVEN=${B} ${B} x y $A ${open\n", "PATH="+env["PATH"], "cwd="+server.Cwd)
	lacks(t, seen, "OPENAI_API_KEY", "from-the-process")
}

func TestProgramIsNotTakenFromTheWorkingDirectory(t *testing.T) {
	server, _ := olderStdio.start(t, script{})
	folder, name := filepath.Split(server.Command)
	t.Chdir(folder)
	server.Command = name
	env := map[string]string{"PATH": "." + string(os.PathListSeparator)}
	failsWith(t, connectAll(t, map[string]mcp.Server{"srv": server}, env, jsontext.Limits{}).listError(), "not on the PATH")
	t.Chdir(t.TempDir())
	server.Command, server.Cwd = "./"+name, folder
	equal(t, "found under cwd", connect(t, server).has("echo"), true)
}

func TestProxyComesFromTheGivenEnvironment(t *testing.T) {
	f := newFake(script{Newer: true})
	proxy := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, "target", r.URL.String(), "http://tools.invalid/mcp")
		f.ServeHTTP(w, r)
	}))
	servers := map[string]mcp.Server{"srv": {URL: "http://tools.invalid/mcp"}}
	equal(t, "tools", connectAll(t, servers, map[string]string{"http_proxy": proxy}, jsontext.Limits{}).has("echo"), true)
}
