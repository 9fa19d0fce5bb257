// Package compact estimates what messages cost in tokens, and fits a conversation into a budget.
package compact

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// DefaultKeepRecent is how many recent messages a budget keeps unless it says otherwise.
const DefaultKeepRecent = 4

// Budget bounds a conversation. A MaxTokens that is not positive is no bound.
type Budget struct {
	MaxTokens  int `json:"maxTokens"`
	KeepRecent int `json:"keepRecent"`
}

const markerPrefix, markerSuffix = "[context compacted: ", " older messages omitted]"

// Marker gives the system message that stands for n omitted messages.
func Marker(n int) wire.Message {
	return wire.Message{Role: wire.System, Content: markerPrefix + strconv.Itoa(n) + markerSuffix}
}

// IsMarker reports whether message is one that Marker gives. A system prompt that only begins like one is not.
func IsMarker(message *wire.Message) bool {
	rest, begins := strings.CutPrefix(message.Content, markerPrefix)
	count, ends := strings.CutSuffix(rest, markerSuffix)
	return message.Role == wire.System && begins && ends && count != "" && strings.Trim(count, "0123456789") == ""
}

// Compact is the contract's compact operation. It gives the system messages, a marker and the most recent
// other messages, or messages itself when that fits. It never changes messages, and never keeps a tool's
// result without its call. What cannot be made to fit is AGENT_CONTEXT_BUDGET.
func Compact(messages []wire.Message, budget Budget) ([]wire.Message, error) {
	if budget.MaxTokens <= 0 || Estimate(messages) <= budget.MaxTokens {
		return messages, nil
	}
	var kept []wire.Message
	others := make([]*wire.Message, 0, len(messages))
	for i := range messages {
		if message := &messages[i]; message.Role != wire.System {
			others = append(others, message)
		} else if !IsMarker(message) {
			kept = append(kept, *message)
		}
	}
	if Estimate(kept) > budget.MaxTokens {
		kept = kept[:1]
		kept[0].Content = Cut(kept[0].Content, max(budget.MaxTokens-overhead, 0)*BytesPerToken)
	}

	if budget.KeepRecent <= 0 {
		budget.KeepRecent = DefaultKeepRecent
	}
	first := max(len(others)-budget.KeepRecent, 0)
	for first > 0 && others[first].Role == wire.Tool {
		first--
	}
	if first > 0 {
		kept = append(kept, Marker(first))
	}

	total := Estimate(kept)
	for _, message := range others[first:] {
		total += EstimateMessage(message)
	}
	// Dropping stops only in front of a message that is no result, so a call takes its results with it.
	for next := first + 1; total > budget.MaxTokens && next < len(others); next++ {
		for ; first < next && others[next].Role != wire.Tool; first++ {
			total -= EstimateMessage(others[first])
		}
	}
	if total > budget.MaxTokens {
		return nil, fault.New(fault.ContextBudget, "the messages need %d tokens after compaction, and the budget is %d", total, budget.MaxTokens)
	}
	for _, message := range others[first:] {
		kept = append(kept, *message)
	}
	return kept, nil
}

// Cut shortens text to at most size bytes, on a character boundary.
func Cut(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

// The contract's estimate: every message, block and call has a fixed cost, and text costs by its bytes.
const (
	overhead = 4
	// BytesPerToken is how much text counts as one token, wherever no server has counted.
	BytesPerToken = 4
)

// EstimateMessage gives the contract's estimate of one message.
func EstimateMessage(message *wire.Message) int {
	total := overhead + tokens(message.Content) + tokens(message.ToolID)
	for i := range message.ContentBlocks {
		block := &message.ContentBlocks[i]
		total += overhead + tokens(block.Text) + tokens(block.ImageURL) + tokens(block.Data) + (len(block.Bytes)+2)/3 // as its Base64
	}
	for i := range message.ToolCalls {
		call := &message.ToolCalls[i]
		arguments, err := jsontext.Compact(string(call.Arguments))
		if err != nil {
			arguments = string(call.Arguments) // what has no compact form costs its length
		}
		total += overhead + tokens(call.Name) + tokens(arguments)
	}
	return total
}

// Estimate gives the sum of the estimates of messages.
func Estimate(messages []wire.Message) int {
	total := 0
	for i := range messages {
		total += EstimateMessage(&messages[i])
	}
	return total
}

func tokens(text string) int { return len(text) / BytesPerToken }
