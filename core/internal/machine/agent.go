package machine

import (
	"cmp"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/structured"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Agent is all that the machine knows of an agent. It never changes. Each model, tool, policy, sink and so on is an
// opaque port, which the machine can only name in an effect.
type Agent struct {
	Name     string
	Settings *Settings
	View     *prompt.View
	Tools    *Toolset
	Skills   *wire.Entry // the system message that lists them; nil for none
	// ListsTools says that the tools must be asked for at each run: their names are checked, or with HasSources, some
	// are not in Tools.
	ListsTools, HasSources bool
	ListsAtOnce            bool // neither it nor a subagent has a source to ask

	Models     []Model // the model, then its fallbacks
	Summarizer []Model // none, or the one that writes summaries, and then Models for when it is denied
	Policies   []Policy
	Sinks      []Sink
	Approver   any
	Repairer   any
	Memory     any
	Recalls    bool
	Hooks      [port.Points][]any

	Tracking Tracking
	Below    prompt.View // has the redactors of the subagents, whose answers may hold their markers
	Governed bool        // it or a subagent has a policy, a hook or memory, and so a use for the session's labels

	ContextTokens    int
	KeepRecent       int
	Summarize        bool
	ReportToolErrors bool
	MaxParallelTools int
	MaxSubagentDepth int
	ToolTimeout      time.Duration
	JSON             jsontext.Limits

	Plan any // the runner's own description of the agent
}

// Model is a model's port, with what the model says of itself.
type Model struct {
	Port           any
	Provider, Name string
	ID             string      // "provider:name"
	Price          *wire.Price // nil for none
}

// PolicyName gives what policies call the model.
func (m *Model) PolicyName() string { return cmp.Or(m.Name, m.Provider) }

// Policy is a policy's port.
type Policy struct {
	Port               any
	Instant, ToolsOnly bool
	Tracks             bool // it is a port.Tracker
	Ledger             any  // keeps its sums where there is no store
}

// Sink is a sink's port, with the events that it wants.
type Sink struct {
	Port   any
	Events Events
}

// Defaults of the settings.
const (
	DefaultMaxSteps   = 8
	DefaultMaxRepairs = 2
)

// Settings are port.Settings made ready for use. A limit of 0 or less is no limit.
type Settings struct {
	System         *wire.Entry // nil for no system prompt
	Selection      []string    // nil permits all
	MaxSteps       int
	MaxTokens      int64
	ModelCallLimit int
	ToolCallLimit  int
	Timeout        time.Duration
	Format         *wire.ResponseFormat
	Output         *schema.Schema
	MaxRepairs     int
}

// With gives the settings with those that are set in their place.
func (s Settings) With(set *port.Settings, limits jsontext.Limits) (_ *Settings, err error) {
	if set.SystemPrompt != nil {
		if s.System = nil; *set.SystemPrompt != "" {
			s.System = &wire.Entry{Message: wire.Message{Role: wire.System, Content: *set.SystemPrompt}}
		}
	}
	if set.ToolSelection != nil {
		s.Selection = append([]string{}, *set.ToolSelection...)
	}
	s.MaxSteps = cmp.Or(max(*cmp.Or(set.MaxSteps, &s.MaxSteps), 0), DefaultMaxSteps)
	s.MaxTokens = *cmp.Or(set.MaxTokens, &s.MaxTokens)
	s.ModelCallLimit = *cmp.Or(set.ModelCallLimit, &s.ModelCallLimit)
	s.ToolCallLimit = *cmp.Or(set.ToolCallLimit, &s.ToolCallLimit)
	if set.TimeoutMs != nil {
		s.Timeout = Milliseconds(*set.TimeoutMs)
	}
	if wanted := set.StructuredOutput; wanted != nil {
		if s.Output, err = schema.Compile(string(wanted.Schema), wanted.Dialect, limits); err != nil {
			return nil, fault.Within(err, fault.SchemaInvalid, "structuredOutput.schema")
		}
		s.Format = &wire.ResponseFormat{Name: wanted.Name, Schema: wanted.Schema}
		s.Format.OrText = wanted.Dialect != schema.Contract && structured.TakesText(string(wanted.Schema))
		s.MaxRepairs = *cmp.Or(wanted.MaxRepairs, new(DefaultMaxRepairs))
	}
	return &s, nil
}

// Milliseconds converts a configured time without overflow. A negative one is 0.
func Milliseconds(ms int64) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	return time.Duration(min(max(ms, 0), century.Milliseconds())) * time.Millisecond
}
