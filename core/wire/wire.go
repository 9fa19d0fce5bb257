// Package wire holds the JSON types that the PRAXO-CORE contract freezes, with libpraxo's additions marked.
package wire

import (
	"math"
	"strings"
	"time"
)

// Versions of this library and of the contract that it implements.
const (
	Version     = "1.1.0"
	SpecVersion = "0.2.0"
)

// JSON is a JSON text. It is never decoded on the way, so large integers survive. The empty text means absent.
type JSON string

// MarshalJSON writes the text as it is.
func (j JSON) MarshalJSON() ([]byte, error) {
	if j == "" {
		return []byte("null"), nil
	}
	return []byte(j), nil
}

// UnmarshalJSON keeps the text as it is.
func (j *JSON) UnmarshalJSON(text []byte) error {
	*j = JSON(text)
	return nil
}

// Roles of a message.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
	Tool      = "tool"
)

// Message is one turn of a conversation. A tool's message holds the result's JSON text in Content.
type Message struct {
	Role          string         `json:"role"`
	Content       string         `json:"content,omitempty"`
	ContentBlocks []ContentBlock `json:"contentBlocks,omitempty"`
	ToolCalls     []ToolCall     `json:"toolCalls,omitempty"`
	ToolID        string         `json:"toolId,omitempty"`

	// Additions.
	IsError   bool          `json:"isError,omitempty"`   // a tool's message reports a failure
	Reasoning string        `json:"reasoning,omitempty"` // the model's readable reasoning
	Provider  *ProviderData `json:"providerData,omitempty"`
	Summary   *Summary      `json:"summary,omitempty"`
	Synthetic bool          `json:"synthetic,omitempty"` // libpraxo wrote it: a user's message that begins no turn
	Final     bool          `json:"final,omitempty"`     // an assistant's message that a final tool or subagent gave
	// EditedArguments, on a tool's message, are those that an approver put in place of the model's.
	EditedArguments JSON          `json:"editedArguments,omitempty"`
	ContextLimit    *ContextLimit `json:"contextLimit,omitempty"`
	PolicyState     *PolicyState  `json:"policyState,omitempty"`
	// Hidden has the values behind markers that came from another agent, or were restored and may be quoted here.
	Hidden []Hidden `json:"hidden,omitempty"`
}

// Text gives the message's content, or else the text of its blocks.
func (m *Message) Text() string {
	if m.Content != "" || len(m.ContentBlocks) == 0 {
		return m.Content
	}
	var text strings.Builder
	for _, block := range m.ContentBlocks {
		text.WriteString(block.Text)
	}
	return text.String()
}

// ContextLimit is the context budget that a model took after its server had refused longer requests. It is kept on
// the turn that was first made under it, so that later runs need not find it again. No provider sends it.
type ContextLimit struct {
	Model     string `json:"model"`
	MaxTokens int    `json:"maxTokens"`
}

// ProviderData is what a provider needs to see again with its own turn, such as signatures. It is never
// redacted, so it holds no copy of the message's content or arguments, and it goes back only to its Origin.
type ProviderData struct {
	Origin string `json:"origin"`
	Data   JSON   `json:"data,omitempty"`
}

// Summary stands for the first Covers messages of a conversation. It is kept on the turn that was first
// made under it, so that later runs need not pay for it again. No provider sends it.
type Summary struct {
	Covers int    `json:"covers"`
	Text   string `json:"text"`
}

// ContentBlock is text, or a file given by ImageURL (a data: URL too), by Data in Base64, or by its Bytes.
type ContentBlock struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Data     string `json:"data,omitempty"`
	MimeType string `json:"mimeType,omitempty"` // addition: the type of Data

	// Additions.
	Name   string `json:"name,omitempty"`
	Bytes  string `json:"-"`                // in JSON it is Data, so Base64 is made only for a reader who needs it
	Digest string `json:"sha256,omitempty"` // of the bytes, in their place: only in a store, which keeps them apart
}

// ToolCall is a model's wish to run a tool. Arguments is always an object.
type ToolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments JSON   `json:"arguments"`

	// Invalid (an addition) says why the model's arguments could not be read. Arguments is then {},
	// the tool does not run, and the model is told.
	Invalid string `json:"invalid,omitempty"`
}

// ToolSpec is what a model is told about a tool.
type ToolSpec struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Parameters  JSON   `json:"parameters,omitempty" wire:"object"`
	Risk        string `json:"risk,omitempty"`
}

// Request is one call of a model. It and all that it points to are read-only.
type Request struct {
	Model          string
	Messages       []*Entry
	Tools          *Tools // nil for none
	ToolChoice     string // "", "auto", "none" or "required"
	ResponseFormat *ResponseFormat
	CacheHint      *CacheHint
	Temperature    *float64

	Step int // which model call of the run this is, from 1; not on the wire
	Sent int // how many of the last messages were sent to the run since the model's last turn; not on the wire
}

// ResponseFormat asks for an answer in JSON.
type ResponseFormat struct {
	Name   string `json:"name,omitempty"`
	Schema JSON   `json:"schema,omitempty" wire:"object"`
	OrText bool   `json:"-"` // the run takes plain text too
}

// CacheHint tells a provider what is worth keeping in its prompt cache.
type CacheHint struct {
	StablePrefix int    `json:"stablePrefix,omitempty"` // how many leading messages will be sent again
	TTL          string `json:"ttl,omitempty"`          // such as "5m" or "1h"
}

// Finish reasons. A provider maps its own onto these.
const (
	FinishStop      = "stop"
	FinishToolCalls = "tool_calls"
	FinishLength    = "length" // the token limit cut the answer
)

// Response is a model's complete turn.
type Response struct {
	Message      Message `json:"message"`
	Usage        Usage   `json:"usage"`
	FinishReason string  `json:"finishReason,omitempty"`

	UsageMissing bool `json:"-"` // the server reported none, so the token limit counts an estimate
	Unparsed     bool `json:"-"` // the content is a model's bare text, which may hold think blocks
	Truncated    bool `json:"-"` // the server's context was full: it surely cut the request or the reply
}

// Usage counts tokens. InputTokens includes those read from and written to a cache, and OutputTokens the reasoning.
type Usage struct {
	InputTokens  int64 `json:"inputTokens"`
	OutputTokens int64 `json:"outputTokens"`
	CachedTokens int64 `json:"cachedTokens,omitempty"`

	// Additions.
	CacheWriteTokens int64  `json:"cacheWriteTokens,omitempty"`
	ReasoningTokens  int64  `json:"reasoningTokens,omitempty"`
	Estimated        bool   `json:"estimated,omitempty"` // a stream was cut off before its server gave the counts
	Cost             Amount `json:"cost,omitempty"`      // absent if any of the tokens have no price
}

// unpriced reports whether there are tokens without a cost.
func (u *Usage) unpriced() bool { return u.Cost == "" && (u.InputTokens != 0 || u.OutputTokens != 0) }

// Plus adds two usages. A count does not wrap round, and a negative one is kept for the run to refuse.
func (u Usage) Plus(other Usage) Usage {
	u.Add(&other)
	return u
}

// Add is Plus in place.
func (u *Usage) Add(other *Usage) {
	if u.Cost != "" || other.Cost != "" {
		if u.unpriced() || other.unpriced() {
			u.Cost = ""
		} else {
			u.Cost = u.Cost.Plus(other.Cost)
		}
	}
	add := func(a *int64, b int64) {
		if *a < 0 || b < 0 {
			*a = min(*a, b)
		} else {
			*a += min(b, math.MaxInt64-*a)
		}
	}
	add(&u.InputTokens, other.InputTokens)
	add(&u.OutputTokens, other.OutputTokens)
	add(&u.CachedTokens, other.CachedTokens)
	add(&u.CacheWriteTokens, other.CacheWriteTokens)
	add(&u.ReasoningTokens, other.ReasoningTokens)
	u.Estimated = u.Estimated || other.Estimated
}

// SessionRef names a session.
type SessionRef struct {
	ID          string `json:"id"`
	TenantID    string `json:"tenantId"`
	WorkspaceID string `json:"workspaceId"`
}

// Event types. A sink gets the first five unless it asks for more.
const (
	RunStarted    = "run.started"
	ToolInterrupt = "tool.interrupt"
	ToolCalled    = "tool.call"
	RunCompleted  = "run.completed"
	RunFailed     = "run.failed"

	RunPaused      = "run.paused"
	RunResumed     = "run.resumed"
	PolicyDecision = "policy.decision"
	ToolResult     = "tool.result"
	ModelResponse  = "model.response"
	Warning        = "warning"
)

// Event is something that happened in a run.
type Event struct {
	Type      string    `json:"type"`
	SessionID string    `json:"sessionId"`
	RunID     string    `json:"runId,omitempty"`
	Data      JSON      `json:"data,omitempty"`
	At        time.Time `json:"at"`
}

// MemoryRecord is one remembered fact. CreatedAt is RFC 3339, or any text that a caller gave.
type MemoryRecord struct {
	ID        string `json:"id"`
	Frame     string `json:"frame"`
	Content   string `json:"content"`
	Metadata  JSON   `json:"metadata,omitempty"`
	CreatedAt string `json:"createdAt"`
}

// Kinds of stream part.
const (
	StreamValues     = "values"
	StreamUpdates    = "updates"
	StreamMessages   = "messages"
	StreamTasks      = "tasks"
	StreamDebug      = "debug"
	StreamCheckpoint = "checkpoint"
)

// StreamKinds gives the kinds of stream part in the contract's order.
func StreamKinds() []string {
	return []string{StreamValues, StreamUpdates, StreamMessages, StreamTasks, StreamDebug, StreamCheckpoint}
}
