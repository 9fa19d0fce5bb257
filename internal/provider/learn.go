package provider

import (
	"net/http"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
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
	// ToolsWithoutReasoning turns reasoning off in a request that has tools.
	ToolsWithoutReasoning bool
	// NoEncryptedReasoning leaves out the wish for it.
	NoEncryptedReasoning bool
	// EffortAsBudget gives the reasoning effort as a number of tokens.
	EffortAsBudget bool
	// ThinkingOff is the model's word for that, if it is not "disabled".
	ThinkingOff string
	// MostOutputTokens is the model's limit, if it is below our default.
	MostOutputTokens int64

	unsigned bool // every turn goes back as if another model had made it
}

// Complaint is the message with which a server refused a request, in lower case.
type Complaint string

// Says reports whether the complaint holds any of the phrases.
func (c Complaint) Says(phrases ...string) bool { return Mentions(string(c), phrases...) }

// Unwanted reports whether the complaint is that one of the fields is not taken.
func (c Complaint) Unwanted(fields ...string) bool {
	return c.Says(fields...) && c.Says("unsupported", "not support", "not permitted", "not allowed", "extra_forbidden", "unknown", "unrecognized")
}

// adapt gives a target that avoids what the server complained of, or nil. Each habit changes at most once,
// so the attempts come to an end.
func (m *model) adapt(r *Request, failed *failure) *target {
	switch failed.status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError:
	default:
		return nil
	}
	if failed.code != fault.Model {
		return nil
	}
	habits, complaint := r.Habits, Complaint(strings.ToLower(failed.message))
	switch {
	case m.protocol.Adapt != nil && m.protocol.Adapt(r, &habits, complaint):
	case r.nativeFormat && m.config.Quirks.StructuredOutput == "" && refusesFormat(complaint):
		habits.Quirks.StructuredOutput = "prompt"
	case !habits.Learnt.unsigned && refusesSignature(complaint):
		habits.Learnt.unsigned = true
	default:
		return nil
	}
	adapted := m.newTarget(r.Model, habits)
	// A bad signature says something about one conversation only.
	if !habits.Learnt.unsigned {
		m.target.CompareAndSwap(r.target, adapted)
	}
	return adapted
}

// refusesFormat reports whether the model cannot enforce a schema, or not this one, or not beside tools.
func refusesFormat(c Complaint) bool {
	return c.Says("response_format", "response format", "json_schema", "text.format", "output format", "output_config.format",
		"response mime type", "json mode", "compiled grammar", "schema is too complex") && !c.Says("parameters_json_schema")
}

// refusesSignature reports whether the server cannot read reasoning that seemed to be its own, as when a
// session moves to another account, or a gateway to another upstream.
func refusesSignature(c Complaint) bool {
	return c.Says("invalid `signature`", "invalid signature in thinking", "corrupted thought signature", "thought signature is not valid") ||
		c.Says("encrypted content") && c.Says("could not be")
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
