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

// Habits is all that is known about how one model at one server wants to be asked.
type Habits struct {
	Quirks Quirks
	// Learnt is what only the server's complaints can show.
	Learnt Lessons
}

// Lessons are the habits that have no key in a configuration.
type Lessons struct {
	// Alternate makes the user and the assistant take strict turns, as some chat templates demand.
	Alternate bool
	// ToolsByDetour sends a request that has tools by the configuration's Detour.
	ToolsByDetour bool
	// ForcedToolsWithoutThinking turns thinking off in a request that demands a call.
	ForcedToolsWithoutThinking bool
	// ToolsWithoutReasoning turns reasoning off in a request that has tools.
	ToolsWithoutReasoning bool
	// NoEncryptedReasoning leaves out the wish for it.
	NoEncryptedReasoning bool
	// EffortAsBudget gives the reasoning effort as a number of tokens.
	EffortAsBudget bool
	// ThinkingOff is the model's word for the least thinking, if it is not the usual one.
	ThinkingOff string
	// MostOutputTokens is the model's limit, if it is below our default.
	MostOutputTokens int64

	noForcedTools bool // a call cannot be demanded
	noCacheTTL    bool
	noPatterns    bool // the server cannot compile some regular expression in a schema
	unsigned      bool // every turn goes back as if another model had made it; never kept beyond a call
}

// concessions are what one call gives up. They say nothing about the model's other requests.
type concessions struct {
	formatInPrompt bool
	withheld       withheld
}

// refusedFormats holds the digests of the latest formats that a server refused.
type refusedFormats struct {
	digests atomic.Pointer[[][sha256.Size]byte]
}

// formatDigest tells requests apart by all that may make a server refuse their format.
func formatDigest(r *Request) [sha256.Size]byte {
	return sha256.Sum256(fmt.Append(nil, r.Model, r.tools != nil, r.ToolChoice == "none", r.Stream, r.Format.Schema))
}

func (f *refusedFormats) has(r *Request) bool {
	digests := f.digests.Load()
	return digests != nil && r.Format != nil && slices.Contains(*digests, formatDigest(r))
}

func (f *refusedFormats) add(r *Request) {
	const most = 64
	digests := [][sha256.Size]byte{formatDigest(r)}
	if old := f.digests.Load(); old != nil {
		digests = append(digests, (*old)[:min(len(*old), most-1)]...)
	}
	f.digests.Store(&digests)
}

// Complaint is the message with which a server refused a request, in lower case.
type Complaint string

// Says reports whether the complaint holds any of the phrases.
func (c Complaint) Says(phrases ...string) bool { return Mentions(string(c), phrases...) }

// Unwanted reports whether the complaint is that one of the fields is not taken.
func (c Complaint) Unwanted(fields ...string) bool {
	return c.Says(fields...) && c.Says("unsupported", "not support", "not permitted", "not allowed", "extra_forbidden", "unknown", "unrecognized")
}

// adapt gives a target and concessions that avoid what the server complained of, or nil. Each changes only a few
// times, so the attempts come to an end.
func (m *model) adapt(r *Request, failed *failure) (*target, concessions) {
	habits, conceded, complaint := r.Habits, r.concessions, Complaint(strings.ToLower(failed.message))
	complains := failed.code == fault.Model &&
		slices.Contains([]int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}, failed.status)
	switch withheld := r.nextWithheld(failed); {
	case complains && (r.protocol.Adapt != nil && r.protocol.Adapt(r, &habits, complaint) || habits.Learnt.learn(r, complaint)):
	case complains && r.nativeFormat && (r.arrayFormat || m.config.Quirks.StructuredOutput == "" && refusesFormat(complaint)):
		conceded.formatInPrompt = true
	case r.protocol == m.config.Detour && m.config.Reasoning.Effort == "" && closesDetour(r, failed):
		habits.Learnt.ToolsByDetour = false
		habits.Learnt.TurnReasoningOff(r)
	case withheld != 0:
		if conceded.withheld = withheld; r.withheld == 0 {
			r.Warn("earlier images or files were replaced by notes, since the server refused them: " + m.explain(failed))
		}
	default:
		return nil, conceded
	}
	return m.newTarget(r.Model, habits), conceded
}

// learn is the Adapt that all protocols share.
func (l *Lessons) learn(r *Request, c Complaint) bool {
	switch {
	case !l.unsigned && refusesSignature(c):
		l.unsigned = true
	case r.ToolChoice == "required" && (c.Unwanted("tool_choice") || r.Learnt.ForcedToolsWithoutThinking && c.Says("thinking")):
		l.noForcedTools = true
		r.Warn(r.Model + " cannot be made to call a tool, so the tool choice is now auto")
	case !l.noPatterns && refusesPattern(r, c):
		l.noPatterns = true
	case !l.noCacheTTL && r.CacheTTL != "" && c.Says("prompt_cache_retention", "prompt_cache_options"):
		l.noCacheTTL = true
		r.Warn(r.Model + " does not take the cache lifetime " + r.CacheTTL + ", so it now has its default")
	default:
		return false
	}
	return true
}

// TurnReasoningOff is the last resort for a model that takes tools only without reasoning.
func (l *Lessons) TurnReasoningOff(r *Request) {
	l.ToolsWithoutReasoning = true
	r.Warn(r.Model + " takes tools in chat completions only with its reasoning off, and Responses cannot be used, so it is now off")
}

// closesDetour reports whether the server lacks the other protocol, or the key or a configured body does not suit it.
func closesDetour(r *Request, failed *failure) bool {
	return slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, failed.status) ||
		failed.code == fault.ModelAuth ||
		r.Config.Body != "" && Mentions(failed.words, "unknown_parameter", "unsupported_parameter")
}

// remember keeps what a request that succeeded has shown, each lesson as far as its evidence goes.
func (m *model) remember(r *Request, known *target) {
	r.rememberWithheld()
	if r.formatInPrompt && !m.refusedFormats.has(r) {
		m.refusedFormats.add(r)
	}
	habits := r.Habits
	if habits.Learnt.unsigned = false; habits != known.Habits {
		m.target.CompareAndSwap(known, m.newTarget(r.Model, habits))
	}
}

// refusesFormat reports whether the model cannot enforce a schema, or not this one, or not beside tools.
func refusesFormat(c Complaint) bool {
	return c.Says("response_format", "response format", "json_schema", "response_schema", "text.format", "output format", "output_config.format",
		"response mime type", "json mode", "grammar", "schema is too complex", "schemas contains too many", "schema conversion failed",
		"too many states") && !c.Says("parameters_json_schema")
}

// refusesPattern reports whether a schema's "pattern" may be why the request failed. llama.cpp refuses one without
// anchors. For one with an escape such as \d it drops the grammar, and then cannot parse its own model's answer.
func refusesPattern(r *Request, c Complaint) bool {
	has := func(schema wire.JSON) bool { return strings.Contains(string(schema), `"pattern"`) }
	refused := c.Says("pattern must start", "lookaround", "look-around", "is not a 'regex'")
	return r.nativeFormat && has(r.Format.Schema) && (refused || c.Says("failed to parse input")) ||
		refused && slices.ContainsFunc(r.tools.List(), func(tool wire.ToolSpec) bool { return has(tool.Parameters) })
}

// refusesSignature reports whether the server cannot use reasoning that seemed to be its own, as when a
// session moves to another account, or a gateway to another upstream.
func refusesSignature(c Complaint) bool {
	return c.Says("invalid `signature`", "invalid signature in thinking", "corrupted thought signature", "thought signature is not valid",
		"provided without its required", "duplicate item found", "missing a thought_signature") ||
		c.Says("encrypted content") && c.Says("could not be") || c.Says("`thinking`") && c.Says("cannot be modified")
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
