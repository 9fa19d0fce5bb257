// Package provider is what the model adapters share: their configuration, the transport, retries, the
// translation of names, ids and schemas, and the assembly of a turn. An adapter adds a Protocol.
package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Config is a model's part of an agent's configuration. A setting that is absent is not sent.
type Config struct {
	// Provider is "openai", "openai-responses", "anthropic" or "gemini".
	Provider string `json:"provider"`
	// Name is the model's name at the server. Only a BaseURL that serves one model can do without.
	Name string `json:"name,omitempty"`
	// BaseURL is the server's http or https address, by default the vendor's. Its query is kept.
	BaseURL string `json:"baseUrl,omitempty"`
	// APIKey is the key itself.
	APIKey string `json:"apiKey,omitempty"`
	// APIKeyEnv names the variable that holds the key. With neither, a vendor's own address gets the key
	// in that vendor's usual variable, and any other address gets none.
	APIKeyEnv string `json:"apiKeyEnv,omitempty"`
	// APIKeyCommand is a program and its arguments. Its output is the key, until a server refuses that.
	APIKeyCommand []string `json:"apiKeyCommand,omitempty"`
	// APIKeyTimeoutMs bounds one run of APIKeyCommand: 30,000 by default.
	APIKeyTimeoutMs int64 `json:"apiKeyTimeoutMs,omitempty"`
	// APIKeyFunction is the name under which the agent's core.KeySource is asked for the key, and again after a refusal.
	APIKeyFunction string `json:"apiKeyFunction,omitempty"`
	// Stream forces streaming on or off. By default a reply is streamed when someone reads the deltas.
	Stream *bool `json:"stream,omitempty"`

	// Temperature is sent even when it is 0. A request's own comes first.
	Temperature *float64 `json:"temperature,omitempty"`
	// TopP is the nucleus sampling bound.
	TopP *float64 `json:"topP,omitempty"`
	// MaxOutputTokens bounds one reply. Anthropic demands it, and gets 16,384 plus the reasoning budget by default.
	MaxOutputTokens int64 `json:"maxOutputTokens,omitempty"`
	// Stop lists texts that end a reply. Not for openai-responses.
	Stop []string `json:"stop,omitempty"`
	// Seed asks for repeatable sampling. For openai and gemini.
	Seed *int64 `json:"seed,omitempty"`
	// ToolChoice is "auto", "none" or "required". The last lapses after a tool's result, so that a run can end.
	ToolChoice string `json:"-"`
	// ToolName, in place of ToolChoice, names a tool that the model must call once in each run.
	ToolName string `json:"-"`
	// ParallelToolCalls says whether a turn may have several calls. A OneCall wrapper holds every server to false.
	ParallelToolCalls *bool `json:"parallelToolCalls,omitempty"`
	// Strict has the server hold the model to the schemas of the tools and the output.
	Strict bool `json:"strict,omitempty"`
	// TextToolCalls says that the calls in a reply's text are run, by a textcalls wrapper around the model.
	TextToolCalls bool `json:"textToolCalls,omitempty"`
	// Reasoning says how hard the model thinks.
	Reasoning Reasoning `json:"reasoning,omitzero"`
	// Cache, even when empty, asks for prompt caching where a provider has to be asked.
	Cache *Cache `json:"cache,omitempty"`

	// Headers are added to each request and replace ours. Their values are treated as secrets.
	Headers map[string]string `json:"headers,omitempty"`
	// Body is an object that is merged into each request's, at any depth; a null removes a field.
	// It may not set the conversation, "tools" or "stream".
	Body wire.JSON `json:"body,omitempty"`

	// CAFile is a PEM file of authorities to trust beside the system's.
	CAFile string `json:"caFile,omitempty"`
	// Proxy is an http, https or socks5 URL, or "none". By default HTTPS_PROXY, HTTP_PROXY and NO_PROXY decide.
	Proxy string `json:"proxy,omitempty"`
	// MaxRetries is how often a failure that may pass is tried again: 2 by default, 0 for never.
	MaxRetries *int `json:"maxRetries,omitempty"`
	// ConnectTimeoutMs bounds connecting, and again the TLS handshake: 10,000 by default.
	ConnectTimeoutMs int64 `json:"connectTimeoutMs,omitempty"`
	// IdleTimeoutMs bounds each wait for the server's next bytes: 600,000 by default.
	IdleTimeoutMs int64 `json:"idleTimeoutMs,omitempty"`

	// Quirks overrides what is known about the server from its address.
	Quirks Quirks `json:"quirks,omitzero"`

	// ToolsProtocol, if not nil, is the protocol for requests with tools once the server has said that they need it.
	ToolsProtocol *Protocol `json:"-"`
}

// Reasoning is a model's thinking settings.
type Reasoning struct {
	// Effort is the vendor's word, such as "low", "medium" or "high"; "none" turns thinking off.
	Effort string `json:"effort,omitempty"`
	// BudgetTokens bounds the thinking, on the anthropic and gemini models that take a number.
	BudgetTokens int64 `json:"budgetTokens,omitempty"`
	// Summary asks for readable reasoning from the providers that hide it by default.
	Summary bool `json:"summary,omitempty"`
}

// Cache is a model's prompt cache settings.
type Cache struct {
	// TTL is "5m" or "1h" for Anthropic, or "30m" or "24h" for OpenAI. Each ignores the other's.
	TTL string `json:"ttl,omitempty"`
	// Key groups the requests that share a prefix, for OpenAI.
	Key string `json:"key,omitempty"`
}

// Quirks is where servers of one protocol differ. An empty field leaves the choice to the address.
// All but Like, KeyHeader and StructuredOutput are for the openai provider alone.
type Quirks struct {
	// Like takes a vendor's quirks (never its key) for a gateway in front of it: "openai", "azure",
	// "anthropic", "gemini", "vertex", "openrouter", "deepseek", "groq" or "mistral".
	Like string `json:"like,omitempty"`
	// KeyHeader names the header that carries the key. In "Authorization" it follows "Bearer ".
	KeyHeader string `json:"keyHeader,omitempty"`
	// StructuredOutput is "native", "prompt" (the schema goes in the system prompt), or "withoutTools"
	// (native, but prompt in a request that has tools).
	StructuredOutput string `json:"structuredOutput,omitempty"`
	// MaxTokensField is "max_tokens" or "max_completion_tokens".
	MaxTokensField string `json:"maxTokensField,omitempty"`
	// SeedField is "seed" or "random_seed".
	SeedField string `json:"seedField,omitempty"`
	// ReasoningField is the name under which reasoning goes back: "reasoning_content", "reasoning" or
	// "none". By default it is the name under which it came.
	ReasoningField string `json:"reasoningField,omitempty"`
	// CallIDs says which ids the server takes: "any", "short" (40 characters) or "nine" (9 letters or digits).
	CallIDs string `json:"callIds,omitempty"`
	// StreamUsage says whether to ask for usage with stream_options.
	StreamUsage *bool `json:"streamUsage,omitempty"`
	// SystemFirst joins the leading system messages into one, and sends later ones as the user's.
	SystemFirst *bool `json:"systemFirst,omitempty"`
	// AssistantAfterTool puts a short assistant message between a tool's result and a user message.
	AssistantAfterTool *bool `json:"assistantAfterTool,omitempty"`
	// ThoughtSignatures gives Gemini's placeholder signature to the calls that another model made.
	ThoughtSignatures *bool `json:"thoughtSignatures,omitempty"`

	// Detected is filled in from the server's errors, never from a configuration.
	Detected Detected `json:"-"`
}

// On reports whether an optional switch is set and true.
func On(flag *bool) bool { return flag != nil && *flag }

// check refuses the values that no provider could use.
func (c *Config) check() error {
	for _, word := range []struct{ key, value, allowed string }{
		{"toolChoice", c.ToolChoice, "auto none required"},
		{"quirks.structuredOutput", c.Quirks.StructuredOutput, "native prompt withoutTools"},
		{"quirks.maxTokensField", c.Quirks.MaxTokensField, "max_tokens max_completion_tokens"},
		{"quirks.seedField", c.Quirks.SeedField, "seed random_seed"},
		{"quirks.reasoningField", c.Quirks.ReasoningField, "reasoning_content reasoning none"},
		{"quirks.callIds", c.Quirks.CallIDs, "any short nine"},
	} {
		if word.value != "" && !slices.Contains(strings.Fields(word.allowed), word.value) {
			return Invalid("%s is %q, not one of: %s", word.key, word.value, word.allowed)
		}
	}
	switch {
	case c.Name == "" && c.BaseURL == "":
		return Invalid("name is missing")
	case c.APIKey != "" && c.APIKeyEnv != "":
		return Invalid("give apiKey or apiKeyEnv, not both")
	case c.fetchesKey() && c.APIKey+c.APIKeyEnv != "", c.APIKeyCommand != nil && c.APIKeyFunction != "":
		return Invalid("give only one of apiKey, apiKeyEnv, apiKeyCommand and apiKeyFunction")
	case c.APIKeyCommand != nil && (len(c.APIKeyCommand) == 0 || c.APIKeyCommand[0] == ""):
		return Invalid("apiKeyCommand names no program")
	case min(c.MaxOutputTokens, c.Reasoning.BudgetTokens, c.ConnectTimeoutMs, c.IdleTimeoutMs, c.APIKeyTimeoutMs) < 0, c.retries() < 0:
		return Invalid("maxOutputTokens, reasoning.budgetTokens, maxRetries and the timeouts may not be negative")
	}
	return nil
}

func (c *Config) fetchesKey() bool { return c.APIKeyCommand != nil || c.APIKeyFunction != "" }

func (c *Config) retries() int { return *cmp.Or(c.MaxRetries, new(2)) }

// Invalid reports a fault in a model's configuration.
func Invalid(format string, args ...any) error {
	return fault.New(fault.InvalidOptions, "model: "+format, args...)
}
