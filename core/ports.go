package core

import (
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

// The ports, with what crosses them. Their methods and fields are described in internal/port.
type (
	Model       = port.Model       // makes one turn
	Described   = port.Described   // a Model that can say what it is
	Priced      = port.Priced      // a Model with a price
	FileChecker = port.FileChecker // a Model that knows which files it takes
	Instant     = port.Instant     // a Model, Policy or Memory that never waits
	Stream      = port.Stream      // takes a turn as it arrives
	OpenModel   = port.OpenModel   // makes the model that a run's options configure

	Tool       = port.Tool
	Invoker    = port.Invoker // runs a tool
	Call       = port.Call    // a tool call that has passed every gate
	User       = port.User    // whom a running tool may ask
	ToolResult = port.ToolResult
	ToolSource = port.ToolSource // offers tools that are found at run time
	Skills     = port.Skills     // holds instructions that a model loads
	Skill      = port.Skill

	Policy      = port.Policy      // decides whether an action may happen
	ToolPolicy  = port.ToolPolicy  // a Policy that is asked about tool calls alone
	ToolChecker = port.ToolChecker // a Policy that can find a mistyped tool's name in its rules
	Action      = port.Action
	Decision    = port.Decision
	Effect      = port.Effect

	Tracker  = port.Tracker // a Policy with labels, facts and budgets
	Tracking = port.Tracking
	Tracked  = port.Tracked
	Claim    = port.Claim
	Facts    = port.Facts

	Hook       = port.Hook // looks at a prompt, a step, a result or an answer
	Point      = port.Point
	HookCall   = port.HookCall
	HookAnswer = port.HookAnswer

	Approver = port.Approver // decides on a call that needs approval
	Pending  = port.Pending
	Verdict  = port.Verdict
	Repairer = port.Repairer // mends structured output
	Repair   = port.Repair
	Sink     = port.Sink   // receives a run's events
	Memory   = port.Memory // keeps records by tenant and session
	Host     = port.Host   // any of these that lives outside Go

	Tracer      = port.Tracer // observes runs, model calls and tool calls
	Span        = port.Span
	SpanKind    = port.SpanKind
	SpanInfo    = port.SpanInfo
	SpanOutcome = port.SpanOutcome
)

// AnyTool is the name of the tool that takes the calls that no other tool does.
const AnyTool = machine.AnyTool

// Types of Action, effects of a Decision, kinds of Pending, decisions of a Verdict, and kinds of span.
const (
	ActionGenerate, ActionInvoke          = port.ActionGenerate, port.ActionInvoke
	Allow, Ask, Deny                      = port.Allow, port.Ask, port.Deny
	PendingApproval, PendingUnknown       = port.PendingApproval, port.PendingUnknown
	PendingQuestion                       = port.PendingQuestion
	Approve, Edit, Reject, Respond, Retry = port.Approve, port.Edit, port.Reject, port.Respond, port.Retry
	SpanRun, SpanModel, SpanTool          = port.SpanRun, port.SpanModel, port.SpanTool
)

// The points and the verdicts of a Hook, and what a model's Claim may count.
const (
	OnPrompt, OnStep, OnResult, OnOutput, OnValidate = port.OnPrompt, port.OnStep, port.OnResult, port.OnOutput, port.OnValidate
	OnSystem                                         = port.OnSystem
	Pass, Replace, Block, Again                      = port.Pass, port.Replace, port.Block, port.Again
	UnitCost, UnitTokens                             = port.UnitCost, port.UnitTokens
)

// ErrorResult is a tool's error that is meant for the model.
func ErrorResult(message string) ToolResult { return port.ErrorResult(message) }

// CheckFiles asks a model that is a FileChecker, as one that wraps it should. Any other takes every file.
func CheckFiles(model Model, prompt *wire.Entry) error { return port.CheckFiles(model, prompt) }
