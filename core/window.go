package core

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// window is the conversation as a model sees it, and how much of its start the context budget drops.
//
// What is dropped is rounded up to a multiple of half the budget. So the start of the request moves seldom, and to
// the same place in whichever run or process works it out, and a provider's prompt cache stays useful.
type window struct {
	seen   []*wire.Entry // system prompt, session, recalled memory, prompt, then what the run adds
	first  int           // where the session starts
	prompt int           // where the prompt is
	recall bool          // whether recalled memory stands before the prompt

	costs         []int // of seen, as far as they are needed
	total         int
	cut           int   // seen[:cut] is dropped, apart from what is pinned
	pinned        []int // system messages and the prompt, before the cut
	droppedTokens int
	dropped       int
	dropSystem    bool // the other system messages do not fit either
}

// fit moves the cut until the request fits. reserve is kept free for a summary.
func (w *window) fit(budget *ContextBudget, reserve int) error {
	for _, e := range w.seen[len(w.costs):] {
		cost := compact.EstimateMessage(&e.Message)
		w.costs, w.total = append(w.costs, cost), w.total+cost
	}
	if w.total <= budget.MaxTokens {
		return nil
	}
	marker := compact.Marker(len(w.seen))
	need := w.total + compact.EstimateMessage(&marker) + reserve - budget.MaxTokens
	for w.droppedTokens < need {
		if w.drop(len(w.seen) - 1) {
			continue
		}
		if w.dropSystem {
			return fault.New(fault.ContextBudget, "the system prompt, the prompt and the last turn need about %d tokens; the context budget is %d",
				budget.MaxTokens+need-w.droppedTokens, budget.MaxTokens)
		}
		w.cut, w.pinned, w.droppedTokens, w.dropped, w.dropSystem = 0, nil, 0, 0, true
	}
	half := max(budget.MaxTokens/2, 1)
	wanted := (need + half - 1) / half * half
	recent := len(w.seen) - positiveOr(budget.KeepRecent, compact.DefaultKeepRecent)
	for (w.droppedTokens < wanted || w.cut < w.prompt && w.seen[w.cut].Role != wire.User) && w.drop(recent) {
	}
	return nil
}

// drop moves the cut past one message and its tool results, unless that would take it beyond limit.
func (w *window) drop(limit int) bool {
	end := w.cut + 1
	for end < len(w.seen) && w.seen[end].Role == wire.Tool {
		end++
	}
	if end > limit {
		return false
	}
	e := w.seen[w.cut]
	if w.cut < w.first || w.cut == w.prompt || e.Role == wire.System && !w.dropSystem && !compact.IsMarker(&e.Message) {
		w.pinned = append(w.pinned, w.cut)
		w.cut++
		return true
	}
	for ; w.cut < end; w.cut++ {
		w.droppedTokens += w.costs[w.cut]
		w.dropped++
	}
	return true
}

// messages gives the request's messages. marker stands for the dropped ones.
func (w *window) messages(marker *wire.Entry) []*wire.Entry {
	if w.dropped == 0 {
		return slices.Clip(w.seen)
	}
	messages := make([]*wire.Entry, 0, len(w.pinned)+1+len(w.seen)-w.cut)
	for _, i := range w.pinned {
		if i < w.prompt {
			messages = append(messages, w.seen[i])
		}
	}
	messages = append(messages, marker)
	if w.prompt < w.cut {
		messages = append(messages, w.seen[w.prompt])
	}
	return append(messages, w.seen[w.cut:]...)
}

// position gives the place in the history of seen[i]; the history has no system prompt and no recalled memory.
func (w *window) position(i int) int {
	if w.recall && i >= w.prompt {
		i--
	}
	return i - w.first
}

// index is the inverse of position.
func (w *window) index(position int) int {
	i := position + w.first
	if w.recall && i >= w.prompt-1 {
		i++
	}
	return i
}
