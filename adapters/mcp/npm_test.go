package mcp_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

// npmProgram gives Node and the script of one of the protocol's own packages.
func npmProgram(t *testing.T, name string) (node, script string) {
	folder := testenv.Var(t, "PRAXO_TEST_NPM")
	return testenv.Program(t, "node"), filepath.Join(folder, "node_modules", "@modelcontextprotocol", name, "dist", "index.js")
}

// nodeOnLoopback gives a command whose servers listen on a free loopback port, and print it.
func nodeOnLoopback(t *testing.T, name string, args ...string) *exec.Cmd {
	node, script := npmProgram(t, name)
	command := exec.CommandContext(t.Context(), node, append([]string{"--require", must(filepath.Abs("testdata/loopback.cjs")), script}, args...)...)
	command.Dir = t.TempDir()
	return command
}

func TestEverything(t *testing.T) {
	check := func(t *testing.T, server mcp.Server) {
		h := connect(t, server)
		equal(t, "echo", h.text("echo", `{"message":"héllo"}`), "Echo: héllo")
		contains(t, h.text("get-sum", `{"a":2,"b":3}`), "is 5")
		equal(t, "bad arguments", h.call("get-sum", `{"a":"x"}`).IsError, true)
		picture := h.call("get-tiny-image", "{}")
		equal(t, "image", len(picture.Blocks) == 1 && picture.Blocks[0].MimeType == "image/png", true)
		contains(t, string(h.call("get-resource-links", `{"count":2}`).Content), `"resource_link"`, `"uri"`)
		contains(t, h.text("get-structured-content", `{"location":"Chicago"}`), "temperature")
		contains(t, h.text("trigger-long-running-operation", `{"duration":0.2,"steps":2}`), "completed")
	}
	t.Run("stdio", func(t *testing.T) {
		node, script := npmProgram(t, "server-everything")
		check(t, mcp.Server{Command: node, Args: []string{script, "stdio"}})
	})
	t.Run("http", func(t *testing.T) {
		command := nodeOnLoopback(t, "server-everything", "streamableHttp")
		output := bufio.NewScanner(must(command.StdoutPipe()))
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = command.Wait() }) // the test's context has killed it
		for output.Scan() {
			if port, ok := strings.CutPrefix(output.Text(), "loopback port "); ok {
				check(t, mcp.Server{URL: "http://127.0.0.1:" + port + "/mcp"})
				return
			}
		}
		t.Fatal("the server did not listen")
	})
}

func TestFilesystem(t *testing.T) {
	node, script := npmProgram(t, "server-filesystem")
	folder := must(filepath.EvalSymlinks(t.TempDir()))
	h := connect(t, mcp.Server{Command: node, Args: []string{script, folder}})
	path, text := filepath.Join(folder, "note.txt"), strings.Repeat("a \"line\" of téxt\n", 50_000)
	equal(t, "write fails", h.call("write_file", quote(map[string]string{"path": path, "content": text})).IsError, false)
	equal(t, "written", string(must(os.ReadFile(path))) == text, true)
	equal(t, "read", h.text("read_text_file", `{"path":`+quote(path)+`}`) == text, true)
	equal(t, "a read outside fails", h.call("read_text_file", `{"path":`+quote(filepath.Join(t.TempDir(), "x"))+`}`).IsError, true)
}
