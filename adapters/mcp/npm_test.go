package mcp_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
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

func TestConformance(t *testing.T) {
	node, _ := npmProgram(t, "conformance")
	if exec.Command(node, "-e", "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)").Run() != nil {
		testenv.Skip(t, "needs Node 22 or later")
	}
	listed := string(must(nodeOnLoopback(t, "conformance", "list", "--client").Output()))
	contains(t, listed, "- tools_call ")
	for line := range strings.Lines(listed) {
		words := strings.Fields(line)
		if len(words) < 2 || words[0] != "-" || strings.HasPrefix(words[1], "auth/") {
			continue
		}
		t.Run(words[1], func(t *testing.T) {
			client := quote(must(os.Executable())) + " conformance"
			output, err := nodeOnLoopback(t, "conformance", "client", "--command", client, "--scenario", words[1]).CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			contains(t, string(output), " 0 failed", "OVERALL: PASSED")
			lacks(t, string(output), "Passed: 0/")
		})
	}
}

// conformanceClient calls each tool of the server whose address the suite gives it.
func conformanceClient(args []string) error {
	client, err := mcp.New(map[string]mcp.Server{"srv": {URL: args[0], Elicitation: "defaults"}}, nil, jsontext.Limits{})
	if err != nil {
		return err
	}
	defer client.Close()
	tools, err := client.Tools(context.Background(), nil, nil)
	for _, tool := range tools {
		call := &core.Call{Name: tool.Name, Arguments: "{}"}
		if tool.Name == "add_numbers" {
			call.Arguments = `{"a":2,"b":3}`
		}
		if result, err := tool.Invoker.Invoke(context.Background(), call); err != nil || result.IsError {
			return fmt.Errorf("%s gave %s, %v", tool.Name, result.Content, err)
		}
	}
	return err
}
