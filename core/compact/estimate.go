// Package compact estimates what messages cost in tokens, and fits a conversation into a budget.
package compact

import (
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// The contract's estimate: every message, block and call has a fixed cost, and text costs by its bytes.
const (
	overhead      = 4
	bytesPerToken = 4
)

// EstimateMessage gives the contract's estimate of one message.
func EstimateMessage(message *wire.Message) int {
	total := overhead + tokens(message.Content) + tokens(message.ToolID)
	for i := range message.ContentBlocks {
		block := &message.ContentBlocks[i]
		total += overhead + tokens(block.Text) + tokens(block.ImageURL) + tokens(block.Data)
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

func tokens(text string) int { return len(text) / bytesPerToken }
