package main

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// working is the status of a run in which no tool is running.
const working = "working"

// progress shows a run's stream: its text on standard output, and what it does on standard error.
type progress struct {
	*console
	pipe     *pipe
	quiet    bool
	running  []string // the tools that have been called and have not answered
	step     int
	streamed strings.Builder // the text of that step
}

func (p *progress) show(part *core.Part) {
	switch {
	case part.Kind == wire.StreamDebug:
		p.showEvent(part)
	case part.Depth > 0: // a subagent's answer is shown as its call's result
	case !p.terminal:
		p.pipe.show(part)
	case part.Type == "text":
		if part.Step != p.step {
			p.endLine()
			p.step = part.Step
			p.streamed.Reset()
		}
		p.streamed.Write(part.Text)
		p.print(string(part.Text))
	case part.Type == "discard" && p.streamed.Len() > 0:
		p.streamed.Reset()
		p.note("(the text above was discarded)")
	}
}

func (p *progress) showEvent(part *core.Part) {
	data := gjson.Parse(string(part.Data))
	indent, name := strings.Repeat("  ", part.Depth), data.Get("name").Str
	call := func() string { return shorten(describeCall(name, wire.JSON(data.Get("arguments").Raw))) }
	p.track(part.Type, name)
	switch {
	case part.Type == wire.Warning:
		p.note("%swarning: %s", indent, data.Get("message").Str)
	case p.quiet:
	case part.Type == wire.PolicyDecision && data.Get("action").Str == core.ActionInvoke:
		effect, why := data.Get("effect").Str, describeReason(data.Get("rule").Str, data.Get("reason").Str)
		if effect == string(core.Deny) {
			p.note("%sdeny   %s%s", indent, call(), why)
		} else if effect == string(core.Allow) && why != "" {
			p.note("%sallow  %s%s", indent, name, why)
		}
	case part.Type == wire.ToolInterrupt: // once, whereas a resume repeats the decision to ask
		p.note("%sask    %s", indent, name)
	case part.Type == wire.ToolCalled:
		p.note("%scall   %s", indent, call())
	case part.Type == wire.ToolResult:
		p.note("%s%-6s %s %s", indent, resultWord(data.Get("isError").Bool()), name, shorten(compact(wire.JSON(data.Get("result").Raw))))
	}
}

// track has the status line name the tools that the run waits for.
func (p *progress) track(event, tool string) {
	if i := slices.Index(p.running, tool); event == wire.ToolResult && i >= 0 {
		p.running = slices.Delete(p.running, i, i+1)
	} else if event == wire.ToolCalled {
		p.running = append(p.running, tool)
	}
	if len(p.running) == 0 {
		p.doing(working)
	} else {
		p.doing("running " + strings.Join(p.running[:min(len(p.running), 3)], ", "))
	}
}

// finish writes the answer, unless it is just what was streamed last.
func (p *progress) finish(answer string) {
	p.endLine()
	if answer != p.streamed.String() {
		p.print(answer)
		p.endLine()
	}
}
