package prompt

import (
	"cmp"
	"slices"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Source is what the requests of a run are made from, apart from the messages that the run adds.
type Source struct {
	View    *View
	System  *wire.Entry   // nil for none
	Skills  *wire.Entry   // lists those that the model can load; nil for none
	History []*wire.Entry // the session before the prompt
	Notes   []*wire.Entry // system messages that stand before the prompt, such as recalled memory

	Instructions *wire.Entry // of the tools' sources, after Skills; nil for none

	MaxTokens  int // the configured context budget; 0 for none
	KeepRecent int
	Summarize  bool
}

// Window is the conversation as a model sees it, and how much of its start the context budget drops.
//
// What is dropped is rounded up to a multiple of half the budget. So the start of the request moves seldom, and to
// the same place in whichever run or process works it out, and a provider's prompt cache stays useful.
type Window struct {
	Source
	budget int           // in force: the configured one, or a smaller one after an overflow
	seen   []*wire.Entry // system prompt, history, notes, prompt, then what the run adds
	first  int           // where the history starts
	prompt int           // where the prompt is

	counted       int // how much of seen is in total
	total         int
	cut           int    // seen[:cut] is dropped, apart from what is pinned
	pinned        []int  // system messages, the prompt and sent messages, before the cut
	skills        []span // the turns that are pinned as they loaded one
	droppedTokens int
	dropped       int
	dropSystem    bool // the other system messages and the earlier sent ones do not fit either

	// The previous request.
	sent, sentCut int
	marker        *wire.Entry
}

// Fit takes in the run's messages so far, and drops and cuts until the request fits the budget. limit, unless 0,
// is what the model's server was found to take. As that is a guess, a request that cannot be made to fit it is
// still sent.
func (w *Window) Fit(added []*wire.Entry, limit int) error {
	budget := cmp.Or(min(limit, w.MaxTokens), limit, w.MaxTokens)
	if w.seen == nil || budget != w.budget {
		w.open(budget, len(added))
	}
	for _, e := range added[len(w.seen)-w.prompt:] {
		w.seen = append(w.seen, w.View.Entry(e))
	}
	if budget == 0 {
		return nil
	}
	w.total, w.counted = w.total+sumTokens(w.seen[w.counted:]), len(w.seen)
	if w.total > budget {
		w.cutResults(added)
	}
	if w.total <= budget {
		return nil
	}
	need, last := w.total+w.overhead()-budget, w.sentFrom()
	if last == len(w.seen) || w.seen[last-1].Role == wire.Tool {
		last--
	}
	for w.droppedTokens < need {
		if w.drop(last) {
			continue
		}
		if !w.dropSystem {
			w.cut, w.pinned, w.droppedTokens, w.dropped, w.dropSystem = 0, nil, 0, 0, true
		} else if least := budget + need - w.droppedTokens; w.MaxTokens > 0 && least > w.MaxTokens {
			return fault.New(fault.ContextBudget, "the system prompt, the prompt and the last turn need about %d tokens; the context budget is %d", least, w.MaxTokens)
		} else {
			return nil
		}
	}
	half := max(budget/2, 1)
	wanted := (need + half - 1) / half * half
	recent := min(len(w.seen)-cmp.Or(max(w.KeepRecent, 0), compact.DefaultKeepRecent), last)
	for (w.droppedTokens < wanted || w.cut < w.prompt && w.seen[w.cut].Role != wire.User) && w.drop(recent) {
	}
	return nil
}

// isSent reports whether seen[i] is a message that the user sent during the run.
func (w *Window) isSent(i int) bool {
	return i > w.prompt && w.seen[i].Role == wire.User && !w.seen[i].Synthetic
}

// sentFrom gives where the sent messages begin that no turn has followed.
func (w *Window) sentFrom() int {
	i := len(w.seen)
	for w.isSent(i - 1) {
		i--
	}
	return i
}

func (w *Window) open(budget, added int) {
	if w.seen != nil {
		*w = Window{Source: w.Source}
	}
	w.budget, w.seen = budget, make([]*wire.Entry, 0, len(w.History)+added+3)
	for _, e := range [...]*wire.Entry{w.System, w.Skills, w.Instructions} {
		if e != nil {
			w.seen = append(w.seen, w.View.Entry(e))
		}
	}
	w.first = len(w.seen)
	for _, part := range [...][]*wire.Entry{w.History, w.Notes} {
		for _, e := range part {
			w.seen = append(w.seen, w.View.Entry(e))
		}
	}
	w.prompt = len(w.seen)
}

// SetSystem puts the next requests under another system prompt, which may be nil.
func (w *Window) SetSystem(system *wire.Entry) {
	if system != w.System {
		w.System = system
		*w = Window{Source: w.Source}
	}
}

// Peek gives what Messages would, for a reader other than the model.
func (w Window) Peek(summary *wire.Summary) []*wire.Entry {
	messages, _ := w.Messages(summary)
	return messages
}

// overhead is what the marker and a summary may cost.
func (w *Window) overhead() int {
	marker := compact.Marker(len(w.seen))
	if w.Summarize {
		return compact.EstimateMessage(&marker) + (w.summaryBytes()+len(summaryLabel))/compact.BytesPerToken + 2
	}
	return compact.EstimateMessage(&marker)
}

// drop moves the cut past one message and its tool results, unless that would take it beyond limit.
func (w *Window) drop(limit int) bool {
	end := w.cut + 1
	for end < len(w.seen) && w.seen[end].Role == wire.Tool {
		end++
	}
	if end > limit {
		return false
	}
	e := w.seen[w.cut]
	if w.cut < w.first || w.cut == w.prompt || !w.dropSystem && (e.Role == wire.System && !compact.IsMarker(&e.Message) || w.isSent(w.cut)) {
		w.pinned = append(w.pinned, w.cut)
		w.cut++
		return true
	}
	if w.Skills != nil && w.keepSkill(span{w.cut, end}) {
		return true
	}
	w.droppedTokens += sumTokens(w.seen[w.cut:end])
	w.dropped, w.cut = w.dropped+end-w.cut, end
	return true
}

// Messages gives the request's messages, and how many at their start are those of the previous request. summary,
// which may be nil, stands for the dropped ones.
func (w *Window) Messages(summary *wire.Summary) (messages []*wire.Entry, kept int) {
	if w.cut == w.sentCut {
		kept = w.sent
	}
	if messages = slices.Clip(w.seen); w.dropped > 0 {
		if marker := w.newMarker(summary); w.marker == nil || w.marker.Content != marker.Content {
			w.marker, kept = &wire.Entry{Message: marker}, 0
		}
		messages = make([]*wire.Entry, 0, len(w.pinned)+1+len(w.seen)-w.cut)
		for _, i := range w.pinned {
			messages = append(messages, w.seen[i])
		}
		before, _ := slices.BinarySearch(w.pinned, w.prompt)
		messages = slices.Insert(messages, before, w.marker)
		messages = append(messages, w.seen[w.cut:]...)
	}
	w.sent, w.sentCut = len(messages), w.cut
	return messages, kept
}

const (
	// leastSummaryBudget is the smallest budget under which a summary is tried again.
	leastSummaryBudget = 256
	// limitLifetime is how many messages a session keeps a limit for. Then it is found anew, as the server may have
	// been given more room.
	limitLifetime = 64
)

// Shrink gives the limit to try after a server has found the last request too long, or 0 if no shorter request can
// be made. again says that the limit for this step was lowered before, so that it is still far off.
func (w *Window) Shrink(added []*wire.Entry, summary *wire.Summary, again bool) int {
	if w.NeedsSummary(summary) {
		if w.budget < 2*leastSummaryBudget {
			return 0
		}
		return w.budget / 2
	}
	size := w.size()
	limit := size * 3 / 4
	if again {
		limit = size / 2
	}
	if w.budget > 0 {
		limit = min(limit, w.budget*3/4)
	}
	for ; limit > 0; limit /= 2 {
		if trial := (Window{Source: w.Source}); trial.Fit(added, limit) == nil && trial.size() < size {
			return limit
		}
	}
	return 0
}

// size estimates the request without its marker.
func (w *Window) size() int { return sumTokens(w.seen) - w.droppedTokens }

// LastLimit gives the limit that a recent run of the session found for a model, if it is still kept.
func LastLimit(history []*wire.Entry) *wire.ContextLimit {
	for _, e := range slices.Backward(history[max(len(history)-limitLifetime, 0):]) {
		if e.ContextLimit != nil {
			return e.ContextLimit
		}
	}
	return nil
}
