package anthropic

import (
	"cmp"
	"strconv"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

const (
	defaultMaxTokens = 16384
	leastBudget      = 1024

	userRole      = `{"role":"user","content":[`
	assistantRole = `{"role":"assistant","content":[`
)

func encode(r *provider.Request, body *provider.Body) {
	fields, cfg := &body.Fields, r.Config
	if r.Quirks.Like == "vertex" { // where the address names the model
		fields.SetText("anthropic_version", "vertex-2023-10-16")
	} else {
		fields.SetText("model", r.Model)
	}
	reasoning := reasoningOf(r)
	limit := maxTokens(cfg, reasoning)
	fields.SetCount("max_tokens", min(limit, cmp.Or(r.Quirks.Detected.MaxOutputTokens, limit)))
	if r.Stream {
		fields.Set("stream", "true")
	}
	fields.SetFloat("temperature", r.Temperature)
	fields.SetFloat("top_p", cfg.TopP)
	fields.SetTexts("stop_sequences", cfg.Stop)
	fields.SetObject("output_config", outputConfig(r, reasoning.Effort))
	tools, system := r.Tools(), r.System()
	fields.Set("tools", tools)
	fields.SetObject("tool_choice", toolChoice(r))
	if system != "" {
		fields.Set("system", system)
		if r.Caches() {
			fields.Set("system", "["+r.WithCacheMark(`{"type":"text","text":`+system+"}")+"]")
		}
	}
	sent := &prefix{tools: tools, system: system}
	r.Prefix = sent.digest
	canThink := encodeConversation(r, body, sent)
	if r.ToolChoice == "required" && r.Quirks.Detected.ForcedToolsWithoutThinking {
		reasoning.Effort = "none"
	}
	fields.SetObject("thinking", thinking(reasoning, cmp.Or(r.Quirks.Detected.ThinkingOff, "disabled"), canThink && r.ToolChoice != "required"))
}

// reasoningOf gives the configured reasoning in the terms that the model takes.
func reasoningOf(r *provider.Request) provider.Reasoning {
	reasoning := r.Config.Reasoning
	if r.Quirks.Detected.EffortAsBudget && reasoning.Effort != "none" {
		reasoning.Effort, reasoning.BudgetTokens = "", provider.EffortBudget(reasoning.Effort)
		if limit := r.Config.MaxOutputTokens; limit > 0 { // the budget counts against it
			reasoning.BudgetTokens = min(reasoning.BudgetTokens, max(limit/2, leastBudget))
		}
	}
	return reasoning
}

func maxTokens(cfg *provider.Config, reasoning provider.Reasoning) int64 {
	return cmp.Or(cfg.MaxOutputTokens, provider.Sum(defaultMaxTokens, reasoning.BudgetTokens))
}

func typed(kind string) provider.Object {
	return provider.Object{{Key: "type", Value: jsontext.Quote(kind)}}
}

func encodeTool(tool provider.Tool) string {
	members := `"name":` + tool.Name + `,"description":` + tool.Description + `,"input_schema":` + tool.Schema
	if tool.Strict {
		members += `,"strict":true`
	}
	return "{" + members + "}"
}

func toolChoice(r *provider.Request) provider.Object {
	parallel := r.ParallelCalls()
	if r.ToolChoice == "" && parallel == nil {
		return nil
	}
	choice := typed(cmp.Or(r.ToolChoice, "auto"))
	if r.ForcedTool != "" {
		choice = typed("tool")
		choice.SetText("name", r.ForcedTool)
	} else if r.ToolChoice == "required" {
		choice = typed("any")
	}
	if parallel != nil {
		choice.Set("disable_parallel_tool_use", strconv.FormatBool(!*parallel))
	}
	return choice
}

func outputConfig(r *provider.Request, effort string) provider.Object {
	var config provider.Object
	if effort != "none" {
		config.SetText("effort", effort)
	}
	if r.NativeFormat(r.Quirks.Like == "anthropic" || r.Config.Strict) {
		if schema, ok := r.ClosedFormat(string(r.Format.Schema)); ok {
			config.Set("format", `{"type":"json_schema","schema":`+schema+"}")
			r.RepeatFormat()
		} else {
			r.AskForFormat()
		}
	}
	return config
}

// thinking gives the request's field of that name. With a budget, a turn that began without thinking,
// or lost it, cannot go on with it, and a call cannot be demanded.
func thinking(reasoning provider.Reasoning, off string, possible bool) provider.Object {
	var config provider.Object
	switch {
	case reasoning.Effort == "none":
		return typed(off)
	case reasoning == provider.Reasoning{}, reasoning.BudgetTokens > 0 && !possible:
		return nil
	case reasoning.BudgetTokens > 0:
		config = typed("enabled")
		config.SetCount("budget_tokens", reasoning.BudgetTokens)
	default:
		config = typed("adaptive")
	}
	if reasoning.Summary {
		config.SetText("display", "summarized")
	}
	return config
}

// encodeConversation reports whether the assistant's turn is yet to begin, or began with thinking.
func encodeConversation(r *provider.Request, body *provider.Body, sent *prefix) (canThink bool) {
	canThink = true
	inTurn := false
	for i := r.Leading; i < len(r.Items); i++ {
		item := r.Items[i]
		encoded := provider.Encoded(r, item, encodeMessage)
		message := encoded.plain
		if encoded.thinking != nil && encoded.prefix == sent.digest() {
			message = encoded.thinking
		}
		if message.blocks == "" {
			continue
		}
		switch item.Role {
		case wire.Assistant:
			if !inTurn {
				inTurn, canThink = true, message == encoded.thinking
			}
			if body.Empty() {
				body.Join(userRole, provider.TextBlock(provider.Opening))
			}
		case wire.User:
			inTurn, canThink = false, true
		}
		sent.messages = append(sent.messages, message)
		blocks := message.blocks
		if message.cacheable && r.EndsCachedPrefix(i) {
			blocks = r.WithCacheMark(blocks)
		}
		body.Join(message.role, blocks)
	}
	return canThink
}
