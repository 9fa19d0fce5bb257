package provider

import (
	"cmp"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/think"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Sum adds two counts as wire.Usage.Plus does: without wrapping round, and keeping a negative one for the core to refuse.
func Sum(a, b int64) int64 {
	return wire.Usage{InputTokens: a}.Plus(wire.Usage{InputTokens: b}).InputTokens
}

// spent gives an attempt's usage: the server's counts, or an estimate if its stream broke off before they were final.
func (t *Turn) spent(failed bool) wire.Usage {
	usage := t.Usage
	uncounted := t.Provisional || usage == wire.Usage{}
	if !t.cut && (!failed || !uncounted || t.Finish != "" || t.size == 0) {
		return usage
	}
	written := len(t.text.String()) + len(t.reasoning.String())
	for _, part := range t.parts {
		if part.call != nil {
			written += len(part.call.Name) + len(part.call.Text())
		}
	}
	usage.InputTokens = cmp.Or(usage.InputTokens, t.request.estimate())
	usage.OutputTokens = max(usage.OutputTokens, int64(written+compact.BytesPerToken-1)/compact.BytesPerToken)
	usage.Estimated = true
	return usage
}

// estimate gives about how many tokens the request has.
func (r *Request) estimate() int64 {
	const perMessage, perFile = 4, 1000
	size, tokens := len(r.Instruction), 0
	for _, item := range r.Items {
		size, tokens = size+len(PlainText(&item.Message)), tokens+perMessage+perFile*len(Files(&item.Message))
		for _, call := range item.ToolCalls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	for _, spec := range r.tools.List() {
		size += len(spec.Name) + len(spec.Description) + len(spec.Parameters)
	}
	return int64(tokens + size/compact.BytesPerToken)
}

// truncated reports whether a server's count shows that it dropped part of the prompt, as Ollama does in silence.
func (r *Request) truncated(usage wire.Usage) bool {
	const smallestContext = 200 // a lower count is a placeholder, or that of a prompt which was cached whole
	// Some servers leave the cached tokens out of the input.
	counted := Sum(usage.InputTokens, usage.CachedTokens)
	refuses := r.Quirks.Like != "" && r.Quirks.Like != "openrouter" // the vendors' own servers never truncate
	if refuses || counted < smallestContext || counted >= int64(r.textBytes/compact.BytesPerToken) || counted >= leastTokens(r.Items) {
		return false
	}
	// A server may also count only what was not in its cache, and not say so. That is the last turn and what follows it.
	last := len(r.Items) - 1
	for i, item := range slices.Backward(r.Items) {
		if item.Role == wire.Assistant {
			last = i
			break
		}
	}
	fresh := Request{Items: r.Items[last:]}
	contextSize := int64(1) << bits.Len64(uint64(counted-1))
	return counted < leastTokens(fresh.Items) || counted > 2*fresh.estimate() || contextSize-counted <= contextSize/100
}

// filledContext reports whether the end of the context cut the turn. Servers report that as they do an output limit,
// so only the counts tell the two apart.
func (t *Turn) filledContext() bool {
	r, input, output := t.request, t.Usage.InputTokens, t.Usage.OutputTokens
	limit := r.Config.MaxOutputTokens
	// A server's own limit is a round number, which its count may miss by one.
	atLimit := output%50 == 0 || (output+1)%128 <= 2 || limit > 0 && output >= limit
	// Dropping older turns cannot help a reply that took most of the context itself.
	if t.Finish != wire.FinishLength || atLimit || input < output/3 {
		return false
	}
	// Half the limit leaves a margin for servers that do not count all that the model wrote. Body may set a lower limit.
	return (input+output)%256 == 0 || (input+output)%1000 == 0 || r.Quirks.Like == "" && r.Config.Body == "" && output < limit/2
}

type leastTokensKey struct{}

// leastTokens gives a count that no tokenizer goes below. It goes by words, since a token never spans two of them,
// while a long run of spaces or dashes may be a single token.
func leastTokens(items []Item) int64 {
	total := 0
	for _, item := range items {
		total += wire.Memoize(&item.Memo, leastTokensKey{}, func() int {
			text := PlainText(&item.Message)
			if item.Role == wire.Assistant {
				_, text = think.Split(text) // chat templates drop it
			}
			return words(text)
		})
	}
	return int64(total) * 9 / 10
}

// words counts the runs of letters and digits, and a long one as several.
func words(text string) (count int) {
	const longestToken = 24
	run := 0
	for _, c := range text {
		if !unicode.IsLetter(c) && !unicode.IsDigit(c) && (run == 0 || c != '\'' && !unicode.IsMark(c)) {
			run = 0
			continue
		}
		if run == 0 || run >= longestToken {
			count, run = count+1, 0
		}
		run += utf8.RuneLen(c)
	}
	return count
}

// OpenAIUsage reads the counts of either of OpenAI's protocols, under the names that their imitators use too.
func OpenAIUsage(counts Value) (usage wire.Usage) {
	var total int64
	for key, value := range counts.Members() {
		switch key {
		case "prompt_tokens", "input_tokens":
			usage.InputTokens = cmp.Or(usage.InputTokens, value.Int())
		case "completion_tokens", "output_tokens":
			usage.OutputTokens = cmp.Or(usage.OutputTokens, value.Int())
		case "total_tokens":
			total = value.Int()
		case "prompt_tokens_details", "input_tokens_details":
			usage.CachedTokens = max(usage.CachedTokens, value.Get("cached_tokens").Int())
			usage.CacheWriteTokens = max(usage.CacheWriteTokens, value.Get("cache_write_tokens").Int(), value.Get("cache_creation_input_tokens").Int())
		case "completion_tokens_details", "output_tokens_details":
			usage.ReasoningTokens = max(usage.ReasoningTokens, value.Get("reasoning_tokens").Int())
		case "prompt_cache_hit_tokens", "cached_tokens", "num_cached_tokens", "cache_read_input_tokens":
			usage.CachedTokens = max(usage.CachedTokens, value.Int())
		case "cache_creation_input_tokens":
			usage.CacheWriteTokens = max(usage.CacheWriteTokens, value.Int())
		case "reasoning_tokens":
			usage.ReasoningTokens = max(usage.ReasoningTokens, value.Int())
		}
	}
	// Gemini and xAI count reasoning in the total alone.
	if rest := total - usage.InputTokens; usage.OutputTokens >= 0 && usage.InputTokens > 0 && rest > usage.OutputTokens {
		usage.OutputTokens, usage.ReasoningTokens = rest, cmp.Or(usage.ReasoningTokens, rest-usage.OutputTokens)
	}
	return usage
}
