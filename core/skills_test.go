package core_test

import (
	"context"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// shelf has skills whose texts cost about 60 tokens.
type shelf []core.Skill

func (s shelf) List() []core.Skill { return s }

func (shelf) Load(_ context.Context, name, file string) (core.ToolResult, error) {
	return core.ToolResult{Content: wire.JSON(`"<` + name + file + ">" + strings.Repeat(".", 200) + `"`)}, nil
}

func TestSkillsAreListedAfterTheSystemPromptWhileTheyCanBeLoaded(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Skills: shelf{{Name: "pdf", Description: "Fill in\nforms."}}, Model: w.model(use(`load_skill {"name":"PDF"}`, `load_skill {"name":"x"}`), say("done"))}
	config.SystemPrompt = new("Be brief.")
	result := history(w.run(config, ""))
	contains(t, result, `tool:"<pdf>..`)
	contains(t, result, "there is no skill named")
	equal(t, "the first message", w.requests[0].Messages[0].Content, "Be brief.")
	contains(t, outline(messagesOf(&w.requests[0])), "\n- pdf: Fill in forms. | user:go")

	config.Model, config.ToolSelection = w.model(say("done")), &[]string{}
	w.run(config, "")
	config.Skills, config.ToolSelection = shelf{}, nil
	w.run(config, "")
	for _, r := range w.requests[2:] {
		equal(t, "a request", outline(messagesOf(&r)), "system:Be brief. | user:go")
		equal(t, "its tools", r.Tools, nil)
	}
}

func TestTheLastSkillsThatWereLoadedOutlastCompaction(t *testing.T) {
	w := newWorld(t)
	load := func(name string) wire.Response { return use(`load_skill {"name":"` + name + `"}`) }
	turns := []wire.Response{load("a"), load("b"), use(`load_skill {"name":"c","file":"./skill.md"}`), use(`load_skill {"name":"c","file":"/notes"}`)}
	for range 12 {
		turns = append(turns, use("fetch"))
	}
	config := core.Config{Skills: shelf{{Name: "a"}, {Name: "b"}, {Name: "c"}}, Context: core.ContextBudget{MaxTokens: 700},
		Tools: []*core.Tool{w.tool("fetch", givingText(strings.Repeat("x", 400)))}, Model: w.model(append(turns, say("done"))...)}
	config.MaxSteps = new(20)
	past := w.run(config, "").Session()
	config.Model = w.model(say("hi"))
	w.ends("")(w.quiet(config).Start(past, "later", nil))
	for _, r := range w.requests[len(w.requests)-2:] {
		wellPaired(t, messagesOf(&r))
		for text, kept := range map[string]bool{"<a>": false, "<b>": true, "<c./skill.md>": true, "<c/notes>": false} {
			equal(t, text, strings.Contains(outline(messagesOf(&r)), text), kept)
		}
	}
}

func TestAResultOfAnySizeLeavesRoomForASkill(t *testing.T) {
	for size := 2000; size < 3200; size += 40 {
		w := newWorld(t)
		w.run(core.Config{Skills: shelf{{Name: "a"}}, Context: core.ContextBudget{MaxTokens: 700}, Tools: []*core.Tool{w.tool("fetch", givingText(strings.Repeat("x", size)))},
			Model: w.model(use(`load_skill {"name":"a"}`), use("fetch"), use("fetch"), say("done"))}, "")
		for _, r := range w.requests[1:] {
			contains(t, outline(messagesOf(&r)), "<a>")
		}
	}
}
