package core

import (
	"time"

	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Defaults of the bounds that a Config leaves at 0.
const (
	DefaultMaxSteps           = machine.DefaultMaxSteps
	DefaultMaxRepairs         = machine.DefaultMaxRepairs
	DefaultRecall             = 5
	DefaultMaxParallelTools   = 8
	DefaultMaxToolResultBytes = 256 << 10
	DefaultMaxSubagentDepth   = 4
)

// Config describes an agent. Package config makes one from JSON.
type Config struct {
	Name      string
	Model     Model
	Fallbacks []Model
	Settings

	Tools     []*Tool
	Sources   []ToolSource
	Policies  []Policy
	Checkers  []ToolChecker // beside the policies that are
	Approver  Approver
	Repairer  Repairer
	Redactor  *pii.Redactor
	Restore   Restore
	Hooks     [port.Points][]Hook
	HookModel Model    // the model that a hook chooses by the name "callback"
	Sheds     []string // the labels that it does not pass up as a subagent
	Context   ContextBudget
	Tracer    Tracer
	JSON      jsontext.Limits
	OpenModel OpenModel
	KeySource KeySource

	// Each of these adds a built-in tool.
	ToolSearch  *ToolSearch // search_tools; nil to offer every tool in every request
	Skills      Skills      // load_skill; nil for none
	ReadResults bool        // read_result

	CallbackPrice *wire.Price // of the models that do not describe themselves

	// ReportToolErrors tells the model of a failed, unknown, denied or rejected call, which otherwise fails the run.
	ReportToolErrors   bool
	MaxParallelTools   int
	ToolTimeout        time.Duration // 0 for none
	MaxToolResultBytes int           // a longer result is cut for the model
	MaxSubagentDepth   int

	Archive     *Archive      // nil for runs that are not stored
	ApprovalTTL time.Duration // how long a paused run may wait; 0 for ever
	Memory      Memory        // nil for none; with an Archive, its Store
	Recall      int           // how many records a run recalls

	Now   func() time.Time // nil for the system's clock
	NewID func() string    // nil for random UUIDs
}

// Restore says where the Redactor's markers become their values again. With either field, each value has its own marker.
type Restore struct {
	Tools  []string // names, with the wildcards * and ?
	Output bool
}

// What adjusts an agent or one run. The fields are described in internal/port.
type (
	Settings      = port.Settings // the part of a Config that a run may override
	Structured    = port.Structured
	ContextBudget = port.ContextBudget
	ToolSearch    = port.ToolSearch
	Options       = port.Options // adjust one run
	Saved         = port.Saved   // the options that the journal keeps
)

// Milliseconds converts a configured time without overflow. A negative one is 0.
func Milliseconds(ms int64) time.Duration { return machine.Milliseconds(ms) }
