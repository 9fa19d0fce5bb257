package prompt

import (
	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// tokensKey is the Memo key of a message's estimate.
type tokensKey struct{}

// tokens is the contract's estimate of a message, except that a file counts as vendors count it.
func tokens(e *wire.Entry) int {
	return wire.Memoize(&e.Memo, tokensKey{}, func() int {
		text := e.Message
		text.ContentBlocks = nil
		return compact.EstimateMessage(&text) + blockTokens(e.ContentBlocks)
	})
}

func blockTokens(blocks []wire.ContentBlock) (total int) {
	const overhead = 4
	for _, block := range blocks {
		total += overhead + media.Of(block).Tokens()
	}
	return total
}

func sumTokens(messages []*wire.Entry) (total int) {
	for _, e := range messages {
		total += tokens(e)
	}
	return total
}

// RequestTokens estimates the input of a model call.
func RequestTokens(request *wire.Request) int64 {
	total := sumTokens(request.Messages)
	for _, spec := range request.Tools.List() {
		total += (len(spec.Name) + len(spec.Description) + len(spec.Parameters)) / compact.BytesPerToken
	}
	return int64(total)
}

// ReplyTokens estimates the output of a model call.
func ReplyTokens(reply *wire.Message) int64 {
	return int64(compact.EstimateMessage(reply) + len(reply.Reasoning)/compact.BytesPerToken)
}
