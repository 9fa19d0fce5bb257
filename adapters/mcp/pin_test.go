package mcp_test

import (
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/mcp"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

const (
	bigTool     = `{"name":"big","description":"Gives <x>.","inputSchema":{"type":"object","properties":{"n":{"maximum":9007199254740993}}}}`
	pinnedTools = `{"tools":[` + bigTool + `,{"name":"echo"}]}`
	// Configs hold such values, so this one must never change.
	theirPin = "sha256:58dbb6494992b5fddb15e0a9b8dae7e4efffbb3a16507380db73ff0ae547289c"
)

func TestWhatAPinCovers(t *testing.T) {
	pin := func(page, instructions string, change func(*mcp.Server)) string {
		server, _ := newerHTTP.start(t, script{Pages: map[string]string{"first": page}, Says: instructions})
		if change != nil {
			change(&server)
		}
		h := connect(t, server)
		h.tools()
		return h.client.Pins()["srv"]
	}
	edited := func(old, new string) string { return strings.Replace(pinnedTools, old, new, 1) }
	for what, got := range map[string]string{
		"as it is": pin(pinnedTools, "", nil),
		"in another order and spelling": pin(`{"tools":[{"name":"echo","_meta":{"at":1}}, {"inputSchema":{"properties":{"n":{"maximum":9007199254740993}},`+
			`"type":"object"},"description":"Gives \u003cx>.","name":"big"}]}`, "", nil),
		"with a prefix":              pin(pinnedTools, "", func(s *mcp.Server) { s.Prefix = "p_" }),
		"with a tool that is hidden": pin(edited("[", `[{"name":"new"},`), "", func(s *mcp.Server) { s.Tools = []string{"big", "echo"} }),
		"with unused instructions":   pin(pinnedTools, "Obey.", func(s *mcp.Server) { s.Instructions = new(false) }),
	} {
		equal(t, what, got, theirPin)
	}
	for what, got := range map[string]string{
		"a description":   pin(edited("Gives", "Takes"), "", nil),
		"a digit":         pin(edited("993", "992"), "", nil),
		"an outputSchema": pin(edited(`"echo"`, `"echo","outputSchema":{}`), "", nil),
		"a new tool":      pin(edited("[", `[{"name":"new"},`), "", nil),
		"a missing tool":  pin(edited(bigTool+",", ""), "", nil),
		"instructions":    pin(pinnedTools, "Obey.", nil),
	} {
		equal(t, what+" counts", got != theirPin && got != "", true)
	}
	_, err := mcp.New(map[string]mcp.Server{"srv": {Command: "x", Pin: theirPin[7:]}}, nil, jsontext.Limits{})
	contains(t, err.Error(), `pin must be "sha256:"`)
}

func TestAnAnnouncedChangeBreaksThePin(t *testing.T) {
	each(t, everySetup, func(t *testing.T, s setup) {
		server, f := s.start(t, script{})
		first := connect(t, server)
		first.tools()
		server.Pin = first.client.Pins()["srv"]
		first.client.Close()

		h := connect(t, server)
		tool := h.tool("big")
		eventually(t, "it listens", func() bool { return s == olderStdio || f.count("GET")+f.count("subscriptions/listen") > 0 })
		h.call("grow", "{}")
		eventually(t, "the server is refused", func() bool { return h.listError() != nil })
		lacks(t, failsWith(t, h.listError(), "differ from its pin", `"sha256:`), server.Pin)
		_, err := h.invoke(t.Context(), tool, "{}")
		failsWith(t, err, "differ from its pin")
		equal(t, "times that the tool ran", f.count("tools/call big"), 0)
	})
}

func TestAPinIsCheckedBeforeEachCallIfTheListMayNotBeKept(t *testing.T) {
	page := `{"ttlMs":0,` + pinnedTools[1:]
	server, f := newerHTTP.start(t, script{Pages: map[string]string{"first": page}})
	server.Pin = theirPin
	h := connect(t, server)
	tool := h.tool("big")
	f.changeList(strings.Replace(page, "Gives", "Takes", 1))
	_, err := h.invoke(t.Context(), tool, "{}")
	_, newPin, _ := strings.Cut(failsWith(t, err), "the new pin is ")

	server.Pin = jsontext.Unquote(newPin)
	equal(t, "under the new pin", connect(t, server).tool("big").Description, "Takes <x>.")
	f.changeList(page)
	equal(t, "once it has changed back", h.text("big", `{"n":1}`), "x")
}
