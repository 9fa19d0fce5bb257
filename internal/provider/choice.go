package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// chooseTool sets ToolChoice and ForcedTool for a request that has tools. A demand of the configuration's lapses once
// it is met, so that a run can end.
func (r *Request) chooseTool(call *wire.Request) {
	r.ToolChoice = cmp.Or(call.ToolChoice, r.Config.ToolChoice)
	switch name, n := r.Config.ToolName, len(call.Messages); {
	case call.ToolChoice != "":
	case r.ToolChoice == "required" && n > 0 && call.Messages[n-1].Role == wire.Tool:
		r.ToolChoice = "auto"
	case name == "" || calledInRun(call, name):
	case slices.ContainsFunc(r.tools.Specs, func(tool wire.ToolSpec) bool { return tool.Name == name }):
		r.ToolChoice, r.ForcedTool = "required", r.names.outward(name)
	default: // no error, since a subagent may have its parent's model, and a hook may narrow the tools
		r.lacksChosenTool = true
	}
	if r.ToolChoice == "required" && r.Quirks.Detected.noForcedTools {
		r.ToolChoice, r.ForcedTool = "auto", ""
	}
}

// calledInRun reports whether a tool was called since the prompt. Later user messages, such as a repair's, are told
// from the prompt by the number of turns that the run has had.
func calledInRun(call *wire.Request, name string) bool {
	unseen := call.Step - 1
	for _, message := range slices.Backward(call.Messages) {
		switch {
		case message.Role == wire.User && unseen <= 0:
			return false
		case calls(&message.Message, name):
			return true
		case message.Role == wire.Assistant:
			unseen--
		}
	}
	return unseen > 0 // compaction has dropped turns, and the call may have been in one
}

// warnOfIgnoredChoice reports a turn that lacks the call that was demanded, as llama.cpp takes no tool by name.
func (r *Request) warnOfIgnoredChoice(turn *wire.Message, stream core.Stream) {
	if name := r.Config.ToolName; r.lacksChosenTool {
		stream.Warn(fmt.Sprintf("toolChoice names %.80q, which is not among the tools on offer, so it is auto", name))
	} else if r.ForcedTool != "" && !r.Config.TextToolCalls && !calls(turn, name) {
		stream.Warn(fmt.Sprintf("the server did not make the model call %.80q, which toolChoice names", name))
	}
}

func calls(turn *wire.Message, name string) bool {
	return slices.ContainsFunc(turn.ToolCalls, func(call wire.ToolCall) bool { return call.Name == name })
}

// ParallelCalls gives the setting to send, or nil.
func (r *Request) ParallelCalls() *bool {
	if r.tools == nil || r.ToolChoice == "none" || r.Quirks.Detected.noParallelSetting {
		return nil
	}
	return r.Config.ParallelToolCalls
}

// OneCall gives a model whose turns keep only their first call, for parallelToolCalls: false where a server has no such
// setting or ignores it. The model sees a turn with that call alone, and can make the others after its result.
// inner must be core.Described.
func OneCall(inner core.Model) core.Model { return oneCall{inner, inner.(core.Described)} }

type oneCall struct {
	inner core.Model
	core.Described
}

func (m oneCall) CheckFiles(prompt *wire.Entry) error { return core.CheckFiles(m.inner, prompt) }

func (m oneCall) Generate(ctx context.Context, request *wire.Request, stream core.Stream) (*wire.Response, error) {
	response, err := m.inner.Generate(ctx, request, stream)
	if err != nil || len(response.Message.ToolCalls) < 2 {
		return response, err
	}
	if stream != nil {
		stream.Warn(fmt.Sprintf("the model made %d calls in one turn, and parallelToolCalls is off, so only the first is kept", len(response.Message.ToolCalls)))
	}
	turn := *response
	turn.Message.ToolCalls = turn.Message.ToolCalls[:1]
	return &turn, nil
}
