package core_test

import (
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

const address = "ann@example.com"

// hides checks that no request had any of the secrets, in any field.
func (w *world) hides(secrets ...string) {
	w.t.Helper()
	for _, request := range w.requests {
		for _, e := range request.Messages {
			for _, secret := range secrets {
				if strings.Contains(string(e.JSON()), secret) {
					w.t.Fatalf("%q reached a model in %s", secret, e.JSON())
				}
			}
		}
	}
}

func TestAllThatIsBoundForAModelIsRedacted(t *testing.T) {
	const card, arguments = "4111111111111111", `{"to":"` + address + `"}`
	w, archive := newWorld(t), newArchive(t)
	must(archive.Put(ctx, "", "s", wire.MemoryRecord{Frame: memory.FrameEvent, Content: "recalled " + address}))
	settings := wantingN(1)
	settings.SystemPrompt = new("system " + address)
	settings.StructuredOutput.Schema = `{"required":["n"],"description":"` + address + `"}`
	agent := w.agent(core.Config{
		Model:    w.model(use("echo "+arguments, "rich", "broken"), say("wrong "+address), say(`{"n":1}`)),
		Settings: settings, ReportToolErrors: true, Archive: archive, Memory: archive, Recall: 1,
		Redactor: must(pii.New(true, []pii.Pattern{{Name: "ticket", Pattern: `TK-\d+`}})),
		Tools: []*core.Tool{
			w.tool("echo"),
			w.tool("rich", giving(core.ToolResult{
				Content: `{"` + address + `":` + card + `,"escaped":"bob\u0040example.com"}`,
				Blocks:  []wire.ContentBlock{{Type: "text", Text: "result block " + address}},
			}, nil)),
			w.tool("broken", giving(core.ToolResult{}, &fault.Error{Code: fault.MCP, ForModel: "failure " + address})),
		},
	})
	past := session("s", user("history TK-77"), wire.Message{
		Role: wire.Assistant, Content: "yes", Reasoning: "reasoning " + address,
		Provider: &wire.ProviderData{Origin: "openai"}, Summary: &wire.Summary{Covers: 1, Text: address},
	})
	result := w.ends("")(agent.Start(past, "prompt "+address, &core.Options{ContentBlocks: []wire.ContentBlock{{Type: "text", Text: "block " + address}}}))
	w.hides("example.com", card, "TK-77")
	for _, place := range []string{"system", "history", "recalled", "prompt", "block", "result block", "failure", "wrong"} {
		contains(t, w.lastRequest(), place+" [REDACTED:")
	}
	equal(t, "the tool's arguments", w.calls[0].Arguments, arguments)
	var journal []byte
	for _, record := range recordsOf(archive, "", result.RunID) {
		journal = record.AppendJSON(journal)
	}
	for _, whole := range []string{string(journal), string(result.Session().AppendJSON(nil))} {
		contains(t, whole, "prompt "+address)
		contains(t, whole, card)
		equal(t, "redacted", strings.Contains(whole, "REDACTED"), false)
	}
}

func TestSignedDataIsNotRedacted(t *testing.T) {
	w := newWorld(t)
	byHost := wire.Message{Role: wire.Assistant, Reasoning: address, Provider: &wire.ProviderData{Origin: wire.HostOrigin, Data: `"signature"`}}
	byProvider := wire.Message{Role: wire.Assistant, Provider: &wire.ProviderData{Origin: "anthropic", Data: `"` + address + `"`}}
	w.ends("")(w.agent(core.Config{Model: w.model(say("ok")), Redactor: pii.Default()}).Start(session("s", byHost, byProvider), "go", nil))
	equal(t, "the messages", messagesOf(&w.requests[0])[:2], []wire.Message{byHost, byProvider})
}

func TestSubagentHidesWhatItsParentDoes(t *testing.T) {
	w := newWorld(t)
	w.ends("")(w.family(core.Config{Redactor: pii.Default(), Model: w.model(use(`kid {"prompt":"`+address+`"}`), say("done"))}, core.Config{
		Settings: core.Settings{SystemPrompt: new(address)},
		Redactor: must(pii.New(false, []pii.Pattern{{Name: "ticket", Pattern: `TK-\d+`}})),
		Tools:    []*core.Tool{w.tool("t", giving(core.ToolResult{Content: `"TK-77 ` + address + `"`}, nil))},
	}).Start(nil, "go", nil))
	equal(t, "model calls", len(w.requests), 4)
	w.hides(address, "TK-77")
}

func TestLongResultIsCutAfterRedaction(t *testing.T) {
	content := wire.JSON(`"ééé ` + address + strings.Repeat(" and more", 10) + `"`)
	for limit := 1; limit < 40; limit++ {
		w := newWorld(t)
		result := w.run(core.Config{
			Model: w.model(use("t"), say("ok")), Redactor: pii.Default(), MaxToolResultBytes: limit,
			Tools: []*core.Tool{w.tool("t", giving(core.ToolResult{Content: content}, nil))},
		}, "")
		w.hides("ann", "\uFFFD")
		contains(t, w.lastRequest(), "[result truncated: ")
		contains(t, history(result), string(content))
	}
}
