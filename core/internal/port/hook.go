package port

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Point is where in a run a hook is asked.
type Point int

// The points, with the numbers that they have in C.
const (
	OnPrompt Point = iota // the user's text
	OnStep                // the request for a turn
	OnResult              // a tool's result, a subagent's tool's too
	OnOutput              // the answer, which is held back until it has passed
	// OnValidate is asked about a structured answer that satisfies its schema, before OnOutput. It is a further part
	// of the schema: it holds nothing back and replaces nothing, and Again is a violation.
	OnValidate
	// OnSystem is asked for each step's system prompt, before OnStep, unless the run's options have one.
	OnSystem

	Points = iota
)

// BeforeStep reports whether the point is asked about a step that has yet to be made.
func (p Point) BeforeStep() bool { return p == OnStep || p == OnSystem }

// OfAnswer reports whether the point is asked about an answer.
func (p Point) OfAnswer() bool { return p == OnOutput || p == OnValidate }

// PointNames has the journal's name for each point.
var PointNames = [Points]string{"prompt", "step", "result", "output", "validate", "system"}

// Hook looks at what passes a point. An error fails the run.
type Hook interface {
	Inspect(ctx context.Context, call *HookCall) (HookAnswer, error)
}

// HookCall is what a hook is shown.
type HookCall struct {
	Point      Point
	RunID      string
	Session    wire.SessionRef
	Attributes wire.JSON
	Agent      string
	Step       int
	Labels     []string

	Text    string        // OnPrompt and OnSystem; OnOutput and OnValidate, where a structured answer is its JSON
	Schema  wire.JSON     // OnOutput and OnValidate: that of a structured answer, which may be the run's own
	Request wire.Request  // OnStep, as the model would get it
	Call    wire.ToolCall // OnResult
	Result  ToolResult    // OnResult
}

// The verdicts of a hook.
const (
	Pass    = "pass"
	Replace = "replace"
	Block   = "block" // ends the run with AGENT_BLOCKED
	Again   = "retry" // tells the model, in place of a result or after an answer, and lets it try again
)

// HookAnswer is a hook's answer.
type HookAnswer struct {
	Verdict string
	// Value goes with Replace: a string for a prompt, a system prompt or a plain answer, a StepChange for a step, and
	// any JSON for a result or a structured answer.
	Value  wire.JSON
	Reason string // goes with Block and Again
}

// HookModel, as a StepChange's model, chooses the agent's model of that name.
const HookModel wire.JSON = `"callback"`

// StepChange is what a hook changes for one step. A field that is absent stays as it is.
type StepChange struct {
	SystemPrompt  *string   `json:"systemPrompt"`
	ToolSelection *[]string `json:"toolSelection"`
	Model         wire.JSON `json:"model"`
}

// ReadStepChange reads a hook's value.
func ReadStepChange(value wire.JSON) (StepChange, error) {
	return wire.Parse(string(value), journal.Stored, fault.Hook, func(r *wire.Reader, text string) (change StepChange) {
		if r.Decode("a step's change", text, &change); change.Model == "null" {
			change.Model = ""
		}
		return change
	})
}

// JSON gives what ReadStepChange reads.
func (c *StepChange) JSON() wire.JSON {
	o := wire.Open(nil).Raw("model", c.Model)
	if c.SystemPrompt != nil {
		o = o.String("systemPrompt", *c.SystemPrompt)
	}
	if c.ToolSelection != nil {
		o = wire.AppendStrings(o.Key("toolSelection"), *c.ToolSelection)
	}
	return o.JSON()
}
