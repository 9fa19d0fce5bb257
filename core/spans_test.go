package core_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/pii"
)

// noting is a tracer, and one of its spans, that notes each span as it ends.
type noting struct {
	w    *world
	path string
	info core.SpanInfo
}

func (n noting) Content() bool       { return true }
func (n noting) Traceparent() string { return n.path }

func (n noting) Start(parent string, info *core.SpanInfo) core.Span {
	return noting{n.w, parent + "/" + []string{"run", "model", "tool"}[info.Kind], *info}
}

func (n noting) End(outcome *core.SpanOutcome) {
	line := fmt.Sprint("span ", n.path, " ", n.info.Provider, " ", n.info.Output, n.info.Arguments)
	if outcome.Err != nil {
		line += " " + outcome.Err.Code
	}
	n.w.note(strings.TrimSpace(line), nil)
}

func TestSpansNestAndAllEnd(t *testing.T) {
	w := newWorld(t)
	parent := core.Config{Model: named{w.model(use(callKid)), "m"}, Settings: wantingN(0), Tracer: noting{w: w}, Redactor: pii.Default()}
	child := core.Config{Model: w.model(use(`t {"to":"` + address + `"}`)), Tools: []*core.Tool{w.tool("t", giving(core.ToolResult{}, errBroken))}}
	w.ends(fault.Tool)(w.family(parent, child).Start(nil, "go", &core.Options{Traceparent: "host"}))
	equal(t, "spans", strings.Split(w.saw("span host/"), ", "), []string{
		"run/model test json", "run/run/model callback", `run/run/tool callback {"to":"[REDACTED:email]"} TOOL_ERROR`,
		"run/run callback  TOOL_ERROR", "run test json TOOL_ERROR",
	})
}
