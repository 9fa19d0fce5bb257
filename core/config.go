package core

import (
	"cmp"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/structured"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Defaults of the bounds that a Config leaves at 0.
const (
	DefaultMaxSteps           = 8
	DefaultMaxRepairs         = 2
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
	Approver  Approver
	Repairer  Repairer
	Redactor  *pii.Redactor
	Context   ContextBudget
	Tracer    Tracer
	JSON      jsontext.Limits
	OpenModel OpenModel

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

// OpenModel makes the model that a run's options configure. public is the configuration without its secrets.
type OpenModel func(config wire.JSON) (model Model, public wire.JSON, hadSecrets bool, err error)

// ContextBudget bounds a request by the contract's estimate. A MaxTokens of 0 is no bound.
type ContextBudget struct {
	MaxTokens  int
	KeepRecent int
	Summarize  bool
	Summarizer Model // nil for the run's own
}

// Settings are the part of a Config that a run may override. A nil field is not set, and a limit of 0 or less
// is no limit (for MaxSteps, the default).
type Settings struct {
	SystemPrompt     *string     `json:"systemPrompt,omitempty"`
	ToolSelection    *[]string   `json:"toolSelection,omitempty"`
	MaxSteps         *int        `json:"maxSteps,omitempty"`
	MaxTokens        *int64      `json:"maxTokens,omitempty"`
	ModelCallLimit   *int        `json:"modelCallLimit,omitempty"`
	ToolCallLimit    *int        `json:"toolCallLimit,omitempty"`
	TimeoutMs        *int64      `json:"timeoutMs,omitempty"`
	StructuredOutput *Structured `json:"structuredOutput,omitempty"`
}

// Structured asks for an answer that satisfies a schema.
type Structured struct {
	Schema     wire.JSON      `json:"schema"`
	Name       string         `json:"name,omitempty"`
	MaxRepairs *int           `json:"maxRepairs,omitempty"`
	Dialect    schema.Dialect `json:"dialect,omitempty"`
}

// Options adjust one run.
type Options struct {
	Saved
	RunID         string                       `json:"runId"`
	TenantID      string                       `json:"tenantId"` // of the run to resume or replay
	Prompt        string                       `json:"prompt"`   // used when the prompt argument is empty
	ContentBlocks []wire.ContentBlock          `json:"contentBlocks"`
	MCPHeaders    map[string]map[string]string `json:"mcpHeaders"`
	Traceparent   string                       `json:"traceparent"`
	Stream        Streams                      `json:"-"`
}

// Saved are the options that the journal keeps and a resume restores.
type Saved struct {
	Settings
	Model      wire.JSON `json:"model,omitempty"`
	Attributes wire.JSON `json:"attributes,omitempty"`
}

// terms are Settings made ready for use.
type terms struct {
	system         *wire.Entry // nil for no system prompt
	selection      []string    // nil permits all
	maxSteps       int
	maxTokens      int64
	modelCallLimit int
	toolCallLimit  int
	timeout        time.Duration
	format         *wire.ResponseFormat
	output         *schema.Schema
	maxRepairs     int
}

// with gives the terms under the settings that are set.
func (t terms) with(s *Settings, limits jsontext.Limits) (*terms, error) {
	if s.SystemPrompt != nil {
		if t.system = nil; *s.SystemPrompt != "" {
			t.system = &wire.Entry{Message: wire.Message{Role: wire.System, Content: *s.SystemPrompt}}
		}
	}
	if s.ToolSelection != nil {
		t.selection = append([]string{}, *s.ToolSelection...)
	}
	override(&t.maxSteps, s.MaxSteps)
	t.maxSteps = positiveOr(t.maxSteps, DefaultMaxSteps)
	override(&t.maxTokens, s.MaxTokens)
	override(&t.modelCallLimit, s.ModelCallLimit)
	override(&t.toolCallLimit, s.ToolCallLimit)
	if s.TimeoutMs != nil {
		t.timeout = Milliseconds(*s.TimeoutMs)
	}
	if wanted := s.StructuredOutput; wanted != nil {
		var err error
		if t.output, err = schema.Compile(string(wanted.Schema), wanted.Dialect, limits); err != nil {
			return nil, within(err, fault.SchemaInvalid, "structuredOutput.schema")
		}
		t.format = &wire.ResponseFormat{Name: wanted.Name, Schema: wanted.Schema}
		t.format.OrText = wanted.Dialect != schema.Contract && structured.TakesText(string(wanted.Schema))
		t.maxRepairs = DefaultMaxRepairs
		override(&t.maxRepairs, wanted.MaxRepairs)
	}
	return &t, nil
}

// Milliseconds converts a configured time without overflow. A negative one is 0.
func Milliseconds(ms int64) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return time.Duration(min(max(ms, 0), century.Milliseconds())) * time.Millisecond
}

func override[T any](value, given *T) {
	if given != nil {
		*value = *given
	}
}

func positiveOr(value, otherwise int) int { return cmp.Or(max(value, 0), otherwise) }

// within says where err arose. It keeps the error's own code, if it has one.
func within(err error, code, format string, args ...any) *fault.Error {
	return fault.Wrap(err, cmp.Or(fault.Code(err), code), format, args...)
}
