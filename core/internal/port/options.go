package port

import (
	"context"

	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
)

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
	Send          []string                     `json:"-"`        // messages that the run is sent as it starts or goes on
	SendID        string                       `json:"sendId"`   // names them, so that a call that is repeated sends them once
	ContentBlocks []wire.ContentBlock          `json:"contentBlocks"`
	MCPHeaders    map[string]map[string]string `json:"mcpHeaders"`
	Traceparent   string                       `json:"traceparent"`
	Stream        Streams                      `json:"-"`
	// Context, unless nil, gives its values and its deadline to the ports that are Go code. Its end cancels the run.
	Context context.Context `json:"-"`
}

// Saved are the options that the journal keeps and a resume restores.
type Saved struct {
	Settings
	Model      wire.JSON `json:"model,omitempty"`
	Attributes wire.JSON `json:"attributes,omitempty"`
	Labels     []string  `json:"labels,omitempty"` // added to the session's
}
