package provider

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Detected holds the quirks that have no key in a configuration. Only a server's errors reveal them.
type Detected struct {
	// Alternate makes the user and the assistant take strict turns, as some chat templates demand.
	Alternate bool
	// UseToolsProtocol sends a request that has tools by the configuration's ToolsProtocol.
	UseToolsProtocol bool
	// ForcedToolsWithoutThinking turns thinking off in a request that demands a call.
	ForcedToolsWithoutThinking bool
	// ToolsWithoutReasoning turns reasoning off in a request that has tools.
	ToolsWithoutReasoning bool
	// NoEncryptedReasoning leaves out the request for it.
	NoEncryptedReasoning bool
	// EffortAsBudget gives the reasoning effort as a number of tokens.
	EffortAsBudget bool
	// ThinkingOff is the model's word for the least thinking, if it is not the usual one.
	ThinkingOff string
	// MaxOutputTokens is the model's limit, if it is below our default.
	MaxOutputTokens int64

	noForcedTools     bool // a call cannot be demanded
	noCacheTTL        bool
	noParallelSetting bool
	noPatterns        bool // the server cannot compile some regular expression in a schema
	unsigned          bool // every turn goes back as if another model had made it; never kept beyond a call
}

// downgrades are what one call leaves out after an error. They say nothing about the model's other requests.
type downgrades struct {
	formatInPrompt bool
	loose          bool // strict mode is off
	replaced       fileAge
}

// refusals holds the digests of the latest schemas that a server refused: as a format, or in strict mode.
type refusals struct {
	digests atomic.Pointer[[][sha256.Size]byte]
}

// formatDigest tells requests apart by all that may make a server refuse their format.
func (r *Request) formatDigest() [sha256.Size]byte {
	return sha256.Sum256(fmt.Append(nil, r.Model, r.tools != nil, r.ToolChoice == "none", r.Stream, r.Format.Schema))
}

// has works the digest out only if anything was refused.
func (f *refusals) has(digest func() [sha256.Size]byte) bool {
	digests := f.digests.Load()
	return digests != nil && slices.Contains(*digests, digest())
}

func (f *refusals) add(digest func() [sha256.Size]byte) {
	const most = 64
	if f.has(digest) {
		return
	}
	digests := [][sha256.Size]byte{digest()}
	if old := f.digests.Load(); old != nil {
		digests = append(digests, (*old)[:min(len(*old), most-1)]...)
	}
	f.digests.Store(&digests)
}

// ErrorText is the message with which a server refused a request, in lower case.
type ErrorText string

// Contains reports whether the text holds any of the phrases.
func (text ErrorText) Contains(phrases ...string) bool { return Mentions(string(text), phrases...) }

// Unsupported reports whether the text says that one of the fields is not supported.
func (text ErrorText) Unsupported(fields ...string) bool {
	return text.Contains(fields...) && text.Contains("unsupported", "not support", "not permitted", "not allowed", "extra_forbidden", "unknown", "unrecognized")
}

// adapt gives a target and downgrades that avoid the failure, or nil. Each changes only a few
// times, so the attempts come to an end.
func (m *model) adapt(r *Request, failed *failure) (*target, downgrades) {
	quirks, downgraded, text := r.Quirks, r.downgrades, ErrorText(strings.ToLower(failed.message))
	badRequest := failed.code == fault.Model &&
		slices.Contains([]int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}, failed.status)
	switch replaced := r.nextToReplace(failed); {
	case badRequest && (r.protocol.Adapt != nil && r.protocol.Adapt(r, &quirks, text) || quirks.Detected.detect(r, text)):
	case badRequest && r.asksStrictly() && refusesStrict(text):
		downgraded.loose = true
		r.warning = "the server refused strict mode, so only validation holds the model to these schemas: " + m.explain(failed)
	case badRequest && r.nativeFormat && (r.arrayFormat || m.config.Quirks.StructuredOutput == "" && refusesFormat(text)):
		downgraded.formatInPrompt = true
	case r.protocol == m.config.ToolsProtocol && m.config.Reasoning.Effort == "" && refusesToolsProtocol(r, failed):
		quirks.Detected.UseToolsProtocol = false
		quirks.Detected.TurnReasoningOff(r)
	case replaced != 0:
		if downgraded.replaced = replaced; r.replaced == 0 {
			r.warning = "earlier images or files were replaced by notes, since the server refused them: " + m.explain(failed)
		}
	default:
		return nil, downgraded
	}
	return m.newTarget(r.Model, quirks), downgraded
}

// detect is the Adapt that all protocols share.
func (d *Detected) detect(r *Request, text ErrorText) bool {
	switch {
	case !d.unsigned && refusesSignature(text):
		d.unsigned = true
	case r.ToolChoice == "required" && (text.Unsupported("tool_choice") || text.Contains("invalid tool_choice type") ||
		r.Quirks.Detected.ForcedToolsWithoutThinking && text.Contains("thinking")):
		d.noForcedTools = true
		r.warning = r.Model + " cannot be made to call a tool, so the tool choice is now auto"
	case r.ParallelCalls() != nil && text.Unsupported("parallel_tool_calls", "disable_parallel_tool_use"):
		d.noParallelSetting = true
	case !d.noPatterns && refusesPattern(r, text):
		d.noPatterns = true
	case !d.noCacheTTL && r.CacheTTL != "" && text.Contains("prompt_cache_retention", "prompt_cache_options"):
		d.noCacheTTL = true
		r.warning = r.Model + " does not take the cache lifetime " + r.CacheTTL + ", so it now has its default"
	default:
		return false
	}
	return true
}

// TurnReasoningOff is the last resort for a model that takes tools only without reasoning.
func (d *Detected) TurnReasoningOff(r *Request) {
	d.ToolsWithoutReasoning = true
	r.warning = r.Model + " takes tools in chat completions only with its reasoning off, and Responses cannot be used, so it is now off"
}

// refusesToolsProtocol reports whether the server lacks the other protocol, or the key or a configured body does not suit it.
func refusesToolsProtocol(r *Request, failed *failure) bool {
	return slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, failed.status) ||
		failed.code == fault.ModelAuth ||
		r.Config.Body != "" && Mentions(failed.searchText, "unknown_parameter", "unsupported_parameter")
}

// remember keeps the quirks of a request that succeeded: for the model, or only for that schema or those files.
func (m *model) remember(r *Request, known *target) {
	r.rememberReplaced()
	if r.formatInPrompt {
		m.refused.add(r.formatDigest)
	}
	if r.loose {
		m.refused.add(r.strictDigest)
	}
	quirks := r.Quirks
	if quirks.Detected.unsigned = false; quirks != known.Quirks {
		m.target.CompareAndSwap(known, m.newTarget(r.Model, quirks))
	}
}

// refusesFormat reports whether the model cannot enforce a schema, or not this one, or not beside tools.
func refusesFormat(text ErrorText) bool {
	return text.Contains("response_format", "response format", "json_schema", "response_schema", "text.format", "output format", "output_config.format",
		"response mime type", "json mode", "grammar", "schema is too complex", "schemas contains too many", "schema conversion failed",
		"too many states", "structured_outputs") && !text.Contains("parameters_json_schema")
}

// refusesPattern reports whether a schema's "pattern" may be why the request failed. llama.cpp refuses one without
// anchors. For one with an escape such as \d it drops the grammar, and then cannot parse its own model's answer.
func refusesPattern(r *Request, text ErrorText) bool {
	has := func(schema wire.JSON) bool { return strings.Contains(string(schema), `"pattern"`) }
	refused := text.Contains("pattern must start", "lookaround", "look-around", "is not a 'regex'")
	return r.nativeFormat && has(r.Format.Schema) && (refused || text.Contains("failed to parse input")) ||
		refused && slices.ContainsFunc(r.tools.List(), func(tool wire.ToolSpec) bool { return has(tool.Parameters) })
}

// refusesSignature reports whether the server cannot use reasoning that seemed to be its own, as when a
// session moves to another account, or a gateway to another upstream.
func refusesSignature(text ErrorText) bool {
	return text.Contains("invalid `signature`", "invalid signature in thinking", "corrupted thought signature", "thought signature is not valid",
		"provided without its required", "duplicate item found", "missing a thought_signature") ||
		text.Contains("encrypted content") && text.Contains("could not be") || text.Contains("`thinking`") && text.Contains("cannot be modified")
}

// EffortBudget gives a reasoning effort as tokens, for the models that take only a number.
func EffortBudget(effort string) int64 {
	switch effort {
	case "minimal", "low":
		return 1024
	case "", "medium":
		return 8192
	}
	return 24576
}
