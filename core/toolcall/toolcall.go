// Package toolcall finds the tool calls that a model wrote as text. One scanner, linear in the length of
// the text, serves the contract's Parse and Strip, Extract, and the streaming Filter.
package toolcall

import (
	"crypto/rand"
	"encoding/hex"
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
)

// Call is a call as the contract's parser gives it. The fields after Input pass through from the JSON format.
type Call struct {
	ID             string    `json:"id"`
	Name           string    `json:"name"`
	Input          wire.JSON `json:"input"`
	Operation      string    `json:"operation,omitempty"`
	Resource       string    `json:"resource,omitempty"`
	Risk           string    `json:"risk,omitempty"`
	Reason         string    `json:"reason,omitempty"`
	IdempotencyKey string    `json:"idempotency_key,omitempty"`
}

// Parse gives one call in content: the last of those in the XML and dotted formats, or else the first.
func Parse(content string) (*Call, bool) {
	calls := scanWhole(&scanner{text: content, anyName: true}).calls
	if len(calls) == 0 {
		return nil, false
	}
	chosen := calls[0].Call
	for _, call := range calls {
		if call.style == lastWins {
			chosen = call.Call
		}
	}
	chosen.ID = contractID()
	return &chosen, true
}

// ParseAll gives every call in content, in order.
func ParseAll(content string) []Call {
	found := scanWhole(&scanner{text: content, anyName: true}).calls
	calls := make([]Call, len(found))
	for i := range found {
		calls[i] = found[i].Call
		calls[i].ID = contractID()
	}
	return calls
}

// Strip removes the markup of calls, malformed and unclosed ones too, folds three or more newlines into
// two, and trims.
func Strip(content string) string {
	text := strings.TrimSpace(scanWhole(&scanner{text: content, anyName: true, stripping: true}).prose(0))
	var folded strings.Builder
	for {
		before, after, more := strings.Cut(text, "\n\n\n")
		folded.WriteString(before)
		if !more {
			return folded.String()
		}
		folded.WriteString("\n\n")
		text = strings.TrimLeft(after, "\n")
	}
}

// Extract gives the complete calls in content, in order, and the trimmed text without their markup.
// The tools say which untagged calls count, and how to type values that are written as raw text.
// An id is 9 letters and digits, which every provider accepts, or a KimiID for a call in Kimi's format.
func Extract(content string, tools []wire.ToolSpec) (calls []wire.ToolCall, text string) {
	s := scanWhole(&scanner{text: content, tools: tools})
	calls = make([]wire.ToolCall, len(s.calls))
	for i, call := range s.calls {
		calls[i] = wire.ToolCall{Name: call.Name, Arguments: call.Input}
		if call.style == kimiStyle {
			calls[i].ID = KimiID(call.Name, i)
		} else {
			calls[i].ID = rand.Text()[:9]
		}
	}
	return calls, strings.TrimSpace(s.prose(0))
}

func contractID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	return "tc-" + hex.EncodeToString(id[:])
}
